//! Models made of other models: bags over folds, blends, stacks, and models of residuals.
//!
//! Each takes any estimators. A classifier among them must give probabilities.
//!
//! ```
//! use fitwright_core::prelude::*;
//! use fitwright_ensemble::prelude::*;
//! use fitwright_linear::prelude::*;
//! use fitwright_tree::prelude::*;
//!
//! let blend = Blend::new([Ols::new().boxed(), Bagged::new(TreeRegressor::new()).boxed()]);
//! let model = blend.fit(&fitwright_datasets::diabetes())?;
//! assert!(model.weights()[0] > 0.5);
//! # Ok::<(), Error>(())
//! ```

mod bag;
mod blend;
mod held_out;
mod residual;
mod selection;
mod stack;

pub use bag::Bagged;
pub use blend::Blend;
use fitwright_core::{AnyEstimator, Classification, Label, Registry, Regression, Task};
pub use fitwright_models::ensemble::{BlendModel, ResidualModel, StackModel};
pub use residual::Residual;
pub use selection::Selection;
pub use stack::Stack;

/// The estimators.
pub mod prelude {
    pub use crate::{Bagged, Blend, Residual, Stack};
}

/// Adds this crate's estimators, for regression and for classes of type `L`.
#[must_use]
pub fn register<L: Label>(registry: Registry) -> Registry {
    register_for::<Classification<L>>(register_for::<Regression>(registry))
        .regressor::<Residual<AnyEstimator<Regression>, AnyEstimator<Regression>>>()
}

fn register_for<T: Task>(registry: Registry) -> Registry {
    registry
        .estimator::<Bagged<AnyEstimator<T>>, T>()
        .estimator::<Blend<AnyEstimator<T>>, T>()
        .estimator::<Stack<AnyEstimator<T>, AnyEstimator<T>>, T>()
}
