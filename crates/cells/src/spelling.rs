//! The one spelling of each value.

use std::borrow::Cow;
use std::fmt;

use fitwright_core::FeatureKind;
use unicode_normalization::UnicodeNormalization;

use crate::{clock, date};

/// A number, boolean, date or time, displayed so that it reads back the same.
#[derive(Debug, Clone, Copy)]
pub struct Spelled(pub FeatureKind, pub f64);

impl fmt::Display for Spelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(kind, value) = *self;
        match kind {
            FeatureKind::Boolean => write!(f, "{}", value != 0.0),
            FeatureKind::Time => clock::write(value, f),
            FeatureKind::Date => date::write(value, f),
            _ if value == 0.0 || (1e-5..1e16).contains(&value.abs()) => write!(f, "{value}"),
            _ => write!(f, "{value:e}"),
        }
    }
}

/// Text without the differences that cannot be seen: padding, no-break spaces, the kind of line
/// end, and accents stored apart from their letters. It also undoes [`guarded`].
#[inline]
pub fn tidy(cell: Cow<'_, str>) -> Cow<'_, str> {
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
pub fn guarded(text: &str) -> Cow<'_, str> {
    if is_formula(text) { format!("'{text}").into() } else { text.into() }
}

fn is_formula(text: &str) -> bool {
    let text = text.trim_start_matches('\'').trim_start();
    // Labels such as `-1` and `+` are harmless, and scripts expect them as they are.
    text.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        && text.len() > 1
        && !text.parse().is_ok_and(f64::is_finite)
}

/// A name without the differences that typing brings: case, letter width, and what parts words.
pub fn folded(name: &str) -> String {
    let mut out = String::with_capacity(name.len());
    fold_into(name, &mut out);
    out
}

/// Replaces `out` with the [`folded`] name.
pub fn fold_into(name: &str, out: &mut String) {
    let letters = name.trim().trim_end_matches('.').nfkc().flat_map(char::to_lowercase);
    out.clear();
    out.extend(letters.map(|letter| if letter == '_' { ' ' } else { letter }));
}

/// The start of a cell, on one line and with nothing that a terminal would act on.
pub fn shortened(cell: &str) -> String {
    const LONGEST: usize = 32;
    let letters = cell.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    match cell.chars().nth(LONGEST) {
        Some(_) => letters.take(LONGEST - 1).chain(['…']).collect(),
        None => letters.collect(),
    }
}
