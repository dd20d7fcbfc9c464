//! Random forests and extra trees.

mod bagging;
mod model;
mod out_of_bag;

pub(crate) use bagging::Bagging;
pub use model::ForestModel;
pub use out_of_bag::OutOfBag;

use crate::estimator::{estimator, setters};
use crate::grow::Thresholds;
use crate::settings::Settings;
use crate::{Criterion, MaxFeatures, RowCount};

fn defaults(criterion: Criterion, max_features: MaxFeatures, thresholds: Thresholds) -> Settings {
    Settings {
        max_features,
        thresholds,
        is_one_tree: false,
        n_estimators: 100,
        bootstrap: thresholds != Thresholds::Random,
        ..Settings::tree(criterion)
    }
}

estimator! {
    /// A random forest that predicts numbers: the mean of many
    /// [regression trees](crate::TreeRegressor), each grown on a bootstrap sample of the rows.
    /// By default each split chooses among all columns.
    ///
    /// ```
    /// use fitwright_core::prelude::*;
    /// use fitwright_tree::ForestRegressor;
    ///
    /// let x: Vec<[f64; 1]> = (0..100).map(|i| [f64::from(i)]).collect();
    /// let y: Vec<f64> = x.iter().map(|row| row[0].sqrt()).collect();
    /// let model = ForestRegressor::new().oob_score(true).fit(&Dataset::new(&x, &y)?)?;
    /// assert!(model.out_of_bag().and_then(|oob| oob.score()) > Some(0.99));
    /// # Ok::<(), Error>(())
    /// ```
    ForestRegressor: Regression => ForestModel,
    defaults(Criterion::SquaredError, MaxFeatures::All, Thresholds::Binned)
}

estimator! {
    /// A random forest that predicts classes. Its probabilities are the mean of those of many
    /// [classification trees](crate::TreeClassifier), each grown on a bootstrap sample of the
    /// rows. By default each split chooses among the square root of the number of columns.
    ForestClassifier: Classification => ForestModel,
    defaults(Criterion::Gini, MaxFeatures::Sqrt, Thresholds::Binned)
}

estimator! {
    /// Extremely randomised trees that predict numbers (Geurts, Ernst and Wehenkel 2006).
    ///
    /// They differ from a [`ForestRegressor`] in two ways. Each column offers one threshold,
    /// drawn evenly between its least and greatest value in the node, and by default every tree
    /// sees all the rows.
    ExtraTreesRegressor: Regression => ForestModel,
    defaults(Criterion::SquaredError, MaxFeatures::All, Thresholds::Random)
}

estimator! {
    /// Extremely randomised trees that predict classes. They differ from a [`ForestClassifier`]
    /// as an [`ExtraTreesRegressor`] does from a [`ForestRegressor`].
    ExtraTreesClassifier: Classification => ForestModel,
    defaults(Criterion::Gini, MaxFeatures::Sqrt, Thresholds::Random)
}

macro_rules! forest_setters {
    ($($name:ident),*) => {$(
        impl $name {
            setters! {
                /// The number of trees. The default is 100.
                n_estimators: usize;
                /// Whether each tree draws its rows with replacement. By default a random forest
                /// does, and extra trees do not.
                bootstrap: bool;
                /// Whether to find the [out-of-bag](OutOfBag) predictions and score, which needs
                /// `bootstrap`. By default they are not found.
                oob_score: bool;
            }

            /// How many rows each tree draws, which needs `bootstrap`. By default it draws as
            /// many as there are.
            #[must_use]
            pub fn max_samples(mut self, max_samples: impl Into<RowCount>) -> Self {
                self.0.max_samples = Some(max_samples.into());
                self
            }
        }
    )*};
}

forest_setters!(ForestRegressor, ForestClassifier, ExtraTreesRegressor, ExtraTreesClassifier);

macro_rules! exact_setter {
    ($($name:ident),*) => {$(
        impl $name {
            /// Whether to try every threshold on data of any size.
            ///
            /// By default, on more than 10,000 rows, a node tries up to 256 thresholds spread
            /// over its own range of each column. They close in as the tree descends, so any
            /// two values can still be parted.
            #[must_use]
            pub fn exact(mut self, exact: bool) -> Self {
                self.0.thresholds = if exact { Thresholds::Exact } else { Thresholds::Binned };
                self
            }
        }
    )*};
}

exact_setter!(ForestRegressor, ForestClassifier);
