//! Models: what fitting returns.

use std::any::Any;
use std::path::Path;

use ndarray::{Array1, Array2};

use crate::view::{Adjustment, Diagnostics, ModelRef, View};
use crate::{
    Classification, Features, IntoFeatures, Label, OffsetUse, Part, Result, Schema, Task, bail,
};

/// A target of model `M` as the user sees it.
pub type Value<M> = <<M as Predict>::Task as Task>::Value;
/// A target of model `M` as estimators see it.
pub type Code<M> = <<M as Predict>::Task as Task>::Code;

/// A fitted model.
///
/// Users call [`predict`](Self::predict), which matches columns and levels by name and decodes
/// the labels. A model implements the `compute` methods, which get features already
/// [aligned](Schema::align) to its [`schema`](Self::schema).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a fitted model",
    note = "`fit` returns the model: `let model = estimator.fit(&data)?;`"
)]
pub trait Predict: Clone + Send + Sync + 'static {
    /// Regression, or classification with some type of label.
    type Task: Task;

    /// The columns that the model was fitted on.
    fn schema(&self) -> &Schema;

    /// The task that the model was fitted for, with its classes.
    fn task(&self) -> &Self::Task;

    /// A number or a class code for each row.
    fn compute(&self, x: &Features<'_>) -> Result<Vec<Code<Self>>>;

    /// A row of class probabilities for each row. A model that overrides it also implements
    /// [`PredictProba`] and [`DecisionScores`].
    fn compute_proba(&self, _x: &Features<'_>) -> Result<Array2<f64>> {
        bail!(Unsupported, "this model gives no probabilities")
    }

    /// Decision scores for each row: a column for each class, or for two classes one column
    /// that rises with the second. By default they are the probabilities. A model that overrides
    /// it also implements [`DecisionScores`].
    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        let proba = self.compute_proba(x)?;
        Ok(if proba.ncols() == 2 { proba.select(ndarray::Axis(1), &[1]) } else { proba })
    }

    /// What the model does with a dataset's [offsets](crate::Dataset::with_offsets). A model
    /// overrides it if its estimator uses them.
    fn offset_use(&self) -> OffsetUse {
        let reads = |layer: ModelRef<'_>| match layer.view() {
            View::Wrapper(own) => matches!(own.adjustment, Adjustment::Offsets { .. }),
            _ => false,
        };
        if self.unboxed().layers().any(reads) {
            OffsetUse::ReadFromColumns
        } else {
            OffsetUse::Refused
        }
    }

    /// The model as it is saved. A [`Persist`](crate::Persist) model returns `Part::of(self)`.
    fn to_part(&self) -> Result<Part> {
        bail!(Unsupported, "`{}` cannot be saved", std::any::type_name::<Self>())
    }

    /// How the model computes its outputs. SHAP values and ONNX export need it, and
    /// [`find`](Self::find) looks inside a wrapper only if its view shows what is there.
    fn view(&self) -> View<'_> {
        View::Opaque
    }

    /// What the model has to say about its own fit: settings chosen, curves, importances and
    /// cautions. By default it is what [follows from the view](Diagnostics::from_view).
    fn diagnostics(&self) -> Diagnostics {
        Diagnostics::from_view(self)
    }

    /// This model, or the one inside if this is a box.
    #[doc(hidden)]
    fn unboxed(&self) -> ModelRef<'_> {
        ModelRef::exactly(self)
    }

    /// What the final model is given for these aligned features: the output of all the steps
    /// before it.
    fn final_input<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.unboxed().final_input(x)
    }

    /// The part of type `S`, through any pipelines, searches, wrappers and boxes: the outermost
    /// model, or value that a wrapper holds, or else the last step.
    fn find<S: Any>(&self) -> Option<&S> {
        self.unboxed().find()
    }

    /// A prediction for each row.
    fn predict<'x>(&self, x: impl IntoFeatures<'x>) -> Result<Array1<Value<Self>>> {
        let codes = self.compute(&x.into_aligned(self.schema())?)?;
        self.task().decode(codes).map(Array1::from)
    }

    /// A prediction for each row of a dataset, with its offsets and exposure. Targets are not read.
    #[cfg(feature = "fit")]
    fn predict_rows(&self, data: &crate::Dataset<'_, Self::Task>) -> Result<Array1<Value<Self>>> {
        let shifted = crate::offset::Shifted::new(self, data)?;
        let codes = shifted.compute(&self.schema().align(data.features())?)?;
        self.task().decode(codes).map(Array1::from)
    }

    /// The prediction for one row, whose values are in the order of the model's columns.
    ///
    /// A model with a faster path for one row overrides it, starting from
    /// [`Schema::align_row`].
    fn predict_one(&self, row: &[f64]) -> Result<Value<Self>> {
        only_row(self, &self.schema().align(&Features::from_row(row))?)
    }

    /// The classes, in the order of the columns of probabilities and scores.
    fn classes<L: Label>(&self) -> &[L]
    where
        Self: Predict<Task = Classification<L>>,
    {
        self.task().classes()
    }

    /// Writes a model file. An existing file is replaced only once the new one is complete.
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.to_part()?.write(path.as_ref())
    }
}

/// The methods that predict, for a wrapper that leaves them to its field `model` of this type.
macro_rules! predicts_as_model {
    ($inner:ident) => {
        type Task = $inner::Task;

        fn schema(&self) -> &$crate::Schema {
            self.model.schema()
        }

        fn task(&self) -> &$inner::Task {
            self.model.task()
        }

        fn offset_use(&self) -> $crate::OffsetUse {
            self.model.offset_use()
        }

        fn compute(&self, x: &$crate::Features<'_>) -> $crate::Result<Vec<$crate::Code<$inner>>> {
            self.model.compute(x)
        }

        fn compute_proba(&self, x: &$crate::Features<'_>) -> $crate::Result<ndarray::Array2<f64>> {
            self.model.compute_proba(x)
        }

        fn compute_scores(&self, x: &$crate::Features<'_>) -> $crate::Result<ndarray::Array2<f64>> {
            self.model.compute_scores(x)
        }

        fn predict_one(&self, row: &[f64]) -> $crate::Result<$crate::Value<$inner>> {
            self.model.predict_one(row)
        }
    };
}
pub(crate) use predicts_as_model;

/// The prediction for aligned features of one row.
pub(crate) fn only_row<M: Predict>(model: &M, x: &Features<'_>) -> Result<Value<M>> {
    match model.compute(x)?[..] {
        [code] => model.task().decode_one(code),
        ref codes => bail!(Shape, "the model gave {} predictions for one row", codes.len()),
    }
}

/// A classifier that ranks rows by how strongly they belong to each class.
///
/// The empty `impl` is a promise that [`Predict::compute_scores`] succeeds.
#[diagnostic::on_unimplemented(message = "`{Self}` gives no decision scores")]
pub trait DecisionScores: Predict {
    /// A column of scores for each class, or for two classes one that rises with the second.
    fn decision_scores<'x>(&self, x: impl IntoFeatures<'x>) -> Result<Array2<f64>> {
        self.compute_scores(&x.into_aligned(self.schema())?)
    }
}

/// A classifier that gives probabilities.
///
/// The empty `impl` is a promise that [`Predict::compute_proba`] succeeds.
#[diagnostic::on_unimplemented(message = "`{Self}` gives no probabilities")]
pub trait PredictProba: DecisionScores {
    /// For each row, the probability of each of the [`classes`](Predict::classes).
    fn predict_proba<'x>(&self, x: impl IntoFeatures<'x>) -> Result<Array2<f64>> {
        self.compute_proba(&x.into_aligned(self.schema())?)
    }
}

/// The position of the largest value in each row. The first wins a tie.
///
/// It turns probabilities, or a score for each class, into class codes.
pub fn most_likely(by_class: &Array2<f64>) -> Vec<u32> {
    let best = |row: ndarray::ArrayView1<'_, f64>| {
        (1..row.len()).fold(0, |best, class| if row[class] > row[best] { class } else { best })
    };
    by_class.outer_iter().map(|row| best(row) as u32).collect()
}
