//! Why a model predicts what it does.
//!
//! | Question | Tool | Models |
//! |---|---|---|
//! | Which columns does it rely on? | [`PermutationImportance`] | Any |
//! | How does a column move its predictions? | [`PartialDependence`] | Any |
//! | Why did this row get this prediction? | [`shap_values`] | Trees, forests, boosters, linear and logistic models |
//!
//! All three take pipelines, searches and boxed models as they are.

mod dependence;
mod outputs;
mod permutation;
mod shap;
mod varied;

pub use dependence::{Dependence, DependenceCurve};
pub use permutation::Importances;
pub use prelude::*;
pub use shap::{ShapTask, ShapValues};

/// The three ways to explain a model.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::dependence::PartialDependence;
    pub use crate::permutation::PermutationImportance;
    pub use crate::shap::{shap_values, shap_values_against};
}
