//! Adding each row's cell to the bins that the row falls in: where most of the time goes.

use fitwright_kernel::prefetch;
use fitwright_tree::bins::Codes;

use super::matrix::{BYTE_STRIDE, Layout, Matrix, PANEL_WIDTH, Panel};

/// How many rows ahead their bins and cells are fetched.
const AHEAD: usize = 24;
/// Panels of fewer bytes stay in the cache without help.
const CACHED_BYTES: usize = 1 << 19;

/// Adds `cells[first + row]` to `tally` for each of `rows` and each column of the panel.
pub(super) fn add_rows<const WORDS: usize>(
    matrix: &Matrix,
    panel: &Panel,
    cells: &[[u64; WORDS]],
    (first, rows): (usize, &[u16]),
    tally: &mut [[u64; WORDS]],
) {
    let cells = &cells[first..];
    match &panel.layout {
        Layout::Bytes(codes) => {
            let is_cached = matrix.n_rows * (matrix.width + 8 * WORDS) < CACHED_BYTES;
            let is_run = rows.last().is_none_or(|last| usize::from(last - rows[0]) < rows.len());
            let (codes, fetch) = (&codes[first * panel.width..], !is_cached && !is_run);
            macro_rules! by_width {
                ($($width:literal)*) => { [$(add_bytes::<WORDS, $width>),*] };
            }
            let kernels: [fn(&_, &_, &_, _, &mut _); PANEL_WIDTH] = by_width!(
                1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
            );
            kernels[panel.width - 1](codes, cells, rows, fetch, tally);
        }
        Layout::Shorts => {
            if let Codes::Shorts(codes) = &matrix.codes[panel.slots[0].column as usize] {
                for row in rows.iter().map(|&row| usize::from(row)) {
                    add(&mut tally[usize::from(codes[first + row])], cells[row]);
                }
            }
        }
        Layout::Sparse { offsets, positions } => {
            let offsets = &offsets[first..];
            for (at, row) in rows.iter().map(|&row| usize::from(row)).enumerate() {
                if let Some(&later) = rows.get(at + AHEAD / 4) {
                    prefetch(positions.as_ptr().wrapping_add(offsets[usize::from(later)]));
                    prefetch(cells.as_ptr().wrapping_add(later.into()));
                }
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
    fetch: bool,
    tally: &mut [[u64; WORDS]],
) {
    let codes = &codes.as_chunks::<WIDTH>().0[..cells.len()];
    let tally = &mut tally.as_chunks_mut::<BYTE_STRIDE>().0[..WIDTH];
    let lead = if fetch { AHEAD.min(rows.len()) } else { rows.len() };
    if fetch {
        rows[..lead].iter().for_each(|&row| fetch_row(codes, cells, row.into()));
    }
    for (&row, &later) in rows.iter().zip(&rows[lead..]) {
        fetch_row(codes, cells, later.into());
        add_row(tally, &codes[usize::from(row)], cells[usize::from(row)]);
    }
    for &row in &rows[rows.len() - lead..] {
        add_row(tally, &codes[usize::from(row)], cells[usize::from(row)]);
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
