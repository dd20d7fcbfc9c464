//! The text that columns were read from, kept to say on which line a row is and how a number was
//! spelled.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::chunk::Grid;
use super::piece::Words;
use super::records::{Dialect, count_lines};
use crate::Text;
use crate::cells::Conventions;

pub(super) struct Source {
    pub(super) text: String,
    pub(super) first_line: usize,
    pub(super) dialect: Dialect,
    pub(super) width: usize,
    /// The text and the number of rows of each chunk.
    pub(super) chunks: Vec<(Range<usize>, usize)>,
    pub(super) conventions: Conventions,
}

/// The cells of these columns as they are written, from chunks that have been read before.
pub(super) fn spellings(
    text: &str,
    chunks: &[(Range<usize>, usize)],
    dialect: Dialect,
    width: usize,
    fields: &[usize],
) -> Vec<Text> {
    if fields.is_empty() {
        return Vec::new();
    }
    let grids = chunks
        .par_iter()
        .filter_map(|(range, _)| Grid::cut(text, range.clone(), dialect, width).ok());
    let words =
        |grid: Grid| fields.iter().map(|&field| Words::collect(text, grid.column(field))).collect();
    let by_field = transpose(grids.map(words).collect(), fields.len());
    by_field.into_par_iter().map(|pieces| Words::join(pieces, dialect)).collect()
}

/// Each chunk's piece of each column, as each column's piece from each chunk.
pub(super) fn transpose<T>(by_chunk: Vec<Vec<T>>, n_columns: usize) -> Vec<Vec<T>> {
    let mut by_column: Vec<_> =
        (0..n_columns).map(|_| Vec::with_capacity(by_chunk.len())).collect();
    for pieces in by_chunk {
        by_column.iter_mut().zip(pieces).for_each(|(column, piece)| column.push(piece));
    }
    by_column
}

/// Where in a file a column's cells are.
#[derive(Clone)]
pub(crate) struct Origin {
    source: Arc<Source>,
    field: usize,
    /// The rows of the source that the column holds, unless it holds them all in order.
    rows: Option<Arc<[usize]>>,
}

impl Origin {
    pub(super) fn new(source: &Arc<Source>, field: usize) -> Self {
        Self { source: source.clone(), field, rows: None }
    }

    pub(crate) fn conventions(&self) -> &Conventions {
        &self.source.conventions
    }

    /// The row of the source that a row of the column is.
    pub(crate) fn row(&self, row: usize) -> usize {
        self.rows.as_ref().map_or(row, |rows| rows[row])
    }

    /// The line on which a row of the source starts.
    pub(crate) fn line(&self, mut row: usize) -> usize {
        let Source { text, first_line, dialect, width, chunks, .. } = &*self.source;
        let mut start = text.len();
        for (range, n_rows) in chunks {
            if row < *n_rows {
                start = Grid::cut(text, range.clone(), *dialect, *width)
                    .map_or(start, |grid| grid.starts[row]);
                break;
            }
            row -= n_rows;
        }
        first_line + count_lines(&text[..start])
    }

    /// The column's cells as they are written.
    pub(crate) fn spelling(&self) -> Text {
        let Source { text, dialect, width, chunks, .. } = &*self.source;
        let all = spellings(text, chunks, *dialect, *width, &[self.field]).remove(0);
        self.rows.as_ref().map_or(all.clone(), |rows| all.take(rows))
    }

    pub(crate) fn take(&self, rows: &Arc<[usize]>) -> Self {
        let rows = match &self.rows {
            Some(before) => rows.iter().map(|&row| before[row]).collect(),
            None => rows.clone(),
        };
        Self { rows: Some(rows), ..self.clone() }
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Origin").field("field", &self.field).finish_non_exhaustive()
    }
}
