//! The one spelling of each value.

use std::borrow::Cow;
use std::fmt;

use unicode_normalization::UnicodeNormalization;

use super::date;
use crate::ColumnKind;

/// A number, boolean or date, displayed so that it reads back the same.
pub(crate) struct Spelled(pub(crate) ColumnKind, pub(crate) f64);

impl fmt::Display for Spelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(kind, value) = *self;
        match kind {
            ColumnKind::Boolean => write!(f, "{}", value != 0.0),
            ColumnKind::Date => date::write(value, f),
            _ if value == 0.0 || (1e-5..1e16).contains(&value.abs()) => write!(f, "{value}"),
            _ => write!(f, "{value:e}"),
        }
    }
}

/// Text without the differences that cannot be seen: padding, no-break spaces, the kind of line
/// end, and accents stored apart from their letters. It also undoes [`guarded`].
pub(crate) fn tidy(cell: Cow<'_, str>) -> Cow<'_, str> {
    fn core(cell: &str) -> &str {
        let cell = cell.trim_matches(|c: char| c.is_whitespace() || c == '\0' || c == '\u{feff}');
        cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell)
    }
    match cell {
        Cow::Borrowed(cell) if cell.is_ascii() && !cell.contains('\r') => core(cell).into(),
        _ => {
            let letters = core(&cell).nfc().map(|c| if c == '\u{a0}' { ' ' } else { c });
            letters.collect::<String>().replace("\r\n", "\n").into()
        }
    }
}

/// Text that a spreadsheet will show, not run.
pub(crate) fn guarded(text: &str) -> Cow<'_, str> {
    if is_formula(text) { format!("'{text}").into() } else { text.into() }
}

fn is_formula(text: &str) -> bool {
    let text = text.trim_start_matches('\'').trim_start();
    // Labels such as `-1` and `+` are harmless, and scripts expect them as they are.
    text.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        && text.len() > 1
        && !text.parse().is_ok_and(f64::is_finite)
}
