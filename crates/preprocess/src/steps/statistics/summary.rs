//! The range, mean and deviation of every column. Dense layouts all give the same bits.

use fitwright_core::{Features, Matrix, Result, SparseRows, Subset, bail};
use fitwright_kernel::prefetch;
use rayon::prelude::*;

use super::bands::{BAND, band_width, for_each_row};
use super::{ELEMENTS_PER_TASK, weight};

/// The dense rows of one task.
const RUN: usize = 1 << 12;

/// What one pass finds in the elements of a column that are present. If there are none, all is 0.
#[derive(Clone, Copy, Default)]
pub(crate) struct Summary {
    pub(crate) min: f64,
    pub(crate) max: f64,
    pub(crate) has_missing: bool,
    rough_mean: f64,
    /// The mean of the squares, which may have overflowed or vanished.
    mean_square: f64,
    /// The share of all weight that the elements have.
    pub(crate) share: f64,
}

impl Summary {
    /// `spread` as a divisor: 1 if it is no more than the rounding error of values near `centre`.
    pub(crate) fn scale(spread: f64, centre: f64) -> f64 {
        if spread > 4.0 * f64::EPSILON * centre.abs() { spread } else { 1.0 }
    }

    /// The mean and deviation, if one pass has lost at most four bits of them. That holds for a
    /// column of ordinary size whose mean is within about four deviations of zero.
    pub(crate) fn plain_moments(&self) -> Option<(f64, f64)> {
        let (mean, square) = (self.rough_mean, self.mean_square);
        if self.min == self.max {
            return Some((mean, 0.0));
        }
        let is_exact = (1e-200..1e200).contains(&square) && 16.0 * mean * mean <= 15.0 * square;
        is_exact.then(|| (mean, (square - mean * mean).sqrt()))
    }
}

/// Summarises each column, and refuses an infinite value on behalf of `who`.
pub(crate) fn summaries(
    x: &Features<'_>,
    weights: Option<&[f64]>,
    who: &str,
) -> Result<Vec<Summary>> {
    let folded = fold(
        x,
        weights,
        |_| [f64::INFINITY, f64::NEG_INFINITY, 0.0, 0.0, 0.0, 0.0],
        #[inline(always)]
        |[min, max, sum, squares, share, missing], value, weight| {
            let (known, weight, lost) =
                if value.is_nan() { (0.0, 0.0, 1.0) } else { (value, weight, 0.0) };
            let (min, max) =
                (if value < min { value } else { min }, if value > max { value } else { max });
            let term = weight * known;
            [min, max, sum + term, squares + term * known, share + weight, missing + lost]
        },
        |a, b| [a[0].min(b[0]), a[1].max(b[1]), a[2] + b[2], a[3] + b[3], a[4] + b[4], a[5] + b[5]],
    );
    let summary = |(column, [min, max, sum, squares, share, missing]): (usize, [f64; 6])| {
        let has_missing = missing > 0.0;
        if min > max {
            return Ok(Summary { has_missing, ..Summary::default() });
        }
        if !(max - min).is_finite() {
            let (values, name) = (x.column(column)?, x.schema().name(column));
            let column = x.schema().describe(column);
            match (0..values.len()).find(|&r| values[r].is_infinite() && weight(weights, r) > 0.0) {
                Some(row) => bail!(
                    Data { column: name, row: row },
                    "{who} cannot use the value {} in row {row} of {column}",
                    values[row]
                ),
                None => {
                    bail!(Data { column: name }, "{who} cannot use {column}, whose range overflows")
                }
            }
        }
        let (rough_mean, mean_square) = ((sum / share).max(min).min(max), squares / share);
        Ok(Summary { min, max, has_missing, rough_mean, mean_square, share })
    };
    folded.into_iter().enumerate().map(summary).collect()
}

/// The mean and population deviation of each column, by the corrected two-pass method. Sparse
/// columns seldom need the second pass.
pub(crate) fn moments(
    x: &Features<'_>,
    weights: Option<&[f64]>,
    of: &[Summary],
) -> Vec<(f64, f64)> {
    if x.is_sparse()
        && let Some(moments) = of.iter().map(Summary::plain_moments).collect()
    {
        return moments;
    }
    // In units of the range, no square overflows or vanishes.
    let unit = |of: &Summary| (of.max - of.min).max(f64::MIN_POSITIVE);
    let folded = fold(
        x,
        weights,
        |column| [0.0, 0.0, of[column].rough_mean, unit(&of[column]).recip()],
        #[inline(always)]
        |[sum, squares, mean, per_unit], value, weight| {
            let distance = if value.is_nan() { 0.0 } else { (value - mean) * per_unit };
            [sum + weight * distance, squares + weight * distance * distance, mean, per_unit]
        },
        |a, b| [a[0] + b[0], a[1] + b[1], a[2], a[3]],
    );
    let moments = |([sum, squares, ..], of): ([f64; 4], &Summary)| {
        let share = of.share.max(f64::MIN_POSITIVE);
        let (shift, square) = (sum / share, squares / share);
        (of.rough_mean + shift * unit(of), (square - shift * shift).max(0.0).sqrt() * unit(of))
    };
    folded.into_iter().zip(of).map(moments).collect()
}

/// Folds `step(state, value, share of all weight)` down each column, over the rows with any
/// weight. Runs of rows begin at `start(column)` and are merged in order.
fn fold<const N: usize>(
    x: &Features<'_>,
    weights: Option<&[f64]>,
    start: impl Fn(usize) -> [f64; N] + Sync,
    step: impl Fn([f64; N], f64, f64) -> [f64; N] + Sync + Copy,
    merge: impl Fn([f64; N], [f64; N]) -> [f64; N],
) -> Vec<[f64; N]> {
    let total = weights.map_or(x.n_rows() as f64, |weights| weights.iter().sum());
    let shares = Shares { weights, per_total: total.recip() };
    let runs = match x.matrix() {
        Matrix::Sparse(x) => fold_sparse(x, shares, &start, step),
        _ => fold_dense(x, shares, &start, step),
    };
    let merge_runs =
        |a: Vec<_>, b: Vec<_>| a.into_iter().zip(b).map(|(a, b)| merge(a, b)).collect();
    runs.into_iter().reduce(merge_runs).unwrap_or_default()
}

#[derive(Clone, Copy)]
struct Shares<'a> {
    weights: Option<&'a [f64]>,
    per_total: f64,
}

impl Shares<'_> {
    /// The share of a row, unless it is absent.
    #[inline(always)]
    fn of(&self, row: usize) -> Option<f64> {
        Some(weight(self.weights, row)).filter(|&w| w > 0.0).map(|w| w * self.per_total)
    }
}

/// One part of the state of each column in a band. The spare line keeps the parts from all
/// falling in the same cache sets.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Part([f64; BAND + 8]);

fn fold_dense<const N: usize>(
    x: &Features<'_>,
    shares: Shares<'_>,
    start: &(impl Fn(usize) -> [f64; N] + Sync),
    step: impl Fn([f64; N], f64, f64) -> [f64; N] + Sync + Copy,
) -> Vec<Vec<[f64; N]>> {
    let task = |top: usize, columns: &[usize]| {
        let mut parts = [Part([0.0; BAND + 8]); N];
        for (at, &column) in columns.iter().enumerate() {
            parts.iter_mut().zip(start(column)).for_each(|(part, value)| part.0[at] = value);
        }
        let band = Subset { columns: Some(columns), weights: shares.weights, ..Subset::new(x) };
        for_each_row(
            &band,
            top..x.n_rows().min(top + RUN),
            #[inline(always)]
            |row, values| fold_row(&mut parts, values, shares.of(row).unwrap_or(0.0), step),
        );
        Vec::from_iter((0..columns.len()).map(|at| parts.each_ref().map(|part| part.0[at])))
    };
    let all = Vec::from_iter(0..x.n_columns());
    let run = |run: usize| {
        all.par_chunks(band_width(x)).map(|band| task(run * RUN, band)).collect::<Vec<_>>().concat()
    };
    (0..x.n_rows().div_ceil(RUN)).into_par_iter().map(run).collect()
}

#[inline(always)]
fn fold_row<const N: usize>(
    parts: &mut [Part; N],
    values: &[f64],
    share: f64,
    step: impl Fn([f64; N], f64, f64) -> [f64; N],
) {
    for (at, &value) in values[..values.len().min(BAND)].iter().enumerate() {
        let mut state = [0.0; N];
        for part in 0..N {
            state[part] = parts[part].0[at];
        }
        state = step(state, value, share);
        for part in 0..N {
            parts[part].0[at] = state[part];
        }
    }
}

/// A column's state, and the number and the share of its stored elements, in one line of the cache.
#[repr(align(64))]
struct Stored<const N: usize>([f64; N], usize, f64);

fn fold_sparse<const N: usize>(
    x: &SparseRows<'_>,
    shares: Shares<'_>,
    start: &(impl Fn(usize) -> [f64; N] + Sync),
    step: impl Fn([f64; N], f64, f64) -> [f64; N] + Sync,
) -> Vec<Vec<[f64; N]>> {
    const AHEAD: usize = 24;
    // Each run has a state for every column, so there are few.
    let n_runs =
        1 << (x.values().len() / ELEMENTS_PER_TASK.max(24 * x.n_columns())).clamp(1, 64).ilog2();
    let length = x.n_rows().div_ceil(n_runs);
    let run = |run: usize| {
        let mut states: Vec<_> =
            (0..x.n_columns()).map(|column| Stored(start(column), 0, 0.0)).collect();
        let (mut n_present, mut total) = (0_usize, 0.0);
        for row in run * length..x.n_rows().min((run + 1) * length) {
            let Some(share) = shares.of(row) else { continue };
            (n_present, total) = (n_present + 1, total + share);
            let (columns, values) = x.row(row);
            let ahead = x.columns().get(x.offsets()[row] + AHEAD..).unwrap_or_default();
            for (at, (&column, &value)) in columns.iter().zip(values).enumerate() {
                if let Some(&column) = ahead.get(at) {
                    prefetch(states.as_ptr().wrapping_add(column as usize));
                }
                let Stored(state, count, stored) = &mut states[column as usize];
                (*state, *count, *stored) =
                    (step(*state, value, share), *count + 1, *stored + share);
            }
        }
        let add_zeros = |Stored(state, count, stored)| {
            if count < n_present { step(state, 0.0, total - stored) } else { state }
        };
        states.into_iter().map(add_zeros).collect()
    };
    (0..n_runs).into_par_iter().map(run).collect()
}
