//! Decision trees, random forests and extra trees.
//!
//! They take a table as it is: any scale, missing values, categories, weights, dense or sparse.
//!
//! ```
//! use fitwright_tree::prelude::*;
//!
//! let petals = [[1.4, 0.2], [1.5, f64::NAN], [4.7, 1.4], [5.1, 1.9]];
//! let data = Dataset::new(petals, ["short", "short", "long", "long"])?;
//! let forest = ForestClassifier::new().n_estimators(50).fit(&data)?;
//! assert_eq!(forest.predict_one(&[4.9, 1.5])?, "long");
//! println!("{}", TreeClassifier::new().fit(&data)?.rules());
//! # Ok::<(), Error>(())
//! ```
//!
//! | For numbers | For classes | Model |
//! |---|---|---|
//! | [`TreeRegressor`] | [`TreeClassifier`] | [`TreeModel`] |
//! | [`ForestRegressor`] | [`ForestClassifier`] | [`ForestModel`] |
//! | [`ExtraTreesRegressor`] | [`ExtraTreesClassifier`] | [`ForestModel`] |
//!
//! Each model holds an [`Ensemble`] of [`Tree`]s, whose [`Node`]s can be read. Gradient boosting
//! builds the same types, and predicts through them.

mod cart;
mod estimator;
mod fit;
mod forest;
mod grow;
mod memory_check;
mod prune;
mod ranked;
mod settings;

use fitwright_core::{Label, Registry};
use serde::de::DeserializeOwned;

pub use cart::{TreeClassifier, TreeRegressor};
pub use fitwright_core::trees::{Combine, Ensemble, Leaf, Node, Rule, Split, Tree};
pub use fitwright_core::{MaxFeatures, RowCount};
pub use fitwright_models::tree::{ForestModel, OutOfBag, TreeModel};
pub use forest::{ExtraTreesClassifier, ExtraTreesRegressor, ForestClassifier, ForestRegressor};
pub use prune::PruningPath;
pub use settings::Criterion;

/// The names that a program which fits trees and forests needs.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::{
        Criterion, ExtraTreesClassifier, ExtraTreesRegressor, ForestClassifier, ForestModel,
        ForestRegressor, TreeClassifier, TreeModel, TreeRegressor,
    };
}

/// Adds this crate's estimators and models, with labels of type `L` for classifiers.
#[must_use]
pub fn register<L: Label + DeserializeOwned>(registry: Registry) -> Registry {
    registry
        .regressor::<TreeRegressor>()
        .classifier::<TreeClassifier, L>()
        .regressor::<ForestRegressor>()
        .classifier::<ForestClassifier, L>()
        .regressor::<ExtraTreesRegressor>()
        .classifier::<ExtraTreesClassifier, L>()
}
