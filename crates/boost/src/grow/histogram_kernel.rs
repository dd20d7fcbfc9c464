//! Adding each row's packed gradient to the bins that the row falls in. Most time goes here.

use std::ops::Range;

use crate::bins::Codes;
use fitwright_kernel::{prefetch, prefetch_row};

use super::binned_matrix::{BinnedMatrix, Column};
use super::feature_group::{BYTE_STRIDE, FeatureGroup, GROUP_WIDTH, Layout};
use super::quantize::add;
use super::row_sets::RowSet;

/// How many rows ahead their bins and gradients are brought into the nearest cache.
const NEAR: usize = 24;
/// How many rows ahead they are brought from memory into the second cache, and how many ahead
/// they then move on. Misses of the nearest cache are too few at a time to hide memory alone.
const STAGED: (usize, usize) = (64, 8);

/// How the rows are fetched before they are needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Prefetch {
    Not,
    Near,
    Staged,
}

/// Adds the gradients of some rows of a set to `histogram`, for each column of the group.
pub(super) fn add_rows<const WORDS: usize>(
    matrix: &BinnedMatrix<'_>,
    group: &FeatureGroup,
    gradients: &[[u64; WORDS]],
    (row_set, places): (&RowSet<'_>, Range<usize>),
    histogram: &mut [[u64; WORDS]],
) {
    let (first, rows, gradients) = (row_set.first, row_set.bag.rows(), &gradients[row_set.first..]);
    match &group.layout {
        Layout::Bytes(codes) => {
            let fetch = match matrix.rows.n_own * (matrix.width + 8 * WORDS) {
                _ if rows.last().is_none_or(|last| usize::from(last - rows[0]) < rows.len()) => {
                    Prefetch::Not
                }
                ..0x8_0000 => Prefetch::Not,
                0x8_0000..0x80_0000 => Prefetch::Near,
                _ => Prefetch::Staged,
            };
            macro_rules! by_width {
                ($($width:literal)*) => { [$(add_bytes::<WORDS, $width>),*] };
            }
            let kernels: [fn(&_, &_, &_, _, _, &mut _); GROUP_WIDTH] = by_width!(
                1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
            );
            kernels[group.width - 1](
                &codes[first * group.width..],
                gradients,
                rows,
                places,
                fetch,
                histogram,
            );
        }
        Layout::Shorts => {
            if let Column::Own(Codes::Shorts(codes)) =
                matrix.column(group.features[0].column as usize)
            {
                for row in rows[places].iter().map(|&row| usize::from(row)) {
                    add(&mut histogram[usize::from(codes[first + row])], gradients[row]);
                }
            }
        }
        Layout::Sparse { offsets, positions } => {
            let offsets = &offsets[first..];
            for at in places {
                if let Some(&later) = rows.get(at + NEAR / 2) {
                    prefetch(offsets.as_ptr().wrapping_add(later.into()));
                    prefetch(gradients.as_ptr().wrapping_add(later.into()));
                }
                if let Some(later) = rows.get(at + NEAR / 4).map(|&row| usize::from(row)) {
                    let ahead = positions.as_ptr().wrapping_add(offsets[later]);
                    (0..3).for_each(|line| prefetch(ahead.wrapping_add(16 * line)));
                }
                let row = usize::from(rows[at]);
                let packed = gradients[row];
                for &position in &positions[offsets[row]..offsets[row + 1]] {
                    add(&mut histogram[position as usize], packed);
                }
            }
        }
    }
}

/// With the width a constant, a narrow update is two instructions and needs no bounds check.
fn add_bytes<const WORDS: usize, const WIDTH: usize>(
    codes: &[u8],
    gradients: &[[u64; WORDS]],
    rows: &[u16],
    places: Range<usize>,
    fetch: Prefetch,
    histogram: &mut [[u64; WORDS]],
) {
    let codes = &codes.as_chunks::<WIDTH>().0[..gradients.len()];
    let histogram = &mut histogram.as_chunks_mut::<BYTE_STRIDE>().0[..WIDTH];
    let (far, near) = match fetch {
        Prefetch::Not => (rows.len(), rows.len()),
        Prefetch::Near => (rows.len(), NEAR),
        Prefetch::Staged => STAGED,
    };
    if places.start == 0 && fetch != Prefetch::Not {
        let lead = if fetch == Prefetch::Staged { far } else { near };
        rows.iter().take(lead).for_each(|&row| fetch_row(codes, gradients, row.into()));
    }
    for at in places {
        if let Some(&later) = rows.get(at + far) {
            prefetch_row(&codes[usize::from(later)]);
            prefetch_row(&gradients[usize::from(later)]);
        }
        if let Some(&later) = rows.get(at + near) {
            fetch_row(codes, gradients, later.into());
        }
        let row = usize::from(rows[at]);
        add_row(histogram, &codes[row], gradients[row]);
    }
}

#[inline(always)]
fn add_row<const WORDS: usize, const WIDTH: usize>(
    histogram: &mut [[[u64; WORDS]; BYTE_STRIDE]],
    bins: &[u8; WIDTH],
    packed: [u64; WORDS],
) {
    for column in 0..WIDTH {
        add(&mut histogram[column][usize::from(bins[column])], packed);
    }
}

#[inline(always)]
fn fetch_row<Packed, const WIDTH: usize>(codes: &[[u8; WIDTH]], gradients: &[Packed], row: usize) {
    let bins = codes.as_ptr().wrapping_add(row);
    prefetch(bins);
    if WIDTH > 12 {
        // A long row often lies across two cache lines.
        prefetch(bins.cast::<u8>().wrapping_add(WIDTH - 1));
    }
    prefetch(gradients.as_ptr().wrapping_add(row));
}
