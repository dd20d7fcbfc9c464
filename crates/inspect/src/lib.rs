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
//!
//! | Cargo feature | Effect |
//! |---|---|
//! | `fit` (default) | All that reads a `Dataset`: permutation importance, partial dependence, and SHAP values against a background. A program that only loads models does without it |

mod outputs;
mod shap;

#[cfg(feature = "fit")]
mod dependence;
#[cfg(feature = "fit")]
mod permutation;
#[cfg(feature = "fit")]
mod varied;

pub use shap::{Explainer, Reason, ShapValues, shap_values};

#[cfg(feature = "fit")]
pub use self::{
    dependence::{Dependence, DependenceCurve, PartialDependence},
    permutation::{Importances, PermutationImportance},
    shap::shap_values_against,
};

/// The three ways to explain a model.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::{Explainer, shap_values};
    #[cfg(feature = "fit")]
    pub use crate::{PartialDependence, PermutationImportance, shap_values_against};
}
