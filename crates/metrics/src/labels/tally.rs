//! The four counts of each class, from which every label metric follows.

use fitwright_core::metric::Labels;
use fitwright_core::{Result, bail, ensure};

use crate::Average;
use crate::average::position_of;
use crate::rows::BLOCK;

/// The weight of the rows of one class against the rest.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    hits: f64,
    misses: f64,
    false_alarms: f64,
    /// The weight of the rows of all other classes.
    others: f64,
}

impl Counts {
    pub(super) fn support(&self) -> f64 {
        self.hits + self.misses
    }

    fn predicted(&self) -> f64 {
        self.hits + self.false_alarms
    }

    pub(super) fn occurs(&self) -> bool {
        self.support() + self.false_alarms > 0.0
    }

    fn plus(self, other: &Self) -> Self {
        Self {
            hits: self.hits + other.hits,
            misses: self.misses + other.misses,
            false_alarms: self.false_alarms + other.false_alarms,
            others: self.others + other.others,
        }
    }
}

/// A score of one class against the rest.
#[derive(Clone, Copy)]
pub(super) enum Rate {
    Precision,
    Recall,
    Specificity,
    F(f64),
}

impl Rate {
    pub(super) fn of(self, counts: &Counts) -> Option<f64> {
        let (part, whole) = match self {
            Self::Precision => (counts.hits, counts.predicted()),
            Self::Recall => (counts.hits, counts.support()),
            Self::Specificity => ((counts.others - counts.false_alarms).max(0.0), counts.others),
            Self::F(beta) => {
                let on_precision = 1.0 / (1.0 + beta * beta);
                let errors =
                    on_precision * counts.false_alarms + (1.0 - on_precision) * counts.misses;
                (counts.hits, counts.hits + errors)
            }
        };
        (whole > 0.0).then(|| part / whole)
    }

    fn undefined<T>(self, class: &str) -> Result<T> {
        let (name, cause) = match self {
            Self::Precision => ("precision", "no row is predicted to be"),
            Self::Recall => ("recall", "no row is"),
            Self::Specificity => ("specificity", "every row is"),
            Self::F(_) => ("the F-score", "no row is, or is predicted to be,"),
        };
        bail!(Undefined, "{name} is undefined: {cause} of class `{class}`")
    }
}

pub(super) struct Tally<'a> {
    classes: &'a [String],
    pub(super) counts: Vec<Counts>,
    pub(super) total: f64,
}

impl<'a> Tally<'a> {
    pub(super) fn new(labels: &'a Labels) -> Result<Self> {
        let (rows, n_classes) = (super::checked_rows(labels)?, labels.classes.len());
        let blocks = rows.map_blocks(BLOCK.max(16 * n_classes), |block| {
            // Indexed by whether the row is right, so that the loop has no branch on it.
            let mut sums = vec![[0.0; 4]; n_classes];
            for row in block {
                let (truth, predicted) = (labels.truth[row], labels.predicted[row]);
                let right = usize::from(truth == predicted);
                sums[truth as usize][right] += rows.weight(row);
                sums[predicted as usize][2 + right] += rows.weight(row);
            }
            sums
        });
        let mut counts = vec![Counts::default(); n_classes];
        for block in blocks {
            for (counts, [misses, hits, false_alarms, _]) in counts.iter_mut().zip(block) {
                *counts = counts.plus(&Counts { hits, misses, false_alarms, others: 0.0 });
            }
        }
        let total: f64 = counts.iter().map(Counts::support).sum();
        counts.iter_mut().for_each(|counts| counts.others = total - counts.support());
        Ok(Self { classes: &labels.classes, counts, total })
    }

    pub(super) fn accuracy(&self) -> f64 {
        self.sum(|counts| counts.hits) / self.total
    }

    fn error_rate(&self) -> f64 {
        self.sum(|counts| counts.misses) / self.total
    }

    pub(super) fn balanced_accuracy(&self) -> Result<f64> {
        let recalls: Vec<f64> = self.counts.iter().filter_map(|c| Rate::Recall.of(c)).collect();
        Ok(recalls.iter().sum::<f64>() / recalls.len() as f64)
    }

    pub(super) fn matthews_correlation(&self) -> Result<f64> {
        let spread = |side| self.chance_of_difference(side, side);
        let spreads = spread(Counts::support) * spread(Counts::predicted);
        ensure!(
            spreads > 0.0,
            Undefined,
            "Matthews correlation is undefined where the truth or the prediction is all one class"
        );
        let by_chance = self.chance_of_difference(Counts::support, Counts::predicted);
        Ok(((by_chance - self.error_rate()) / spreads.sqrt()).clamp(-1.0, 1.0))
    }

    pub(super) fn cohen_kappa(&self) -> Result<f64> {
        let by_chance = self.chance_of_difference(Counts::support, Counts::predicted);
        ensure!(
            by_chance > 0.0,
            Undefined,
            "Cohen's kappa is undefined where only one class occurs"
        );
        Ok(1.0 - self.error_rate() / by_chance)
    }

    pub(super) fn rate(&self, rate: Rate, average: &Average) -> Result<f64> {
        if let Rate::F(beta) = rate {
            ensure!(beta >= 0.0, Setting("beta"), "beta must not be negative, but is {beta}");
        }
        let occurring = || self.counts.iter().filter(|counts| counts.occurs());
        let mut class = self.counts.iter().position(|counts| counts.support() > 0.0).unwrap_or(0);
        let score = match average {
            Average::Positive(name) => {
                class = position_of(name, self.classes)?;
                rate.of(&self.counts[class])
            }
            Average::Micro => rate.of(&occurring().fold(Counts::default(), Counts::plus)),
            Average::Macro | Average::Weighted => {
                let share = |counts: &Counts| average.share(counts.support());
                let scores = occurring().filter_map(|c| Some(share(c) * rate.of(c)?));
                scores.reduce(|a, b| a + b).map(|sum| sum / occurring().map(share).sum::<f64>())
            }
        };
        score.map_or_else(|| rate.undefined(&self.classes[class]), Ok)
    }

    /// The chance that independent draws from two sides are of different classes. It is exactly
    /// 0 where both are all one class.
    fn chance_of_difference(&self, a: fn(&Counts) -> f64, b: fn(&Counts) -> f64) -> f64 {
        let (total_a, total_b) = (self.sum(a), self.sum(b));
        self.sum(|counts| a(counts) / total_a * ((total_b - b(counts)) / total_b))
    }

    fn sum(&self, term: impl Fn(&Counts) -> f64) -> f64 {
        self.counts.iter().map(term).sum()
    }
}
