//! A maximum-likelihood fit as weighted least squares.
//!
//! At its optimum, a generalized linear model is the least-squares fit of a *working response*
//! under *working weights* (McCullagh and Nelder, 1989). So one computation gives the rank and the
//! covariance for every family, and least squares is the case where both are the data's own.

use fitwright_core::{Context, Link, Result};
use fitwright_numeric::{Subset, linear_scores};
use fitwright_objective::Family;
use ndarray::{Axis, aview1};

use super::design::Design;
use crate::problem::{Problem, checked_moments};
use crate::settings::Centring;

/// One more step moves a row's score by over this only if the row is on its way to a limit.
const DIVERGING_STEP: f64 = 0.1;

pub(super) struct Working {
    /// Each row's score, without its offset.
    pub(super) scores: Vec<f64>,
    pub(super) response: Vec<f64>,
    /// Each row's weight times its Fisher information.
    pub(super) weights: Vec<f64>,
}

impl Design<'_> {
    pub(super) fn is_least_squares(&self) -> bool {
        (self.family, self.link) == (Family::Gaussian, Link::Identity)
    }

    fn scores(&self, slopes: &[f64], intercept: f64) -> Vec<f64> {
        linear_scores(&self.x, aview1(slopes).insert_axis(Axis(0)), &[intercept])
            .into_raw_vec_and_offset()
            .0
    }
}

impl Working {
    pub(super) fn new(design: &Design<'_>) -> Self {
        let scores = design.scores(&design.slopes, design.intercept);
        let (mut response, mut weights) = (vec![0.0; scores.len()], vec![0.0; scores.len()]);
        for row in design.present() {
            let (y, score) = (design.y[row], scores[row] + design.offsets[row]);
            let information = design.family.information(design.link, score);
            weights[row] = design.weights[row] * information;
            response[row] = match design.is_least_squares() {
                true => y - design.offsets[row],
                false if information > 0.0 => {
                    scores[row] - design.family.at(design.link, y, score).gradient / information
                }
                false => scores[row],
            };
        }
        Self { scores, response, weights }
    }

    pub(super) fn problem<'a>(
        &'a self,
        design: &'a Design<'a>,
        cx: &Context<'_>,
    ) -> Result<Problem<'a>> {
        let subset = Subset {
            y: Some(&self.response),
            weights: Some(&self.weights),
            ..Subset::new(&design.x)
        };
        let centring = Centring { fit_intercept: design.has_intercept, standardize: false };
        let problem =
            Problem::tall(design.x.schema(), Some(subset), checked_moments(&subset, cx)?, centring);
        problem.check_range().map(|()| problem)
    }

    /// How far each row's score moves if the model's coefficients are replaced by these.
    pub(super) fn changes(&self, design: &Design<'_>, slopes: &[f64], intercept: f64) -> Vec<f64> {
        design
            .scores(slopes, intercept)
            .iter()
            .zip(&self.scores)
            .map(|(new, old)| new - old)
            .collect()
    }

    /// The rows whose predictions go to exactly 0 or 1, from the `changes` of one more step.
    pub(super) fn diverging_rows(&self, design: &Design<'_>, changes: &[f64]) -> Vec<usize> {
        let (has_floor, has_ceiling) =
            (design.link == Link::Log, design.link.gives_probabilities());
        let diverges = |&row: &usize| match design.y[row] {
            ..=0.0 => (has_floor || has_ceiling) && changes[row] < -DIVERGING_STEP,
            1.0 => has_ceiling && changes[row] > DIVERGING_STEP,
            _ => false,
        };
        design.present().filter(|&row| self.weights[row] > 0.0).filter(diverges).collect()
    }

    /// For each row, the loss's second derivative over its expected value. Under the family's
    /// canonical link the two are equal, and there is no list.
    pub(super) fn observed_shares(&self, design: &Design<'_>) -> Option<Vec<f64>> {
        let Design { family, link, .. } = *design;
        let is_canonical = design.is_least_squares()
            || matches!(
                (family, link),
                (Family::Binomial, Link::Logit)
                    | (Family::Poisson, Link::Log)
                    | (Family::Gamma, Link::Inverse)
            );
        let share = |row: usize| {
            let score = self.scores[row] + design.offsets[row];
            let step = 1e-5
                * if link == Link::Log || link.gives_probabilities() { 1.0 } else { score.abs() };
            let gradient = |score| family.at(link, design.y[row], score).gradient;
            (gradient(score + step) - gradient(score - step))
                / (2.0 * step * family.information(link, score))
        };
        (!is_canonical).then(|| (0..self.scores.len()).map(share).collect())
    }
}
