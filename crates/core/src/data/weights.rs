//! What makes a set of row weights valid.

use crate::{Result, bail, ensure};

/// Checks that there is one finite, non-negative weight for each of `n_rows`, not all zero.
pub fn check_weights(weights: &[f64], n_rows: usize) -> Result<()> {
    let count = weights.len();
    ensure!(count == n_rows, Shape, "there are {n_rows} rows but {count} weights");
    if let Some(row) = weights.iter().position(|w| !(0.0..f64::INFINITY).contains(w)) {
        let weight = weights[row];
        bail!(Data, "weights must be finite and not negative, but row {row} has weight {weight}");
    }
    let total: f64 = weights.iter().sum();
    ensure!(total > 0.0, Data, "the weights of all {n_rows} rows are zero");
    ensure!(total.is_finite(), Data, "the weights sum to infinity; scale them down");
    Ok(())
}
