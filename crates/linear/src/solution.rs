//! One fitted set of coefficients, as solvers and paths hold it.

use std::ops::Range;

use fitwright_core::{Matrix, Result, ensure};
use fitwright_numeric::{Subset, product, reduce_ranges, sparse_dot};
use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

/// Only the nonzero slopes are kept, so that a path over very many columns stays small.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Solution {
    /// In ascending order.
    pub(crate) columns: Vec<usize>,
    pub(crate) slopes: Vec<f64>,
    pub(crate) intercept: f64,
    pub(crate) duality_gap: Option<f64>,
    pub(crate) rank: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) sweeps: Option<usize>,
}

impl Solution {
    pub(crate) fn new(slopes: impl IntoIterator<Item = (usize, f64)>, intercept: f64) -> Self {
        let all = slopes.into_iter();
        let most = all.size_hint().0;
        let mut kept = (Vec::with_capacity(most), Vec::with_capacity(most));
        kept.extend(all.filter(|&(_, slope)| slope != 0.0));
        // Fresh copies of a few slopes leave no large holes among a path's allocations.
        let (columns, slopes) = if 2 * kept.0.len() < most { kept.clone() } else { kept };
        Self { columns, slopes, intercept, duality_gap: None, rank: None, sweeps: None }
    }

    pub(crate) fn nonzeros(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.columns.iter().copied().zip(self.slopes.iter().copied())
    }

    pub(crate) fn dense(&self, n_columns: usize) -> Vec<f64> {
        let mut slopes = vec![0.0; n_columns];
        self.nonzeros().for_each(|(column, slope)| slopes[column] = slope);
        slopes
    }

    pub(crate) fn finite(self) -> Result<Self> {
        let finite = self.slopes.iter().chain([&self.intercept]).all(|value| value.is_finite());
        ensure!(finite, Data, "the coefficients overflow; rescale the columns or the target");
        Ok(self)
    }
}

/// Each solution's weighted sum of squared residuals on the subset. With no target in the subset,
/// the residuals are the predictions.
pub(crate) fn squared_errors(subset: &Subset<'_>, solutions: &[&Solution]) -> Vec<f64> {
    let target = |row: usize| subset.y.map_or(0.0, |y| y[row]);
    if let Matrix::Sparse(x) = subset.x.matrix() {
        let rows = subset.present(0..subset.n_rows());
        let errors = solutions.iter().map(|solution| {
            let slopes = solution.dense(x.n_columns());
            fitwright_numeric::sum(rows.len(), |k| {
                let predicted = sparse_dot(x.row(rows[k]), &slopes) + solution.intercept;
                subset.weight(rows[k]) * (target(rows[k]) - predicted).powi(2)
            })
        });
        return errors.collect();
    }
    let mut places = vec![None; subset.n_columns()];
    solutions.iter().flat_map(|solution| &solution.columns).for_each(|&j| places[j] = Some(0));
    let used: Vec<usize> = (0..places.len()).filter(|&j| places[j].is_some()).collect();
    used.iter().enumerate().for_each(|(place, &j)| places[j] = Some(place));
    let mut slopes = Array2::zeros((solutions.len(), used.len()));
    for (mut row, solution) in slopes.outer_iter_mut().zip(solutions) {
        solution.nonzeros().for_each(|(j, slope)| row[places[j].unwrap_or(0)] = slope);
    }
    let piece = |positions: Range<usize>| {
        let rows = subset.present(positions);
        let block = Subset { rows: Some(&rows), columns: Some(&used), ..*subset };
        let scores = product(block.block(0..rows.len(), &mut Vec::new()), slopes.t());
        let mut errors = Array1::zeros(solutions.len());
        for (scores, &row) in scores.outer_iter().zip(&rows) {
            for ((error, score), solution) in errors.iter_mut().zip(scores).zip(solutions) {
                *error += subset.weight(row) * (target(row) - (score + solution.intercept)).powi(2);
            }
        }
        errors
    };
    let leaf = ((1 << 16) / (used.len() + solutions.len() + 1)).max(64);
    reduce_ranges(0..subset.n_rows(), leaf, &piece, &|a: Array1<f64>, b| a + b).to_vec()
}
