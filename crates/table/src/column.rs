//! One named, typed column.

use std::borrow::Cow;
use std::sync::Arc;

use fitwright_core::{Error, ErrorKind, FeatureKind, Result};

use crate::Text;
use crate::cells::{self, Conventions, Doubt};
use crate::csv::{Origin, Written};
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
    /// Cells that cannot be read without a decision, such as numbers with a stray word among
    /// them. Using the column is an error that says what to decide.
    Unclear,
}

#[derive(Debug, Clone)]
pub(crate) enum Values {
    /// Numbers, booleans or dates, with NaN for a missing cell.
    Numeric(ColumnKind, Slots),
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
    pub(crate) origin: Option<Origin>,
}

impl Column {
    pub(crate) fn new(name: impl Into<String>, values: Values) -> Self {
        Self { name: name.into(), values, origin: None }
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
        let days = seconds.into_iter().map(cells::days_from_unix);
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
            Values::Text(_) | Values::Written(_) => ColumnKind::Text,
            Values::Unclear(..) => ColumnKind::Unclear,
        }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        match &self.values {
            Values::Numeric(_, values) => values.len(),
            Values::Text(text) | Values::Unclear(text, _) => text.codes().len(),
            Values::Written(cells) => cells.n_rows(),
        }
    }

    /// Whether this row has no value. A row that does not exist has none.
    pub fn is_missing(&self, row: usize) -> bool {
        match &self.values {
            Values::Numeric(_, values) => values.get(row).is_none_or(|value| value.is_nan()),
            Values::Text(text) | Values::Unclear(text, _) => text.get(row).is_none(),
            Values::Written(cells) => cells.get(row).is_none(),
        }
    }

    /// The number of rows that have no value.
    pub fn n_missing(&self) -> usize {
        match &self.values {
            Values::Numeric(_, values) => values.iter().filter(|value| value.is_nan()).count(),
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
            Values::Text(text) | Values::Unclear(text, _) => text.levels().len(),
            Values::Written(cells) => cells.n_distinct(),
        }
    }

    /// Whether this is a column of numbers, none of which has a fraction.
    pub fn is_whole(&self) -> bool {
        matches!(&self.values, Values::Numeric(ColumnKind::Number, values)
            if values.iter().all(|value| value.is_nan() || value.fract() == 0.0))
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
            Values::Text(_) | Values::Written(_) => {
                let usual = Conventions::default();
                let conventions = self.origin.as_ref().map_or(&usual, Origin::conventions);
                cells::to_numbers(&self.text()?, conventions).map(Cow::Owned).map_err(|doubt| {
                    let row = doubt.row.map(|row| self.origin.as_ref().map_or(row, |o| o.row(row)));
                    self.error(&Doubt { row, ..doubt })
                })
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
            Values::Numeric(kind, values) => {
                let levels = distinct(values);
                let code = |&value: &f64| match value.is_nan() {
                    true => Text::MISSING,
                    false => levels.partition_point(|&level| level < value) as u32,
                };
                let names = levels.iter().map(|&level| cells::Spelled(*kind, level).to_string());
                Ok(Text::ordered(names.collect(), values.iter().map(code).collect()))
            }
        }
    }

    /// The cell in this row as text, unless it is missing.
    pub fn cell(&self, row: usize) -> Option<Cow<'_, str>> {
        match &self.values {
            Values::Numeric(kind, values) => {
                let value = values.get(row).filter(|value| !value.is_nan())?;
                Some(cells::Spelled(*kind, *value).to_string().into())
            }
            Values::Text(text) | Values::Unclear(text, _) => text.get(row).map(Cow::Borrowed),
            Values::Written(cells) => cells.get(row),
        }
    }

    /// The line on which a row starts, counted from 1, if the column came from a text file.
    pub fn line(&self, row: usize) -> Option<usize> {
        let origin = self.origin.as_ref().filter(|_| row < self.n_rows())?;
        Some(origin.line(origin.row(row)))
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
        match self.kind() {
            ColumnKind::Number | ColumnKind::Unclear => FeatureKind::Number,
            ColumnKind::Boolean => FeatureKind::Boolean,
            ColumnKind::Date => FeatureKind::Date,
            ColumnKind::Text if self.is_free_text() => FeatureKind::Text,
            ColumnKind::Text => FeatureKind::Category,
        }
    }

    /// A row as messages mention it: `line 7` if the column came from a CSV file, else `row 5`.
    pub fn describe_row(&self, row: usize) -> String {
        self.line(row).map_or_else(|| format!("row {row}"), |line| format!("line {line}"))
    }

    fn place(&self, original_row: usize) -> String {
        match &self.origin {
            Some(origin) => format!("line {}", origin.line(original_row)),
            None => format!("row {original_row}"),
        }
    }

    fn error(&self, doubt: &Doubt) -> Error {
        let place = doubt.row.map(|row| format!(", {}", self.place(row))).unwrap_or_default();
        Error::new(ErrorKind::Data, format!("column `{}`{place}: {}", self.name, doubt.why))
    }

    /// The cells at `rows`, which the caller has checked.
    pub(crate) fn take(&self, rows: &Arc<[usize]>) -> Self {
        let values = match &self.values {
            Values::Numeric(kind, values) => Values::Numeric(*kind, values.take(rows)),
            Values::Written(cells) => Values::Written(cells.take(rows)),
            Values::Text(text) => Values::Text(text.take(rows)),
            Values::Unclear(text, doubt) => Values::Unclear(text.take(rows), doubt.clone()),
        };
        let origin = self.origin.as_ref().map(|origin| origin.take(rows));
        Self { name: self.name.clone(), values, origin }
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

/// The different values in ascending order, with −0 as 0 and without NaN.
fn distinct(values: &[f64]) -> Vec<f64> {
    let present = values.iter().filter(|value| !value.is_nan());
    let bits: foldhash::HashSet<u64> = present.map(|value| (value + 0.0).to_bits()).collect();
    let mut distinct: Vec<f64> = bits.into_iter().map(f64::from_bits).collect();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct
}
