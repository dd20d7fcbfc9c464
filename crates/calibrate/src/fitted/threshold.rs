//! A classifier with its threshold.

use fitwright_core::view::{Adjustment, View, Wrapper};
use fitwright_core::{
    Classification, DecisionScores, Features, FromPart, Label, Load, Part, Predict, PredictProba,
    Registry, Result, Task, ensure,
};
use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};

use super::output::Output;
use super::wrapper::{check_classes, predict_methods, same_probabilities};

/// The rule of a [`ThresholdModel`]. [`Predict::find`] reaches it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Threshold {
    pub(crate) class: u32,
    pub(crate) value: f64,
    pub(crate) reads: Output,
    pub(crate) score: Option<f64>,
}

impl Threshold {
    /// The position of the positive class among the model's classes.
    pub fn class(&self) -> usize {
        self.class as usize
    }

    /// The probability above which the positive class is predicted, or the score if the model has
    /// no probabilities.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// The metric on the held-out rows, if the threshold was tuned. Those rows chose it, so the
    /// score is a little optimistic.
    pub fn score(&self) -> Option<f64> {
        self.score
    }
}

/// A fitted [`TunedThreshold`](crate::TunedThreshold). Its probabilities and scores are those of
/// the model inside.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ThresholdModel<M> {
    pub(crate) model: M,
    pub(crate) threshold: Threshold,
}

impl<M> ThresholdModel<M> {
    /// Makes a fitted model predict `positive` wherever its probability is above `threshold`.
    pub fn new<L: Label>(model: M, positive: impl Label, threshold: f64) -> Result<Self>
    where
        M: PredictProba<Task = Classification<L>>,
    {
        let (task, value) = (model.task(), threshold);
        check_classes(task, "a threshold")?;
        let is_probability = (0.0..=1.0).contains(&value);
        ensure!(
            is_probability,
            Setting("threshold"),
            "threshold must be from 0 to 1, but is {value}"
        );
        let (class, reads) = (task.code_of(&positive.name())?, Output::Probabilities);
        Ok(Self { model, threshold: Threshold { class, value, reads, score: None } })
    }

    /// The model that gives the probabilities.
    pub fn inner(&self) -> &M {
        &self.model
    }

    /// The threshold.
    pub fn threshold(&self) -> &Threshold {
        &self.threshold
    }
}

/// The class with the highest value, leaving one out. The first wins a tie.
pub(crate) fn likeliest_other(values: ArrayView1<'_, f64>, class: u32) -> u32 {
    let others = (0..values.len()).filter(|&other| other != class as usize);
    others.reduce(|a, b| if values[b] > values[a] { b } else { a }).map_or(class, |at| at as u32)
}

const KIND: &str = "threshold";

impl<L: Label, M: Predict<Task = Classification<L>>> Predict for ThresholdModel<M> {
    predict_methods!(threshold);
    same_probabilities!();

    fn compute(&self, x: &Features<'_>) -> Result<Vec<u32>> {
        let Threshold { class, value, reads, .. } = self.threshold;
        let decide = |row: ArrayView1<'_, f64>| {
            if row[class as usize] > value { class } else { likeliest_other(row, class) }
        };
        Ok(reads.read(&self.model, x)?.outer_iter().map(decide).collect())
    }

    fn view(&self) -> View<'_> {
        let adjustment = match self.threshold {
            Threshold { class, value, reads: Output::Probabilities, .. } => {
                Adjustment::Threshold { class: class as usize, value }
            }
            _ => Adjustment::Other("a threshold on scores"),
        };
        View::Wrapper(Wrapper::new(&self.model).adjusting(adjustment).holding(&self.threshold))
    }
}

impl<L: Label, M: DecisionScores<Task = Classification<L>>> DecisionScores for ThresholdModel<M> {}
impl<L: Label, M: PredictProba<Task = Classification<L>>> PredictProba for ThresholdModel<M> {}

impl<M: Predict + FromPart> FromPart for ThresholdModel<M> {
    const KIND: &'static str = KIND;

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        let threshold: Threshold = part.content(KIND)?;
        let model = M::from_part(&part.children_exactly::<1>()?[0], registry)?;
        let has_class = threshold.class() < model.task().class_names().len();
        ensure!(has_class, Format, "the threshold is for a class that the model lacks");
        ensure!(!threshold.value.is_nan(), Format, "the threshold is NaN");
        Ok(Self { model, threshold })
    }
}

impl<M: Predict + Load> Load for ThresholdModel<M> {}
