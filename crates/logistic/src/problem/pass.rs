//! One trip through the rows: scores for each block, then the rows summed with any factors.

use std::ops::Range;

use fitwright_core::SparseRows;
use fitwright_numeric::{add_scaled, dot, reduce_ranges, sparse_dot};
use pulp::Arch;

use super::dense::DensePass;
use super::{BLOCK, Interleaved, Problem, Strip};

/// What to compute. Rows of weight zero count as rows of zeros.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    /// The number of strips in a block.
    pub(crate) outputs: usize,
    /// The coefficients whose scores the visitor is given.
    pub(crate) scores: Option<&'a [f64]>,
    /// Whether to sum the rows, each times the factor that the visitor leaves.
    pub(crate) sums: bool,
    /// Whether to use the square of every cell.
    pub(crate) squares: bool,
}

/// Gets each block's number and its strips.
pub(crate) type Visit<'v> = dyn FnMut(usize, &mut [Strip]) + 'v;

impl Problem<'_> {
    /// Runs a pass over these blocks on one thread, and gives the sums if it has any.
    pub(crate) fn run(
        &self,
        pass: Pass<'_>,
        blocks: Range<usize>,
        visit: &mut Visit<'_>,
    ) -> Vec<f64> {
        let mut all_sums = vec![0.0; usize::from(pass.sums) * pass.outputs * self.design.width()];
        let sums = &mut all_sums;
        match (&self.interleaved, self.design.sparse()) {
            (Some(x), _) if pass.outputs == 1 && pass.squares => {
                self.run_interleaved(x, pass, blocks, visit, sums, |value| value * value)
            }
            (Some(x), _) if pass.outputs == 1 => {
                self.run_interleaved(x, pass, blocks, visit, sums, |value| value)
            }
            (_, Some(x)) => self.run_sparse(x, pass, blocks, visit, sums),
            _ => Arch::new().dispatch(DensePass { problem: self, pass, blocks, visit, sums }),
        }
        all_sums
    }

    /// For each column and output, the sum of the squared cells times the `factors` of the rows.
    pub(super) fn sum_squares(
        &self,
        outputs: usize,
        factors: &(dyn Fn(usize, &mut [Strip]) + Sync),
    ) -> Vec<f64> {
        let pass = Pass { outputs, scores: None, sums: true, squares: true };
        let piece = |blocks| self.run(pass, blocks, &mut |block, strips| factors(block, strips));
        reduce_ranges(0..self.weights.len(), self.blocks_per_task(), &piece, &|mut sums, more| {
            add_scaled(&mut sums, 1.0, &more);
            sums
        })
    }

    /// How many blocks make one thread's task. It depends on the shape alone.
    pub(super) fn blocks_per_task(&self) -> usize {
        // A task has to outweigh its hand-over, and the sums that it keeps for every column.
        let by_work = self.pass_cost() / 1e7;
        let by_sums = self.pass_cost() / (600.0 * self.n_coefficients() as f64);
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
        cell: impl Fn(f64) -> f64,
    ) {
        let (last, constant) = (self.design.n_columns(), self.design.constant);
        for block in blocks {
            let ones = self.weights[block].map(|weight| if weight > 0.0 { constant } else { 0.0 });
            let mut strip = [0.0; BLOCK];
            if let Some(coefficients) = pass.scores {
                x.cells(block)
                    .for_each(|(at, j, value)| strip[at] += cell(value) * coefficients[j]);
                add(&mut strip, coefficients[last], &ones);
            }
            visit(block, std::slice::from_mut(&mut strip));
            if pass.sums {
                x.cells(block).for_each(|(at, j, value)| sums[j] += cell(value) * strip[at]);
                sums[last] += dot(&strip, &ones);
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
        let cell = |value: f64| if pass.squares { value * value } else { value };
        let (mut strips, mut of_row) = (vec![[0.0; BLOCK]; outputs], vec![0.0; outputs]);
        for block in blocks {
            let rows = || {
                let weights = &self.weights[block];
                self.rows_of(block).enumerate().filter(move |&(at, _)| weights[at] > 0.0)
            };
            if let Some(coefficients) = pass.scores {
                strips.fill([0.0; BLOCK]);
                for (at, row) in rows() {
                    if outputs == 1 && !pass.squares {
                        let intercept = constant * coefficients[intercepts];
                        strips[0][at] = sparse_dot(x.row(row), coefficients) + intercept;
                        continue;
                    }
                    of_row.fill(0.0);
                    add(&mut of_row, constant, &coefficients[intercepts..]);
                    let (columns, values) = x.row(row);
                    for (&column, &value) in columns.iter().zip(values) {
                        add(&mut of_row, cell(value), &coefficients[column as usize * outputs..]);
                    }
                    strips.iter_mut().zip(&of_row).for_each(|(strip, &score)| strip[at] = score);
                }
            }
            visit(block, &mut strips);
            for (at, row) in rows().filter(|_| pass.sums) {
                of_row.iter_mut().zip(&strips).for_each(|(factor, strip)| *factor = strip[at]);
                add(&mut sums[intercepts..], constant, &of_row);
                let (columns, values) = x.row(row);
                let cells = columns.iter().zip(values);
                if let [factor] = of_row[..] {
                    cells.for_each(|(&column, &value)| {
                        sums[column as usize] += factor * cell(value)
                    });
                    continue;
                }
                for (&column, &value) in cells {
                    add(&mut sums[column as usize * outputs..], cell(value), &of_row);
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
