//! Why a model predicts what it does.
//!
//! | Question | Tool | Models |
//! |---|---|---|
//! | Which columns does it rely on? | [`PermutationImportance`] | Any |
//! | How does a column move its predictions? | [`PartialDependence`] | Any |
//! | Why did this row get this prediction? | [`shap_values`], [`Explainer`] | Trees, linear models, and blends of them |
//!
//! All three take pipelines, searches and boxed models as they are.
//!
//! ```
//! use fitwright_boost::prelude::*;
//! use fitwright_inspect::prelude::*;
//!
//! // Only the second column matters.
//! let x: Vec<[f64; 2]> = (0..100).map(|i| [f64::from(i % 2), f64::from(i / 50)]).collect();
//! let data = Dataset::new(&x, Vec::from_iter(x.iter().map(|row| 10.0 * row[1])))?;
//! let model = BoostRegressor::new().n_estimators(100).fit(&data)?;
//! let shap = shap_values(&model, &[[0.0, 1.0]])?;
//! assert_eq!(shap.values()[[0, 0, 0]], 0.0);
//! assert!((shap.values()[[0, 1, 0]] - 5.0).abs() < 0.01);
//! # Ok::<(), Error>(())
//! ```

mod dependence;
mod outputs;
mod permutation;
mod shap;
mod varied;

pub use dependence::{Dependence, DependenceCurve, PartialDependence};
pub use permutation::{Importances, PermutationImportance};
pub use shap::{Explainer, Reason, ShapValues, shap_values, shap_values_against};

/// The three ways to explain a model.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::dependence::PartialDependence;
    pub use crate::permutation::PermutationImportance;
    pub use crate::shap::{Explainer, shap_values, shap_values_against};
}
