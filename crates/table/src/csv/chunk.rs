//! A stretch of rows, small enough to stay in cache while each of its columns is parsed.

use std::ops::Range;

use super::records::{Dialect, Records, Span, Unclosed};

/// What stops a row from being read, and where in the text.
#[derive(Debug)]
pub(super) enum Fault {
    Unclosed(usize),
    Long { at: usize, cells: usize },
}

/// How far the rows reach across the table. A short row is a fault only if some other row has a
/// value in a column that it lacks.
#[derive(Debug, Clone, Copy)]
pub(super) struct Reach {
    /// One more than the last column with a value.
    pub(super) filled: usize,
    /// The fewest cells in a row, and the place of the first such row.
    pub(super) shortest: (usize, usize),
}

impl Reach {
    pub(super) const NONE: Self = Self { filled: 0, shortest: (usize::MAX, 0) };

    pub(super) fn and(self, other: Self) -> Self {
        Self { filled: self.filled.max(other.filled), shortest: self.shortest.min(other.shortest) }
    }
}

/// The cells of the rows that start within some range of the text.
#[derive(Debug)]
pub(super) struct Grid {
    cells: Vec<Span>,
    width: usize,
    /// Where each row starts.
    pub(super) starts: Vec<usize>,
    /// Where the next row starts, which a cell of several lines puts beyond the range.
    pub(super) end: usize,
    pub(super) reach: Reach,
}

impl Grid {
    pub(super) fn cut(
        text: &str,
        range: Range<usize>,
        dialect: Dialect,
        width: usize,
    ) -> Result<Self, Fault> {
        let mut records = Records::new(text, range.start, dialect);
        let mut cells = Vec::with_capacity(range.len() / 4);
        let (mut starts, mut reach) = (Vec::new(), Reach::NONE);
        while records.at < range.end {
            let (at, before) = (records.at, cells.len());
            records.read(&mut cells).map_err(|Unclosed(at)| Fault::Unclosed(at))?;
            let row = &cells[before..];
            let filled =
                row.iter().rposition(|cell| !cell.is_blank(text)).map_or(0, |last| last + 1);
            // In a table of one column, `""` is how a missing cell differs from an empty line.
            if filled == 0 && !(width == 1 && text[at..].starts_with("\"\"")) {
                cells.truncate(before);
                continue;
            }
            if filled > width {
                return Err(Fault::Long { at, cells: row.len() });
            }
            reach = reach.and(Reach { filled, shortest: (row.len(), at) });
            cells.resize(before + width, Span::default());
            starts.push(at);
        }
        Ok(Self { cells, width, starts, end: records.at, reach })
    }

    pub(super) fn column(&self, field: usize) -> impl ExactSizeIterator<Item = Span> {
        self.cells.chunks_exact(self.width).map(move |row| row[field])
    }
}
