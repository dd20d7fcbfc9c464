//! Fitted steps: preprocessing that is applied to any rows.

use crate::view::{StepRef, StepView};
use crate::{Features, IntoFeatures, Part, Result, Schema, bail};

/// A fitted preprocessing step.
pub trait Transform: Clone + Send + Sync + 'static {
    /// The columns that the step was fitted on.
    fn schema(&self) -> &Schema;

    /// Transforms features that are already [aligned](Schema::align) to the schema. The result
    /// has the same rows, and named columns if these have names.
    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>>;

    /// The step as it is saved. A [`Persist`](crate::Persist) step returns `Part::of(self)`.
    fn to_part(&self) -> Result<Part> {
        bail!(Unsupported, "`{}` cannot be saved", std::any::type_name::<Self>())
    }

    /// What the step does. ONNX export needs it, and so do explanations by input column.
    fn view(&self) -> StepView<'_> {
        StepView::Opaque
    }

    /// This step, or the one inside if this is a box.
    #[doc(hidden)]
    fn unboxed(&self) -> StepRef<'_> {
        StepRef::exactly(self)
    }

    /// Transforms any rows, matching columns and levels by name.
    fn transform<'a>(&self, x: impl IntoFeatures<'a>) -> Result<Features<'a>> {
        self.apply(&x.into_aligned(self.schema())?)
    }
}
