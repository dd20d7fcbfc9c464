//! Deciding what a column holds. The work is done once for each distinct cell.

use fitwright_cells::{
    Mark, Parsed, Side, Style, ambiguity, century_holding, is_symbol_unit, shortened,
};
use fitwright_core::FeatureKind;
use rayon::prelude::*;

use super::labels::FEW;
use super::{Conventions, Evidence, Reading, could_be_list, without_markers};
use crate::column::Values;
use crate::{ColumnKind, Text};

/// Why a column cannot be used as it stands.
#[derive(Debug, Clone)]
pub(crate) struct Doubt {
    /// The first row at fault, as the rows were when they were read.
    pub(crate) row: Option<usize>,
    /// The cause and the remedy.
    pub(crate) why: String,
}

/// The distinct cells of a column, each read in every way that it can be.
#[derive(Debug)]
pub(crate) struct Survey {
    pub(super) text: Text,
    /// `None` for a word or a missing cell.
    cells: Vec<Option<Parsed>>,
    is_missing: Vec<bool>,
    pub(super) counts: Vec<usize>,
    /// The kind and the unit that most rows with a value have.
    pub(super) kind: FeatureKind,
    pub(super) unit: String,
    magnitudes: bool,
}

impl Survey {
    /// Surveys cells in the style that they show together.
    pub(crate) fn new(text: Text, conventions: &Conventions) -> Self {
        let plain = Style { any_prefix: conventions.as_text == Some(false), ..Style::default() };
        let survey = Self::in_style(text, plain, |cell| conventions.markers.is_missing_value(cell));
        let first_year = survey.first_year().unwrap_or(plain.first_year);
        let style = Style { first_year, magnitudes: survey.has_magnitudes(), ..plain };
        match style == plain {
            true => survey,
            false => Self::in_style(survey.text, style, |cell| {
                conventions.markers.is_missing_value(cell)
            }),
        }
    }

    /// Surveys cells in a style that is known.
    pub(crate) fn in_style(
        text: Text,
        style: Style,
        is_missing: impl Fn(&str) -> bool + Sync,
    ) -> Self {
        let read = |level: &String| match is_missing(level) {
            true => (None, true),
            false => (Parsed::read(level, style), false),
        };
        let (cells, is_missing): (Vec<_>, _) =
            text.levels().par_iter().with_min_len(1024).map(read).unzip();
        let counts = text.counts();
        let mut rows = foldhash::HashMap::<(FeatureKind, &str), usize>::default();
        for (cell, count) in cells.iter().zip(&counts) {
            if let Some(Parsed { kind, unit, .. }) = cell {
                *rows.entry((*kind, unit)).or_default() += count;
            }
        }
        let most = rows.into_iter().min_by_key(|&((kind, unit), n)| (!n, kind as u8, unit));
        let (kind, unit) = most.map_or((FeatureKind::Number, ""), |(key, _)| key);
        Self {
            unit: unit.to_owned(),
            text,
            cells,
            is_missing,
            counts,
            kind,
            magnitudes: style.magnitudes,
        }
    }

    /// The century that keeps the column's dates together, if some have a year of two digits.
    fn first_year(&self) -> Option<i16> {
        let (mut short, mut full) = ([false; 100], Vec::new());
        for cell in self.cells.iter().flatten().filter(|cell| cell.kind == FeatureKind::Date) {
            match cell.short_year {
                Some(year) => short[usize::from(year)] = true,
                None => full.extend(cell.readings[0].or(cell.readings[1])),
            }
        }
        short.contains(&true).then(|| {
            // A few stand-ins such as 1/1/1900 say nothing of the century.
            full.sort_unstable_by(f64::total_cmp);
            century_holding(&short, full.get(full.len() / 2).copied().filter(|_| full.len() > 2))
        })
    }

    /// Whether `K`, `M` and `B` are thousands, millions and billions here. Alone, `5K` may be a race,
    /// `3M` a term and `2B` a class.
    fn has_magnitudes(&self) -> bool {
        let numbers =
            || self.cells.iter().flatten().filter(|cell| cell.kind == FeatureKind::Number);
        let has = |suffixes: &[&str]| {
            let currency = |cell: &Parsed| {
                suffixes.iter().find_map(|s| {
                    cell.unit.strip_suffix(s).map(|rest| (is_symbol_unit(rest), !rest.is_empty()))
                })
            };
            numbers().filter_map(currency).filter(|found| found.0).map(|found| found.1).max()
        };
        let found = [has(&["k", "K"]), has(&["M", "mn"]), has(&["B", "bn", "Bn"])];
        if found.contains(&Some(true)) || has(&["m"]) == Some(true) {
            return true;
        }
        let [thousands, millions, billions] = found.map(|found| found.is_some());
        let is_varied = || {
            numbers().count() > FEW
                || numbers().flat_map(|cell| cell.readings).flatten().any(|v| v.fract() != 0.0)
        };
        let has_bare = || numbers().any(|cell| cell.unit.is_empty());
        (thousands && millions)
            || (((thousands && has_bare()) || (millions && billions)) && is_varied())
    }

    /// What a level parses as, whatever the rest of the column holds.
    pub(crate) fn parsed(&self, level: usize) -> Option<&Parsed> {
        self.cells[level].as_ref()
    }

    /// The kind that most rows with a value have.
    pub(crate) fn kind(&self) -> FeatureKind {
        self.kind
    }

    /// A level, if it is of the column's kind and unit.
    pub(super) fn value(&self, level: usize) -> Option<&Parsed> {
        self.parsed(level).filter(|cell| cell.kind == self.kind && cell.unit == self.unit)
    }

    /// The position and spelling of each level that is a [`value`](Self::value).
    pub(super) fn values(&self) -> impl Iterator<Item = (usize, &str)> {
        let levels = self.text.levels().iter().map(String::as_str).enumerate();
        levels.filter(|&(level, _)| self.value(level).is_some())
    }

    /// The levels that are picked, and the number of rows that hold them.
    pub(super) fn tally(&self, picks: impl Fn(usize) -> bool) -> (usize, usize) {
        let picked = (0..self.cells.len()).filter(|&level| picks(level));
        picked.fold((0, 0), |(levels, rows), level| (levels + 1, rows + self.counts[level]))
    }

    pub(super) fn is_stray(&self, level: usize) -> bool {
        self.value(level).is_none() && !self.is_missing[level]
    }

    /// Whether every cell is a date, or every cell a time, but for missing ones.
    pub(crate) fn is_all_moments(&self) -> bool {
        matches!(self.kind, FeatureKind::Date | FeatureKind::Time)
            && self.tally(|level| self.is_stray(level)).0 == 0
    }

    /// Whether a level's value depends on the side.
    fn differs(&self, level: usize) -> bool {
        self.parsed(level)
            .is_some_and(|cell| cell.kind == self.kind && cell.readings[0] != cell.readings[1])
    }

    /// Whether the value of any cell depends on the side.
    pub(crate) fn needs_side(&self) -> bool {
        (0..self.cells.len()).any(|level| self.differs(level))
    }

    /// Whether any such cell has a comma.
    pub(crate) fn has_commas(&self) -> bool {
        self.text
            .levels()
            .iter()
            .enumerate()
            .any(|(at, cell)| self.differs(at) && cell.contains(','))
    }

    /// The side that most rows allow, among those that allow only one.
    pub(crate) fn shown(&self) -> Option<Side> {
        let shows = |side, level| {
            self.differs(level) && self.parsed(level).and_then(Parsed::shown) == Some(side)
        };
        let [first, second] = [0, 1].map(|side| self.tally(|level| shows(side, level)).1);
        (first + second > 0).then_some(Side::from(second > first))
    }

    /// Whether the commas may part answers, as in `"1,2"`, and be no decimal mark.
    fn may_be_lists(&self, conventions: &Conventions) -> bool {
        conventions.separator == Some(',')
            && self.shown() == Some(Mark::Comma as Side)
            && self.values().all(|(level, cell)| !self.differs(level) || could_be_list(cell))
    }

    /// What this column shows of the file's decimal mark or date order.
    pub(crate) fn evidence(&self, conventions: &Conventions) -> Evidence {
        let mut evidence = Evidence::default();
        if self.needs_side() && !self.is_text() && !self.may_be_lists(conventions) {
            let sides = self.values().filter_map(|(level, _)| self.value(level)?.shown());
            sides.for_each(|side| evidence.show(self.kind, side));
        }
        evidence
    }

    /// The column called `name` as what the caller asked for, or else as whatever it looks like.
    pub(crate) fn infer(
        &self,
        name: &str,
        conventions: &Conventions,
        file: Evidence,
    ) -> (Values, Reading) {
        let text = || without_markers(&self.text, &conventions.markers);
        let is_numbers = conventions.as_text == Some(false);
        let read = if is_numbers {
            self.numbers(conventions, file)
        } else if !conventions.coerces && self.is_text() {
            match self.check_padding(name) {
                Ok(()) => return (Values::Text(text()), Reading { file, ..Reading::default() }),
                Err(doubt) => Err(doubt),
            }
        } else {
            self.check_unit().and_then(|()| self.numbers(conventions, file))
        };
        let kind = if is_numbers { ColumnKind::Number } else { ColumnKind::of(self.kind) };
        match read {
            Ok((values, reading)) => (Values::numeric(kind, values), reading),
            Err(doubt) => (Values::Unclear(text(), doubt), Reading { file, ..Reading::default() }),
        }
    }

    pub(crate) fn check_unit(&self) -> Result<(), Doubt> {
        self.refuse(|level| !is_symbol_unit(&self.unit) && self.value(level).is_some(), |_| {
            let unit = shortened(&self.unit);
            format!("is a number with a unit; list the column in `numbers` to drop `{unit}`, or in `text`")
        })
    }

    /// The value in each row.
    pub(crate) fn numbers(
        &self,
        conventions: &Conventions,
        file: Evidence,
    ) -> Result<(Vec<f64>, Reading), Doubt> {
        let side = self.side(conventions, file)?;
        self.refuse(|level| !conventions.coerces && self.is_stray(level), |_| {
            let (kind, unit) = (ColumnKind::of(self.kind), if self.unit.is_empty() { "" } else { " with the usual unit" });
            format!(
                "is not a {kind}{unit}; correct it, list it in `missing`, or list the column in \
                 `coerce` to make all such cells missing, or in `text` to fit on it as categories"
            )
        })?;
        self.check_clocks()?;
        let value = |level| self.value(level).map_or(Ok(f64::NAN), |cell| cell.on(side));
        self.refuse(|level| value(level).is_err(), |level| value(level).err().unwrap_or_default())?;
        let mut by_level: Vec<f64> = (0..self.cells.len()).flat_map(value).collect();
        conventions.markers.blank(self.kind, &mut by_level);
        let reading = Reading {
            unit: self.unit.clone(),
            magnitudes: self.magnitudes,
            side: self.needs_side().then_some(side),
            is_shown: self.shown().is_some(),
            has_short_years: self.cells.iter().flatten().any(|cell| cell.short_year.is_some()),
            is_integer: false,
            file,
        };
        Ok((self.text.spread(&by_level), reading))
    }

    /// Beside `1:02:03`, `3:45` is more likely minutes and seconds than hours and minutes.
    fn check_clocks(&self) -> Result<(), Doubt> {
        let colons = |cell: &str| cell.matches(':').count();
        let has_seconds =
            self.kind == FeatureKind::Time && self.values().any(|(_, cell)| colons(cell) == 2);
        let is_open = |cell: &str| {
            colons(cell) == 1 && (cell.len() == 4 || (cell.len() == 5 && cell > "24:00"))
        };
        self.refuse(|level| has_seconds && self.value(level).is_some() && is_open(&self.text.levels()[level]), |_| {
            "may be hours and minutes, or minutes and seconds; write every time with all three, or list the column in `text`".to_owned()
        })
    }

    /// Which side to take: the caller's, else the column's own, else the rest of the file's.
    fn side(&self, conventions: &Conventions, file: Evidence) -> Result<Side, Doubt> {
        let differs = |level| self.differs(level);
        let is_told = conventions.given_mark.is_some() || conventions.as_text.is_some();
        if !is_told && self.may_be_lists(conventions) && file.only(self.kind) != self.shown() {
            self.refuse(differs, |_| {
                "may be a list or have a decimal comma; list the column in `text` or in `numbers`"
                    .to_owned()
            })?;
        }
        let usual = || conventions.usual(self.kind, file, self.has_commas());
        match conventions.given(self.kind).or(self.shown()).or_else(usual) {
            Some(side) => Ok(side),
            None => self.refuse(differs, |_| ambiguity(self.kind).to_owned()).map(|()| 0),
        }
    }

    /// A doubt about the first row that holds one of the picked levels, if there is one.
    pub(crate) fn refuse(
        &self,
        picks: impl Fn(usize) -> bool,
        why: impl FnOnce(usize) -> String,
    ) -> Result<(), Doubt> {
        if !(0..self.cells.len()).any(&picks) {
            return Ok(());
        }
        let Some(row) = self.text.first_row(picks) else { return Ok(()) };
        let level = self.text.codes()[row] as usize;
        let cell = shortened(&self.text.levels()[level]);
        Err(Doubt { row: Some(row), why: format!("`{cell}` {}", why(level)) })
    }
}
