//! A least-squares summary, with intervals for new rows.

use std::fmt;
use std::ops::Deref;

use fitwright_core::{Dataset, Interval, IntoFeatures, Predict, Regression, Result};
use fitwright_numeric::Subset;

use crate::summary::Covariance;
use crate::{LinearModel, StandardErrors, Summary};

/// What [`Ols::summary`](crate::Ols::summary) gives: a [`Summary`], whose methods it has through
/// `Deref`, with the model and intervals for new rows. It prints as a report.
#[derive(Debug, Clone)]
pub struct OlsSummary {
    model: LinearModel,
    summary: Summary,
    covariance: Covariance,
}

impl OlsSummary {
    pub(super) fn new(
        model: LinearModel,
        data: &Dataset<'_, Regression>,
        errors: StandardErrors,
    ) -> Result<Self> {
        let (summary, covariance) =
            Summary::with_covariance(&model, data, errors, &fitwright_core::Context::new())?;
        Ok(Self { model, summary, covariance })
    }

    /// The fitted model.
    pub fn model(&self) -> &LinearModel {
        &self.model
    }

    /// For each row, the interval that holds its expected target with this confidence.
    pub fn confidence_intervals<'x>(
        &self,
        x: impl IntoFeatures<'x>,
        level: f64,
    ) -> Result<Vec<Interval>> {
        self.intervals(&x.into_aligned(self.model.schema())?, level, 0.0)
    }

    /// For each row, the interval that holds a new target with this confidence. It takes the
    /// noise to be normal with one variance, whatever the kind of standard errors.
    pub fn prediction_intervals<'x>(
        &self,
        x: impl IntoFeatures<'x>,
        level: f64,
    ) -> Result<Vec<Interval>> {
        let noise = self.dispersion();
        self.intervals(&x.into_aligned(self.model.schema())?, level, noise)
    }

    fn intervals(
        &self,
        x: &fitwright_core::Features<'_>,
        level: f64,
        noise: f64,
    ) -> Result<Vec<Interval>> {
        const BLOCK: usize = 256;
        let critical = self.coefficients().reference().critical_value(level)?;
        let (subset, mut buffer, mut intervals) = (Subset::new(x), Vec::new(), Vec::new());
        for predictions in self.model.compute(x)?.chunks(BLOCK) {
            let rows =
                subset.block(intervals.len()..intervals.len() + predictions.len(), &mut buffer);
            for (&prediction, variance) in
                predictions.iter().zip(self.covariance.fitted_variances(rows))
            {
                let reach = critical * (variance + noise).sqrt();
                intervals.push(Interval {
                    prediction,
                    lower: prediction - reach,
                    upper: prediction + reach,
                });
            }
        }
        Ok(intervals)
    }
}

impl Deref for OlsSummary {
    type Target = Summary;

    fn deref(&self) -> &Summary {
        &self.summary
    }
}

impl fmt::Display for OlsSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summary.fmt(f)
    }
}
