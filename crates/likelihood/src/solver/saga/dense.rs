//! An epoch over dense rows, in which every step moves every coefficient.

use fitwright_kernel::prefetch_row;
use pulp::{Simd, WithSimd};

use super::Epoch;
use crate::problem::dense::{Block, by_column, by_output};
use crate::problem::{BLOCK, Iterate};

pub(super) fn run(epoch: &mut Epoch<'_>, at: &mut Iterate) {
    fitwright_kernel::arch().dispatch(Steps { epoch, at });
}

struct Steps<'a, 'e> {
    epoch: &'a mut Epoch<'e>,
    at: &'a mut Iterate,
}

impl WithSimd for Steps<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { epoch, at } = self;
        let (design, outputs) = (&epoch.rows.design, epoch.rows.outputs);
        let per_column = |value: &dyn Fn(f64, (f64, f64)) -> f64| {
            let columns = epoch.steps.iter().enumerate();
            let values = columns.map(|(j, &step)| value(step, epoch.penalty.on(j * outputs)));
            by_output(simd, &values.collect::<Vec<_>>(), 1)
        };
        let descents = per_column(&|step, _| -step);
        let thresholds = per_column(&|step, (l1, _)| step * l1);
        let decays = per_column(&|step, (_, l2)| (1.0 + step * l2).recip());
        let mut coefficients = by_output(simd, &at.coefficients, outputs);
        let mut gradient = by_output(simd, &at.gradient, outputs);

        let (mut block, subset) = (Block::new(simd, design), design.subset());
        let (stride, mut changes) = (block.stride(), vec![0.0; outputs]);
        let (descents, thresholds, decays) =
            (&descents[..stride], &thresholds[..stride], &decays[..stride]);
        let order = std::mem::take(&mut epoch.order);
        let mut batches = order.chunks(BLOCK).peekable();
        while let Some(rows) = batches.next() {
            rows.iter().for_each(|&row| epoch.prefetch(row));
            block.load(rows);
            let next = batches.peek().and_then(|rows| subset.borrow_rows(rows)).unwrap_or_default();
            for (position, &row) in rows.iter().enumerate() {
                prefetch_row(next.get(position).copied().unwrap_or_default());
                let x = block.row(position);
                for (score, coefficients) in
                    changes.iter_mut().zip(coefficients.chunks_exact(stride))
                {
                    let mut sums = [simd.splat_f64s(0.0); 2];
                    for (&x, &b) in x.iter().zip(coefficients) {
                        sums = [sums[1], simd.mul_add_e_f64s(x, b, sums[0])];
                    }
                    *score = simd.reduce_sum_f64s(simd.add_f64s(sums[0], sums[1]));
                }
                let multiplicity = epoch.draw(row, &mut changes);
                let of_outputs =
                    coefficients.chunks_exact_mut(stride).zip(gradient.chunks_exact_mut(stride));
                for ((b, gradient), &change) in of_outputs.zip(&changes) {
                    let (correction, change) =
                        (simd.splat_f64s(multiplicity * change), simd.splat_f64s(change));
                    for v in 0..stride {
                        let estimate = simd.mul_add_e_f64s(correction, x[v], gradient[v]);
                        let moved = simd.mul_add_e_f64s(descents[v], estimate, b[v]);
                        let capped = simd.min_f64s(moved, thresholds[v]);
                        let capped = simd.max_f64s(capped, simd.neg_f64s(thresholds[v]));
                        b[v] = simd.mul_f64s(simd.sub_f64s(moved, capped), decays[v]);
                        gradient[v] = simd.mul_add_e_f64s(change, x[v], gradient[v]);
                    }
                }
            }
        }
        by_column::<S>(&coefficients, outputs, &mut at.coefficients);
    }
}
