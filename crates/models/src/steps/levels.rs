//! Levels that an encoder refuses.

use fitwright_core::{Error, ErrorKind, Features};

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
