//! Estimators, a step and a metric that are simple enough to check by hand.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright_core::metric::{Metric, Values};
use fitwright_core::prelude::*;
use fitwright_core::{Each, Part, Persist, Schema, Task, ensure};
use serde::{Deserialize, Serialize};

/// Counts calls, across the clones of an estimator.
#[derive(Debug, Clone, Default)]
pub(crate) struct Counter(Arc<AtomicUsize>);

impl Counter {
    fn add(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn get(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}

/// Predicts `slope · x₀` plus the weighted mean of what that leaves. A negative slope fails.
#[derive(Debug, Clone, Default)]
pub(crate) struct Line {
    pub(crate) slope: f64,
    pub(crate) batches: Counter,
}

pub(crate) fn line(slope: f64) -> Line {
    Line { slope, ..Line::default() }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LineModel {
    schema: Schema,
    pub(crate) slope: f64,
    pub(crate) intercept: f64,
    /// The first feature of the validation rows, as the estimator saw it.
    pub(crate) validation: Vec<f64>,
}

fn weighted_mean<T: Task>(data: &Dataset<'_, T>, value: impl Fn(usize) -> f64) -> f64 {
    let rows = 0..data.n_rows();
    let total: f64 = rows.clone().map(|row| data.weight(row)).sum();
    rows.map(|row| data.weight(row) * value(row)).sum::<f64>() / total
}

impl Fit<Regression> for Line {
    type Model = LineModel;

    fn fit_with(&self, data: &Dataset<'_, Regression>, _: &Context<'_>) -> Result<LineModel> {
        ensure!(self.slope >= 0.0, Setting, "slope must not be negative");
        let x = data.features().column(0)?;
        let validation = data.validation().map(|rows| rows.features().column(0)).transpose()?;
        Ok(LineModel {
            schema: data.schema().clone(),
            slope: self.slope,
            intercept: weighted_mean(data, |row| data.y()[row] - self.slope * x[row]),
            validation: validation.unwrap_or_default(),
        })
    }

    fn fit_many(
        all: &[&Self],
        data: &Dataset<'_, Regression>,
        cx: &Context<'_>,
        each: &Each<'_, LineModel>,
    ) {
        all[0].batches.add();
        all.iter().enumerate().for_each(|(i, line)| each(i, line.fit_with(data, cx)));
    }
}

impl Predict for LineModel {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn task(&self) -> &Regression {
        &Regression
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        Ok(x.column(0)?.iter().map(|x| self.slope * x + self.intercept).collect())
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for LineModel {
    const KIND: &'static str = "line";

    fn validate(&self) -> Result<()> {
        ensure!(self.slope >= 0.0, Format, "its slope is negative");
        Ok(())
    }
}

/// Subtracts the mean of the first column from all columns.
#[derive(Debug, Clone, Default)]
pub(crate) struct Centre {
    pub(crate) fits: Counter,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CentreModel {
    schema: Schema,
    pub(crate) mean: f64,
}

impl Step for Centre {
    type Fitted = CentreModel;

    fn same_as(&self, _: &Self) -> bool {
        true
    }
}

impl<T: Task> FitTransform<T> for Centre {
    fn fit_with(&self, data: &Dataset<'_, T>, _: &Context<'_>) -> Result<CentreModel> {
        self.fits.add();
        let x = data.features().column(0)?;
        Ok(CentreModel { schema: data.schema().clone(), mean: weighted_mean(data, |row| x[row]) })
    }
}

impl Transform for CentreModel {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        Features::from(x.to_array()? - self.mean).with_schema(self.schema.clone())
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for CentreModel {
    const KIND: &'static str = "centre";

    fn validate(&self) -> Result<()> {
        ensure!(self.mean.is_finite(), Format, "its mean is not finite");
        Ok(())
    }
}

/// The weighted mean squared error.
pub(crate) fn mse() -> impl Metric<Input = Values> + Clone {
    minimize("mse", |rows: &Values| {
        let weights = rows.weights.clone().unwrap_or_else(|| vec![1.0; rows.truth.len()]);
        let errors = rows.truth.iter().zip(&rows.predicted).map(|(t, p)| (t - p).powi(2));
        errors.zip(&weights).map(|(e, w)| e * w).sum::<f64>() / weights.iter().sum::<f64>()
    })
}

/// Rows `x = 0, 1, ..` with `y = 2x`, plus 1 on the odd rows.
pub(crate) fn ramp(n_rows: usize) -> Dataset<'static, Regression> {
    let x: Vec<[f64; 1]> = (0..n_rows).map(|i| [i as f64]).collect();
    let y: Vec<f64> = (0..n_rows).map(|i| (2 * i + i % 2) as f64).collect();
    Dataset::new(x, y).unwrap()
}
