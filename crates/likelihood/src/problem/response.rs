//! What is predicted, and the loss that goes with it. This is all that differs between logistic
//! regression and the generalized linear models.

use fitwright_core::Link;
use fitwright_kernel::vectorized;
use fitwright_objective::{DerivativesMut, Family, log_loss};

use super::{BLOCK, BlockValues, in_blocks};

/// The targets of a [`Problem`](super::Problem), with their distribution.
#[derive(Debug, Clone)]
pub struct Response(Targets);

#[derive(Debug, Clone)]
enum Targets {
    Classes { classes: Vec<[u32; BLOCK]>, n_classes: usize },
    Numbers { y: Vec<BlockValues>, family: Family, link: Link },
}

impl Response {
    /// A class for each row, under the log loss. Each of the `n_classes` must have weight.
    pub fn of_classes(classes: impl ExactSizeIterator<Item = u32>, n_classes: usize) -> Self {
        Self(Targets::Classes { classes: in_blocks(classes), n_classes })
    }

    /// A number for each row, under half the family's deviance. The family must allow them.
    pub fn of_family(family: Family, link: Link, y: &[f64]) -> Self {
        Self(Targets::Numbers { y: in_blocks(y.iter().copied()), family, link })
    }

    /// The number of scores in a row: one for each of three or more classes, and otherwise one.
    pub(super) fn outputs(&self) -> usize {
        match self.0 {
            Targets::Classes { n_classes: 2, .. } | Targets::Numbers { .. } => 1,
            Targets::Classes { n_classes, .. } => n_classes,
        }
    }

    /// Each row's class, if the targets are classes.
    #[inline]
    pub(crate) fn classes(&self) -> Option<&[u32]> {
        match &self.0 {
            Targets::Classes { classes, .. } => Some(classes.as_flattened()),
            Targets::Numbers { .. } => None,
        }
    }

    /// The targets of one block in every `step`.
    pub(super) fn sampled(&self, step: usize) -> Self {
        Self(match self.0 {
            Targets::Classes { ref classes, n_classes } => Targets::Classes {
                classes: classes.iter().step_by(step).copied().collect(),
                n_classes,
            },
            Targets::Numbers { ref y, family, link } => {
                Targets::Numbers { y: y.iter().step_by(step).copied().collect(), family, link }
            }
        })
    }

    /// Whether the curvatures are the expected ones (Fisher scoring), which converges only linearly.
    pub(crate) fn uses_fisher_scoring(&self) -> bool {
        match self.0 {
            Targets::Classes { .. } => false,
            Targets::Numbers { family: Family::Tweedie(power), .. } if power > 2.0 => true,
            Targets::Numbers { family, link, .. } => link != family.default_link(),
        }
    }

    /// Whether scores are logarithms or quantiles, and so do not depend on the target's units.
    pub(crate) fn has_unitless_scores(&self) -> bool {
        match self.0 {
            Targets::Classes { .. } => true,
            Targets::Numbers { link, .. } => link == Link::Log || link.gives_probabilities(),
        }
    }

    /// Whether a row's loss falls for ever as its one score moves in the direction of `change`.
    pub(super) fn improves_without_limit(&self, row: usize, change: f64) -> bool {
        match &self.0 {
            Targets::Classes { classes, .. } => {
                (classes.as_flattened()[row] == 1) == (change > 0.0)
            }
            Targets::Numbers { y, link, .. } if change > 0.0 => {
                link.gives_probabilities() && y.as_flattened()[row] >= 1.0
            }
            Targets::Numbers { y, .. } => y.as_flattened()[row] <= 0.0,
        }
    }

    /// The intercepts that are best without slopes, or with offsets near the best.
    pub(super) fn initial_intercepts(&self, weights: &[f64], offsets: Option<&[f64]>) -> Vec<f64> {
        let total: f64 = weights.iter().sum();
        let mean_of = |value: &dyn Fn(usize) -> f64| {
            let present = weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
            present.map(|(row, weight)| weight * value(row)).sum::<f64>() / total
        };
        let mean_offset = offsets.map_or(0.0, |offsets| mean_of(&|row| offsets[row]));
        match self.0 {
            Targets::Classes { ref classes, n_classes } => {
                let mut totals = vec![0.0; n_classes];
                for (&class, weight) in classes.as_flattened().iter().zip(weights) {
                    totals[class as usize] += weight;
                }
                let log_odds = totals.iter().map(|total| (total / totals[0]).ln() - mean_offset);
                log_odds.skip(n_classes - self.outputs()).collect()
            }
            Targets::Numbers { ref y, link, .. } => {
                let shift = match (link, offsets) {
                    (Link::Log, Some(offsets)) => {
                        mean_offset + mean_of(&|row| (offsets[row] - mean_offset).exp()).ln()
                    }
                    _ => mean_offset,
                };
                vec![link.score_of(mean_of(&|row| y.as_flattened()[row])) - shift]
            }
        }
    }

    /// The size of the terms that cancel in the summed loss, which sets its rounding error. A
    /// deviance is a small difference of large terms; the log loss has no such terms.
    pub(super) fn cancelled_size(&self, weights: &[f64]) -> f64 {
        let Targets::Numbers { y, family, .. } = &self.0 else { return 0.0 };
        let total: f64 = weights.iter().sum();
        let mean =
            y.as_flattened().iter().zip(weights).map(|(y, w)| w * y.abs()).sum::<f64>() / total;
        if *family == Family::Binomial {
            total * mean
        } else {
            total * mean / family.variance(mean) * mean
        }
    }

    /// Replaces a block's scores by their residuals, which are the loss's derivatives by them, and
    /// gives the weighted loss.
    ///
    /// Numbers also get their second derivatives in `curvatures`. Those of classes follow from the
    /// residuals, and are not stored.
    pub(super) fn evaluate(
        &self,
        block: usize,
        weights: &BlockValues,
        scores: &mut [BlockValues],
        curvatures: Option<&mut BlockValues>,
    ) -> f64 {
        vectorized(
            #[inline(always)]
            || {
                let mut losses = [0.0; BLOCK];
                match (&self.0, scores) {
                    (Targets::Classes { classes, .. }, [scores]) => {
                        let classes = &classes[block];
                        for i in 0..BLOCK {
                            let row = log_loss::binary(classes[i] == 1, scores[i]);
                            (losses[i], scores[i]) = (row.loss, row.gradient);
                        }
                    }
                    (Targets::Classes { classes, .. }, scores) => {
                        losses = log_loss::multinomial(scores, &classes[block], BLOCK);
                    }
                    (Targets::Numbers { y, family, link }, scores) => {
                        let (given, gradients) = (scores[0], &mut scores[0]);
                        let hessians = curvatures.expect("an iterate of numbers has curvatures");
                        let out = DerivativesMut { losses: &mut losses, gradients, hessians };
                        family.evaluate(*link, &y[block], &given, out);
                        // An absent row's score or target may be one that the family does not allow.
                        for values in [&mut losses, gradients, hessians] {
                            for i in 0..BLOCK {
                                values[i] = if weights[i] > 0.0 { values[i] } else { 0.0 };
                            }
                        }
                    }
                }
                let mut sums = [0.0; 8];
                for (losses, weights) in losses.chunks_exact(8).zip(weights.chunks_exact(8)) {
                    (0..8).for_each(|i| sums[i] += losses[i] * weights[i]);
                }
                sums.iter().sum()
            },
        )
    }
}
