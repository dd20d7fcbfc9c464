//! Reading a feature matrix to choose its bins.

use fitwright_core::{Features, Float, Matrix, Random, Schema, SparseRows};
use ndarray::{ArrayView1, ArrayView2};
use rayon::prelude::*;

use super::quantiles::{self, Mass};
use super::{Bins, ColumnBins, Kind};
use fitwright_kernel::ordered;

/// Rows sampled for each bin, which puts its share within about 6% of the aim.
const SAMPLED_PER_BIN: usize = 256;
/// With more levels of one row than this, a column names rows, and those levels teach nothing.
const MOST_SINGLES: usize = 16;
/// Cells that one task should read, to hide the cost of handing it to a thread.
const CELLS_PER_TASK: usize = 1 << 13;

pub(super) fn columns(
    x: &Features<'_>,
    weights: Option<&[f64]>,
    max_bins: usize,
) -> Vec<ColumnBins> {
    let learner = Learner { weights, max_bins };
    match x.matrix() {
        Matrix::F32(values) => learner.dense(values, x.schema()),
        Matrix::F64(values) => learner.dense(values, x.schema()),
        Matrix::Sparse(values) => learner.sparse(values),
    }
}

struct Learner<'a> {
    weights: Option<&'a [f64]>,
    max_bins: usize,
}

impl Learner<'_> {
    #[inline]
    fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    fn distinct(&self, cells: impl Iterator<Item = (usize, f64)>) -> Vec<Mass> {
        let weighed = cells.map(|(row, value)| (value, self.weight(row)));
        quantiles::distinct(weighed, self.weights.is_some())
    }

    fn dense<F: Float>(&self, x: ArrayView2<'_, F>, schema: &Schema) -> Vec<ColumnBins> {
        let sample = self.sample(x.nrows());
        let columns = (0..x.ncols()).into_par_iter();
        let learn = |column| match schema.levels(column) {
            Some(levels) => self.levels(x.column(column), levels.len()),
            None => self.numbers(x.column(column), &sample),
        };
        columns.with_min_len(CELLS_PER_TASK.div_ceil(x.nrows().max(1))).map(learn).collect()
    }

    fn sample(&self, n_rows: usize) -> Vec<usize> {
        sample((0..n_rows).filter(|&row| self.weight(row) > 0.0), self.max_bins)
    }

    fn numbers<F: Float>(&self, column: ArrayView1<'_, F>, sample: &[usize]) -> ColumnBins {
        let mut distinct = self.distinct(sample.iter().map(|&row| (row, column[row].into())));
        if distinct.len() <= self.max_bins && sample.len() < column.len() {
            let known = Known::new(&distinct);
            let values = column.iter().map(|&value| value.into()).enumerate();
            let missed = self.distinct(values.filter(|&(_, value)| !known.holds(value)));
            add_missed(&mut distinct, missed, sample.len() as f64 / column.len() as f64);
        }
        quantiles::bins(&distinct, self.max_bins)
    }

    fn levels<F: Float>(&self, column: ArrayView1<'_, F>, n_levels: usize) -> ColumnBins {
        let mut counts = vec![0; n_levels];
        for (row, code) in column.iter().map(|&code| code.into()).enumerate() {
            if !code.is_nan() && self.weight(row) > 0.0 {
                counts[code as usize] += 1;
            }
        }
        of_level_counts(&counts)
    }

    fn sparse(&self, x: &SparseRows<'_>) -> Vec<ColumnBins> {
        let total: f64 = (0..x.n_rows()).map(|row| self.weight(row)).sum();
        let n_present = (0..x.n_rows()).filter(|&row| self.weight(row) > 0.0).count();
        let by_column = x.transposed();
        let learn = |column| {
            let (rows, values) = by_column.row(column);
            let cells = rows.iter().map(|&row| row as usize).zip(values.iter().copied());
            let cells = cells.filter(|&(row, value)| value != 0.0 && self.weight(row) > 0.0);
            let mut distinct = self.distinct(cells.clone());
            let (n_stored, stored) =
                cells.fold((0, 0.0), |(n, sum), (row, _)| (n + 1, sum + self.weight(row)));
            if n_stored < n_present {
                let at = distinct.partition_point(|&(value, _)| value < 0.0);
                distinct.insert(at, (0.0, (total - stored).max(total * f64::EPSILON)));
            }
            quantiles::bins(&distinct, self.max_bins)
        };
        (0..x.n_columns()).into_par_iter().with_min_len(64).map(learn).collect()
    }
}

/// One row at random from each of many equal runs, so that periodic data cannot fool it.
pub(super) fn sample(mut rows: impl Iterator<Item = usize> + Clone, max_bins: usize) -> Vec<usize> {
    let run = (rows.clone().count() / (SAMPLED_PER_BIN * max_bins.max(255))).max(1);
    if run == 1 {
        return rows.collect();
    }
    let (mut random, mut rest_of_run) = (Random::new(0, 0), 0);
    let draw = || {
        let offset = random.below(run);
        rows.nth(std::mem::replace(&mut rest_of_run, run - 1 - offset) + offset)
    };
    std::iter::from_fn(draw).collect()
}

/// Adds the distinct values of all rows that a sample of this share of them `missed`.
pub(super) fn add_missed(distinct: &mut Vec<Mass>, missed: Vec<Mass>, sampled_share: f64) {
    distinct.extend(missed.into_iter().map(|(value, weight)| (value, weight * sampled_share)));
    distinct.sort_by_key(|&(value, _)| ordered(value));
}

/// The bins of a category whose levels have so many rows.
pub(super) fn of_level_counts(counts: &[u64]) -> ColumnBins {
    let mut own: Vec<u32> = (0..counts.len() as u32).filter(|&l| counts[l as usize] > 0).collect();
    if counts.iter().filter(|&&count| count == 1).count() > MOST_SINGLES {
        own.retain(|&level| counts[level as usize] > 1);
    }
    if own.len() >= Bins::MOST {
        own.sort_by_key(|&level| std::cmp::Reverse(counts[level as usize]));
        own.truncate(Bins::MOST - 1);
        own.sort_unstable();
    }
    let mut bin_of_level = vec![own.len() as u16; counts.len()];
    own.iter().zip(0..).for_each(|(&level, bin)| bin_of_level[level as usize] = bin);
    ColumnBins(Kind::Levels { own, bin_of_level })
}

/// A set of values that answers most questions with one look-up.
pub(super) struct Known<'a> {
    values: &'a [Mass],
    /// One key for each hash; the others are found by searching `values`.
    table: Vec<u64>,
}

impl<'a> Known<'a> {
    const BITS: u32 = 12;

    pub(super) fn new(values: &'a [Mass]) -> Self {
        let mut table = vec![ordered(f64::NAN); 1 << Self::BITS];
        values.iter().for_each(|&(value, _)| table[Self::hash(ordered(value))] = ordered(value));
        Self { values, table }
    }

    #[inline]
    fn hash(key: u64) -> usize {
        (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - Self::BITS)) as usize
    }

    #[inline]
    pub(super) fn holds(&self, value: f64) -> bool {
        let wanted = ordered(value);
        self.table[Self::hash(wanted)] == wanted
            || self.values.binary_search_by_key(&wanted, |&(value, _)| ordered(value)).is_ok()
    }
}
