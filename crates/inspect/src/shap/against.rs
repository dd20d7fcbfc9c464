//! SHAP values that are measured from the rows of a dataset.

use fitwright_core::view::ModelRef;
use fitwright_core::{Dataset, IntoFeatures, Predict, Result};

use super::{Background, Explainer, ShapValues, once};

/// [`shap_values`](super::shap_values), measured from the mean raw prediction for `background`, with
/// its weights.
///
/// A linear model takes its means from these rows, and a tree the shares of each split that they
/// reach.
pub fn shap_values_against<'x, M: Predict>(
    model: &M,
    x: impl IntoFeatures<'x>,
    background: &Dataset<'_, M::Task>,
) -> Result<ShapValues> {
    once(
        model,
        &Explainer::for_batches_against(model, background)?,
        &x.into_aligned(model.schema())?,
    )
}

impl Explainer {
    /// Measures each row against `background`, as [`shap_values_against`] does.
    pub fn against<M: Predict>(model: &M, background: &Dataset<'_, M::Task>) -> Result<Self> {
        let mut explainer = Self::for_batches_against(model, background)?;
        explainer.prepare_single_rows();
        Ok(explainer)
    }

    fn for_batches_against<M: Predict>(
        model: &M,
        background: &Dataset<'_, M::Task>,
    ) -> Result<Self> {
        let present = background.without_validation().present_rows()?;
        let background = Background { x: present.features(), weights: present.weights() };
        Self::for_batches(ModelRef::new(model), Some(background))
    }
}
