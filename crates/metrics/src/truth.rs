//! The first argument of every metric function.

use fitwright_core::{Buffer, Sequence};

/// True values or labels: any [`Sequence`], or one that is [`weighted`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a sequence of true values",
    note = "pass a slice, an array, a `Vec` or a one-dimensional ndarray, or `weighted(truth, weights)`"
)]
pub trait Truth<'a> {
    /// The type of each value.
    type Item: Clone + 'a;

    /// The values, and their weights if they have any.
    fn into_parts(self) -> (Buffer<'a, Self::Item>, Option<Buffer<'a, f64>>);
}

/// True values with a weight for each, as [`weighted`] makes them.
#[derive(Debug, Clone)]
pub struct Weighted<'a, T> {
    values: Buffer<'a, T>,
    weights: Buffer<'a, f64>,
}

/// Weights the rows for any metric function: 0 means absent, and k means k copies.
pub fn weighted<'a, T: Clone + 'a>(
    truth: impl Sequence<'a, Item = T>,
    weights: impl Sequence<'a, Item = f64>,
) -> Weighted<'a, T> {
    Weighted { values: truth.into_buffer(), weights: weights.into_buffer() }
}

impl<'a, S: Sequence<'a>> Truth<'a> for S {
    type Item = S::Item;

    fn into_parts(self) -> (Buffer<'a, S::Item>, Option<Buffer<'a, f64>>) {
        (self.into_buffer(), None)
    }
}

impl<'a, T: Clone + 'a> Truth<'a> for Weighted<'a, T> {
    type Item = T;

    fn into_parts(self) -> (Buffer<'a, T>, Option<Buffer<'a, f64>>) {
        (self.values, Some(self.weights))
    }
}

/// Which rows are of the positive class.
pub(crate) fn mark_positive<L: PartialEq<P> + Sync, P: Sync>(
    truth: &[L],
    positive: &P,
) -> Vec<bool> {
    use rayon::prelude::*;
    truth.par_iter().with_min_len(crate::rows::BLOCK).map(|label| label == positive).collect()
}
