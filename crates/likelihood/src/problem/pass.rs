//! One pass over the rows that computes both `X b` and `Xᵀ r`, a block at a time.
//!
//! A visitor turns each block's scores `X b` into the factors `r`, while its rows are in cache.

use std::ops::Range;

use fitwright_core::SparseRows;
use fitwright_kernel::{arch, written_zeros};
use fitwright_numeric::{add_scaled, dot, reduce_ranges, sparse_dot};

use super::dense::DensePass;
use super::narrow::{MOST_NARROW, NarrowPass};
use super::{BLOCK, BlockValues, Interleaved, Rows};

/// What to compute. Rows of weight zero count as rows of zeros.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    /// The number of scores that each row has.
    pub(crate) outputs: usize,
    /// The coefficients whose scores the visitor is given.
    pub(crate) scores: Option<&'a [f64]>,
    /// Whether to sum the rows, each times the factor that the visitor leaves.
    pub(crate) sums: bool,
    pub(crate) entries: Entries,
}

/// What a pass takes for the entries of the design.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Entries {
    Plain,
    Squared,
    /// Squared, with the weighted sums of the plain entries after the pass's own sums.
    SquaredAndPlainSums,
}

impl Pass<'_> {
    #[inline(always)]
    pub(super) fn is_squared(&self) -> bool {
        self.entries != Entries::Plain
    }
}

/// Gets each block's number, and its values for each output.
pub(crate) type Visit<'v> = dyn FnMut(usize, &mut [BlockValues]) + 'v;

impl Rows<'_> {
    /// Runs a pass over these blocks on one thread, and gives the sums if it has any.
    pub(crate) fn run(
        &self,
        pass: Pass<'_>,
        blocks: Range<usize>,
        visit: &mut Visit<'_>,
    ) -> Vec<f64> {
        let (width, plain) = (self.design.width(), pass.entries == Entries::SquaredAndPlainSums);
        let count = usize::from(pass.sums) * pass.outputs * width;
        let mut all_sums = written_zeros(count + usize::from(plain) * width);
        let (sums, plain_sums) = all_sums.split_at_mut(count);
        if let Some(x) = self.design.sparse().filter(|_| plain) {
            for row in blocks.clone().flat_map(|block| self.rows_of(block)) {
                let (weight, (columns, values)) = (self.weights()[row], x.row(row));
                for (&column, value) in columns.iter().zip(values).filter(|_| weight > 0.0) {
                    plain_sums[column as usize] += weight * value;
                }
            }
        }
        match (&self.interleaved, self.design.sparse()) {
            (Some(x), _) if pass.outputs == 1 && pass.is_squared() => {
                self.run_interleaved(x, pass, blocks, visit, sums, |value| value * value)
            }
            (Some(x), _) if pass.outputs == 1 => {
                self.run_interleaved(x, pass, blocks, visit, sums, |value| value)
            }
            (_, Some(x)) => self.run_sparse(x, pass, blocks, visit, sums),
            _ => {
                let dense = DensePass { source: self, pass, blocks, visit, sums, plain_sums };
                match self.design.n_columns() {
                    ..=MOST_NARROW => arch().dispatch(NarrowPass(dense)),
                    _ => arch().dispatch(dense),
                }
            }
        }
        all_sums
    }

    /// For each column and output, the sum of the squared entries times the `factors` of the rows.
    pub(super) fn sum_squares(
        &self,
        outputs: usize,
        factors: &(dyn Fn(usize, &mut [BlockValues]) + Sync),
    ) -> Vec<f64> {
        let pass = Pass { outputs, scores: None, sums: true, entries: Entries::Squared };
        self.run_in_parallel(pass, factors)
    }

    /// From one pass, the weighted sum of squares of each column of the design, and then the
    /// weighted sum of each but the intercept's.
    pub(super) fn column_moments(&self) -> Vec<f64> {
        let pass =
            Pass { outputs: 1, scores: None, sums: true, entries: Entries::SquaredAndPlainSums };
        let mut moments = self.run_in_parallel(pass, &|block, to| to[0] = self.weights[block]);
        moments.pop();
        moments
    }

    pub(super) fn run_in_parallel(
        &self,
        pass: Pass<'_>,
        factors: &(dyn Fn(usize, &mut [BlockValues]) + Sync),
    ) -> Vec<f64> {
        let piece = |blocks| self.run(pass, blocks, &mut |block, to| factors(block, to));
        reduce_ranges(0..self.weights.len(), self.blocks_per_task(), &piece, &|mut sums, more| {
            add_scaled(&mut sums, 1.0, &more);
            sums
        })
    }

    /// How many blocks make one thread's task. It depends on the shape alone.
    pub(super) fn blocks_per_task(&self) -> usize {
        // A task must cost more than scheduling it, and than the sums it keeps for every column.
        let (cost, n_sums) = (self.shape().pass_cost(), self.design.width() * self.outputs);
        let (by_work, by_sums) = (cost / 1e7, cost / (600.0 * n_sums as f64));
        let tasks = (by_work.min(by_sums.max(2.0)) as usize).clamp(1, 64);
        self.weights.len().div_ceil(1 << tasks.ilog2())
    }

    fn run_interleaved(
        &self,
        x: &Interleaved,
        pass: Pass<'_>,
        blocks: Range<usize>,
        visit: &mut Visit<'_>,
        sums: &mut [f64],
        entry: impl Fn(f64) -> f64,
    ) {
        let (last, constant) = (self.design.n_columns(), self.design.constant);
        for block in blocks {
            let ones = self.weights[block].map(|weight| if weight > 0.0 { constant } else { 0.0 });
            let mut per_row = [0.0; BLOCK];
            if let Some(coefficients) = pass.scores {
                x.entries(block)
                    .for_each(|(at, j, value)| per_row[at] += entry(value) * coefficients[j]);
                add(&mut per_row, coefficients[last], &ones);
            }
            visit(block, std::slice::from_mut(&mut per_row));
            if pass.sums {
                x.entries(block).for_each(|(at, j, value)| sums[j] += entry(value) * per_row[at]);
                sums[last] += dot(&per_row, &ones);
            }
        }
    }

    fn run_sparse(
        &self,
        x: &SparseRows<'_>,
        pass: Pass<'_>,
        blocks: Range<usize>,
        visit: &mut Visit<'_>,
        sums: &mut [f64],
    ) {
        let (outputs, constant) = (pass.outputs, self.design.constant);
        let intercepts = x.n_columns() * outputs;
        let entry = |value: f64| if pass.is_squared() { value * value } else { value };
        let (mut by_output, mut of_row) = (vec![[0.0; BLOCK]; outputs], vec![0.0; outputs]);
        for block in blocks {
            let rows = || {
                let weights = &self.weights[block];
                self.rows_of(block).enumerate().filter(move |&(at, _)| weights[at] > 0.0)
            };
            if let Some(coefficients) = pass.scores {
                by_output.fill([0.0; BLOCK]);
                for (at, row) in rows() {
                    if outputs == 1 && !pass.is_squared() {
                        let intercept = constant * coefficients[intercepts];
                        by_output[0][at] = sparse_dot(x.row(row), coefficients) + intercept;
                        continue;
                    }
                    of_row.fill(0.0);
                    add(&mut of_row, constant, &coefficients[intercepts..]);
                    let (columns, values) = x.row(row);
                    for (&column, &value) in columns.iter().zip(values) {
                        add(&mut of_row, entry(value), &coefficients[column as usize * outputs..]);
                    }
                    by_output
                        .iter_mut()
                        .zip(&of_row)
                        .for_each(|(per_row, &score)| per_row[at] = score);
                }
            }
            visit(block, &mut by_output);
            for (at, row) in rows().filter(|_| pass.sums) {
                of_row
                    .iter_mut()
                    .zip(&by_output)
                    .for_each(|(factor, per_row)| *factor = per_row[at]);
                add(&mut sums[intercepts..], constant, &of_row);
                let (columns, values) = x.row(row);
                let entries = columns.iter().zip(values);
                if let [factor] = of_row[..] {
                    entries.for_each(|(&column, &value)| {
                        sums[column as usize] += factor * entry(value)
                    });
                    continue;
                }
                for (&column, &value) in entries {
                    add(&mut sums[column as usize * outputs..], entry(value), &of_row);
                }
            }
        }
    }
}

/// Adds `scale · from` to `to`, as far as the shorter goes. They are too short for a kernel call.
#[inline(always)]
pub(crate) fn add(to: &mut [f64], scale: f64, from: &[f64]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to += scale * from);
}
