use std::any::Any;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::view::{StepRef, StepView};
use crate::{Features, FromPart, Part, Persist, Registry, Result, Schema, Transform};

/// Any fitted preprocessing step.
#[derive(Clone)]
pub struct AnyTransform(Arc<dyn Erased>);

/// Gives the dyn-compatible trait, its blanket `impl` and each kind of box the same list of methods.
macro_rules! forward {
    ($(fn $method:ident $(<$life:lifetime>)? (&self $(, $arg:ident: $type:ty)*) -> $output:ty;)*) => {
        trait Erased: Any + Send + Sync {
            $(fn $method $(<$life>)? (&self $(, $arg: $type)*) -> $output;)*
        }

        impl<S: Transform> Erased for S {
            $(fn $method $(<$life>)? (&self $(, $arg: $type)*) -> $output {
                Transform::$method(self $(, $arg)*)
            })*
        }

        impl Transform for AnyTransform {
            $(fn $method $(<$life>)? (&self $(, $arg: $type)*) -> $output {
                Erased::$method(&*self.0 $(, $arg)*)
            })*
        }

        impl<S: Transform> Transform for Box<S> {
            $(fn $method $(<$life>)? (&self $(, $arg: $type)*) -> $output {
                Transform::$method(&**self $(, $arg)*)
            })*
        }

        impl<S: Transform> Transform for Arc<S> {
            $(fn $method $(<$life>)? (&self $(, $arg: $type)*) -> $output {
                Transform::$method(&**self $(, $arg)*)
            })*
        }
    };
}

forward! {
    fn schema(&self) -> &Schema;
    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>>;
    fn to_part(&self) -> Result<Part>;
    fn view(&self) -> StepView<'_>;
    fn unboxed(&self) -> StepRef<'_>;
}

impl AnyTransform {
    /// Hides the type of a fitted step.
    pub fn new(fitted: impl Transform) -> Self {
        Self(Arc::new(fitted))
    }

    /// The step inside, if it is an `S`. It is copied only if it is shared.
    #[cfg(feature = "fit")]
    pub(crate) fn downcast<S: Transform>(self) -> Option<S> {
        let step: Arc<dyn Any + Send + Sync> = self.0;
        step.downcast().ok().map(Arc::unwrap_or_clone)
    }

    /// The step that leaves these columns as they are.
    pub fn identity(schema: Schema) -> Self {
        Self::new(Identity { schema })
    }
}

impl FromPart for AnyTransform {
    const KIND: &'static str = "any step";

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        registry.read(part)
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

    fn view(&self) -> StepView<'_> {
        StepView::Identity
    }
}

impl Persist for Identity {
    const KIND: &'static str = "identity";

    // A schema checks itself as it is read.
    fn validate(&self) -> Result<()> {
        Ok(())
    }
}
