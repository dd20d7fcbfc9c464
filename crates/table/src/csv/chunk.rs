//! A stretch of rows, small enough to stay in cache while each of its columns is parsed.

use std::ops::Range;

use fitwright_kernel::vectorized;

use super::records::{Dialect, Records, Span, Unclosed, next_line};
use super::stops::{find_line_ends, find_stops};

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
    /// For text without quotes: the position in `cells` of each one that a line end follows.
    last_cells: Vec<usize>,
}

/// A row's place in the text, and its cells' in the grid. A short row has no cells for the rest.
#[derive(Debug, Clone)]
struct Line {
    text: Range<usize>,
    cells: Range<usize>,
}

/// What cutting a range found.
#[derive(Debug)]
pub(super) struct Chunk {
    /// It ends where the next row starts, which a cell of several lines puts beyond the range.
    pub(super) range: Range<usize>,
    pub(super) n_rows: usize,
    /// Whether any cell may be in quotes.
    pub(super) has_quotes: bool,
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
        self.rows.clear();
        let lines = range.start..next_line(text, range.end.saturating_sub(1)).max(range.start);
        let has_quotes = memchr::memchr(b'"', &text.as_bytes()[lines.clone()]).is_some();
        let listed = if has_quotes || shape.dialect.separator == b' ' {
            self.list_records(text, range.clone(), shape.dialect)
        } else {
            self.list_cells(text.as_bytes(), lines, shape.dialect.separator);
            self.list_lines(text.as_bytes(), range.clone());
            Ok(())
        };
        let end = self.rows.last().map_or(range.start, |row| row.text.end);
        let chunk = self.keep_rows(text, range.start..end, has_quotes, shape)?;
        listed.map_err(|Unclosed(at)| Fault::Unclosed(at))?;
        Ok(chunk)
    }

    /// Lists the records that start in `range`, as far as the first that cannot be read.
    #[inline(always)]
    fn list_records(
        &mut self,
        text: &str,
        range: Range<usize>,
        dialect: Dialect,
    ) -> Result<(), Unclosed> {
        self.cells.clear();
        let mut records = Records::new(text, range.start, dialect);
        while records.at < range.end {
            let (at, first) = (records.at, self.cells.len());
            records.read(&mut self.cells)?;
            self.rows.push(Line { text: at..records.at, cells: first..self.cells.len() });
        }
        Ok(())
    }

    /// Lists the cells of whole `lines` that have no quotes, where every stop ends a cell. Some
    /// more follow, which no row has.
    #[inline(always)]
    fn list_cells(&mut self, text: &[u8], lines: Range<usize>, separator: u8) {
        // Cells are written so many at a time, wanted or not, so the loop's length seldom changes.
        const TOGETHER: usize = 8;
        let Self { cells, last_cells, .. } = self;
        last_cells.clear();
        let (mut start, mut n_cells) = (lines.start, 0);
        for base in (lines.start..lines.end + 1).step_by(64) {
            let (stops, mut ends) = (find_stops(text, base, separator), find_line_ends(text, base));
            while ends != 0 {
                let before = !ends & (ends - 1);
                last_cells.push(n_cells + (stops & before).count_ones() as usize);
                ends &= ends - 1;
            }
            if cells.len() < n_cells + 64 {
                cells.resize(2 * n_cells + 64, Span::default());
            }
            let (count, mut left) = (stops.count_ones() as usize, stops);
            let groups =
                cells[n_cells..][..count.next_multiple_of(TOGETHER)].as_chunks_mut::<TOGETHER>().0;
            for group in groups {
                for cell in group {
                    let end = base + left.trailing_zeros() as usize;
                    (*cell, start, left) =
                        (Span { start, end }, end + 1, left & left.wrapping_sub(1));
                }
            }
            n_cells += count;
            start = n_cells.checked_sub(1).map_or(lines.start, |last| cells[last].end + 1);
        }
    }

    /// Makes rows of the [listed cells](Self::list_cells), for the lines that start in `range`.
    #[inline(always)]
    fn list_lines(&mut self, text: &[u8], range: Range<usize>) {
        let (mut at, mut first, mut last_cells) = (range.start, 0, self.last_cells.iter());
        while at < range.end
            && let Some(&last) = last_cells.next()
        {
            let end = self.cells[last].end;
            // Between the two bytes of such a line end, one more cell has been listed.
            let extra =
                usize::from(text[end..].starts_with(b"\r\n") && last_cells.next().is_some());
            let next = text.len().min(end + 1 + extra);
            self.rows.push(Line { text: at..next, cells: first..last + 1 });
            (at, first) = (next, last + 1 + extra);
        }
    }

    /// Leaves out repeated headers and rows without values, and checks the others.
    #[inline(always)]
    fn keep_rows(
        &mut self,
        text: &str,
        range: Range<usize>,
        has_quotes: bool,
        shape: &Shape,
    ) -> Result<Chunk, Fault> {
        let (mut reach, mut n_rows, mut n_left_out, mut n_headers) = (Reach::NONE, 0, 0, 0);
        for position in 0..self.rows.len() {
            let mut line = self.rows[position].clone();
            let (at, row) = (line.text.start, &self.cells[line.cells.clone()]);
            if shape.is_header(&text.as_bytes()[line.text.clone()]) {
                n_headers += 1;
                continue;
            }
            if line.text.len() > Span::LONGEST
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
                    line.cells = 0..0;
                    if !(is_row && shape.keeps_empty_rows) {
                        n_left_out += usize::from(is_row);
                        continue;
                    }
                }
            }
            self.rows[n_rows] = line;
            n_rows += 1;
        }
        self.rows.truncate(n_rows);
        Ok(Chunk { range, n_rows, has_quotes, n_left_out, n_headers, reach })
    }

    /// Where a row starts in the text.
    pub(super) fn start(&self, row: usize) -> usize {
        self.rows[row].text.start
    }

    /// The cell that each row has in one field.
    #[inline(always)]
    pub(super) fn column(&self, field: usize) -> impl Fn(usize) -> Span + Copy {
        let (rows, all) = (&self.rows[..], &self.cells[..]);
        #[inline(always)]
        move |row| {
            let cells = &rows[row].cells;
            if cells.start + field < cells.end { all[cells.start + field] } else { Span::default() }
        }
    }
}
