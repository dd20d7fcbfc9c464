//! Where a column's rows came from, for messages and for the spellings of numbers.

use std::fmt;
use std::sync::Arc;

use crate::csv::Source;

/// The line on which each row starts. Only rows that do not follow on the next line are listed.
#[derive(Debug, Default)]
pub(crate) struct Lines(Vec<(usize, usize)>);

impl Lines {
    /// Adds a row after those that are there.
    pub(crate) fn push(&mut self, row: usize, line: usize) {
        if self.0.last().is_none_or(|&(first, at)| at + (row - first) != line) {
            self.0.push((row, line));
        }
    }

    fn line(&self, row: usize) -> Option<usize> {
        let &(first, line) = self.0[..self.0.partition_point(|&(first, _)| first <= row)].last()?;
        Some(line + (row - first))
    }
}

#[derive(Clone)]
pub(crate) enum Provenance {
    /// This field of delimited text that is still at hand.
    Text(Arc<Source>, usize),
    /// A file of lines whose text is gone.
    Lines(Arc<Lines>),
    /// A source without lines, from this row on.
    Rows(usize),
}

/// Where in a source a column's cells are.
#[derive(Clone)]
pub(crate) struct Origin {
    pub(crate) source: Provenance,
    /// The rows of the source that the column holds, unless it holds them all in order.
    pub(crate) rows: Option<Arc<[usize]>>,
}

impl Origin {
    pub(crate) fn new(source: Provenance) -> Self {
        Self { source, rows: None }
    }

    /// The row of the source that a row of the column is.
    pub(crate) fn row(&self, row: usize) -> usize {
        self.rows.as_ref().map_or(row, |rows| rows[row])
    }

    /// The line on which a row of the source starts.
    pub(crate) fn line(&self, row: usize) -> Option<usize> {
        match &self.source {
            Provenance::Text(source, _) => Some(source.line(row)),
            Provenance::Lines(lines) => lines.line(row),
            Provenance::Rows(_) => None,
        }
    }

    /// A row of the source as messages mention it.
    pub(crate) fn describe(&self, row: usize) -> String {
        let first = if let Provenance::Rows(first) = self.source { first } else { 0 };
        self.line(row).map_or_else(|| format!("row {}", first + row), |line| format!("line {line}"))
    }

    /// The text that the column was cut from, and its field there.
    pub(crate) fn text(&self) -> Option<(&Arc<Source>, usize)> {
        match &self.source {
            Provenance::Text(source, field) => Some((source, *field)),
            _ => None,
        }
    }

    pub(crate) fn take(&self, rows: &Arc<[usize]>) -> Self {
        let rows = match &self.rows {
            Some(before) => rows.iter().map(|&row| before[row]).collect(),
            None => rows.clone(),
        };
        Self { source: self.source.clone(), rows: Some(rows) }
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Origin").finish_non_exhaustive()
    }
}
