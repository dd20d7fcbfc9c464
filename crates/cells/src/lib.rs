//! What one cell means, wherever it comes from. This crate makes no public promise.
//!
//! [`Parsed`] reads text in every way that it can be read. [`ValueReader`] and [`LevelReader`] take
//! a [`Cell`] of new data as a model's training column was taken, so files, frames and requests
//! agree. [`fields_of`] and [`fields_of_json`] cut a record into cells.

mod clock;
mod date;
mod fields;
mod levels;
mod markers;
mod number;
mod parsed;
mod spelling;
mod values;

pub use clock::days_from_seconds;
pub use date::{DateOrder, century_holding, days_from_unix, parse_iso, parse_usual};
pub use fields::{Cell, fields_of, fields_of_json};
pub use levels::{Level, LevelReader};
pub use markers::{Markers, is_usual_marker};
pub use number::{Mark, could_group_thousands, is_symbol_unit, parse_plain, shown_mark};
pub use parsed::{Parsed, Side, Style, ambiguity};
pub use spelling::{Spelled, fold_into, folded, guarded, shortened, tidy};
pub use values::ValueReader;
