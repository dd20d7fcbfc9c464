//! Checked rows and weights, and means over them that have the same bits on any thread count.

use std::hint::select_unpredictable;
use std::ops::Range;

use fitwright_core::{Result, check_weights, ensure};
use fitwright_kernel::vectorized;
use rayon::prelude::*;

/// Rows that one task handles.
pub(crate) const BLOCK: usize = 1 << 15;
/// Independent partial sums, which the compiler keeps in vector registers.
const LANES: usize = 8;

/// At least one row, with valid weights.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub(crate) count: usize,
    pub(crate) weights: Option<&'a [f64]>,
    pub(crate) total: f64,
}

impl<'a> Rows<'a> {
    pub(crate) fn new(
        n_true: usize,
        n_predicted: usize,
        weights: Option<&'a [f64]>,
    ) -> Result<Self> {
        ensure!(
            n_true == n_predicted,
            Shape,
            "there are {n_true} true values but {n_predicted} predictions"
        );
        ensure!(n_true > 0, Shape, "there are 0 rows to measure");
        let mut rows = Self { count: n_true, weights, total: n_true as f64 };
        if let Some(weights) = weights {
            // A negative weight poisons the sum, so one pass both totals and screens the weights.
            let screened = |w: f64, _, _| if w >= 0.0 { w } else { f64::NAN };
            rows.total =
                if weights.len() == n_true { rows.sum([weights; 3], screened) } else { 0.0 };
            if !(rows.total > 0.0 && rows.total.is_finite()) {
                check_weights(weights, n_true)?;
            }
        }
        Ok(rows)
    }

    #[inline]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// The rows that have any weight.
    pub(crate) fn present(&self) -> impl Iterator<Item = usize> {
        (0..self.count).filter(|&row| self.weight(row) > 0.0)
    }

    /// The result of `job` on each run of `length` rows, in order.
    pub(crate) fn map_blocks<R: Send>(
        &self,
        length: usize,
        job: impl Fn(Range<usize>) -> R + Sync,
    ) -> Vec<R> {
        let block = |at: usize| job(at * length..self.count.min((at + 1) * length));
        (0..self.count.div_ceil(length)).into_par_iter().map(block).collect()
    }

    /// The weighted mean of `term(a[row], b[row])`.
    pub(crate) fn mean(&self, a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64 + Sync) -> f64 {
        let sum = match self.weights {
            None => self.sum(
                [a, b, b],
                #[inline(always)]
                |a, b, _| term(a, b),
            ),
            Some(w) => self.sum(
                [a, b, w],
                #[inline(always)]
                |a, b, w| select_unpredictable(w > 0.0, w * term(a, b), 0.0),
            ),
        };
        sum / self.total
    }

    /// The weighted mean of `term(row)`.
    pub(crate) fn mean_by_row(&self, term: impl Fn(usize) -> f64 + Sync) -> f64 {
        let sums = self.map_blocks(BLOCK, |block| {
            let present = block.filter(|&row| self.weight(row) > 0.0);
            present.map(|row| self.weight(row) * term(row)).sum::<f64>()
        });
        sums.iter().sum::<f64>() / self.total
    }

    /// The weighted mean of `term`, which is exact if that is constant.
    pub(crate) fn centre(
        &self,
        a: &[f64],
        b: &[f64],
        term: impl Fn(f64, f64) -> f64 + Sync,
    ) -> f64 {
        let first = self.present().next().map_or(0.0, |row| term(a[row], b[row]));
        first + self.mean(a, b, |a, b| term(a, b) - first)
    }

    fn sum(&self, columns: [&[f64]; 3], term: impl Fn(f64, f64, f64) -> f64 + Sync) -> f64 {
        let sums = self.map_blocks(BLOCK, |block| {
            let [a, b, c] = columns.map(|column| &column[block.clone()]);
            vectorized(
                #[inline(always)]
                || sum_of_terms(a, b, c, &term),
            )
        });
        sums.iter().sum()
    }
}

/// The terms have a loop of their own, so that even one with a logarithm becomes vector code.
#[inline(always)]
fn sum_of_terms(a: &[f64], b: &[f64], c: &[f64], term: &impl Fn(f64, f64, f64) -> f64) -> f64 {
    const STRIP: usize = 16 * LANES;
    let (mut lanes, mut terms) = ([0.0; LANES], [0.0; STRIP]);
    for ((a, b), c) in a.chunks(STRIP).zip(b.chunks(STRIP)).zip(c.chunks(STRIP)) {
        for (((to, &a), &b), &c) in terms.iter_mut().zip(a).zip(b).zip(c) {
            *to = (*term)(a, b, c);
        }
        for terms in terms[..a.len()].as_chunks::<LANES>().0 {
            for lane in 0..LANES {
                lanes[lane] += terms[lane];
            }
        }
    }
    lanes.iter().chain(&terms[a.len() % STRIP / LANES * LANES..a.len() % STRIP]).sum()
}

/// Checks that every code is a position in a list of `n_classes`.
pub(crate) fn check_codes(codes: &[u32], n_classes: usize) -> Result<()> {
    let largest = codes.iter().copied().max().unwrap_or(0) as usize;
    ensure!(largest < n_classes, Data, "class code {largest} is beyond the {n_classes} classes");
    Ok(())
}
