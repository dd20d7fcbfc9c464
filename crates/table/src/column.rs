//! One named, typed column.

use std::borrow::Cow;
use std::sync::Arc;

use fitwright_cells::{Spelled, days_from_unix};
use fitwright_core::{Error, ErrorKind, FeatureKind, Result};

use crate::Text;
use crate::cells::{Conventions, Doubt, Reading, Survey};
use crate::csv::{self, Written};
use crate::origin::{Origin, Provenance};
use crate::slots::Slots;

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ColumnKind {
    /// Numbers. A column of a CSV file that has no values at all is of this kind.
    Number,
    /// Text, which models take as a category.
    Text,
    /// True or false, which models take as 1 or 0.
    Boolean,
    /// Dates, with or without a time. Models take them as spreadsheets count them: days since
    /// 30 December 1899, in UTC.
    Date,
    /// Times of day or durations. Models take them as spreadsheets count them: 06:00 is 0.25 days.
    Time,
    /// Cells that cannot be read without a decision, such as numbers with a stray word among
    /// them. Using the column is an error that says what to decide.
    Unclear,
}

impl ColumnKind {
    pub(crate) fn of(kind: FeatureKind) -> Self {
        match kind {
            FeatureKind::Number => Self::Number,
            FeatureKind::Boolean => Self::Boolean,
            FeatureKind::Date => Self::Date,
            FeatureKind::Time => Self::Time,
            _ => Self::Text,
        }
    }

    pub(crate) fn feature(self) -> FeatureKind {
        match self {
            Self::Number | Self::Unclear => FeatureKind::Number,
            Self::Boolean => FeatureKind::Boolean,
            Self::Date => FeatureKind::Date,
            Self::Time => FeatureKind::Time,
            Self::Text => FeatureKind::Category,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) enum Values {
    /// Numbers, booleans, dates or times, with NaN for a missing cell.
    Numeric(ColumnKind, Slots),
    /// Numbers that came in single precision.
    Single(Arc<Vec<f32>>),
    Text(Text),
    /// Text with many different cells, which has not been given codes.
    Written(Written),
    Unclear(Text, Doubt),
}

impl Values {
    pub(crate) fn numeric(kind: ColumnKind, values: Vec<f64>) -> Self {
        Self::Numeric(kind, values.into())
    }
}

/// A column of a [`Table`](crate::Table). A clone is cheap.
#[derive(Debug, Clone)]
pub struct Column {
    name: String,
    pub(crate) values: Values,
    pub(crate) origin: Origin,
    pub(crate) conventions: Arc<Conventions>,
    pub(crate) reading: Reading,
    /// The cells as they came, where the values differ from them and no file's text is at hand.
    pub(crate) written: Option<Text>,
}

impl Column {
    pub(crate) fn new(name: impl Into<String>, values: Values) -> Self {
        let (origin, reading) = (Origin::new(Provenance::Rows(0)), Reading::default());
        Self {
            name: name.into(),
            values,
            origin,
            conventions: Arc::default(),
            reading,
            written: None,
        }
    }

    /// Keeps the cells that the values were read from, unless they are the values.
    pub(crate) fn written_as(self, cells: Option<Text>) -> Self {
        let differs = |cells: &Text| !matches!(&self.values, Values::Text(text) if text.is_shared_with(cells));
        Self { written: cells.filter(differs), ..self }
    }

    /// A column of numbers, in which NaN is missing.
    pub fn from_numbers(name: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        Self::new(name, Values::numeric(ColumnKind::Number, values.into_iter().collect()))
    }

    /// A column of text with no missing cells.
    pub fn from_text(
        name: impl Into<String>,
        cells: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        Self::from_optional_text(name, cells.into_iter().map(Some))
    }

    /// A column of text, in which `None` is missing.
    pub fn from_optional_text(
        name: impl Into<String>,
        cells: impl IntoIterator<Item = Option<impl AsRef<str>>>,
    ) -> Self {
        Self::new(name, Values::Text(Text::from_cells(cells)))
    }

    /// A column of `bool`, or of `Option<bool>` in which `None` is missing.
    pub fn from_booleans(
        name: impl Into<String>,
        cells: impl IntoIterator<Item = impl Into<Option<bool>>>,
    ) -> Self {
        let values = cells.into_iter().map(|cell| cell.into().map_or(f64::NAN, f64::from));
        Self::new(name, Values::numeric(ColumnKind::Boolean, values.collect()))
    }

    /// A column of dates from seconds since 1970 in UTC, in which NaN is missing.
    pub fn from_unix_times(
        name: impl Into<String>,
        seconds: impl IntoIterator<Item = f64>,
    ) -> Self {
        let days = seconds.into_iter().map(days_from_unix);
        Self::new(name, Values::numeric(ColumnKind::Date, days.collect()))
    }

    /// The same cells under another name.
    #[must_use]
    pub fn renamed(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the column holds.
    pub fn kind(&self) -> ColumnKind {
        match self.values {
            Values::Numeric(kind, _) => kind,
            Values::Single(_) => ColumnKind::Number,
            Values::Text(_) | Values::Written(_) => ColumnKind::Text,
            Values::Unclear(..) => ColumnKind::Unclear,
        }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        match &self.values {
            Values::Numeric(_, values) => values.len(),
            Values::Single(values) => values.len(),
            Values::Text(text) | Values::Unclear(text, _) => text.codes().len(),
            Values::Written(cells) => cells.n_rows(),
        }
    }

    /// Whether this row has no value. A row that does not exist has none.
    pub fn is_missing(&self, row: usize) -> bool {
        match &self.values {
            Values::Numeric(_, values) => values.get(row).is_none_or(|value| value.is_nan()),
            Values::Single(values) => values.get(row).is_none_or(|value| value.is_nan()),
            Values::Text(text) | Values::Unclear(text, _) => text.get(row).is_none(),
            Values::Written(cells) => cells.get(row).is_none(),
        }
    }

    /// The number of rows that have no value.
    pub fn n_missing(&self) -> usize {
        match &self.values {
            Values::Numeric(_, values) => values.iter().filter(|value| value.is_nan()).count(),
            Values::Single(values) => values.iter().filter(|value| value.is_nan()).count(),
            Values::Text(text) | Values::Unclear(text, _) => {
                text.codes().iter().filter(|&&code| code == Text::MISSING).count()
            }
            Values::Written(cells) => {
                (0..cells.n_rows()).filter(|&row| cells.get(row).is_none()).count()
            }
        }
    }

    /// The number of different values, leaving out missing cells.
    pub fn n_distinct(&self) -> usize {
        match &self.values {
            Values::Numeric(_, values) => distinct(values).len(),
            Values::Single(values) => distinct(&widened(values)).len(),
            Values::Text(text) | Values::Unclear(text, _) => text.levels().len(),
            Values::Written(cells) => cells.n_distinct(),
        }
    }

    /// Whether this is a column of numbers, none of which has a fraction.
    pub fn is_whole(&self) -> bool {
        let are_whole =
            |values: Cow<'_, [f64]>| values.iter().all(|v| v.is_nan() || v.fract() == 0.0);
        self.kind() == ColumnKind::Number && self.numbers().is_ok_and(are_whole)
    }

    /// The error that using an [unclear](ColumnKind::Unclear) column gives.
    pub fn check(&self) -> Result<()> {
        match &self.values {
            Values::Unclear(_, doubt) => Err(self.error(doubt)),
            _ => Ok(()),
        }
    }

    /// The cells as numbers, with NaN for a missing one.
    ///
    /// # Errors
    /// If the column is unclear, or is text with a cell that is not a number.
    pub fn numbers(&self) -> Result<Cow<'_, [f64]>> {
        match &self.values {
            Values::Numeric(_, values) => Ok(Cow::Borrowed(values)),
            Values::Unclear(_, doubt) => Err(self.error(doubt)),
            Values::Single(values) => Ok(Cow::Owned(widened(values))),
            Values::Text(_) | Values::Written(_) => {
                let survey = Survey::new(self.text()?, &self.conventions);
                let read = survey
                    .check_unit()
                    .and_then(|()| survey.numbers(&self.conventions, self.reading.file));
                let refusal = |doubt: Doubt| self.error_in_row(doubt.row.unwrap_or(0), &doubt.why);
                read.map(|(values, _)| Cow::Owned(values)).map_err(refusal)
            }
        }
    }

    /// The cells as labels. Numbers, booleans and dates are spelled as they are written to CSV,
    /// and their levels are in order of value.
    ///
    /// # Errors
    /// If the column is unclear.
    pub fn text(&self) -> Result<Text> {
        match &self.values {
            Values::Text(text) => Ok(text.clone()),
            Values::Written(cells) => Ok(cells.text()),
            Values::Unclear(_, doubt) => Err(self.error(doubt)),
            Values::Numeric(..) | Values::Single(_) => {
                let values = self.numbers()?;
                let levels = distinct(&values);
                let code = |&value: &f64| match value.is_nan() {
                    true => Text::MISSING,
                    false => levels.partition_point(|&level| level < value) as u32,
                };
                let names = levels.iter().map(|&level| self.spell(level));
                Ok(Text::ordered(names.collect(), values.iter().map(code).collect()))
            }
        }
    }

    /// The cell in this row as text, unless it is missing.
    pub fn cell(&self, row: usize) -> Option<Cow<'_, str>> {
        match &self.values {
            _ if self.is_missing(row) => None,
            Values::Numeric(_, values) => Some(self.spell(values[row]).into()),
            Values::Single(values) => Some(self.spell(values[row].into()).into()),
            Values::Text(text) | Values::Unclear(text, _) => text.get(row).map(Cow::Borrowed),
            Values::Written(cells) => cells.get(row),
        }
    }

    /// One of the column's values as text.
    fn spell(&self, value: f64) -> String {
        match self.values {
            Values::Single(_) => (value as f32).to_string(),
            _ if self.reading.is_integer => (value as i128).to_string(),
            _ => spell(self.kind().feature(), value),
        }
    }

    /// Whether the cells came as values, and so have no spelling of their own.
    pub(crate) fn is_typed(&self) -> bool {
        matches!(self.values, Values::Numeric(..) | Values::Single(_))
            && self.written.is_none()
            && self.origin.text().is_none()
    }

    /// Whether only the file's text has the spellings of the values.
    pub(crate) fn is_spelled_in_text(&self) -> bool {
        matches!(self.values, Values::Numeric(..)) && self.origin.text().is_some()
    }

    /// The cells as they came, with only the empty ones missing.
    ///
    /// # Errors
    /// If they are of a type that no column holds.
    pub(crate) fn spelling(&self) -> Result<Text> {
        let in_text = || csv::spellings_of(&[self.is_spelled_in_text().then_some(self)]).remove(0);
        match (self.written.clone().or_else(in_text), &self.values) {
            (Some(cells), _) => Ok(cells),
            (None, Values::Written(cells)) => Ok(cells.spelling()),
            (None, _) => self.text(),
        }
    }

    /// The line on which a row starts, counted from 1, if the column came from a text file.
    pub fn line(&self, row: usize) -> Option<usize> {
        (row < self.n_rows()).then(|| self.origin.line(self.origin.row(row)))?
    }

    /// Whether this is text in sentences or phrases that seldom repeat, such as messages or titles,
    /// and not the names of categories or keys.
    pub fn is_free_text(&self) -> bool {
        const SAMPLE: usize = 1 << 10;
        if self.kind() != ColumnKind::Text {
            return false;
        }
        let rows = (0..self.n_rows()).step_by(self.n_rows().div_ceil(SAMPLE).max(1));
        let cells: Vec<_> = rows.filter_map(|row| self.cell(row)).collect();
        // Chinese, Japanese and Thai put no spaces between their words of about two letters.
        let is_unspaced = |c: &char| matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}');
        let words = |cell: &str| {
            cell.split_whitespace().count() + cell.chars().filter(is_unspaced).count() / 2
        };
        let n_distinct = || cells.iter().collect::<foldhash::HashSet<_>>().len();
        cells.iter().map(|cell| words(cell)).sum::<usize>() >= 3 * cells.len()
            && n_distinct() >= (cells.len() / 3).max(10)
    }

    /// What a model takes the column for.
    pub(crate) fn feature_kind(&self) -> FeatureKind {
        if self.is_free_text() { FeatureKind::Text } else { self.kind().feature() }
    }

    /// A row as messages mention it, by its place in the source: `line 7` in a text file, else `row 5`.
    pub fn describe_row(&self, row: usize) -> String {
        match row < self.n_rows() {
            true => self.origin.describe(self.origin.row(row)),
            false => format!("row {row}"),
        }
    }

    fn error(&self, doubt: &Doubt) -> Error {
        let place =
            doubt.row.map(|row| format!(", {}", self.origin.describe(row))).unwrap_or_default();
        let message = format!("column `{}`{place}: {}", self.name, doubt.why);
        Error::new(ErrorKind::Data, message).about_column(&self.name)
    }

    /// The error that the cell in one of the column's rows cannot be used.
    pub(crate) fn error_in_row(&self, row: usize, why: &str) -> Error {
        self.error(&Doubt { row: Some(self.origin.row(row)), why: why.to_owned() }).about_row(row)
    }

    /// The cells at `rows`, which the caller has checked.
    pub(crate) fn take(&self, rows: &Arc<[usize]>) -> Self {
        let values = match &self.values {
            Values::Numeric(kind, values) => Values::Numeric(*kind, values.take(rows)),
            Values::Single(values) => {
                Values::Single(Arc::new(rows.iter().map(|&row| values[row]).collect()))
            }
            Values::Written(cells) => Values::Written(cells.take(rows)),
            Values::Text(text) => Values::Text(text.take(rows)),
            Values::Unclear(text, doubt) => Values::Unclear(text.take(rows), doubt.clone()),
        };
        let written = self.written.as_ref().map(|cells| cells.take(rows));
        Self { values, written, origin: self.origin.take(rows), ..self.clone() }
    }
}

/// Columns are equal if their names, kinds and cells are, wherever they came from.
impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        let same = |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan());
        self.name == other.name
            && self.kind() == other.kind()
            && match (&self.values, &other.values) {
                (Values::Numeric(_, a), Values::Numeric(_, b)) => {
                    a.len() == b.len() && a.iter().zip(b.iter()).all(same)
                }
                _ => {
                    self.n_rows() == other.n_rows()
                        && (0..self.n_rows()).all(|row| self.cell(row) == other.cell(row))
                }
            }
    }
}

/// A feature's value as a table writes it: `2024-01-31` for a date, or `true` for a boolean.
pub fn spell(kind: FeatureKind, value: f64) -> String {
    Spelled(kind, value).to_string()
}

fn widened(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

/// The different values in ascending order, with −0 as 0 and without NaN.
fn distinct(values: &[f64]) -> Vec<f64> {
    let present = values.iter().filter(|value| !value.is_nan());
    let bits: foldhash::HashSet<u64> = present.map(|value| (value + 0.0).to_bits()).collect();
    let mut distinct: Vec<f64> = bits.into_iter().map(f64::from_bits).collect();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct
}
