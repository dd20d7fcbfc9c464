//! A stretch of rows, small enough to stay in cache while each of its columns is parsed.

use std::ops::Range;

use fitwright_kernel::vectorized;

use super::records::{Dialect, Records, Span, Unclosed};

/// What stops a row from being read, and where in the text.
#[derive(Debug)]
pub(super) enum Fault {
    Unclosed(usize),
    Long { at: usize, cells: usize },
    HugeCell(usize),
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

/// How text is cut into the rows of one table.
#[derive(Debug, Clone)]
pub(super) struct Shape {
    pub(super) dialect: Dialect,
    pub(super) width: usize,
    /// Whether a row with no values is a row of missing cells, or is left out.
    pub(super) keeps_empty_rows: bool,
    /// The header's line, which comes again where files have been joined.
    pub(super) header: Option<String>,
}

impl Shape {
    #[inline(always)]
    fn is_header(&self, line: &[u8]) -> bool {
        let Some(header) = self.header.as_ref().map(String::as_bytes) else { return false };
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        line.first() == header.first() && line.trim_ascii_end() == header
    }
}

/// The cells of the rows that start within some range of the text. One grid serves for many ranges.
#[derive(Debug, Default)]
pub(super) struct Grid {
    cells: Vec<Span>,
    rows: Vec<Line>,
}

/// A row's place in the text, and its cells' in the grid. A short row has no cells for the rest.
#[derive(Debug)]
struct Line {
    start: usize,
    cells: Range<usize>,
}

/// What cutting a range found.
#[derive(Debug)]
pub(super) struct Chunk {
    /// It ends where the next row starts, which a cell of several lines puts beyond the range.
    pub(super) range: Range<usize>,
    pub(super) n_rows: usize,
    /// The rows with no values that were left out, not counting empty lines.
    pub(super) n_left_out: usize,
    pub(super) n_headers: usize,
    pub(super) reach: Reach,
}

impl Grid {
    pub(super) fn cut(
        &mut self,
        text: &str,
        range: Range<usize>,
        shape: &Shape,
    ) -> Result<Chunk, Fault> {
        vectorized(
            #[inline(always)]
            || self.cut_rows(text, range, shape),
        )
    }

    #[inline(always)]
    fn cut_rows(&mut self, text: &str, range: Range<usize>, shape: &Shape) -> Result<Chunk, Fault> {
        let Self { cells, rows } = self;
        cells.clear();
        rows.clear();
        let mut records = Records::new(text, range.start, shape.dialect);
        let (mut reach, mut n_left_out, mut n_headers) = (Reach::NONE, 0, 0);
        while records.at < range.end {
            let (at, first) = (records.at, cells.len());
            records.read(cells).map_err(|Unclosed(at)| Fault::Unclosed(at))?;
            if shape.is_header(&text.as_bytes()[at..records.at]) {
                cells.truncate(first);
                n_headers += 1;
                continue;
            }
            let row = &cells[first..];
            if records.at - at > Span::LONGEST
                && row.iter().any(|cell| cell.end - cell.start > Span::LONGEST)
            {
                return Err(Fault::HugeCell(at));
            }
            match row.iter().rposition(|cell| !cell.is_blank(text)) {
                Some(last) if last >= shape.width => {
                    return Err(Fault::Long { at, cells: row.len() });
                }
                Some(last) => {
                    reach = reach.and(Reach { filled: last + 1, shortest: (row.len(), at) });
                }
                None => {
                    // Text that went through Windows twice ends each line with two returns.
                    let is_line_end = text[..at].ends_with('\r') && text[at..].starts_with("\r\n");
                    let is_row = row.len() > 1 || (shape.width == 1 && !is_line_end);
                    cells.truncate(first);
                    if !(is_row && shape.keeps_empty_rows) {
                        n_left_out += usize::from(is_row);
                        continue;
                    }
                }
            }
            rows.push(Line { start: at, cells: first..cells.len() });
        }
        Ok(Chunk {
            range: range.start..records.at,
            n_rows: rows.len(),
            n_left_out,
            n_headers,
            reach,
        })
    }

    /// Where a row starts in the text.
    pub(super) fn start(&self, row: usize) -> usize {
        self.rows[row].start
    }

    #[inline(always)]
    pub(super) fn span(&self, row: usize, field: usize) -> Span {
        let cells = &self.rows[row].cells;
        if cells.start + field < cells.end {
            self.cells[cells.start + field]
        } else {
            Span::default()
        }
    }
}
