//! How often predicted probabilities come true.

use std::collections::BTreeMap;
use std::fmt;

use fitwright_core::metric::{Gives, Probabilities};
use fitwright_core::text::{TextTable, rounded};
use fitwright_core::{Classification, Dataset, Label, PredictProba, Result, ensure, most_likely};

/// The settings of a reliability diagram, which sorts rows into bins by predicted probability.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reliability {
    bins: usize,
    class: Option<String>,
}

impl Default for Reliability {
    fn default() -> Self {
        Self { bins: 10, class: None }
    }
}

impl Reliability {
    /// Ten bins. Of two classes it follows the second; of more, each row's likeliest.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of bins, which are equally wide.
    #[must_use]
    pub fn bins(self, bins: usize) -> Self {
        Self { bins, ..self }
    }

    /// Follows the probability of this class.
    #[must_use]
    pub fn class(self, class: impl Label) -> Self {
        Self { class: Some(class.name()), ..self }
    }

    /// The curve on these rows, with their weights. The model should not have seen them.
    pub fn of<L: Label>(
        &self,
        model: &impl PredictProba<Task = Classification<L>>,
        data: &Dataset<'_, Classification<L>>,
    ) -> Result<ReliabilityCurve> {
        ensure!(self.bins >= 1, Setting("bins"), "bins must be at least 1, but is 0");
        let class = match &self.class {
            Some(name) => Some(model.task().code_of(name)?),
            None => (model.task().n_classes() == 2).then_some(1),
        };
        let Probabilities { truth, probabilities, weights, .. } = Gives::give(model, data)?;
        let followed =
            class.map_or_else(|| most_likely(&probabilities), |class| vec![class; truth.len()]);
        let mut bins = BTreeMap::<usize, [f64; 3]>::new();
        for (row, &class) in followed.iter().enumerate() {
            let p = probabilities[[row, class as usize]];
            ensure!(!p.is_nan(), Undefined, "the model predicts NaN for row {row}");
            let weight = weights.as_ref().map_or(1.0, |weights| weights[row]);
            let bin = ((p * self.bins as f64).ceil() as usize).clamp(1, self.bins);
            let terms = [p, f64::from(truth[row] == class), 1.0];
            let sums = bins.entry(bin).or_default();
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
        }
        Ok(ReliabilityCurve {
            predicted: bins.values().map(|sums| sums[0] / sums[2]).collect(),
            observed: bins.values().map(|sums| sums[1] / sums[2]).collect(),
            weights: bins.values().map(|sums| sums[2]).collect(),
        })
    }
}

/// A point for each bin that has rows, in ascending order. A calibrated model lies on the diagonal.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ReliabilityCurve {
    /// The mean predicted probability.
    pub predicted: Vec<f64>,
    /// The share of rows for which it came true.
    pub observed: Vec<f64>,
    /// The number of rows, or their total weight.
    pub weights: Vec<f64>,
}

impl ReliabilityCurve {
    /// The expected calibration error: the weighted mean distance from the diagonal.
    pub fn error(&self) -> f64 {
        let gaps = self.predicted.iter().zip(&self.observed).map(|(p, seen)| (p - seen).abs());
        let total: f64 = gaps.zip(&self.weights).map(|(gap, weight)| gap * weight).sum();
        total / self.weights.iter().sum::<f64>()
    }
}

impl fmt::Display for ReliabilityCurve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = TextTable::new(["predicted", "observed", "weight"]);
        for ((&p, &seen), &weight) in self.predicted.iter().zip(&self.observed).zip(&self.weights) {
            table.push([p, seen, weight].map(rounded));
        }
        table.fmt(f)
    }
}
