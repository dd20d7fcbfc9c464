//! Text that stays where it is in the file. Names, keys and remarks are seldom used as categories,
//! so they are sorted and given codes only when they are.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::encode::{encode, spellings};
use super::records::{Dialect, Span};
use crate::Text;
use crate::cells::{Conventions, MOST_CATEGORIES, is_word};
use crate::slots::Slots;

/// The rows that are looked at to see whether a column has many different cells, and the fewest
/// that are worth a task.
const SAMPLE: usize = 1 << 11;

/// The cells of a column, as places in the text of a file.
#[derive(Clone)]
pub(crate) struct Written {
    pub(super) text: Arc<String>,
    pub(super) dialect: Dialect,
    pub(super) conventions: Arc<Conventions>,
    pub(super) spans: Slots,
}

impl Written {
    pub(crate) fn n_rows(&self) -> usize {
        self.spans.len()
    }

    /// The cell in this row, unless it is missing or there is no such row.
    pub(crate) fn get(&self, row: usize) -> Option<Cow<'_, str>> {
        Some(self.content(*self.spans.get(row)?))
            .filter(|cell| !self.conventions.markers.is_missing(cell))
    }

    /// The cells at `rows`, which the caller has checked.
    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        Self { spans: self.spans.take(rows), ..self.clone() }
    }

    /// The same cells in a text of their own.
    pub(crate) fn copied(&self) -> Self {
        let cells = || self.spans.iter().map(|&span| Span::from_slot(span).of(&self.text));
        let mut text = String::with_capacity(cells().map(str::len).sum());
        let copy = |cell: &str| {
            text.push_str(cell);
            Span { start: text.len() - cell.len(), end: text.len() }.to_slot()
        };
        let spans: Vec<f64> = cells().map(copy).collect();
        Self { text: Arc::new(text), spans: spans.into(), ..self.clone() }
    }

    pub(crate) fn n_distinct(&self) -> usize {
        (0..self.n_rows()).filter_map(|row| self.get(row)).collect::<HashSet<_>>().len()
    }

    /// The cells as codes.
    pub(crate) fn text(&self) -> Text {
        encode(&[self], |cell| !self.conventions.markers.is_missing(cell)).remove(0)
    }

    /// The cells as they are written, markers too.
    pub(crate) fn spelling(&self) -> Text {
        spellings(&[self]).remove(0)
    }

    /// Whether a [`Survey`](crate::cells::Survey) of all the cells is sure to find text with too
    /// many levels to merge: many different words come early, and words fill a tenth of the rows.
    pub(super) fn is_free_text(&self) -> bool {
        let n_rows = self.n_rows();
        if n_rows <= MOST_CATEGORIES {
            return false;
        }
        // Among nothing but pairs of capitals `NA` is a level, so pairs prove nothing.
        let is_word = |cell: &str| cell.len() > 2 && is_word(cell, &self.conventions.markers);
        let early =
            self.spans.iter().take(SAMPLE).map(|&span| Span::from_slot(span).of(&self.text));
        let early: HashSet<&str> = early.collect();
        if early.len() <= MOST_CATEGORIES {
            return false;
        }
        let early: HashSet<_> = early.into_iter().map(|raw| self.dialect.content(raw)).collect();
        let words_among = |rows: usize| {
            let spans = self.spans[..rows].par_iter().with_min_len(SAMPLE);
            spans.filter(|&&span| is_word(&self.content(span))).count()
        };
        early.iter().filter(|cell| is_word(cell)).nth(MOST_CATEGORIES).is_some()
            && [n_rows / 9, n_rows].into_iter().any(|rows| 10 * words_among(rows) > n_rows)
    }

    fn content(&self, span: f64) -> Cow<'_, str> {
        self.dialect.content(Span::from_slot(span).of(&self.text))
    }
}

impl fmt::Debug for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries((0..self.n_rows()).map(|row| self.get(row))).finish()
    }
}
