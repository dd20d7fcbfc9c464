//! Looking up the level of a category.
//!
//! An encoder keeps a list with an entry for every fitted level, then one for a missing value, and
//! then one for any level that is new.

use fitwright_core::{Error, ErrorKind, Features};

/// The entry for an element of a category that was fitted with `n_levels`.
#[inline]
pub fn entry(code: f64, n_levels: usize) -> usize {
    match code as u32 as usize {
        _ if code.is_nan() => n_levels,
        level if level < n_levels => level,
        _ => n_levels + 1,
    }
}

/// The error for a level that an encoder refuses.
#[cold]
pub fn unseen(x: &Features<'_>, row: usize, column: usize, code: f64) -> Error {
    let names = x.schema().levels(column).map(|levels| levels.names()).unwrap_or_default();
    let value = match names.get(code as usize) {
        Some(name) if !code.is_nan() => format!("the level `{name}`"),
        _ => "a missing value".to_owned(),
    };
    let (name, column) = (x.schema().name(column), x.schema().describe(column));
    let message = format!("{column} has {value} in row {row}, which no training row had");
    Error::new(ErrorKind::Data, message).about_column(&name).about_row(row)
}
