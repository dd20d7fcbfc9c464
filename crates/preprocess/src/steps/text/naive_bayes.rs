//! The effect of each term by itself, for several sets of rows at once.
//!
//! A ridge regression shares an effect among the terms that come together, and gives a rare term
//! little. Naive Bayes lets every term speak as if it were alone. The two err differently, and on
//! a few thousand texts a model does better with both.

use fitwright_core::{Features, Matrix};
use fitwright_kernel::vectorized;

use crate::steps::decompose::gram::{LANES, Lanes, add_row};

/// In each lane, the mean of `y` over the rows that hold each term, given for each row of the sparse
/// `x` its weight `w` and its `w·y`. A row counts by the term's value in it. So does one more row,
/// of weight `smoothing`, whose `y` is 0 and whose value is the mean of those stored.
pub(super) fn slopes(
    x: &Features<'_>,
    weights: &[Lanes],
    weighted_targets: &[Lanes],
    smoothing: f64,
) -> Vec<Lanes> {
    let mut sums = vec![[0.0; LANES]; x.n_columns()];
    let Matrix::Sparse(x) = x.matrix() else { return sums };
    let typical = x.values().iter().sum::<f64>() / x.values().len().max(1) as f64;
    let mut totals = vec![[(smoothing * typical).max(f64::MIN_POSITIVE); LANES]; sums.len()];
    vectorized(
        #[inline(always)]
        || {
            for (row, (weights, targets)) in weights.iter().zip(weighted_targets).enumerate() {
                let (terms, values) = x.row(row);
                add_row(&mut sums, terms, values, targets);
                add_row(&mut totals, terms, values, weights);
            }
        },
    );
    let mean = |(sums, totals): (&Lanes, &Lanes)| std::array::from_fn(|l| sums[l] / totals[l]);
    sums.iter().zip(&totals).map(mean).collect()
}
