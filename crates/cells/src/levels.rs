//! New cells as the levels of a model's category.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use fitwright_core::{FeatureKind, InputColumn};
use foldhash::HashMap;

use crate::{Mark, Markers, Parsed, Style, folded, is_usual_marker, tidy};

/// What a cell is to a category.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Level<'a> {
    /// No value.
    Missing,
    /// The level at this position.
    Known(u32),
    /// A level that training did not have.
    Unseen(Cow<'a, str>),
}

/// What two spellings of one level have in common.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Key {
    Word(String),
    /// A whole number without zeros in front or a fraction of zeros. It may be too long for an `f64`.
    Digits(String),
    Value(FeatureKind, u64),
}

impl Key {
    fn of_value(cell: &str) -> Option<Self> {
        let whole = match cell.split_once('.') {
            Some((whole, zeros)) if zeros.bytes().all(|byte| byte == b'0') => whole,
            _ => cell,
        };
        if !whole.is_empty() && whole.bytes().all(|byte| byte.is_ascii_digit()) {
            return Some(Self::Digits(whole.trim_start_matches('0').to_owned()));
        }
        let parsed = Parsed::read(cell, Style::default()).filter(|cell| cell.unit.is_empty())?;
        let value = parsed.readings[0].or(parsed.readings[1])? + 0.0;
        Some(match parsed.kind {
            FeatureKind::Number if value.fract() == 0.0 && (0.0..1e15).contains(&value) => {
                Self::Digits(value.to_string().trim_start_matches('0').to_owned())
            }
            kind => Self::Value(kind, value.to_bits()),
        })
    }
}

/// Matches cells to the levels that a model was fitted on.
///
/// A cell is the level that is spelled as it is. Otherwise it is missing if it is a marker, or the
/// only level that differs from it just in case (`MALE`, `Male`) or notation (`02134`, `2134.0`).
#[derive(Debug)]
pub struct LevelReader {
    known: Arc<[String]>,
    /// The positions of the levels, in the order of their names.
    order: Vec<u32>,
    /// `None` where two levels share a key.
    by_key: OnceLock<HashMap<Key, Option<u32>>>,
    /// `None` for a model that has no record of its table, and so takes text as it comes.
    markers: Option<Markers>,
    is_free_text: bool,
}

impl LevelReader {
    /// The reader for a column with these levels, and this record of its training cells.
    pub fn new(known: &Arc<[String]>, input: Option<&InputColumn>) -> Self {
        let mut order: Vec<u32> = (0..known.len() as u32).collect();
        order.sort_unstable_by_key(|&level| &known[level as usize]);
        let markers = input.map(|input| {
            Markers::new(&input.notation.missing, input.notation.decimal.and_then(Mark::of))
        });
        let is_free_text =
            known.is_empty() || input.is_some_and(|input| input.kind == FeatureKind::Text);
        Self { known: known.clone(), order, by_key: OnceLock::new(), markers, is_free_text }
    }

    /// The levels.
    pub fn known(&self) -> &[String] {
        &self.known
    }

    /// The position of the level that is spelled exactly so.
    pub fn exact(&self, cell: &str) -> Option<u32> {
        let found = self.order.binary_search_by_key(&cell, |&level| &self.known[level as usize]);
        found.ok().map(|at| self.order[at])
    }

    /// Reads text, or if `is_typed` the [spelling](crate::Cell::spelled) of a number, boolean or date.
    pub fn read<'a>(&self, cell: &'a str, is_typed: bool) -> Level<'a> {
        if let Some(level) = self.exact(cell) {
            return Level::Known(level);
        }
        let cell = if self.markers.is_some() { tidy(cell.into()) } else { cell.into() };
        let by_value = (is_typed || self.markers.is_some()).then(|| Key::of_value(&cell)).flatten();
        if let Some(markers) = &self.markers {
            if let Some(level) = self.exact(&cell) {
                return Level::Known(level);
            }
            let is_alike =
                |marker: &String| by_value.is_some() && Key::of_value(marker) == by_value;
            if is_usual_marker(&cell)
                || markers.is_given(&cell)
                || markers.texts().iter().any(is_alike)
            {
                return Level::Missing;
            }
        }
        let alike = |key: Key| *self.by_key.get_or_init(|| self.keys()).get(&key)?;
        let matched = || alike(Key::Word(folded(&cell))).or_else(|| alike(by_value?));
        match (!self.is_free_text).then(matched).flatten() {
            Some(level) => Level::Known(level),
            None => Level::Unseen(cell),
        }
    }

    fn keys(&self) -> HashMap<Key, Option<u32>> {
        let mut by_key = HashMap::default();
        for (name, level) in self.known.iter().zip(0..) {
            for key in Key::of_value(name).into_iter().chain([Key::Word(folded(name))]) {
                by_key.entry(key).and_modify(|only| *only = None).or_insert(Some(level));
            }
        }
        by_key
    }
}
