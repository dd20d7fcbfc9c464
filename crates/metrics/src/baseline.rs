//! Estimators that ignore the features: the scores that a model has to beat.

use fitwright_core::{
    Classification, Context, Dataset, Fit, Label, Needs, Regression, Result, Sample, Spec, ensure,
};
use fitwright_models::{ConstantClassModel, ConstantModel};

use crate::rows::Rows;

/// Predicts the weighted mean of the targets: the constant with the least squared error.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MeanBaseline;

/// Predicts the weighted median of the targets: the constant with the least absolute error.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MedianBaseline;

/// Predicts a weighted quantile of the targets: the constant with the least pinball loss.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct QuantileBaseline {
    quantile: f64,
}

fitwright_core::settings! {
    impl QuantileBaseline as "quantile-baseline", "A quantile of the targets" {
        /// The quantile, from 0 to 1. The default is 0.5.
        quantile: f64 => quantile;
    }
}

impl Default for QuantileBaseline {
    fn default() -> Self {
        Self { quantile: 0.5 }
    }
}

impl Fit<Regression> for QuantileBaseline {
    type Model = ConstantModel;

    fn fit_with(&self, data: &Dataset<'_, Regression>, cx: &Context<'_>) -> Result<ConstantModel> {
        cx.check()?;
        let q = self.quantile;
        ensure!(
            (0.0..=1.0).contains(&q),
            Setting("quantile"),
            "quantile must be from 0 to 1, but is {q}"
        );
        let value = Sample::new(data.y().to_vec(), data.weights()).quantile(q).unwrap_or_default();
        Ok(ConstantModel::new(data.signature(), value))
    }

    fn needs(&self) -> Needs {
        Needs::NOTHING
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

/// Predicts the class with the most weight, with probability 1. The first class wins a tie.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MajorityBaseline;

/// Predicts the class with the most weight, and gives each class its share of the weight as
/// its probability: the constant with the least log loss.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PriorBaseline;

macro_rules! baselines {
    ($($name:ident as $key:literal, $about:literal, [$($generics:tt)*] $task:ty => $model:ty, $fit:ident;)*) => {$(
        fitwright_core::settings! { impl $name as $key, $about {} }

        impl $name {
            /// The baseline, which has no settings.
            pub fn new() -> Self {
                Self
            }
        }

        impl<$($generics)*> Fit<$task> for $name {
            type Model = $model;

            fn fit_with(&self, data: &Dataset<'_, $task>, cx: &Context<'_>) -> Result<$model> {
                cx.check()?;
                $fit(data)
            }

            fn needs(&self) -> Needs {
                Needs::NOTHING
            }

            fn spec(&self) -> Result<Spec> {
                Spec::of(self)
            }
        }
    )*};
}

baselines! {
    MeanBaseline as "mean-baseline", "The mean of the targets",
        [] Regression => ConstantModel, mean;
    MedianBaseline as "median-baseline", "The median of the targets",
        [] Regression => ConstantModel, median;
    MajorityBaseline as "majority-baseline", "The commonest class",
        [L: Label] Classification<L> => ConstantClassModel<L>, majority;
    PriorBaseline as "prior-baseline", "The shares of the classes",
        [L: Label] Classification<L> => ConstantClassModel<L>, prior;
}

fn mean(data: &Dataset<'_, Regression>) -> Result<ConstantModel> {
    let rows = Rows::new(data.n_rows(), data.n_rows(), data.weights())?;
    let value = rows.centre(data.y(), data.y(), |y, _| y);
    ensure!(value.is_finite(), Data, "the targets are too large to sum; scale them down");
    Ok(ConstantModel::new(data.signature(), value))
}

fn median(data: &Dataset<'_, Regression>) -> Result<ConstantModel> {
    // A dataset always has a row with some weight.
    let value = Sample::new(data.y().to_vec(), data.weights()).median().unwrap_or_default();
    Ok(ConstantModel::new(data.signature(), value))
}

fn prior<L: Label>(data: &Dataset<'_, Classification<L>>) -> Result<ConstantClassModel<L>> {
    let totals = data.class_totals();
    let total: f64 = totals.iter().sum();
    let probabilities = totals.iter().map(|weight| weight / total).collect();
    Ok(ConstantClassModel::new(data.signature(), probabilities))
}

fn majority<L: Label>(data: &Dataset<'_, Classification<L>>) -> Result<ConstantClassModel<L>> {
    let mut probabilities = vec![0.0; data.task().n_classes()];
    probabilities[prior(data)?.winner() as usize] = 1.0;
    Ok(ConstantClassModel::new(data.signature(), probabilities))
}
