//! Estimators that ignore the features: the scores that a model has to beat.

use fitwright_core::view::View;
use fitwright_core::{
    Classification, Context, Dataset, DecisionScores, Features, Fit, Label, Needs, Part, Persist,
    Predict, PredictProba, Regression, Result, Sample, Schema, Signature, Spec, check_memory,
    ensure, most_likely,
};
use ndarray::{Array2, Axis, aview1};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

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
        Ok(ConstantModel { signature: data.signature(), value })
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
                <$model>::$fit(data)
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

/// A model that predicts one number for every row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ConstantModel {
    signature: Signature<Regression>,
    value: f64,
}

fitwright_core::validated!(ConstantModel);

impl ConstantModel {
    /// The prediction.
    pub fn value(&self) -> f64 {
        self.value
    }

    fn mean(data: &Dataset<'_, Regression>) -> Result<Self> {
        let rows = Rows::new(data.n_rows(), data.n_rows(), data.weights())?;
        let value = rows.centre(data.y(), data.y(), |y, _| y);
        ensure!(value.is_finite(), Data, "the targets are too large to sum; scale them down");
        Ok(Self { signature: data.signature(), value })
    }

    fn median(data: &Dataset<'_, Regression>) -> Result<Self> {
        // A dataset always has a row with some weight.
        let value = Sample::new(data.y().to_vec(), data.weights()).median().unwrap_or_default();
        Ok(Self { signature: data.signature(), value })
    }
}

impl Predict for ConstantModel {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        &self.signature.schema
    }

    fn task(&self) -> &Regression {
        &self.signature.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        self.schema().check_width(x.n_columns())?;
        Ok(vec![self.value; x.n_rows()])
    }

    fn view(&self) -> View<'_> {
        View::Constant(std::slice::from_ref(&self.value))
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for ConstantModel {
    const KIND: &'static str = "constant_regressor";

    fn validate(&self) -> Result<()> {
        ensure!(self.value.is_finite(), Format, "the constant is {}", self.value);
        Ok(())
    }
}

/// A model that gives the same class probabilities for every row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[serde(bound(serialize = "", deserialize = "L: Label + DeserializeOwned"))]
pub struct ConstantClassModel<L> {
    signature: Signature<Classification<L>>,
    probabilities: Vec<f64>,
}

fitwright_core::validated!(ConstantClassModel<L: Label>);

impl<L: Label> ConstantClassModel<L> {
    /// The probability of each class.
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }

    fn prior(data: &Dataset<'_, Classification<L>>) -> Result<Self> {
        let totals = data.class_totals();
        let total: f64 = totals.iter().sum();
        let probabilities = totals.iter().map(|weight| weight / total).collect();
        Ok(Self { signature: data.signature(), probabilities })
    }

    fn majority(data: &Dataset<'_, Classification<L>>) -> Result<Self> {
        let mut model = Self::prior(data)?;
        let winner = model.winner() as usize;
        model.probabilities.fill(0.0);
        model.probabilities[winner] = 1.0;
        Ok(model)
    }

    fn winner(&self) -> u32 {
        most_likely(&aview1(&self.probabilities).insert_axis(Axis(0)).to_owned())[0]
    }
}

impl<L: Label> Predict for ConstantClassModel<L> {
    type Task = Classification<L>;

    fn schema(&self) -> &Schema {
        &self.signature.schema
    }

    fn task(&self) -> &Classification<L> {
        &self.signature.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<u32>> {
        self.schema().check_width(x.n_columns())?;
        Ok(vec![self.winner(); x.n_rows()])
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.schema().check_width(x.n_columns())?;
        let shape = [x.n_rows(), self.probabilities.len()];
        check_memory::<f64>("a matrix of probabilities", &shape)?;
        Ok(Array2::from_shape_fn(shape, |(_, class)| self.probabilities[class]))
    }

    fn view(&self) -> View<'_> {
        View::Constant(&self.probabilities)
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl<L: Label> DecisionScores for ConstantClassModel<L> {}
impl<L: Label> PredictProba for ConstantClassModel<L> {}

impl<L: Label> Persist for ConstantClassModel<L> {
    const KIND: &'static str = "constant_classifier";

    fn validate(&self) -> Result<()> {
        let is_valid = self.probabilities.len() == self.task().n_classes()
            && self.probabilities.iter().all(|p| (0.0..=1.0).contains(p));
        ensure!(is_valid, Format, "there must be one probability for each class");
        Ok(())
    }
}
