//! The fitted models that fitwright's learners return, without the code that fits them.
//!
//! Each learner's crate re-exports its own models, and those paths are the public promise. The
//! rest of this crate is how a learner puts a model together.
//!
//! ```
//! use fitwright_core::{AnyRegressor, FromPart, Predict, Registry};
//! use fitwright_models::linear::LinearModel;
//!
//! let part = LinearModel::new([2.0], 1.0)?.to_part()?;
//! let registry = fitwright_models::register::<String>(Registry::for_loading::<String>());
//! assert_eq!(AnyRegressor::from_part(&part, &registry)?.predict_one(&[3.0])?, 7.0);
//! # Ok::<(), fitwright_core::Error>(())
//! ```

pub mod boost;
mod constant;
mod convergence;
pub mod ensemble;
pub mod glm;
mod imported;
pub mod linear;
pub mod logistic;
pub mod mlp;
pub mod penalty_path;
pub mod steps;
pub mod tree;

pub use constant::{ConstantClassModel, ConstantModel};
pub use convergence::Convergence;
use fitwright_core::{AnyModel, Classification, Label, Registry, Regression, Task};
pub use imported::ImportedModel;
use penalty_path::CvModel;
use serde::de::DeserializeOwned;

/// Adds every kind of model and step in this crate, with labels of type `L`.
#[must_use]
pub fn register<L: Label + DeserializeOwned>(registry: Registry) -> Registry {
    ensembles::<Classification<L>>(ensembles::<Regression>(registry))
        .model::<ensemble::ResidualModel<AnyModel<Regression>, AnyModel<Regression>>>()
        .model::<ConstantModel>()
        .model::<ConstantClassModel<L>>()
        .model::<linear::LinearModel>()
        .model::<linear::LinearCvModel>()
        .model::<logistic::LogisticModel<L>>()
        .model::<logistic::LogisticCvModel<L>>()
        .model::<glm::GlmModel<Regression>>()
        .model::<glm::GlmModel<Classification<L>>>()
        .model::<CvModel<glm::GlmModel<Regression>>>()
        .model::<CvModel<glm::GlmModel<Classification<L>>>>()
        .model::<tree::TreeModel<Regression>>()
        .model::<tree::TreeModel<Classification<L>>>()
        .model::<tree::ForestModel<Regression>>()
        .model::<tree::ForestModel<Classification<L>>>()
        .model::<boost::BoostRegressorModel>()
        .model::<boost::BoostClassifierModel<L>>()
        .model::<mlp::MlpModel<Regression>>()
        .model::<mlp::MlpModel<Classification<L>>>()
        .model::<ImportedModel<Regression>>()
        .model::<ImportedModel<Classification<L>>>()
        .transform::<steps::OneHotModel>()
        .transform::<steps::ZeroAsMissing>()
}

fn ensembles<T: Task>(registry: Registry) -> Registry {
    registry
        .model::<ensemble::BlendModel<AnyModel<T>>>()
        .model::<ensemble::StackModel<AnyModel<T>, AnyModel<T>>>()
        .model::<ensemble::AutoModel<T>>()
}
