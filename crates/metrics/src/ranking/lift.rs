//! How much better than chance it is to act on the top-scoring rows.

use fitwright_core::metric::Scores;
use fitwright_core::{Result, ensure};

use crate::average::position_of;
use crate::{RocCurve, metric};

/// The share of a class that is found, against the share of the rows that is taken from the top.
#[derive(Debug, Clone, PartialEq)]
pub struct GainCurve {
    /// The share of the weight at or above each distinct score, rising from 0 to 1.
    pub taken: Vec<f64>,
    /// The share of the class among it.
    pub found: Vec<f64>,
}

impl GainCurve {
    /// The curve for the class with this name.
    pub fn from_scores(scores: &Scores, positive: &str) -> Result<Self> {
        let roc = RocCurve::from_scores(scores, positive)?;
        let class = position_of(positive, &scores.classes)? as u32;
        let (mut of_class, mut total) = (0.0, 0.0);
        for (row, &truth) in scores.truth.iter().enumerate() {
            let weight = scores.weights.as_ref().map_or(1.0, |weights| weights[row]);
            of_class += if truth == class { weight } else { 0.0 };
            total += weight;
        }
        let rates = roc.true_positive_rate.iter().zip(&roc.false_positive_rate);
        let taken = rates.map(|(tp, fp)| fp + (tp - fp) * of_class / total).collect();
        Ok(Self { taken, found: roc.true_positive_rate })
    }

    /// How many times as common the class is in the top `share` of the rows as in all of them.
    /// Rows that tie at the edge count in proportion.
    pub fn lift(&self, share: f64) -> Result<f64> {
        let is_share = share > 0.0 && share <= 1.0;
        ensure!(is_share, Setting("share"), "share must be above 0 and at most 1, but is {share}");
        let mut steps = self.taken.windows(2).zip(self.found.windows(2));
        let found = steps.find(|(taken, _)| taken[1] >= share).map_or(1.0, |(taken, found)| {
            found[0] + (found[1] - found[0]) * (share - taken[0]) / (taken[1] - taken[0])
        });
        Ok(found / share)
    }
}

/// The [lift](GainCurve::lift) of the second of two classes in this share of the rows. The default
/// is the top tenth.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Lift(pub f64);

impl Default for Lift {
    fn default() -> Self {
        Self(0.1)
    }
}

metric!(Lift, Scores, Maximize, Rows, |Self(share)| format!("lift_{share}"), |rows| {
    let n_classes = rows.classes.len();
    ensure!(n_classes == 2, Undefined, "lift is for 2 classes, but there are {n_classes}");
    GainCurve::from_scores(rows, &rows.classes[1])?.lift(*share)
});
