//! What solvers return, and its errors on rows.

use std::ops::Range;

use fitwright_core::{Matrix, Result};
pub(crate) use fitwright_models::linear::Solution;
use fitwright_numeric::{Subset, product, reduce_ranges, sparse_dot};
use ndarray::{Array1, Array2};

use crate::LinearModel;
use crate::problem::Problem;

/// The outcome at each penalty of a grid. One may fail while the others stand.
pub(crate) type Fits = Vec<Result<Solution>>;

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

impl Problem<'_> {
    /// A model of these rows whose coefficients are all zero.
    pub(crate) fn template(&self) -> LinearModel {
        LinearModel::zero(self.schema.clone(), self.means.clone())
    }

    /// The model of a solution to these rows.
    pub(crate) fn model(
        &self,
        solution: &Solution,
        alpha: Option<f64>,
        l1_ratio: Option<f64>,
    ) -> LinearModel {
        self.template().with_solution(solution, alpha, l1_ratio)
    }
}
