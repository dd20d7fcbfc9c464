//! The spellings of a missing value.

use fitwright_core::FeatureKind;

use crate::{Mark, Parsed, Style};

/// Whether a cell means "missing" in any column.
#[inline]
pub fn is_usual_marker(cell: &str) -> bool {
    fitwright_core::text::MISSING_TEXT.contains(&cell)
}

/// Whether a cell means "missing" among numbers, dates or booleans. Among text, `None` or `-`
/// may well be a category.
fn is_number_marker(cell: &str) -> bool {
    const WORDS: [&str; 18] = [
        "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "(null)", "none", "nil", "missing",
        "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#n/a",
    ];
    is_usual_marker(cell)
        || cell.chars().all(|letter| matches!(letter, '-' | '.' | '*' | '?' | '–' | '—' | '…'))
        || WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// The markers that a user has named. One that is a number or a date matches however it is spelled.
#[derive(Debug, Clone, Default)]
pub struct Markers {
    texts: Vec<String>,
    values: Vec<(FeatureKind, f64)>,
}

impl Markers {
    /// `mark` settles a marker such as `-9.999`.
    pub fn new<'a>(texts: impl IntoIterator<Item = &'a String>, mark: Option<Mark>) -> Self {
        let texts: Vec<String> = texts.into_iter().map(|text| text.trim().to_owned()).collect();
        let value = |text: &String| {
            let Parsed { kind, readings, unit, .. } = Parsed::read(text, Style::default())?;
            let value = match kind {
                FeatureKind::Number if unit.is_empty() => {
                    readings[mark.unwrap_or(Mark::Point) as usize].or(readings[0]).or(readings[1])
                }
                FeatureKind::Date if readings[0] == readings[1] => readings[0],
                _ => None,
            };
            Some((kind, value?))
        };
        Self { values: texts.iter().filter_map(value).collect(), texts }
    }

    /// The markers as they were given.
    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    /// The values that stand for a missing one in a column of this kind.
    pub fn values(&self, kind: FeatureKind) -> impl Iterator<Item = f64> {
        self.values.iter().filter(move |marker| marker.0 == kind).map(|marker| marker.1)
    }

    /// Whether the user named this cell.
    #[inline]
    pub fn is_given(&self, cell: &str) -> bool {
        self.texts.iter().any(|marker| marker == cell)
    }

    /// Whether this cell is missing in a column of text.
    #[inline]
    pub fn is_missing(&self, cell: &str) -> bool {
        is_usual_marker(cell) || self.is_given(cell)
    }

    /// Whether this cell is missing in a column of numbers, dates or booleans.
    pub fn is_missing_value(&self, cell: &str) -> bool {
        is_number_marker(cell) || self.is_given(cell)
    }

    /// Replaces the markers among values of this kind with NaN.
    #[inline]
    pub fn blank(&self, kind: FeatureKind, values: &mut [f64]) {
        for marker in self.values(kind) {
            values.iter_mut().filter(|value| **value == marker).for_each(|value| *value = f64::NAN);
        }
    }

    /// Whether a number in single precision is the nearest there is to a marker.
    #[inline]
    pub fn is_single(&self, value: f32) -> bool {
        self.values(FeatureKind::Number).any(|marker| marker as f32 == value)
    }
}
