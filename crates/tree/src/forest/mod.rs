//! Random forests and extra trees.

mod bagging;
mod out_of_bag;

pub(crate) use bagging::Bagging;
pub(crate) use out_of_bag::out_of_bag;

use fitwright_core::{MaxFeatures, RowCount, settings};

use crate::Criterion;
use crate::settings::Settings;

fn forest(criterion: Criterion, max_features: MaxFeatures) -> Settings {
    Settings {
        max_features,
        exact: false,
        is_one_tree: false,
        n_estimators: 100,
        bootstrap: true,
        ..Settings::tree(criterion)
    }
}

fn extra_trees(criterion: Criterion, max_features: MaxFeatures) -> Settings {
    Settings { has_random_thresholds: true, bootstrap: false, ..forest(criterion, max_features) }
}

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
#[derive(Debug, Clone, PartialEq)]
pub struct ForestRegressor {
    pub(crate) settings: Settings,
}

impl Default for ForestRegressor {
    fn default() -> Self {
        Self { settings: forest(Criterion::SquaredError, MaxFeatures::All) }
    }
}

settings! {
    impl ForestRegressor as "forest", "A random forest",
        with [growth_settings, forest_settings, threshold_settings], check Self::check_criterion,
        search [max_features: "sqrt,0.5,all", min_samples_leaf: [1, 3, 10]] {}
}

/// A random forest that predicts classes. Its probabilities are the mean of those of many
/// [classification trees](crate::TreeClassifier), each grown on a bootstrap sample of the
/// rows. By default each split chooses among the square root of the number of columns.
#[derive(Debug, Clone, PartialEq)]
pub struct ForestClassifier {
    pub(crate) settings: Settings,
}

impl Default for ForestClassifier {
    fn default() -> Self {
        Self { settings: forest(Criterion::Gini, MaxFeatures::Sqrt) }
    }
}

settings! {
    impl ForestClassifier as "forest", "A random forest",
        with [growth_settings, forest_settings, threshold_settings, class_settings], check Self::check_criterion,
        search [max_features: "sqrt,0.5,all", min_samples_leaf: [1, 3, 10]] {}
}

/// Extremely randomised trees that predict numbers (Geurts, Ernst and Wehenkel 2006).
///
/// They differ from a [`ForestRegressor`] in two ways. Each column offers one threshold,
/// drawn evenly between its least and greatest value in the node, and by default every tree
/// sees all the rows.
#[derive(Debug, Clone, PartialEq)]
pub struct ExtraTreesRegressor {
    pub(crate) settings: Settings,
}

impl Default for ExtraTreesRegressor {
    fn default() -> Self {
        Self { settings: extra_trees(Criterion::SquaredError, MaxFeatures::All) }
    }
}

settings! {
    impl ExtraTreesRegressor as "extra-trees", "Extremely randomized trees",
        with [growth_settings, forest_settings], check Self::check_criterion,
        search [max_features: "sqrt,0.5,all", min_samples_leaf: [1, 3, 10]] {}
}

/// Extremely randomised trees that predict classes. They differ from a [`ForestClassifier`]
/// as an [`ExtraTreesRegressor`] does from a [`ForestRegressor`].
#[derive(Debug, Clone, PartialEq)]
pub struct ExtraTreesClassifier {
    pub(crate) settings: Settings,
}

impl Default for ExtraTreesClassifier {
    fn default() -> Self {
        Self { settings: extra_trees(Criterion::Gini, MaxFeatures::Sqrt) }
    }
}

settings! {
    impl ExtraTreesClassifier as "extra-trees", "Extremely randomized trees",
        with [growth_settings, forest_settings, class_settings], check Self::check_criterion,
        search [max_features: "sqrt,0.5,all", min_samples_leaf: [1, 3, 10]] {}
}

settings! {
    fn forest_settings for ForestRegressor, ForestClassifier, ExtraTreesRegressor, ExtraTreesClassifier {
        /// The number of trees. The default is 100.
        n_estimators: usize => settings.n_estimators;
        /// Whether each tree draws its rows with replacement. By default a random forest does, and
        /// extra trees do not.
        bootstrap: bool => settings.bootstrap;
        /// Whether to find the [out-of-bag](crate::OutOfBag) predictions and score, which needs
        /// `bootstrap`. By default they are not found.
        oob_score: bool => settings.oob_score;
        /// How many rows each tree draws, which needs `bootstrap`. By default it draws as many as
        /// there are.
        max_samples: impl Into<RowCount> => settings.max_samples = Some(max_samples.into());
    }
}

settings! {
    fn threshold_settings for ForestRegressor, ForestClassifier {
        /// Whether to try every threshold on data of any size.
        ///
        /// By default, on more than 10,000 rows, a node tries up to 256 thresholds spread over its
        /// own range of each column. They close in as the tree descends, so any two values can
        /// still be parted.
        exact: bool => settings.exact;
    }
}
