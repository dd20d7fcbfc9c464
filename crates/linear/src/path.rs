//! The fits along a grid of penalties.

use std::fmt;

use fitwright_core::text::{TextTable, rounded};
use fitwright_core::{Result, Schema, bail, check_memory, ensure};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::LinearModel;
use crate::solution::Solution;

/// Penalties in descending order, with an elastic net's `l1_ratio`.
#[derive(Debug, Clone)]
pub(crate) struct Grid {
    pub(crate) l1_ratio: Option<f64>,
    pub(crate) alphas: Vec<f64>,
}

/// The outcome at each penalty of a grid. One may fail while the others stand.
pub(crate) type Fits = Vec<Result<Solution>>;

/// A penalty at which a fit failed. It is left out of paths and curves, and cannot be chosen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailedAlpha {
    /// The penalty.
    pub alpha: f64,
    /// The `l1_ratio` of a lasso or elastic net.
    pub l1_ratio: Option<f64>,
    /// The error's message.
    pub reason: String,
}

/// A model for each penalty of a grid, from the largest to the smallest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LinearPath {
    schema: Schema,
    l1_ratio: Option<f64>,
    alphas: Vec<f64>,
    solutions: Vec<Solution>,
    failures: Vec<FailedAlpha>,
}

impl LinearPath {
    /// The path of these fits, or the first error if all failed.
    pub(crate) fn new(schema: &Schema, grid: &Grid, fits: Fits) -> Result<Self> {
        if let Some(Err(error)) = fits.first().filter(|_| fits.iter().all(Result::is_err)) {
            return Err(error.clone());
        }
        let l1_ratio = grid.l1_ratio;
        let (mut alphas, mut solutions, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        for (&alpha, fit) in grid.alphas.iter().zip(fits) {
            match fit {
                Ok(solution) => {
                    alphas.push(alpha);
                    solutions.push(solution);
                }
                Err(e) => failures.push(FailedAlpha { alpha, l1_ratio, reason: e.to_string() }),
            }
        }
        Ok(Self { schema: schema.clone(), l1_ratio, alphas, solutions, failures })
    }

    /// The penalties, in descending order.
    pub fn alphas(&self) -> &[f64] {
        &self.alphas
    }

    /// The model at each of the [`alphas`](Self::alphas).
    pub fn models(&self) -> impl ExactSizeIterator<Item = LinearModel> + DoubleEndedIterator {
        (0..self.alphas.len()).map(|position| self.model(position))
    }

    /// The model at one of the [`alphas`](Self::alphas).
    pub fn model_at(&self, alpha: f64) -> Result<LinearModel> {
        match self.alphas.iter().position(|&known| known == alpha) {
            Some(position) => Ok(self.model(position)),
            None => bail!(Setting, "the path has no model at alpha {alpha}"),
        }
    }

    fn model(&self, position: usize) -> LinearModel {
        let alpha = Some(self.alphas[position]);
        LinearModel::fitted(&self.schema, &self.solutions[position], alpha, self.l1_ratio)
    }

    /// A row of slopes for each penalty.
    ///
    /// # Errors
    /// If that matrix does not fit in memory.
    pub fn coefficients(&self) -> Result<Array2<f64>> {
        let shape = [self.alphas.len(), self.schema.n_columns()];
        check_memory::<f64>("a matrix of coefficients", &shape)?;
        let mut matrix = Array2::zeros(shape);
        for (mut row, solution) in matrix.outer_iter_mut().zip(&self.solutions) {
            solution.nonzeros().for_each(|(column, slope)| row[column] = slope);
        }
        Ok(matrix)
    }

    /// The intercept at each penalty.
    pub fn intercepts(&self) -> Vec<f64> {
        self.solutions.iter().map(|solution| solution.intercept).collect()
    }

    /// The columns that the path was fitted on.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The penalties of the grid at which the fit failed.
    pub fn failures(&self) -> &[FailedAlpha] {
        &self.failures
    }

    pub(crate) fn validate(&self, schema: &Schema) -> Result<()> {
        let mut columns = self.solutions.iter().flat_map(|solution| &solution.columns);
        let sound = self.schema == *schema
            && self.alphas.len() == self.solutions.len()
            && columns.all(|&column| column < schema.n_columns());
        ensure!(sound, Format, "the path does not match its model");
        Ok(())
    }
}

impl fmt::Display for LinearPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = TextTable::new(["alpha", "nonzero", "intercept"]);
        for (&alpha, fit) in self.alphas.iter().zip(&self.solutions) {
            table.push([rounded(alpha), fit.columns.len().to_string(), rounded(fit.intercept)]);
        }
        table.fmt(f)
    }
}
