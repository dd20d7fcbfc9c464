//! Reading delimited text.
//!
//! `decode` turns bytes into text, and `records` cuts text into cells at its `stops`. `layout`,
//! `header` and `footer` find the table in the file. `body` parses its rows, many stretches at once:
//! `chunk` cuts a stretch, and `piece` parses each of its columns with the help of `digits`. `kinds`
//! decides what each whole column holds. Text is left as `written`, or given codes by `encode`.
//! `reader` runs these steps, and `source` keeps the text for later questions.

mod body;
mod chunk;
mod decode;
mod digits;
mod encode;
mod footer;
mod header;
mod kinds;
mod layout;
mod piece;
mod reader;
mod records;
mod source;
mod stops;
mod written;

pub(crate) use reader::Reader;
pub(crate) use source::{Source, decoded_as_remembered, spellings_of};
pub(crate) use written::Written;
