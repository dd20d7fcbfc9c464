//! Adding each row's cell to the bins that the row falls in: where most of the time goes.

use std::ops::Range;

use crate::bins::Codes;
use fitwright_kernel::{prefetch, prefetch_row};

use super::matrix::{Column, Matrix};
use super::panel::{BYTE_STRIDE, Layout, PANEL_WIDTH, Panel};
use super::rows::Piece;

/// How many rows ahead their bins and cells are brought into the nearest cache.
const NEAR: usize = 24;
/// How many rows ahead they are brought from memory into the second cache, and how many ahead
/// they then move on. Misses of the nearest cache are too few at a time to hide memory alone.
const STAGED: (usize, usize) = (64, 8);

/// How the rows are fetched before they are needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Fetch {
    Not,
    Near,
    Staged,
}

/// Adds the cells of some of a piece's rows to `tally`, for each column of the panel.
pub(super) fn add_rows<const WORDS: usize>(
    matrix: &Matrix,
    panel: &Panel,
    cells: &[[u64; WORDS]],
    (piece, places): (&Piece<'_>, Range<usize>),
    tally: &mut [[u64; WORDS]],
) {
    let (first, rows, cells) = (piece.first, piece.bag.rows(), &cells[piece.first..]);
    match &panel.layout {
        Layout::Bytes(codes) => {
            let fetch = match matrix.n_rows * (matrix.width + 8 * WORDS) {
                _ if rows.last().is_none_or(|last| usize::from(last - rows[0]) < rows.len()) => {
                    Fetch::Not
                }
                ..0x8_0000 => Fetch::Not,
                0x8_0000..0x80_0000 => Fetch::Near,
                _ => Fetch::Staged,
            };
            macro_rules! by_width {
                ($($width:literal)*) => { [$(add_bytes::<WORDS, $width>),*] };
            }
            let kernels: [fn(&_, &_, &_, _, _, &mut _); PANEL_WIDTH] = by_width!(
                1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
            );
            kernels[panel.width - 1](
                &codes[first * panel.width..],
                cells,
                rows,
                places,
                fetch,
                tally,
            );
        }
        Layout::Shorts => {
            if let Column::Own(Codes::Shorts(codes)) = matrix.column(panel.slots[0].column as usize)
            {
                for row in rows[places].iter().map(|&row| usize::from(row)) {
                    add(&mut tally[usize::from(codes[first + row])], cells[row]);
                }
            }
        }
        Layout::Sparse { offsets, positions } => {
            let offsets = &offsets[first..];
            for at in places {
                if let Some(&later) = rows.get(at + NEAR / 2) {
                    prefetch(offsets.as_ptr().wrapping_add(later.into()));
                    prefetch(cells.as_ptr().wrapping_add(later.into()));
                }
                if let Some(later) = rows.get(at + NEAR / 4).map(|&row| usize::from(row)) {
                    let cells = positions.as_ptr().wrapping_add(offsets[later]);
                    (0..3).for_each(|line| prefetch(cells.wrapping_add(16 * line)));
                }
                let row = usize::from(rows[at]);
                let cell = cells[row];
                for &position in &positions[offsets[row]..offsets[row + 1]] {
                    add(&mut tally[position as usize], cell);
                }
            }
        }
    }
}

/// With the width a constant, a narrow update is two instructions and needs no bounds check.
fn add_bytes<const WORDS: usize, const WIDTH: usize>(
    codes: &[u8],
    cells: &[[u64; WORDS]],
    rows: &[u16],
    places: Range<usize>,
    fetch: Fetch,
    tally: &mut [[u64; WORDS]],
) {
    let codes = &codes.as_chunks::<WIDTH>().0[..cells.len()];
    let tally = &mut tally.as_chunks_mut::<BYTE_STRIDE>().0[..WIDTH];
    let (far, near) = match fetch {
        Fetch::Not => (rows.len(), rows.len()),
        Fetch::Near => (rows.len(), NEAR),
        Fetch::Staged => STAGED,
    };
    if places.start == 0 && fetch != Fetch::Not {
        let lead = if fetch == Fetch::Staged { far } else { near };
        rows.iter().take(lead).for_each(|&row| fetch_row(codes, cells, row.into()));
    }
    for at in places {
        if let Some(&later) = rows.get(at + far) {
            prefetch_row(&codes[usize::from(later)]);
            prefetch_row(&cells[usize::from(later)]);
        }
        if let Some(&later) = rows.get(at + near) {
            fetch_row(codes, cells, later.into());
        }
        let row = usize::from(rows[at]);
        add_row(tally, &codes[row], cells[row]);
    }
}

#[inline(always)]
fn add_row<const WORDS: usize, const WIDTH: usize>(
    tally: &mut [[[u64; WORDS]; BYTE_STRIDE]],
    bins: &[u8; WIDTH],
    cell: [u64; WORDS],
) {
    for column in 0..WIDTH {
        add(&mut tally[column][usize::from(bins[column])], cell);
    }
}

#[inline(always)]
fn fetch_row<Cell, const WIDTH: usize>(codes: &[[u8; WIDTH]], cells: &[Cell], row: usize) {
    let bins = codes.as_ptr().wrapping_add(row);
    prefetch(bins);
    if WIDTH > 12 {
        // A long row often lies across two cache lines.
        prefetch(bins.cast::<u8>().wrapping_add(WIDTH - 1));
    }
    prefetch(cells.as_ptr().wrapping_add(row));
}

#[inline(always)]
pub(super) fn add<const WORDS: usize>(to: &mut [u64; WORDS], cell: [u64; WORDS]) {
    *to = std::array::from_fn(|word| to[word].wrapping_add(cell[word]));
}
