//! Exact SHAP values: each column's share of a prediction.

#[cfg(feature = "fit")]
mod against;
mod blend;
mod explainer;
mod linear;
mod quadrature;
mod reasons;
mod scale;
mod trees;
mod values;

#[cfg(feature = "fit")]
pub use against::shap_values_against;
pub use explainer::Explainer;
use fitwright_core::view::ModelRef;
use fitwright_core::{Context, Features, IntoFeatures, Predict, Result};
pub use reasons::Reason;
pub use values::ShapValues;

/// Rows, with any weights, that stand for what is usual.
#[derive(Clone, Copy)]
struct Background<'a> {
    x: &'a Features<'a>,
    weights: Option<&'a [f64]>,
}

impl Background<'_> {
    fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }
}

/// Divides each row's raw prediction among the columns that the final model sees.
///
/// A value is the column's Shapley value in the game of predicting with only some columns known.
/// At a split on an unknown column, a tree follows both sides in the shares of its training
/// weight, and a linear model puts in the column's training mean. A row's values therefore do not
/// depend on the other rows of `x`.
///
/// An [`Explainer`] adds the values up by input column, gives reasons, and is quick on one row.
///
/// ```
/// # use fitwright_core::prelude::*;
/// # use fitwright_inspect::prelude::*;
/// # use fitwright_tree::prelude::*;
/// let data = fitwright_datasets::diabetes();
/// let model = ForestRegressor::new().n_estimators(5).fit(&data)?;
/// let shap = shap_values(&model, &data)?;
/// assert!((shap.totals()[[0, 0]] - model.predict(&data)?[0]).abs() < 1e-9);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// [`Unsupported`](fitwright_core::ErrorKind::Unsupported) unless the model's
/// [view](Predict::view) leads to linear models, trees or networks that predict as the model does.
pub fn shap_values<'x>(model: &impl Predict, x: impl IntoFeatures<'x>) -> Result<ShapValues> {
    let explainer = Explainer::for_batches(ModelRef::new(model), None)?;
    once(model, &explainer, &x.into_aligned(model.schema())?)
}

fn once(model: &impl Predict, explainer: &Explainer, x: &Features<'_>) -> Result<ShapValues> {
    let shap = explainer.values_by_term(x, &Context::new())?;
    explainer.check_against(ModelRef::new(model), x, &shap)?;
    Ok(shap)
}
