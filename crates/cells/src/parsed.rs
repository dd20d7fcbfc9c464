//! Text as a value, in every way that it can be read.

use fitwright_core::FeatureKind;

use crate::number::Number;
use crate::{clock, date};

/// One of a cell's two readings: a [`Mark`](crate::Mark) for a number, or a
/// [`DateOrder`](crate::DateOrder) for a date, as a position.
pub type Side = usize;

/// What a cell cannot show by itself, and its column has to say.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Style {
    /// A year of two digits is one of the hundred that start with this one.
    pub first_year: i16,
    /// Whether `K`, `M` and `B` multiply a number.
    pub magnitudes: bool,
    /// Whether any word before a number is its unit, and not just the name of a currency.
    pub any_prefix: bool,
}

/// The century of two-digit years is that of POSIX.
impl Default for Style {
    fn default() -> Self {
        Self { first_year: 1969, magnitudes: false, any_prefix: false }
    }
}

/// A cell that is a number, boolean, date or time.
#[derive(Debug, Clone)]
pub struct Parsed {
    /// Which of those it is.
    pub kind: FeatureKind,
    /// Its value on each [`Side`] that can read it.
    pub readings: [Option<f64>; 2],
    /// The sign or word before or after a number.
    pub unit: String,
    /// A date's year, if it has only two digits.
    pub short_year: Option<u8>,
}

impl Parsed {
    /// The cell, unless it is a word. It must be [tidy](crate::tidy).
    pub fn read(cell: &str, style: Style) -> Option<Self> {
        let of = |kind, readings| Self { kind, readings, unit: String::new(), short_year: None };
        let number = |any_prefix| {
            let Number { values, unit } = Number::parse(cell, Style { any_prefix, ..style })?;
            Some(Self { unit, ..of(FeatureKind::Number, values) })
        };
        let date = || {
            let (days, short_year) = date::parse(cell, style.first_year)?;
            Some(Self { short_year, ..of(FeatureKind::Date, days) })
        };
        let truth = || ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word));
        number(false)
            .or_else(date)
            .or_else(|| Some(of(FeatureKind::Time, [Some(clock::parse(cell)?); 2])))
            .or_else(|| Some(of(FeatureKind::Boolean, [Some(truth()? as f64); 2])))
            .or_else(|| style.any_prefix.then(|| number(true))?)
    }

    /// The only side that can read the cell, if there is just one.
    pub fn shown(&self) -> Option<Side> {
        match self.readings {
            [Some(_), None] => Some(0),
            [None, Some(_)] => Some(1),
            _ => None,
        }
    }

    /// The value on this side, or why there is none.
    pub fn on(&self, side: Side) -> Result<f64, String> {
        self.readings[side].ok_or_else(|| {
            let (what, option) = match self.kind {
                FeatureKind::Date => (["the day first", "the month first"][side], "date_order"),
                _ => (["a decimal point", "a decimal comma"][side], "decimal"),
            };
            format!("cannot be read with {what}, as its column is; correct it, or set `{option}`")
        })
    }
}

/// What to say of a cell of this kind that has two readings, when nothing chooses between them.
pub fn ambiguity(kind: FeatureKind) -> &'static str {
    match kind {
        FeatureKind::Date => "may have the day or the month first; set `date_order`",
        _ => "may have a decimal mark or a thousands mark; set `decimal` to `.` or `,`",
    }
}
