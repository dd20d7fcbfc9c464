//! Intervals and sets, from a conformal model inside any pipeline, search or box.

use fitwright_core::view::{Adjustment, ModelRef, StepRef, View};
use fitwright_core::{
    Classification, Interval, IntoFeatures, Label, Predict, PredictProba, Regression, Result,
    Schema, bail,
};
use ndarray::ArrayView1;

use super::bound::Conformity;
use super::widths::Widths;
use crate::fitted::output::Output;

/// Intervals from a regressor that was fitted with [`Conformal`](crate::Conformal) or
/// [`AdaptiveConformal`](crate::AdaptiveConformal).
pub trait PredictIntervals: Predict<Task = Regression> {
    /// An interval for each row, which always holds its prediction.
    ///
    /// # Errors
    /// If the model is not conformal, or a wrapper outside the conformal one changes its output.
    fn predict_intervals<'x>(&self, x: impl IntoFeatures<'x>) -> Result<Vec<Interval>> {
        let mut x = x.into_aligned(self.schema())?;
        let predictions = self.predict(&x)?.to_vec();
        if let Some((widths, steps)) = outermost::<Widths>(self) {
            for (step, next) in steps {
                x = next.align(&step.apply(&x)?)?;
            }
            return widths.intervals(&x, &predictions);
        }
        let bound = conformity(self)?.bound();
        let around = |prediction: f64| Interval {
            lower: prediction - bound,
            prediction,
            upper: prediction + bound,
        };
        Ok(predictions.into_iter().map(around).collect())
    }

    /// The share of new rows that the intervals are meant to cover, if the model gives any.
    fn interval_coverage(&self) -> Option<f64> {
        let adaptive = outermost::<Widths>(self).map(|(widths, _)| widths.coverage());
        adaptive.or_else(|| conformity(self).ok().map(Conformity::coverage))
    }
}

impl<M: Predict<Task = Regression>> PredictIntervals for M {}

/// Sets of classes from a classifier that was fitted with [`Conformal`](crate::Conformal).
pub trait PredictSets<L: Label>: PredictProba<Task = Classification<L>> {
    /// For each row, the classes that cannot be ruled out, the likeliest first. That one is always
    /// in, so a model that is right more often than the coverage asks covers more.
    ///
    /// # Errors
    /// If the model is not conformal, or a wrapper outside the conformal one changes its output.
    fn predict_sets<'x>(&self, x: impl IntoFeatures<'x>) -> Result<Vec<Vec<L>>> {
        let (bound, classes) = (conformity(self)?.bound(), self.task().classes());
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

/// Steps, each with the columns that whatever follows it takes.
type Steps<'m> = Vec<(StepRef<'m>, &'m Schema)>;

/// The record of the outermost conformal wrapper, if it is an `R` and speaks of the model's own
/// output, with the steps in front of it.
fn outermost<R: 'static>(model: &impl Predict) -> Option<(&R, Steps<'_>)> {
    let mut steps = Vec::new();
    for layer in ModelRef::new(model).layers() {
        match layer.view() {
            View::Pipeline { step, model } => steps.push((step, model.schema())),
            View::Wrapper(wrapper) => match wrapper.held {
                Some(held) if held.is::<Conformity>() || held.is::<Widths>() => {
                    return Some((held.downcast_ref()?, steps));
                }
                _ if wrapper.adjustment != Adjustment::None => break,
                _ => {}
            },
            _ => {}
        }
    }
    None
}

fn conformity(model: &impl Predict) -> Result<&Conformity> {
    match outermost(model) {
        Some((conformity, _)) => Ok(conformity),
        None => bail!(
            Unsupported,
            "intervals and sets need `Conformal`, outside any wrapper that changes the output"
        ),
    }
}
