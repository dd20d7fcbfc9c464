//! What the cells of a whole column hold.

mod alike;
mod conventions;
mod labels;
mod survey;

pub(crate) use alike::{MOST_CATEGORIES, merge_spellings};
pub(crate) use conventions::{Conventions, Evidence, Reading};
pub(crate) use labels::{could_be_list, is_moment, is_value, is_word, without_markers};
pub(crate) use survey::{Doubt, Survey};
