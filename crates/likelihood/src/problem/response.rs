//! What is predicted, and the loss that goes with it. This is all that differs between logistic
//! regression and the generalized linear models.

use fitwright_core::Link;
use fitwright_kernel::vectorized;
use fitwright_objective::{DerivativesMut, Family, log_loss};

use super::{BLOCK, BlockValues, Distribution, in_blocks};

/// The targets of a [`Problem`](super::Problem), with their distribution.
#[derive(Debug, Clone)]
pub struct Response(Targets);

#[derive(Debug, Clone)]
enum Targets {
    Classes { classes: Vec<[u32; BLOCK]>, n_classes: usize },
    Numbers { y: Vec<BlockValues>, family: Family, link: Link },
}

impl Response {
    /// A class for each row, under the log loss.
    pub fn of_classes(classes: impl ExactSizeIterator<Item = u32>, n_classes: usize) -> Self {
        Self(Targets::Classes { classes: in_blocks(classes), n_classes })
    }

    /// A number for each row, under half the family's deviance. The family must allow them.
    pub fn of_family(family: Family, link: Link, y: &[f64]) -> Self {
        Self(Targets::Numbers { y: in_blocks(y.iter().copied()), family, link })
    }

    pub(crate) fn distribution(&self) -> Distribution {
        match self.0 {
            Targets::Classes { n_classes, .. } => Distribution::Classes(n_classes),
            Targets::Numbers { family, link, .. } => Distribution::Family(family, link),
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

    /// The weight of each class; or the weighted sums of the numbers and of their sizes.
    pub(super) fn totals(&self, weights: &[f64]) -> Vec<f64> {
        match &self.0 {
            Targets::Classes { classes, n_classes } => {
                let mut totals = vec![0.0; *n_classes];
                for (&class, weight) in classes.as_flattened().iter().zip(weights) {
                    totals[class as usize] += weight;
                }
                totals
            }
            Targets::Numbers { y, .. } => {
                let present = y.as_flattened().iter().zip(weights).filter(|(_, w)| **w > 0.0);
                let add =
                    |[sum, size]: [f64; 2], (y, w): (&f64, _)| [sum + w * y, size + w * y.abs()];
                present.fold([0.0; 2], add).to_vec()
            }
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
