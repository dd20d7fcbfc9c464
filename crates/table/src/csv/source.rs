//! The text that columns were read from, kept to say on which line a row is and how a number was
//! spelled.

use std::fmt;
use std::sync::Arc;

use rayon::prelude::*;

use super::Written;
use super::chunk::{Chunk, Grid, Shape};
use super::encode::spellings;
use super::records::count_lines;
use crate::Text;
use crate::cells::Conventions;
use crate::slots::Slots;

pub(super) struct Source {
    pub(super) text: Arc<String>,
    pub(super) first_line: usize,
    pub(super) shape: Shape,
    pub(super) chunks: Vec<Chunk>,
    pub(super) conventions: Arc<Conventions>,
}

impl Source {
    pub(super) fn n_rows(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.n_rows).sum()
    }

    pub(super) fn written(&self, spans: Slots) -> Written {
        let (text, conventions) = (self.text.clone(), self.conventions.clone());
        Written { text, dialect: self.shape.dialect, conventions, spans }
    }

    /// The cells of these columns, cut from the text again.
    pub(super) fn cut_again(&self, fields: &[usize]) -> Vec<Written> {
        if fields.is_empty() {
            return Vec::new();
        }
        let cut = |grid: &mut Grid, chunk: &Chunk| -> Vec<Vec<f64>> {
            self.cut(grid, chunk);
            let slots =
                |field| (0..chunk.n_rows).map(|row| grid.span(row, field).to_slot()).collect();
            fields.iter().copied().map(slots).collect()
        };
        let by_chunk: Vec<_> = self.chunks.par_iter().map_init(Grid::default, cut).collect();
        let join = |at: usize| {
            let spans: Vec<f64> = by_chunk.iter().flat_map(|spans| &spans[at]).copied().collect();
            self.written(spans.into())
        };
        (0..fields.len()).into_par_iter().map(join).collect()
    }

    fn cut(&self, grid: &mut Grid, chunk: &Chunk) {
        let again = grid.cut(&self.text, chunk.range.clone(), self.shape);
        debug_assert!(again.is_ok_and(|again| again.n_rows == chunk.n_rows));
    }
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
        let source = &*self.source;
        let mut start = source.text.len();
        for chunk in &source.chunks {
            if row < chunk.n_rows {
                let mut grid = Grid::default();
                source.cut(&mut grid, chunk);
                start = grid.start(row);
                break;
            }
            row -= chunk.n_rows;
        }
        source.first_line + count_lines(&source.text[..start])
    }

    /// The column's cells as they are written.
    pub(crate) fn spelling(&self) -> Text {
        let all = self.source.cut_again(&[self.field]).remove(0);
        spellings(&[&self.rows.as_ref().map_or(all.clone(), |rows| all.take(rows))]).remove(0)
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
