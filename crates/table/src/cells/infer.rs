//! Deciding what a column holds. The work is done once for each distinct cell.

use rayon::prelude::*;

use super::number::{Mark, Number, is_symbol, parse_plain};
use super::{Conventions, Evidence, date};
use crate::column::Values;
use crate::display::shortened;
use crate::{ColumnKind, Text};

/// Why a column cannot be used as it stands.
#[derive(Debug, Clone)]
pub(crate) struct Doubt {
    /// The first row at fault, as the rows were when they were read.
    pub(crate) row: Option<usize>,
    /// The cause and the remedy.
    pub(crate) why: String,
}

/// A cell's value under each decimal mark, or under each date order.
type Readings = [Option<f64>; 2];

#[derive(Debug)]
enum Cell {
    Missing,
    Word,
    Value { kind: ColumnKind, readings: Readings, unit: String },
}

impl Cell {
    fn read(cell: &str) -> Self {
        let value = |kind, readings| Self::Value { kind, readings, unit: String::new() };
        if let Some(Number { values, unit }) = Number::parse(cell) {
            Self::Value { kind: ColumnKind::Number, readings: values, unit }
        } else if let Some(days) = date::parse(cell) {
            value(ColumnKind::Date, days)
        } else if let Some(truth) =
            ["false", "true"].iter().position(|w| cell.eq_ignore_ascii_case(w))
        {
            value(ColumnKind::Boolean, [Some(truth as f64); 2])
        } else {
            Self::Word
        }
    }
}

/// Whether a cell is a number, date or boolean, and so is unlikely to be a column's name.
pub(crate) fn is_value(cell: &str) -> bool {
    parse_plain(cell.as_bytes(), Mark::Point).is_some()
        || matches!(Cell::read(cell), Cell::Value { unit, .. } if unit.chars().all(is_symbol))
}

/// Whether a cell is neither a value of any kind nor missing.
pub(crate) fn is_word(cell: &str, conventions: &Conventions) -> bool {
    matches!(Cell::read(cell), Cell::Word) && !conventions.is_missing_value(cell)
}

/// The value of a cell of this kind, read with a decimal point or with the day first.
pub(crate) fn plain_value(wanted: ColumnKind, cell: &str) -> Option<f64> {
    match Cell::read(cell) {
        Cell::Value { kind, readings, unit } if kind == wanted && unit.is_empty() => readings[0],
        _ => None,
    }
}

/// Text as numbers, for a caller that can use nothing else.
pub(crate) fn to_numbers(text: &Text, conventions: &Conventions) -> Result<Vec<f64>, Doubt> {
    let survey = Survey::new(text.clone(), conventions);
    survey.check_unit()?;
    survey.values(conventions)
}

/// The distinct cells of a column, each read in every way that it can be.
#[derive(Debug)]
pub(crate) struct Survey {
    text: Text,
    cells: Vec<Cell>,
    counts: Vec<usize>,
    /// The kind and the unit that most rows with a value have.
    kind: ColumnKind,
    unit: String,
}

impl Survey {
    pub(crate) fn new(text: Text, conventions: &Conventions) -> Self {
        let read = |level: &String| match conventions.is_missing_value(level) {
            true => Cell::Missing,
            false => Cell::read(level),
        };
        let cells: Vec<Cell> = text.levels().par_iter().with_min_len(1024).map(read).collect();
        let counts = text.counts();
        let mut rows = foldhash::HashMap::<(ColumnKind, &str), usize>::default();
        for (cell, count) in cells.iter().zip(&counts) {
            if let Cell::Value { kind, unit, .. } = cell {
                *rows.entry((*kind, unit)).or_default() += count;
            }
        }
        let most = rows.into_iter().min_by_key(|&((kind, unit), n)| (!n, kind as u8, unit));
        let (kind, unit) = most.map_or((ColumnKind::Number, ""), |(key, _)| key);
        Self { unit: unit.to_owned(), text, cells, counts, kind }
    }

    /// The readings of a level that is of the column's kind and unit.
    fn readings(&self, level: usize) -> Option<Readings> {
        match &self.cells[level] {
            Cell::Value { kind, readings, unit } if *kind == self.kind && *unit == self.unit => {
                Some(*readings)
            }
            _ => None,
        }
    }

    /// The levels that are picked, and the number of rows that hold them.
    fn tally(&self, picks: impl Fn(usize) -> bool) -> (usize, usize) {
        let picked = (0..self.cells.len()).filter(|&level| picks(level));
        picked.fold((0, 0), |(levels, rows), level| (levels + 1, rows + self.counts[level]))
    }

    fn is_stray(&self, level: usize) -> bool {
        self.readings(level).is_none() && !matches!(self.cells[level], Cell::Missing)
    }

    /// Whether the column is text, rather than values with perhaps some strays among them.
    fn is_text(&self) -> bool {
        /// More different words than this are not slips, if they also fill a tenth of the rows.
        const FEW: usize = 10;
        let (values, value_rows) = self.tally(|level| self.readings(level).is_some());
        let (words, word_rows) = self.tally(|level| self.is_stray(level));
        let is_one_marker = words == 1 && values > 2;
        let is_mostly_words = (word_rows > value_rows && !is_one_marker)
            || (words > FEW && 9 * word_rows > value_rows);
        // `3G` and `36 months` are fair names for a few categories.
        let has_fraction = |level| {
            self.readings(level).is_some_and(|r| r.iter().flatten().any(|v| v.fract() != 0.0))
        };
        let is_labels = self.has_word_unit() && values <= FEW && self.tally(has_fraction).0 == 0;
        let is_three_way = self.kind == ColumnKind::Boolean && words > 0;
        is_mostly_words || is_labels || is_three_way || self.is_codes(value_rows)
    }

    /// Whether the numbers are names: padded with zeros, or too long for an `f64` to tell apart.
    fn is_codes(&self, value_rows: usize) -> bool {
        let levels = self.text.levels();
        let numbers = || (0..levels.len()).filter(|&level| self.readings(level).is_some());
        if !numbers().all(|level| levels[level].bytes().all(|byte| byte.is_ascii_digit())) {
            return false;
        }
        let is_padded = |&level: &usize| levels[level].len() > 1 && levels[level].starts_with('0');
        let padded_rows: usize = numbers().filter(is_padded).map(|level| self.counts[level]).sum();
        let width = numbers().next().map(|level| levels[level].len());
        let is_even = numbers().all(|level| Some(levels[level].len()) == width);
        let is_rounded = |level: usize| {
            let (digits, value) = (&levels[level], self.readings(level).and_then(|r| r[0]));
            digits.len() > 15
                && value.is_some_and(|v| *digits != format!("{v:.0}") && *digits != v.to_string())
        };
        (padded_rows > 0 && is_even)
            || (padded_rows > 1 && 10 * padded_rows >= value_rows)
            || numbers().any(is_rounded)
    }

    fn has_word_unit(&self) -> bool {
        !self.unit.chars().all(is_symbol)
    }

    /// For each of the two readings, the number of rows that allow only it.
    fn votes(&self) -> [usize; 2] {
        let only = |side: usize, level| self.readings(level).is_some_and(|r| r[1 - side].is_none());
        [0, 1].map(|side| self.tally(|level| only(side, level)).1)
    }

    /// What this column shows of the file's decimal mark or date order.
    pub(crate) fn evidence(&self) -> Evidence {
        let votes = self.votes();
        let counts = votes != [0; 2] && !self.is_text();
        let shown = votes.map(|votes| votes > 0 && counts);
        match self.kind {
            ColumnKind::Date => Evidence { orders: shown, ..Evidence::default() },
            _ => Evidence { marks: shown, ..Evidence::default() },
        }
    }

    /// The column as whatever it looks like.
    pub(crate) fn infer(&self, conventions: &Conventions) -> Values {
        if self.is_text() {
            return Values::Text(Self::text(&self.text, conventions));
        }
        match self.check_unit().and_then(|()| self.values(conventions)) {
            Ok(values) => Values::numeric(self.kind, values),
            Err(doubt) => Values::Unclear(Self::text(&self.text, conventions), doubt),
        }
    }

    /// The column as numbers, as the caller asked.
    pub(crate) fn numbers(&self, conventions: &Conventions) -> Values {
        match self.values(conventions) {
            Ok(values) => Values::numeric(ColumnKind::Number, values),
            Err(doubt) => Values::Unclear(self.text.clone(), doubt),
        }
    }

    /// Cells as text, without the missing ones.
    pub(crate) fn text(cells: &Text, conventions: &Conventions) -> Text {
        // Among other pairs of capitals, `NA` is Namibia or North America.
        let is_pair =
            |level: &String| level.len() == 2 && level.bytes().all(|b| b.is_ascii_uppercase());
        let keeps_na = cells.levels().len() > 3
            && cells.levels().iter().all(|level| is_pair(level) || conventions.is_missing(level))
            && !conventions.is_given_marker("NA");
        cells.renamed(|level| {
            (!conventions.is_missing(level) || (keeps_na && level == "NA")).then_some(level)
        })
    }

    fn check_unit(&self) -> Result<(), Doubt> {
        self.refuse(|level| self.has_word_unit() && self.readings(level).is_some(), || {
            let unit = shortened(&self.unit);
            format!("is a number with a unit; list the column in `numbers` to drop `{unit}`, or in `text`")
        })
    }

    fn values(&self, conventions: &Conventions) -> Result<Vec<f64>, Doubt> {
        let side = self.side(conventions)?;
        let value = |level: usize| self.readings(level).and_then(|readings| readings[side]);
        self.refuse(|level| self.is_stray(level), || {
            let (kind, unit) = (self.kind, if self.unit.is_empty() { "" } else { " with the usual unit" });
            format!(
                "is not a {kind}{unit}; correct it, list it in `missing`, or list the column in \
                 `text` to fit on it as categories"
            )
        })?;
        self.refuse(
            |level| self.readings(level).is_some() && value(level).is_none(),
            || {
                let (what, option) = match self.kind {
                    ColumnKind::Date => (["the day first", "the month first"][side], "date_order"),
                    _ => (["a decimal point", "a decimal comma"][side], "decimal"),
                };
                format!(
                    "cannot be read with {what}, as its column is; correct it, or set `{option}`"
                )
            },
        )?;
        let mut by_level: Vec<f64> =
            (0..self.cells.len()).map(|level| value(level).unwrap_or(f64::NAN)).collect();
        if self.kind == ColumnKind::Number {
            conventions.blank_markers(&mut by_level);
        }
        Ok(self.text.spread(&by_level))
    }

    /// Which reading to take: the caller's, else the column's own, else the rest of the file's.
    fn side(&self, conventions: &Conventions) -> Result<usize, Doubt> {
        let differs = |level| self.readings(level).is_some_and(|[first, second]| first != second);
        let levels = self.text.levels();
        let (given, usual, why) = if self.kind == ColumnKind::Date {
            let why = "may have the day or the month first; set `date_order`";
            (
                conventions.given_order.map(|o| o as usize),
                conventions.order().map(|o| o as usize),
                why,
            )
        } else {
            let has_commas =
                self.tally(|level| differs(level) && levels[level].contains(',')).0 > 0;
            let why = "may have a decimal mark or a thousands mark; set `decimal` to `.` or `,`";
            (
                conventions.given_mark.map(|m| m as usize),
                conventions.mark(has_commas).map(|m| m as usize),
                why,
            )
        };
        let [first, second] = self.votes();
        let own = (first + second > 0).then_some(usize::from(second > first));
        match given.or(own).or(usual) {
            Some(side) => Ok(side),
            None => self.refuse(differs, || why.to_owned()).map(|()| 0),
        }
    }

    /// A doubt about the first row that holds one of the picked levels, if there is one.
    fn refuse(
        &self,
        picks: impl Fn(usize) -> bool,
        why: impl FnOnce() -> String,
    ) -> Result<(), Doubt> {
        if !(0..self.cells.len()).any(&picks) {
            return Ok(());
        }
        let row = self.text.first_row(picks);
        let cell = shortened(row.and_then(|row| self.text.get(row)).unwrap_or_default());
        Err(Doubt { row, why: format!("`{cell}` {}", why()) })
    }
}
