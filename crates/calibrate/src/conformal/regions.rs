//! Intervals and sets, from a conformal model inside any pipeline, search or box.

use fitwright_core::{
    Classification, Interval, IntoFeatures, Label, Predict, PredictProba, Regression, Result,
};
use ndarray::ArrayView1;

use super::Conformity;
use crate::held_out::Output;

/// Intervals from a regressor that was fitted with [`Conformal`](super::Conformal).
pub trait PredictIntervals: Predict<Task = Regression> {
    /// An interval for each row. All are equally wide.
    ///
    /// # Errors
    /// If the model is not conformal, or a wrapper outside the conformal one changes its output.
    fn predict_intervals<'x>(&self, x: impl IntoFeatures<'x>) -> Result<Vec<Interval>> {
        let bound = Conformity::of(self)?.bound();
        let around = |&prediction: &f64| Interval {
            lower: prediction - bound,
            prediction,
            upper: prediction + bound,
        };
        Ok(self.predict(x)?.iter().map(around).collect())
    }
}

impl<M: Predict<Task = Regression>> PredictIntervals for M {}

/// Sets of classes from a classifier that was fitted with [`Conformal`](super::Conformal).
pub trait PredictSets<L: Label>: PredictProba<Task = Classification<L>> {
    /// For each row, the classes that cannot be ruled out, the likeliest first. That one is always
    /// in, so a model that is right more often than the coverage asks covers more.
    ///
    /// # Errors
    /// If the model is not conformal, or a wrapper outside the conformal one changes its output.
    fn predict_sets<'x>(&self, x: impl IntoFeatures<'x>) -> Result<Vec<Vec<L>>> {
        let (bound, classes) = (Conformity::of(self)?.bound(), self.task().classes());
        let set = |proba: ArrayView1<'_, f64>| {
            let least = proba.iter().copied().fold(0.0, f64::max).min(bound);
            let mut kept: Vec<usize> = (0..proba.len()).filter(|&k| proba[k] >= least).collect();
            kept.sort_by(|&a, &b| proba[b].total_cmp(&proba[a]));
            kept.into_iter().map(|class| classes[class].clone()).collect()
        };
        let proba = Output::Probabilities.read(self, &x.into_aligned(self.schema())?)?;
        Ok(proba.outer_iter().map(set).collect())
    }
}

impl<L: Label, M: PredictProba<Task = Classification<L>>> PredictSets<L> for M {}
