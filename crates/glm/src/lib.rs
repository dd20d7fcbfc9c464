//! Generalized linear models, with no penalty, ridge, lasso or an elastic net.
//!
//! | Target | Estimator | With its penalty chosen by cross-validation |
//! |---|---|---|
//! | Numbers | [`Glm`] | [`GlmCv`] |
//! | Two classes | [`GlmClassifier`] | [`GlmCvClassifier`] |
//!
//! ```
//! use fitwright_glm::prelude::*;
//!
//! let claims = Dataset::new([[0.0], [0.0], [1.0], [1.0]], [1.0, 2.0, 4.0, 5.0])?
//!     .with_names(["area"])?
//!     .with_levels("area", ["country", "town"])?
//!     .with_exposure([10.0, 20.0, 10.0, 20.0])?;
//! let model = Glm::new().family(Family::Poisson).fit(&claims)?;
//! assert!((model.coefficient("area=town")?.exp() - 3.0).abs() < 1e-9);
//! println!("{}", Summary::of(&model, &claims, StandardErrors::Classical)?);
//! # Ok::<(), Error>(())
//! ```

mod cv;
mod deviance;
mod encoding;
mod estimator;
mod settings;
mod training;

pub use cv::{GlmCv, GlmCvClassifier, GlmCvModel};
pub use estimator::{Glm, GlmClassifier};
pub use fitwright_core::Link;
use fitwright_core::{Label, Registry};
pub use fitwright_likelihood::Convergence;
pub use fitwright_linear::{StandardErrors, Summary};
pub use fitwright_models::glm::GlmModel;
use fitwright_models::glm::NAME;
pub use fitwright_objective::Family;
use serde::de::DeserializeOwned;

/// Adds this crate's estimators and models, with labels of type `L`.
#[must_use]
pub fn register<L: Label + DeserializeOwned>(registry: Registry) -> Registry {
    registry
        .regressor::<Glm>()
        .regressor::<GlmCv>()
        .classifier::<GlmClassifier, L>()
        .classifier::<GlmCvClassifier, L>()
}

/// The names that users type.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::{
        Family, Glm, GlmClassifier, GlmCv, GlmCvClassifier, GlmCvModel, GlmModel, Link,
        StandardErrors, Summary,
    };
}
