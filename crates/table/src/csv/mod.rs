//! Reading delimited text.
//!
//! `decode` turns bytes into text, and `records` cuts text into cells. `layout`, `header` and
//! `footer` find the table in the file. `chunk` parses a stretch of rows, many at once, and
//! `reader` joins the chunks into typed columns, in which `alike` merges spellings of one word.
//! `source` keeps the text for later questions.

mod alike;
mod chunk;
mod decode;
mod footer;
mod header;
mod layout;
mod piece;
mod reader;
mod records;
mod source;

pub(crate) use reader::Reader;
pub(crate) use source::Origin;
