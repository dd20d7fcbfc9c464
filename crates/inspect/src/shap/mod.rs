//! Exact SHAP values: each column's share of a prediction.

mod linear;
mod open;
mod trees;
mod values;

use fitwright_core::{Dataset, Features, IntoFeatures, Predict, Result, check_memory, ensure};
pub use open::ShapTask;
use open::{Form, open};
pub use values::ShapValues;

use crate::outputs::{column_names, output_names, outputs};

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
pub fn shap_values<'x, M: Predict<Task: ShapTask>>(
    model: &M,
    x: impl IntoFeatures<'x>,
) -> Result<ShapValues> {
    explain(model, &x.into_aligned(model.schema())?, None)
}

/// [`shap_values`], measured from the mean raw prediction for `background`, with its weights.
///
/// A linear model takes its means from these rows, and a tree the shares of each split that they
/// reach.
pub fn shap_values_against<'x, M: Predict<Task: ShapTask>>(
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

fn explain<M: Predict<Task: ShapTask>>(
    model: &M,
    given: &Features<'_>,
    background: Option<Background<'_>>,
) -> Result<ShapValues> {
    let (last, adjustment) = open(model)?;
    let x = model.final_input(given)?;
    // Predicting also refuses any row that the model cannot take.
    let predicted = outputs(&last.model, &x)?;
    if adjustment.is_none() {
        let (own, same) = (outputs(model, given)?, |(a, b): (&f64, &f64)| a.total_cmp(b).is_eq());
        ensure!(
            own.iter().zip(&predicted).all(same),
            Unsupported,
            "SHAP values would not add up: {} changes the output of the model inside it",
            open::describe(model)
        );
    }
    let mut names = output_names(model.task());
    let n_outputs = last.form.n_outputs();
    // One score for two classes is the second's.
    names.drain(..names.len().saturating_sub(n_outputs));
    check_memory::<f64>("a table of SHAP values", &[x.n_rows(), x.n_columns(), n_outputs])?;
    let (base, values) = match last.form {
        Form::Trees(ensemble) => trees::explain(ensemble, &x, background)?,
        Form::Linear(slopes) => linear::explain(&last.model, slopes, &x, background)?,
    };
    let scale = format!("{}{}", last.scale, adjustment.unwrap_or_default());
    Ok(ShapValues { names: column_names(x.schema()), outputs: names, scale, base, values })
}
