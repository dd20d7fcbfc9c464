//! Exact SHAP values: each column's share of a prediction.

mod linear;
mod trees;
mod values;

use fitwright_core::view::{Adjustment, ModelRef, View};
use fitwright_core::{Dataset, Features, IntoFeatures, Predict, Result, check_memory};
use fitwright_core::{Link, bail};
pub use values::ShapValues;

use crate::outputs::{column_names, output_names};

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
/// weight. A linear model keeps no training rows, so it puts in the plain mean of the rows of `x`;
/// [`shap_values_against`] takes other rows.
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
/// [`Unsupported`](fitwright_core::ErrorKind::Unsupported) unless the final model is a tree,
/// forest, booster, linear or logistic model; also inside a wrapper that changes the output and is
/// not one of fitwright's. A linear model cannot explain a single row against itself.
pub fn shap_values<'x, M: Predict>(model: &M, x: impl IntoFeatures<'x>) -> Result<ShapValues> {
    explain(model, &x.into_aligned(model.schema())?, None)
}

/// [`shap_values`], measured from the mean raw prediction for `background`, with its weights.
///
/// A linear model takes its means from these rows, and a tree the shares of each split that they
/// reach.
pub fn shap_values_against<'x, M: Predict>(
    model: &M,
    x: impl IntoFeatures<'x>,
    background: &Dataset<'_, M::Task>,
) -> Result<ShapValues> {
    let present = background.without_validation().present_rows()?;
    let usual = model.schema().align(present.features()).and_then(|x| model.final_input(&x));
    let usual = usual.map_err(|error| error.within("background"))?;
    let background = Background { x: &usual, weights: present.weights() };
    explain(model, &x.into_aligned(model.schema())?, Some(background))
}

fn explain<M: Predict>(
    model: &M,
    given: &Features<'_>,
    background: Option<Background<'_>>,
) -> Result<ShapValues> {
    let (whole, x) = (ModelRef::new(model), model.final_input(given)?);
    let last = whole.final_model();
    // Predicting also refuses any row that the model cannot take.
    last.outputs(&x)?;
    let mut names = output_names(model.task());
    check_memory::<f64>("a table of SHAP values", &[x.n_rows(), x.n_columns(), names.len()])?;
    let (link, (base, values)) = match last.view() {
        View::Trees { ensemble, link } => (link, trees::explain(ensemble, &x, background)?),
        View::Linear(own) => (own.link, linear::explain(&own, &x, background)?),
        _ => bail!(Unsupported, "SHAP values need a linear model or trees, not `{}`", last.name()),
    };
    // One score for two classes is the second's.
    names.drain(..names.len().saturating_sub(base.len()));
    let mut scale = match link {
        Link::Identity if whole.class_names().is_empty() => "prediction",
        Link::Identity => "probability",
        Link::Log => "log prediction",
        Link::Logit => "log-odds",
        Link::Softmax => "softmax score",
        Link::Probit => "probit",
        Link::Cloglog => "complementary log-log",
        Link::Inverse => "inverse prediction",
        Link::Sqrt => "root of the prediction",
    }
    .to_owned();
    for layer in whole.layers() {
        let View::Wrapper(wrapper) = layer.view() else { continue };
        match wrapper.adjustment {
            Adjustment::None | Adjustment::Threshold { .. } => {}
            Adjustment::TransformedTarget(_) => scale += " of the transformed target",
            Adjustment::Calibration { .. } => scale += " before calibration",
            Adjustment::Other(what) => scale += &format!(" before {what}"),
        }
    }
    Ok(ShapValues { names: column_names(x.schema()), outputs: names, scale, base, values })
}
