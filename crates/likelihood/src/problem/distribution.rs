//! The distribution of the targets, and what follows from their sums alone.

use fitwright_core::Link;
use fitwright_objective::Family;
use serde::{Deserialize, Serialize};

use super::Rows;

/// What is predicted, and so the loss.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Distribution {
    /// One of so many classes, under the log loss. Three or more cannot have offsets.
    Classes(usize),
    /// A number, under half the family's deviance.
    Family(Family, Link),
}

impl Distribution {
    /// The number of scores in a row: one for each of three or more classes, and otherwise one.
    pub(super) fn outputs(self) -> usize {
        match self {
            Self::Classes(2) | Self::Family(..) => 1,
            Self::Classes(count) => count,
        }
    }

    pub(crate) fn has_classes(self) -> bool {
        matches!(self, Self::Classes(_))
    }

    /// Whether the curvatures are the expected ones (Fisher scoring), which converges only linearly.
    pub(crate) fn uses_fisher_scoring(self) -> bool {
        match self {
            Self::Classes(_) => false,
            Self::Family(Family::Tweedie(power), _) if power > 2.0 => true,
            Self::Family(family, link) => link != family.default_link(),
        }
    }

    /// Whether scores are logarithms or quantiles, and so do not depend on the target's units.
    pub(crate) fn has_unitless_scores(self) -> bool {
        match self {
            Self::Classes(_) => true,
            Self::Family(_, link) => link == Link::Log || link.gives_probabilities(),
        }
    }
}

/// Weighted sums over the rows that have weight.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TargetSums {
    pub(crate) n_rows: usize,
    pub(crate) weight: f64,
    pub(crate) has_offsets: bool,
    /// For numbers, their sum and that of their sizes. For classes, the weight of each.
    totals: Vec<f64>,
    offset: f64,
    /// The logarithm of the sum of `exp(offset)`, which could itself overflow.
    log_exposure: f64,
}

impl TargetSums {
    pub(super) fn of(rows: &Rows<'_>) -> Self {
        let weights = rows.weights();
        let weight: f64 = weights.iter().sum();
        let (mut offset, mut log_exposure) = (0.0, weight.ln());
        if let Some(offsets) = &rows.offsets {
            let present = || weights.iter().zip(offsets.as_flattened()).filter(|(w, _)| **w > 0.0);
            offset = present().map(|(weight, offset)| weight * offset).sum();
            if matches!(rows.response.distribution(), Distribution::Family(_, Link::Log)) {
                let mean = offset / weight;
                let exposures = present().map(|(weight, offset)| weight * (offset - mean).exp());
                log_exposure = mean + exposures.sum::<f64>().ln();
            }
        }
        Self {
            n_rows: weights.iter().filter(|&&weight| weight > 0.0).count(),
            weight,
            has_offsets: rows.offsets.is_some(),
            totals: rows.response.totals(weights),
            offset,
            log_exposure,
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        let (a, b) = (self.log_exposure, other.log_exposure);
        self.log_exposure = match (self.n_rows, other.n_rows) {
            (_, 0) => return,
            (0, _) => b,
            _ => a.max(b) + (-(a - b).abs()).exp().ln_1p(),
        };
        self.n_rows += other.n_rows;
        self.weight += other.weight;
        self.has_offsets |= other.has_offsets;
        self.offset += other.offset;
        self.totals.resize(other.totals.len(), 0.0);
        super::add(&mut self.totals, 1.0, &other.totals);
    }

    pub(super) fn has_every_class(&self, distribution: Distribution) -> bool {
        !distribution.has_classes() || self.totals.iter().all(|&total| total > 0.0)
    }

    pub(super) fn mean(&self) -> f64 {
        self.totals[0] / self.weight
    }

    /// The intercepts that are best without slopes, or with offsets near the best.
    pub(super) fn initial_intercepts(&self, distribution: Distribution) -> Vec<f64> {
        let mean_offset = self.offset / self.weight;
        match distribution {
            Distribution::Classes(count) => {
                let log_odds = |total: &f64| (total / self.totals[0]).ln() - mean_offset;
                self.totals.iter().map(log_odds).skip(count - distribution.outputs()).collect()
            }
            Distribution::Family(_, link) => {
                let shift = match link == Link::Log && self.has_offsets {
                    true => self.log_exposure - self.weight.ln(),
                    false => mean_offset,
                };
                vec![link.score_of(self.mean()) - shift]
            }
        }
    }

    /// The size of the terms that cancel in the summed loss, which sets its rounding error. A
    /// deviance is a small difference of large terms; the log loss has no such terms.
    pub(super) fn cancelled_size(&self, distribution: Distribution) -> f64 {
        let Distribution::Family(family, _) = distribution else { return 0.0 };
        let (size, mean) = (self.totals[1], self.totals[1] / self.weight);
        if family == Family::Binomial { size } else { size / family.variance(mean) * mean }
    }
}
