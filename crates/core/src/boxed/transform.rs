use std::any::Any;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Features, FromPart, Loader, Part, Persist, Result, Schema, Transform};

/// Any fitted preprocessing step.
#[derive(Clone)]
pub struct AnyTransform(Arc<dyn Erased>);

trait Erased: Any + Send + Sync {
    fn schema(&self) -> &Schema;
    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>>;
    fn to_part(&self) -> Result<Part>;
    fn stages(&self) -> Vec<&dyn Any>;
}

impl<S: Transform> Erased for S {
    fn schema(&self) -> &Schema {
        Transform::schema(self)
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        Transform::apply(self, x)
    }

    fn to_part(&self) -> Result<Part> {
        Transform::to_part(self)
    }

    fn stages(&self) -> Vec<&dyn Any> {
        Transform::stages(self)
    }
}

impl AnyTransform {
    /// Hides the type of a fitted step.
    pub fn new(fitted: impl Transform) -> Self {
        Self(Arc::new(fitted))
    }

    /// The step inside, if it is an `S`. It is copied only if it is shared.
    pub(crate) fn downcast<S: Transform>(self) -> Option<S> {
        let step: Arc<dyn Any + Send + Sync> = self.0;
        step.downcast().ok().map(Arc::unwrap_or_clone)
    }

    /// The step that leaves these columns as they are. It has no [stages](Transform::stages).
    pub fn identity(schema: Schema) -> Self {
        Self::new(Identity { schema })
    }
}

impl Transform for AnyTransform {
    fn schema(&self) -> &Schema {
        Erased::schema(&*self.0)
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        Erased::apply(&*self.0, x)
    }

    fn to_part(&self) -> Result<Part> {
        Erased::to_part(&*self.0)
    }

    fn stages(&self) -> Vec<&dyn Any> {
        Erased::stages(&*self.0)
    }
}

impl FromPart for AnyTransform {
    const KIND: &'static str = "any step";

    fn from_part(part: &Part, loader: &Loader) -> Result<Self> {
        loader.read(part)
    }
}

impl fmt::Debug for AnyTransform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnyTransform").finish_non_exhaustive()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Identity {
    schema: Schema,
}

impl Transform for Identity {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        Ok(x.clone())
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }

    fn stages(&self) -> Vec<&dyn Any> {
        Vec::new()
    }
}

impl Persist for Identity {
    const KIND: &'static str = "identity";

    // A schema checks itself as it is read.
    fn validate(&self) -> Result<()> {
        Ok(())
    }
}
