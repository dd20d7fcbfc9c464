//! What holds for a whole file: its missing markers, decimal mark and date order.

use fitwright_core::{Result, bail};

use super::number::Number;
use super::{DateOrder, Mark};
use crate::ReadOptions;

/// Whether a cell means "missing" in any column.
pub(crate) fn is_usual_marker(cell: &str) -> bool {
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

/// Which readings some cell has shown to be the right one, by allowing no other.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Evidence {
    /// Indexed by [`Mark`].
    pub(crate) marks: [bool; 2],
    /// Indexed by [`DateOrder`].
    pub(crate) orders: [bool; 2],
}

impl Evidence {
    pub(crate) fn add(&mut self, other: Self) {
        for side in 0..2 {
            self.marks[side] |= other.marks[side];
            self.orders[side] |= other.orders[side];
        }
    }
}

/// What the caller has said about the cells, and what the file has shown so far.
#[derive(Debug, Clone, Default)]
pub(crate) struct Conventions {
    markers: Vec<String>,
    marker_values: Vec<f64>,
    pub(crate) given_mark: Option<Mark>,
    pub(super) given_order: Option<DateOrder>,
    /// Semicolons part the cells, as they do where a point groups thousands.
    pub(crate) semicolons: bool,
    pub(crate) evidence: Evidence,
}

impl Conventions {
    pub(crate) fn new(options: &ReadOptions) -> Result<Self> {
        let given_mark = match options.decimal {
            None => None,
            Some('.') => Some(Mark::Point),
            Some(',') => Some(Mark::Comma),
            Some(other) => bail!(Setting, "`decimal` must be `.` or `,`, but is `{other}`"),
        };
        let markers: Vec<String> = options.missing.iter().map(|m| m.trim().to_owned()).collect();
        let value = |marker: &String| {
            let values = Number::parse(marker).filter(|number| number.unit.is_empty())?.values;
            values[given_mark.unwrap_or(Mark::Point) as usize].or(values[0]).or(values[1])
        };
        let marker_values = markers.iter().filter_map(value).collect();
        let given_order = options.date_order;
        Ok(Self { markers, marker_values, given_mark, given_order, ..Self::default() })
    }

    /// Whether the caller named this cell as a marker.
    pub(crate) fn is_given_marker(&self, cell: &str) -> bool {
        self.markers.iter().any(|marker| marker == cell)
    }

    /// Whether this cell is missing in a column of text.
    pub(crate) fn is_missing(&self, cell: &str) -> bool {
        is_usual_marker(cell) || self.is_given_marker(cell)
    }

    /// Whether this cell is missing in a column of numbers, dates or booleans.
    pub(crate) fn is_missing_value(&self, cell: &str) -> bool {
        is_number_marker(cell) || self.is_given_marker(cell)
    }

    /// Replaces the numbers that the caller named as markers with NaN.
    pub(crate) fn blank_markers(&self, values: &mut [f64]) {
        for marker in &self.marker_values {
            values
                .iter_mut()
                .filter(|value| **value == *marker)
                .for_each(|value| *value = f64::NAN);
        }
    }

    /// How to read a column whose own cells, such as `1.234` or `1,234`, allow either mark.
    pub(crate) fn mark(&self, has_commas: bool) -> Option<Mark> {
        self.given_mark.or(match self.evidence.marks {
            [true, false] => Some(Mark::Point),
            [false, true] => Some(Mark::Comma),
            _ => (!has_commas && !self.semicolons).then_some(Mark::Point),
        })
    }

    /// How to read a column whose own cells, such as `01/02/2024`, allow either order.
    pub(super) fn order(&self) -> Option<DateOrder> {
        self.given_order.or(match self.evidence.orders {
            [true, false] => Some(DateOrder::DayFirst),
            [false, true] => Some(DateOrder::MonthFirst),
            _ => None,
        })
    }
}
