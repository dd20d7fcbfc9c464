//! The fits along a grid of penalties.

use std::fmt;

use fitwright_core::text::{TextTable, rounded};
use fitwright_core::view::{ModelRef, View};
use fitwright_core::{Error, Result, Schema, bail, check_memory, ensure};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{Fits, Grid, PathModel};

/// A penalty at which a fit failed. It is left out of paths and curves, and cannot be chosen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailedAlpha {
    /// The strength of the penalty. In logistic regression it is `1 / c`.
    pub alpha: f64,
    /// The share of the penalty that is L1, unless the estimator is a ridge.
    pub l1_ratio: Option<f64>,
    /// The error's message.
    pub reason: String,
}

impl FailedAlpha {
    /// The failure of this penalty.
    pub fn new(alpha: f64, l1_ratio: Option<f64>, reason: impl ToString) -> Self {
        Self { alpha, l1_ratio, reason: reason.to_string() }
    }
}

/// A model for each penalty of a grid, from the strongest to the weakest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(bound(serialize = "", deserialize = "M: Deserialize<'de>"), try_from = "Unchecked<M>")]
pub struct PenaltyPath<M: PathModel> {
    /// Any model of the same rows, for what all have in common.
    template: M,
    #[serde(flatten)]
    pub(super) fits: PathFits<M::Fit>,
}

/// A path without what its models have in common.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct PathFits<F> {
    /// Files of format 1 repeat the model's columns here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    schema: Option<Schema>,
    l1_ratio: Option<f64>,
    alphas: Vec<f64>,
    solutions: Vec<F>,
    failures: Vec<FailedAlpha>,
}

#[derive(Deserialize)]
#[serde(bound = "M: Deserialize<'de>")]
struct Unchecked<M: PathModel> {
    template: M,
    #[serde(flatten)]
    fits: PathFits<M::Fit>,
}

impl<M: PathModel> TryFrom<Unchecked<M>> for PenaltyPath<M> {
    type Error = Error;

    fn try_from(Unchecked { template, fits }: Unchecked<M>) -> Result<Self> {
        Self::checked(template, fits)
    }
}

impl<M: PathModel> PenaltyPath<M> {
    /// The path of these fits, or the first error if all failed.
    #[doc(hidden)]
    pub fn new(template: M, grid: &Grid, outcomes: Fits<M>) -> Result<Self> {
        if let Some(Err(error)) = outcomes.first().filter(|_| outcomes.iter().all(Result::is_err)) {
            return Err(error.clone());
        }
        let l1_ratio = grid.l1_ratio;
        let (mut alphas, mut fits, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        for (&alpha, outcome) in grid.alphas.iter().zip(outcomes) {
            match outcome {
                Ok(fit) => {
                    alphas.push(alpha);
                    fits.push(fit);
                }
                Err(error) => failures.push(FailedAlpha::new(alpha, l1_ratio, error)),
            }
        }
        Ok(Self {
            template,
            fits: PathFits { schema: None, l1_ratio, alphas, solutions: fits, failures },
        })
    }

    /// The strengths of the penalty, in descending order. In logistic regression they are `1 / c`.
    pub fn alphas(&self) -> &[f64] {
        &self.fits.alphas
    }

    /// The model at each of the [`alphas`](Self::alphas).
    pub fn models(&self) -> impl ExactSizeIterator<Item = M> + DoubleEndedIterator {
        (0..self.alphas().len()).map(|position| self.model(position))
    }

    /// The model at one of the [`alphas`](Self::alphas).
    pub fn model_at(&self, alpha: f64) -> Result<M> {
        match self.alphas().iter().position(|&known| known == alpha) {
            Some(position) => Ok(self.model(position)),
            None => bail!(Setting, "the path has no model at alpha {alpha}"),
        }
    }

    fn model(&self, position: usize) -> M {
        self.template.with_fit(
            self.alphas()[position],
            self.fits.l1_ratio,
            &self.fits.solutions[position],
        )
    }

    /// A row of slopes for each penalty. Those of several classes follow one another in the row.
    ///
    /// # Errors
    /// If that matrix does not fit in memory.
    pub fn coefficients(&self) -> Result<Array2<f64>> {
        let width = match ModelRef::new(&self.template).final_model().view() {
            View::Linear(linear) => linear.slopes.len(),
            _ => bail!(Unsupported, "the models of this path are not linear"),
        };
        let shape = [self.alphas().len(), width];
        check_memory::<f64>("a matrix of coefficients", &shape)?;
        let mut matrix = Array2::zeros(shape);
        for (mut row, fit) in matrix.outer_iter_mut().zip(&self.fits.solutions) {
            M::slopes_of(fit).for_each(|(position, slope)| row[position] = slope);
        }
        Ok(matrix)
    }

    /// The intercept at each penalty. Those of several classes follow one another.
    pub fn intercepts(&self) -> Vec<f64> {
        self.fits.solutions.iter().flat_map(M::intercepts_of).copied().collect()
    }

    /// The penalties of the grid at which the fit failed.
    pub fn failures(&self) -> &[FailedAlpha] {
        &self.fits.failures
    }

    /// How many slopes its fits store.
    pub(super) fn n_stored(&self) -> usize {
        self.fits.solutions.iter().map(|fit| M::slopes_of(fit).count()).sum()
    }

    /// The fits, without any but that at this penalty.
    pub(super) fn only_at(&self, alpha: f64) -> PathFits<M::Fit> {
        let PathFits { l1_ratio, alphas, solutions, failures, .. } = &self.fits;
        let kept = alphas.iter().zip(solutions).filter(|(own, _)| **own == alpha);
        let (alphas, solutions) = kept.map(|(&alpha, fit)| (alpha, fit.clone())).unzip();
        PathFits {
            schema: None,
            l1_ratio: *l1_ratio,
            alphas,
            solutions,
            failures: failures.clone(),
        }
    }

    /// The path of fits from a file.
    pub(super) fn checked(template: M, fits: PathFits<M::Fit>) -> Result<Self> {
        template.validate()?;
        ensure!(
            fits.alphas.len() == fits.solutions.len(),
            Format,
            "the path lacks some of its fits"
        );
        fits.solutions.iter().try_for_each(|fit| template.validate_fit(fit))?;
        Ok(Self { template, fits })
    }
}

impl<'p, M: PathModel> IntoIterator for &'p PenaltyPath<M> {
    type Item = M;
    type IntoIter = Box<dyn ExactSizeIterator<Item = M> + 'p>;

    fn into_iter(self) -> Self::IntoIter {
        Box::new(self.models())
    }
}

impl<M: PathModel> fmt::Display for PenaltyPath<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = TextTable::new(["alpha", "nonzero"]);
        for (&alpha, fit) in self.alphas().iter().zip(&self.fits.solutions) {
            let n_nonzero = M::slopes_of(fit).filter(|&(_, slope)| slope != 0.0).count();
            table.push([rounded(alpha), n_nonzero.to_string()]);
        }
        table.fmt(f)
    }
}
