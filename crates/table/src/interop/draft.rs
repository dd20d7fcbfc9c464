//! A column that is filled a cell at a time, in the narrowest form that holds them all.

use std::borrow::Cow;
use std::sync::Arc;

use fitwright_cells::{Cell, Mark, could_group_thousands, tidy};
use fitwright_core::FeatureKind;

use crate::cells::{Conventions, Doubt, Evidence, Survey, is_moment, without_markers};
use crate::column::Values;
use crate::{Column, ColumnKind, Text};

/// NaN, or [`Text::MISSING`], is a missing cell.
#[derive(Debug)]
enum Cells {
    /// This many rows, with no value yet.
    Empty(usize),
    Values(FeatureKind, Vec<f64>),
    /// Whole numbers that an `f64` holds exactly.
    Integers(Vec<f64>),
    Singles(Vec<f32>),
    Text(foldhash::HashMap<String, u32>, Vec<u32>),
    Unusable(Doubt, usize),
}

#[derive(Debug)]
pub(super) struct Draft {
    cells: Cells,
    /// Whether the source says that the values are categories.
    pub(super) is_category: bool,
    /// Whether the cells have no one type, so that their text must be read as a CSV file's is.
    pub(super) is_untyped: bool,
    /// Whether the cells are text only because some integer is too long.
    has_long_integers: bool,
}

/// As in a CSV file, integers that an `f64` would round are codes.
fn is_exact(integer: i128) -> bool {
    integer.unsigned_abs() >> 53 == 0 || integer as f64 as i128 == integer
}

impl Draft {
    pub(super) fn new() -> Self {
        Self {
            cells: Cells::Empty(0),
            is_category: false,
            is_untyped: false,
            has_long_integers: false,
        }
    }

    pub(super) fn len(&self) -> usize {
        match &self.cells {
            Cells::Empty(n_rows) | Cells::Unusable(_, n_rows) => *n_rows,
            Cells::Values(_, values) | Cells::Integers(values) => values.len(),
            Cells::Singles(values) => values.len(),
            Cells::Text(_, codes) => codes.len(),
        }
    }

    /// Adds missing cells until there are this many rows.
    pub(super) fn pad(&mut self, n_rows: usize) {
        (self.len()..n_rows).for_each(|_| self.push(Cell::Missing));
    }

    #[inline]
    pub(super) fn push(&mut self, cell: Cell<'_>) {
        match (&mut self.cells, cell) {
            (Cells::Values(known, values), Cell::Value(kind, value)) if *known == kind => {
                values.push(value)
            }
            (Cells::Singles(values), Cell::Single(value)) => values.push(value),
            (
                Cells::Integers(values) | Cells::Values(FeatureKind::Number, values),
                Cell::Integer(value),
            ) if is_exact(value) => values
                .push(i64::try_from(value).map_or_else(|_| value as f64, |short| short as f64)),
            (Cells::Values(FeatureKind::Number, values), Cell::Single(value)) => {
                values.push(value.into())
            }
            (Cells::Values(_, values) | Cells::Integers(values), Cell::Missing) => {
                values.push(f64::NAN)
            }
            (Cells::Singles(values), Cell::Missing) => values.push(f32::NAN),
            (Cells::Text(_, codes), Cell::Missing) => codes.push(Text::MISSING),
            (Cells::Empty(n_rows), Cell::Missing) | (Cells::Unusable(_, n_rows), _) => *n_rows += 1,
            (Cells::Text(known, codes), Cell::Text(text)) => {
                let next = known.len() as u32;
                codes.push(known.get(text).copied().unwrap_or_else(|| {
                    known.insert(text.to_owned(), next);
                    next
                }));
            }
            _ => self.push_other(cell),
        }
    }

    /// Adds a cell that the present form does not hold.
    #[cold]
    fn push_other(&mut self, cell: Cell<'_>) {
        if let (Cells::Text(..), false) = (&self.cells, cell == Cell::Nested) {
            self.is_untyped |= !matches!(cell, Cell::Integer(_)) || !self.has_long_integers;
            return self.push_spelled(cell);
        }
        self.make_room(cell);
        self.push(cell);
    }

    /// Adds a value to text. A float keeps its point from being taken for a thousands mark.
    fn push_spelled(&mut self, cell: Cell<'_>) {
        match &*cell.spelled() {
            "" => self.push(Cell::Missing),
            float if could_group_thousands(float.as_bytes()) => {
                self.push(Cell::Text(&format!("{float}0")))
            }
            spelling => self.push(Cell::Text(spelling)),
        }
    }

    /// Changes to a form that holds such cells as this one. A source that knows its type calls it
    /// first, so that a column with no values still has that type.
    pub(super) fn make_room(&mut self, cell: Cell<'_>) {
        use FeatureKind::Number;
        let n_rows = self.len();
        let is_long = matches!(cell, Cell::Integer(value) if !is_exact(value));
        self.has_long_integers |= is_long;
        self.cells = match (std::mem::replace(&mut self.cells, Cells::Empty(0)), cell) {
            (cells @ Cells::Unusable(..), _) | (cells, Cell::Missing) => cells,
            (_, Cell::Nested) => {
                let why =
                    "it holds a list or a record, not a single value; leave it out".to_owned();
                Cells::Unusable(Doubt { row: Some(n_rows), why }, n_rows)
            }
            (Cells::Empty(_), Cell::Value(kind, _)) => Cells::Values(kind, vec![f64::NAN; n_rows]),
            (Cells::Empty(_), Cell::Single(_)) => Cells::Singles(vec![f32::NAN; n_rows]),
            (Cells::Empty(_), Cell::Integer(_)) if !is_long => {
                Cells::Integers(vec![f64::NAN; n_rows])
            }
            (Cells::Empty(_), _) => Cells::Text(Default::default(), vec![Text::MISSING; n_rows]),
            (Cells::Integers(values), Cell::Value(Number, _) | Cell::Single(_)) => {
                Cells::Values(Number, values)
            }
            (Cells::Singles(values), Cell::Value(Number, _) | Cell::Integer(_)) => {
                Cells::Values(Number, values.into_iter().map(f64::from).collect())
            }
            (Cells::Values(known, values), Cell::Value(kind, _)) if known == kind => {
                Cells::Values(kind, values)
            }
            (cells @ (Cells::Values(Number, _) | Cells::Integers(_)), Cell::Integer(_))
                if !is_long =>
            {
                cells
            }
            (cells @ (Cells::Values(Number, _) | Cells::Singles(_)), Cell::Single(_))
            | (cells @ Cells::Text(..), _) => cells,
            (cells, _) => {
                self.is_untyped |= !(is_long && matches!(cells, Cells::Integers(_)));
                spelled(&cells)
            }
        };
    }

    /// Adds rows of a type that no column can hold.
    #[cfg(any(feature = "arrow", feature = "polars"))]
    pub(super) fn push_unsupported(&mut self, kind: impl std::fmt::Display, n_rows: usize) {
        let why = format!(
            "its type, {kind}, is not a number, text, boolean, date or time; convert it or leave it out"
        );
        self.cells = Cells::Unusable(Doubt { row: None, why }, self.len() + n_rows);
    }

    /// Adds a date or a time, given as ticks of which a second has `per_second`.
    #[cfg(any(feature = "arrow", feature = "polars"))]
    #[inline]
    pub(super) fn push_ticks(&mut self, kind: FeatureKind, ticks: i64, per_second: i64) {
        let seconds = (ticks / per_second) as f64 + (ticks % per_second) as f64 / per_second as f64;
        self.push(Cell::Value(
            kind,
            match kind {
                FeatureKind::Date => fitwright_cells::days_from_unix(seconds),
                _ => fitwright_cells::days_from_seconds(seconds),
            },
        ));
    }

    /// The column, with its text read by the rules of a CSV file's text.
    pub(super) fn finish(self, name: &str, conventions: Arc<Conventions>) -> Column {
        let markers = &conventions.markers;
        let (is_integer, mut written) = (matches!(self.cells, Cells::Integers(_)), None);
        let numeric = |kind, mut values: Vec<f64>| {
            markers.blank(kind, &mut values);
            values.shrink_to_fit();
            let kind = if conventions.as_text == Some(false) {
                ColumnKind::Number
            } else {
                ColumnKind::of(kind)
            };
            Values::numeric(kind, values)
        };
        let mut reading = None;
        let values = match self.cells {
            Cells::Empty(n_rows) => numeric(FeatureKind::Number, vec![f64::NAN; n_rows]),
            Cells::Values(kind, values) => numeric(kind, values),
            Cells::Integers(values) => numeric(FeatureKind::Number, values),
            Cells::Singles(mut values) => {
                values
                    .iter_mut()
                    .filter(|value| markers.is_single(**value))
                    .for_each(|value| *value = f32::NAN);
                values.shrink_to_fit();
                Values::Single(Arc::new(values))
            }
            Cells::Unusable(doubt, n_rows) => {
                Values::Unclear(Text::ordered(vec!["[…]".to_owned()], vec![0; n_rows]), doubt)
            }
            Cells::Text(known, codes) => {
                let cells = &*written.insert(Text::from_codes(known, codes));
                let cells = cells.respelled(|cell| Some(tidy(Cow::Borrowed(cell))));
                let survey =
                    survey_of_values(&cells, &conventions, self.is_category, self.is_untyped);
                match survey.map(|survey| survey.infer(name, &conventions, Evidence::default())) {
                    Some((values, how)) => {
                        reading = Some(how);
                        values
                    }
                    None => Values::Text(without_markers(&cells, markers)),
                }
            }
        };
        let mut column = Column::new(name, values).written_as(written);
        column.reading = reading.unwrap_or_default();
        column.reading.is_integer = is_integer;
        let is_numbered = self.is_category
            && column.kind() == ColumnKind::Number
            && conventions.as_text.is_none();
        column.conventions = conventions.clone();
        if column.is_typed()
            && (is_numbered || conventions.as_text == Some(true))
            && let Ok(labels) = column.text()
        {
            column.values = Values::Text(labels);
            Arc::make_mut(&mut column.conventions).given_mark = Some(Mark::Point);
        }
        column
    }
}

/// The survey of text that is to be read as values. Strings of digits stay text, since their type
/// says so, but JSON has no other type for dates, and frames often hold them as strings too.
fn survey_of_values(
    cells: &Text,
    conventions: &Conventions,
    is_category: bool,
    is_untyped: bool,
) -> Option<Survey> {
    let survey = || Survey::new(cells.clone(), conventions);
    let first = cells.levels().iter().find(|cell| !conventions.markers.is_missing_value(cell));
    match conventions.as_text {
        Some(true) => None,
        None if !is_untyped && !conventions.coerces => {
            (!is_category && is_moment(first?)).then(survey).filter(Survey::is_all_moments)
        }
        _ => Some(survey()),
    }
}

/// Values as text.
fn spelled(cells: &Cells) -> Cells {
    let mut text = Draft { cells: Cells::Text(Default::default(), Vec::new()), ..Draft::new() };
    let mut push = |cell: Cell<'_>| text.push_spelled(cell);
    match cells {
        Cells::Values(kind, values) => {
            values.iter().for_each(|&value| push(Cell::Value(*kind, value)))
        }
        Cells::Singles(values) => values.iter().for_each(|&value| push(Cell::Single(value))),
        Cells::Integers(values) => {
            let integer = |&value: &f64| {
                if value.is_nan() { Cell::Missing } else { Cell::Integer(value as i128) }
            };
            values.iter().map(integer).for_each(push);
        }
        Cells::Empty(_) | Cells::Text(..) | Cells::Unusable(..) => {}
    }
    text.cells
}
