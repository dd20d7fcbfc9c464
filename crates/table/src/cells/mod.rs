//! What the text of a cell means, and how a value is spelled.

mod conventions;
mod date;
mod infer;
mod number;
mod spelling;

pub(crate) use conventions::{Conventions, Evidence, is_usual_marker};
pub use date::DateOrder;
pub(crate) use date::{days_from_unix, is_date, parse_iso, parse_usual};
pub(crate) use infer::{Doubt, Survey, is_value, is_word, plain_value, to_numbers};
pub(crate) use number::{Mark, could_group_thousands, parse_plain, shown_mark};
pub(crate) use spelling::{Spelled, guarded, tidy};
