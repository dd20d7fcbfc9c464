//! The columns as integer keys in the order of their values, which is all that a search needs.

use fitwright_core::{Features, Float, Matrix, Result, SparseRows, check_memory, ensure};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::sort::Sorter;
use fitwright_kernel::ordered;

/// The key of a missing value. The key of a level is one more than its code.
pub(super) const MISSING: u32 = 0;

/// Cells that are worth handing to another thread.
const CELLS_PER_TASK: usize = 1 << 13;
/// Keys that take no more bytes than this stay in cache, however they are read.
const CACHED_BYTES: usize = 1 << 19;

/// How far apart the keys of neighbouring values are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spacing {
    /// One, so that keys are ranks.
    Even,
    /// In proportion to the values, to 31 bits, but at least one. A threshold can then be drawn
    /// among the keys as it would be among the values.
    Proportional,
}

/// Keys, as narrow as the greatest of them allows.
pub(super) enum Packed {
    Bytes(Vec<u8>),
    Shorts(Vec<u16>),
    Words(Vec<u32>),
}

/// Evaluates `$body` with `$keys` bound to the slice inside a [`Packed`].
macro_rules! unpacked {
    ($packed:expr, $keys:ident => $body:expr) => {
        match $packed {
            Packed::Bytes($keys) => $body,
            Packed::Shorts($keys) => $body,
            Packed::Words($keys) => $body,
        }
    };
}

impl Packed {
    fn new(keys: Vec<u32>) -> Self {
        match keys.iter().copied().fold(0, u32::max) {
            ..=0xff => Self::Bytes(keys.iter().map(|&key| key as u8).collect()),
            0x100..=0xffff => Self::Shorts(keys.iter().map(|&key| key as u16).collect()),
            _ => Self::Words(keys),
        }
    }

    /// The bytes in a key.
    #[inline(always)]
    pub(super) fn width(&self) -> usize {
        unpacked!(self, keys => size_of_val(&keys[0]))
    }

    /// Reads the key at `first + row * stride` for each of `rows`.
    #[inline(always)]
    pub(super) fn gather(&self, first: usize, stride: usize, rows: &[u32], out: &mut [u32]) {
        #[inline(always)]
        fn gather<K: Copy + Into<u32>>(all: &[K], stride: usize, rows: &[u32], out: &mut [u32]) {
            out.iter_mut()
                .zip(rows)
                .for_each(|(key, &row)| *key = all[row as usize * stride].into());
        }
        unpacked!(self, all => gather(&all[first..], stride, rows, out));
    }
}

/// The stored values of a sparse column by ascending row, and the key of all the others.
pub(super) struct SparseKeys {
    pub(super) rows: Vec<u32>,
    pub(super) keys: Vec<u32>,
    pub(super) zero: u32,
}

pub(super) enum Column {
    Numbers(Packed),
    /// With the number of levels that the rows hold.
    Levels(Packed, usize),
    Sparse(SparseKeys),
}

pub(super) struct Ranks {
    pub(super) columns: Vec<Column>,
    /// The same keys row after row, if they are dense and many. A small node finds all its keys
    /// there in a few cache lines a row, instead of one for each column.
    pub(super) by_row: Option<Packed>,
}

impl Ranks {
    pub(super) fn new(x: &Features<'_>, spacing: Spacing) -> Result<Self> {
        let n_rows = x.n_rows();
        ensure!(n_rows < 1 << 30, TooLarge, "a tree takes under 2³⁰ rows, but there are {n_rows}");
        check_memory::<Column>("a table of ranks", &[x.n_columns()])?;
        let columns = match x.matrix() {
            Matrix::F32(cells) => rank_dense(cells, x, spacing),
            Matrix::F64(cells) => rank_dense(cells, x, spacing),
            Matrix::Sparse(cells) => rank_sparse(&cells.transposed(), spacing),
        };
        let dense = columns.iter().filter_map(|column| match column {
            Column::Numbers(keys) | Column::Levels(keys, _) => Some(keys),
            Column::Sparse(_) => None,
        });
        let dense: Vec<&Packed> = dense.collect();
        let by_row = match dense.iter().map(|keys| keys.width()).fold(0, usize::max) {
            width if width * dense.len() * n_rows <= CACHED_BYTES || dense.len() < 3 => None,
            1 => Some(Packed::Bytes(interleave(&dense, n_rows, |key| key as u8))),
            2 => Some(Packed::Shorts(interleave(&dense, n_rows, |key| key as u16))),
            _ => Some(Packed::Words(interleave(&dense, n_rows, |key| key))),
        };
        Ok(Self { columns, by_row })
    }
}

fn interleave<K: Copy + Default + Send>(
    columns: &[&Packed],
    n_rows: usize,
    narrow: impl Fn(u32) -> K + Sync,
) -> Vec<K> {
    const ROWS: usize = 256;
    let mut by_row = vec![K::default(); n_rows * columns.len()];
    by_row.par_chunks_mut(ROWS * columns.len()).enumerate().for_each(|(number, block)| {
        let (mut keys, rows) = ([0; ROWS], std::array::from_fn::<_, ROWS, _>(|row| row as u32));
        let rows = &rows[..block.len() / columns.len()];
        for (position, column) in columns.iter().enumerate() {
            column.gather(number * ROWS, 1, rows, &mut keys);
            let lines = block.chunks_exact_mut(columns.len());
            lines.zip(&keys).for_each(|(sorted, &key)| sorted[position] = narrow(key));
        }
    });
    by_row
}

fn rank_dense<F: Float>(
    cells: ArrayView2<'_, F>,
    x: &Features<'_>,
    spacing: Spacing,
) -> Vec<Column> {
    let rank_column = |(ranker, values): &mut (Ranker, Vec<f64>), column| {
        values.resize(cells.nrows(), 0.0);
        ndarray::aview_mut1(values)
            .zip_mut_with(&cells.column(column), |to, &from| *to = from.into());
        match x.schema().levels(column) {
            Some(levels) => {
                // NaN is cast to 0.
                let keys: Vec<u32> = values.iter().map(|code| (code + 1.0) as u32).collect();
                let mut is_held = vec![false; levels.len() + 1];
                keys.iter().for_each(|&key| is_held[key as usize] = true);
                Column::Levels(Packed::new(keys), is_held.into_iter().filter(|&is| is).count())
            }
            None => Column::Numbers(Packed::new(ranker.rank(values, spacing))),
        }
    };
    let columns = (0..cells.ncols()).into_par_iter();
    let per_task = CELLS_PER_TASK.div_ceil(cells.nrows());
    columns.with_min_len(per_task).map_init(Default::default, rank_column).collect()
}

fn rank_sparse(by_column: &SparseRows<'_>, spacing: Spacing) -> Vec<Column> {
    let rank_column = |ranker: &mut Ranker, column| {
        let (rows, stored) = by_column.row(column);
        // The last value stands for the zeros, or repeats another if the column has none.
        let extra = if rows.len() < by_column.n_columns() { 0.0 } else { stored[0] };
        let mut keys = ranker.rank(&[stored, &[extra]].concat(), spacing);
        let zero = keys.pop().unwrap_or(MISSING);
        Column::Sparse(SparseKeys { rows: rows.to_vec(), keys, zero })
    };
    (0..by_column.n_rows()).into_par_iter().map_init(Ranker::default, rank_column).collect()
}

#[derive(Default)]
struct Ranker {
    codes: Vec<u32>,
    sorter: Sorter,
}

impl Ranker {
    fn rank(&mut self, values: &[f64], spacing: Spacing) -> Vec<u32> {
        // A radix sort on the leading bits leaves few ties for a comparison sort. Missing values
        // take code 0.
        let present = values.iter().map(|&value| ordered(value)).filter(|&bits| bits != 0);
        let (low, high) = present.fold((u64::MAX, 0), |(a, b), bits| (bits.min(a), bits.max(b)));
        let span = high.saturating_sub(low);
        let shift = (span | 1).ilog2().saturating_sub(30);
        let leading =
            |bits: u64| bits.checked_sub(low).map_or(0, |above| (above >> shift) as u32 + 1);
        self.codes.clear();
        self.codes.extend(values.iter().map(|&value| leading(ordered(value))));
        let order = self.sorter.sort(&self.codes, (span >> shift) as u32 + 1);

        let position = (spacing == Spacing::Proportional).then(|| proportion(values));
        let (mut keys, mut key) = (vec![MISSING; values.len()], MISSING);
        let runs = order.chunk_by_mut(|a, b| a.code() == b.code());
        for run in runs.skip_while(|run| run[0].code() == 0) {
            if run.len() > 1 {
                run.sort_unstable_by_key(|entry| ordered(values[entry.position()]));
            }
            let mut previous = None;
            for row in run.iter().map(|entry| entry.position()) {
                if previous.replace(row).is_none_or(|previous| values[previous] != values[row]) {
                    key = (key + 1).max(position.as_ref().map_or(0, |of| of(values[row])));
                }
                keys[row] = key;
            }
        }
        keys
    }
}

/// Where a value lies between the least and greatest finite one, from 0 to 2³¹.
fn proportion(values: &[f64]) -> impl Fn(f64) -> u32 + use<> {
    // Halves cannot overflow when subtracted.
    let halves = values.iter().filter(|value| value.is_finite()).map(|value| value / 2.0);
    let (low, high) = halves.fold((f64::MAX, f64::MIN), |(a, b), half| (half.min(a), half.max(b)));
    move |value| {
        (((value / 2.0 - low) / (high - low)).clamp(0.0, 1.0) * f64::from(1_u32 << 31)) as u32
    }
}
