//! Loading a saved model with no learner at hand.

use fitwright_core::{FromPart, Load, Part, Registry, Result};

use crate::Scorer;

/// Loads every built-in kind of model but nearest neighbours, and builds nothing.
///
/// Add any other kind to it, and [load](Registry::load) a [`Scorer`] through it.
pub fn registry() -> Registry {
    let registry = fitwright_models::register::<String>(Registry::for_loading::<String>());
    fitwright_calibrate::register_fitted::<String>(fitwright_preprocess::register_fitted(registry))
}

impl FromPart for Scorer {
    const KIND: &'static str = "any model";

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        registry.read_either(part, |model| Self::new(&model), |model| Self::new(&model))
    }
}

/// A model of a kind that is not in the [`registry`] is refused by the name of that kind.
impl Load for Scorer {
    fn load(path: impl AsRef<std::path::Path>) -> Result<Self> {
        registry().load(path)
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_part(&Part::from_bytes(bytes)?, &registry())
    }
}
