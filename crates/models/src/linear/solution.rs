//! One fitted set of coefficients, as solvers and paths hold it.

use fitwright_core::{Result, ensure};
use serde::{Deserialize, Serialize};

/// Only the nonzero slopes are kept, so that a path over very many columns stays small.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Solution {
    /// The columns whose slopes are not zero, in ascending order.
    pub columns: Vec<usize>,
    /// The slope of each of those.
    pub slopes: Vec<f64>,
    /// The intercept.
    pub intercept: f64,
    /// How far the objective may be above its minimum.
    pub duality_gap: Option<f64>,
    /// The number of independent columns.
    pub rank: Option<usize>,
    /// The sweeps of coordinate descent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sweeps: Option<usize>,
}

impl Solution {
    /// The solution with these slopes, by column.
    pub fn new(slopes: impl IntoIterator<Item = (usize, f64)>, intercept: f64) -> Self {
        let all = slopes.into_iter();
        let most = all.size_hint().0;
        let mut kept = (Vec::with_capacity(most), Vec::with_capacity(most));
        kept.extend(all.filter(|&(_, slope)| slope != 0.0));
        // Fresh copies of a few slopes leave no large holes among a path's allocations.
        let (columns, slopes) = if 2 * kept.0.len() < most { kept.clone() } else { kept };
        Self { columns, slopes, intercept, duality_gap: None, rank: None, sweeps: None }
    }

    /// Each stored slope, after its column.
    pub fn nonzeros(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.columns.iter().copied().zip(self.slopes.iter().copied())
    }

    /// The slope of every column.
    pub fn dense(&self, n_columns: usize) -> Vec<f64> {
        let mut slopes = vec![0.0; n_columns];
        self.nonzeros().for_each(|(column, slope)| slopes[column] = slope);
        slopes
    }

    /// Itself, unless a coefficient has overflowed.
    pub fn finite(self) -> Result<Self> {
        let finite = self.slopes.iter().chain([&self.intercept]).all(|value| value.is_finite());
        ensure!(finite, Data, "the coefficients overflow; rescale the columns or the target");
        Ok(self)
    }
}
