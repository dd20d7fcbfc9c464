//! Offsets and exposure: known terms of a model's scores, which have no coefficient to fit.
//!
//! A `Dataset` carries them, as it does weights. An estimator that takes them adds them to its
//! scores while fitting, and its model says so in [`Predict::offset_use`]. That model predicts for
//! an offset of 0, which is an exposure of 1, and [`Predict::predict_rows`] and the metrics add a
//! dataset's own. [`WithOffsets`] reads them from columns instead, for new rows too.

mod model;

#[cfg(feature = "fit")]
mod dataset;
#[cfg(feature = "fit")]
mod wrapper;

#[cfg(feature = "fit")]
pub(crate) use dataset::no_offsets;
pub use model::OffsetModel;
use ndarray::Array2;
#[cfg(feature = "fit")]
pub use wrapper::WithOffsets;

use crate::{Features, Link, Predict, Result, Task, bail, ensure};

/// What a model does with the offsets of a [`Dataset`](crate::Dataset).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OffsetUse {
    /// Its estimator does not use them, so a dataset that has any is refused.
    Refused,
    /// They are added to its one score, which this link makes into a prediction. A classifier's
    /// score is its [decision score](crate::DecisionScores).
    Added(Link),
    /// It reads them from its own columns, and has no need of the dataset's.
    ReadFromColumns,
}

/// A model, with what is to be added to the score of each row.
pub(crate) struct Shifted<'a, M> {
    model: &'a M,
    offsets: Option<(&'a [f64], Link)>,
}

impl<M: Predict> Shifted<'_, M> {
    pub(crate) fn compute(&self, x: &Features<'_>) -> Result<Vec<<M::Task as Task>::Code>> {
        let Some((offsets, link)) = self.offsets else { return self.model.compute(x) };
        if !self.model.task().class_names().is_empty() {
            let proba = self.compute_proba(x)?;
            return Ok(proba
                .column(1)
                .iter()
                .map(|&p| M::Task::code_from(f64::from(p > 0.5)))
                .collect());
        }
        let codes = self.model.compute(x)?;
        let predictions = M::Task::as_numbers(&codes).unwrap_or_default().iter().zip(offsets);
        let shift = |(row, (&prediction, &offset)): (usize, (&f64, &f64))| {
            let shifted = match link {
                Link::Log => prediction * offset.exp(),
                _ => link.prediction(link.score_of(prediction) + offset),
            };
            ensure!(
                shifted.is_finite(),
                Data { row: row },
                "with its offset, the prediction for row {row} overflows"
            );
            Ok(M::Task::code_from(shifted))
        };
        predictions.enumerate().map(shift).collect()
    }

    pub(crate) fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        let mut scores = self.model.compute_scores(x)?;
        if let Some((offsets, _)) = self.offsets {
            ensure!(scores.ncols() == 1, Unsupported, "an offset needs a model of two classes");
            scores.iter_mut().zip(offsets).for_each(|(score, offset)| *score += offset);
        }
        Ok(scores)
    }

    pub(crate) fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        let Some((_, link)) = self.offsets else { return self.model.compute_proba(x) };
        let second = self.compute_scores(x)?.into_iter().map(|score| link.prediction(score));
        Ok(Array2::from(second.map(|p| [1.0 - p, p]).collect::<Vec<_>>()))
    }
}

/// Refuses an offset that is not a finite number.
pub(crate) fn check_offsets(offsets: &[f64]) -> Result<()> {
    if let Some(row) = offsets.iter().position(|offset| !offset.is_finite()) {
        bail!(
            Data { row: row },
            "an offset must be a finite number, but row {row} has {}",
            or_nothing(offsets[row])
        );
    }
    Ok(())
}

/// Refuses an exposure that is not a finite number from 0 up.
pub(crate) fn check_exposure(exposure: &[f64]) -> Result<()> {
    if let Some(row) = exposure.iter().position(|value| !(0.0..f64::INFINITY).contains(value)) {
        bail!(
            Data { row: row },
            "an exposure must be a number from 0 up, but row {row} has {}",
            or_nothing(exposure[row])
        );
    }
    Ok(())
}

fn or_nothing(value: f64) -> String {
    if value.is_nan() { "nothing".to_owned() } else { value.to_string() }
}
