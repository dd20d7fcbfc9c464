//! What each criterion makes of the rows of a node.

use super::problem::{Problem, Sample, entropy_term};
use crate::Criterion;

/// A [`Criterion`], by the way that it is computed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Impurity {
    Squared,
    /// The Gini impurity of two classes, which is twice the squared error of their codes.
    BinaryGini,
    Gini,
    Entropy,
    Absolute,
}

/// The totals of a node, in the units of the [`Problem`].
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct NodeStats {
    pub(super) weight: f64,
    /// The mean or median is `pivot + offset`. The pivot is one of the targets, so subtracting
    /// the two in turn loses nothing to a large shift that all targets share.
    pivot: f64,
    offset: f64,
    pub(super) is_pure: bool,
}

impl NodeStats {
    #[inline(always)]
    pub(super) fn residual(&self, sample: &Sample) -> f64 {
        sample.target - self.pivot - self.offset
    }
}

impl Impurity {
    pub(super) fn new(criterion: Criterion, n_classes: usize) -> Self {
        match criterion {
            Criterion::SquaredError => Self::Squared,
            Criterion::AbsoluteError => Self::Absolute,
            Criterion::Gini if n_classes == 2 => Self::BinaryGini,
            Criterion::Gini => Self::Gini,
            Criterion::Entropy => Self::Entropy,
        }
    }

    /// Whether it keeps a total for each class.
    #[inline(always)]
    pub(super) fn counts_classes(self) -> bool {
        matches!(self, Self::Gini | Self::Entropy)
    }

    /// A loss in the units of the problem, in the user's units.
    pub(super) fn restore(self, loss: f64, problem: &Problem<'_>) -> f64 {
        let loss = loss * problem.weight_unit * problem.target_unit;
        match self {
            Self::Squared => loss * problem.target_unit,
            Self::BinaryGini => 2.0 * loss,
            Self::Gini | Self::Entropy | Self::Absolute => loss,
        }
    }

    /// Totals a node, and writes what it predicts into `value`.
    pub(super) fn summarize(self, samples: &[Sample], unit: f64, value: &mut [f64]) -> NodeStats {
        let pivot = if self == Self::Absolute { median(samples) } else { samples[0].target };
        let is_pure = samples.iter().all(|sample| sample.target == samples[0].target);
        let total = |amount: fn(&Sample, f64) -> [f64; 2]| {
            let amounts = samples.iter().map(|sample| amount(sample, pivot));
            amounts.fold([0.0; 2], |[a, b], [c, d]| [a + c, b + d])
        };
        match self {
            Self::Squared | Self::Absolute => {
                let [weight, sum] = total(|s, pivot| [s.weight, s.weight * (s.target - pivot)]);
                let offset = if self == Self::Squared { sum / weight } else { 0.0 };
                value[0] = (pivot + offset) * unit;
                NodeStats { weight, pivot, offset, is_pure }
            }
            Self::BinaryGini => {
                let [no, yes] = total(|s, _| [s.weight * (1.0 - s.target), s.weight * s.target]);
                let weight = no + yes;
                value.copy_from_slice(&[no / weight, yes / weight]);
                let (pivot, offset) = if yes > no { (1.0, -value[0]) } else { (0.0, value[1]) };
                NodeStats { weight, pivot, offset, is_pure }
            }
            Self::Gini | Self::Entropy => {
                value.fill(0.0);
                samples.iter().for_each(|s| value[s.target as u32 as usize] += s.weight);
                let weight = value.iter().sum();
                value.iter_mut().for_each(|share| *share /= weight);
                NodeStats { weight, is_pure, ..NodeStats::default() }
            }
        }
    }

    /// The impurity of the whole training set, in the user's units.
    pub(super) fn impurity(self, problem: &Problem<'_>) -> f64 {
        let (samples, mut value) = (problem.samples(None), vec![0.0; problem.n_values()]);
        let summary = self.summarize(&samples, problem.target_unit, &mut value);
        let mean_error = |power: i32| {
            let error = |sample| (summary.residual(sample) * problem.target_unit).abs().powi(power);
            samples.iter().map(|s| s.weight * error(s)).sum::<f64>() / summary.weight
        };
        match self {
            Self::Squared => mean_error(2),
            Self::Absolute => mean_error(1),
            Self::BinaryGini | Self::Gini => value.iter().map(|share| share * (1.0 - share)).sum(),
            Self::Entropy => value.iter().map(|&share| -entropy_term(share)).sum(),
        }
    }
}

fn median(samples: &[Sample]) -> f64 {
    let (targets, weights): (_, Vec<_>) = samples.iter().map(|s| (s.target, s.weight)).unzip();
    fitwright_core::Sample::new(targets, Some(&weights)).median().unwrap_or_default()
}
