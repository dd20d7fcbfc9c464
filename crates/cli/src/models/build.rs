//! Each model's estimator and the keys that it takes.

use fitwright::core::bail;
use fitwright::experiment::{Classes, TableTask};
use fitwright::prelude::*;
use fitwright::tree::RowCount;

use super::metric::{self, AnyMetric};
use super::settings::keys;
use super::value::{Folds, Value};
use super::{Model, Settings};

/// A task for which the command can build estimators and metrics.
pub(crate) trait Buildable: TableTask {
    /// One model of each family, for `compare`.
    const FAMILIES: &[Model];

    fn build(settings: &Settings) -> Result<AnyEstimator<Self>>;

    /// The metric with this name, or the task's default.
    fn metric(name: Option<&str>) -> Result<AnyMetric<AnyModel<Self>>>;
}

/// Applies the settings to a new estimator, which has the keys of the listed groups.
macro_rules! build {
    ($settings:ident, $type:ty $(, $group:ident)*) => {
        $settings.apply(<$type>::new(), [$(group!($group, $type)),*])
    };
}

macro_rules! group {
    (intercept, $e:ty) => { keys!($e; fit_intercept: bool) };
    (alpha, $e:ty) => { keys!($e; alpha: f64, standardize: bool) };
    (alphas, $e:ty) => { keys!($e; alphas: Vec<f64>, n_alphas: usize, eps: f64, folds: Folds, standardize: bool) };
    (l1, $e:ty) => { keys!($e; positive: bool, penalty_factors: Vec<f64>, tol: f64, max_iter: usize) };
    (l1_ratio, $e:ty) => { keys!($e; l1_ratio: f64) };
    (l1_ratios, $e:ty) => { keys!($e; l1_ratio: f64, l1_ratios: Vec<f64>) };
    (classes, $e:ty) => { keys!($e; class_weight: ClassWeight) };
    (c, $e:ty) => { keys!($e; c: f64) };
    (cs, $e:ty) => { keys!($e; cs: Vec<f64>, n_cs: usize, folds: Folds, metric: AnyMetric<LogisticModel<String>>) };
    (solver, $e:ty) => { keys!($e; solver: Solver, tol: f64, max_iter: usize, accept_unconverged: bool, seed: u64) };
    (tree, $e:ty) => {
        keys!($e;
            criterion: Criterion, max_depth: usize, max_leaves: usize, min_samples_split: RowCount,
            min_samples_leaf: RowCount, min_impurity_decrease: f64, max_features: MaxFeatures,
            ccp_alpha: f64, seed: u64,
        )
    };
    (forest, $e:ty) => { keys!($e; n_estimators: usize, bootstrap: bool, max_samples: RowCount) };
    (exact, $e:ty) => { keys!($e; exact: bool) };
    (boost, $e:ty) => {
        keys!($e;
            n_estimators: usize, learning_rate: f64, max_depth: usize, max_leaves: usize,
            min_samples_leaf: usize, l1: f64, l2: f64, min_gain: f64, subsample: f64,
            max_features: f64, random_thresholds: bool, category_penalty: f64, max_bins: usize,
            early_stopping: usize, validation_fraction: f64, seed: u64,
        )
    };
    (monotone, $e:ty) => {
        vec![("monotone", |estimator: $e, text| {
            let constraints = Vec::<(String, Monotone)>::parse(text)?.into_iter();
            Ok(constraints.fold(estimator, |e, (column, way)| e.monotone(column, way)))
        })]
    };
    (loss, $e:ty) => { keys!($e; loss: Loss) };
    (knn, $e:ty) => { keys!($e; n_neighbors: usize, weights: NeighborWeights, distance: Distance, search: NeighborSearch) };
}

impl Buildable for Regression {
    const FAMILIES: &[Model] = &[
        Model::Baseline,
        Model::Ols,
        Model::RidgeCv,
        Model::LassoCv,
        Model::Tree,
        Model::Forest,
        Model::Boost,
        Model::Knn,
    ];

    fn build(settings: &Settings) -> Result<AnyEstimator<Self>> {
        match settings.model {
            Model::Baseline => build!(settings, MeanBaseline),
            Model::Ols => build!(settings, Ols, intercept),
            Model::Ridge => build!(settings, Ridge, intercept, alpha),
            Model::RidgeCv => build!(settings, RidgeCv, intercept, alphas),
            Model::Lasso => build!(settings, Lasso, intercept, alpha, l1),
            Model::LassoCv => build!(settings, LassoCv, intercept, alphas, l1),
            Model::ElasticNet => build!(settings, ElasticNet, intercept, alpha, l1, l1_ratio),
            Model::ElasticNetCv => build!(settings, ElasticNetCv, intercept, alphas, l1, l1_ratios),
            Model::Tree => build!(settings, TreeRegressor, tree),
            Model::Forest => build!(settings, ForestRegressor, tree, forest, exact),
            Model::ExtraTrees => build!(settings, ExtraTreesRegressor, tree, forest),
            Model::Boost => build!(settings, BoostRegressor, boost, monotone, loss),
            Model::Knn => build!(settings, KnnRegressor, knn),
            model @ (Model::Logistic | Model::LogisticCv) => {
                bail!(Setting, "{model} predicts classes, but the task is regression")
            }
        }
    }

    fn metric(name: Option<&str>) -> Result<AnyMetric<AnyRegressor>> {
        metric::for_numbers(name)
    }
}

impl Buildable for Classes {
    const FAMILIES: &[Model] =
        &[Model::Baseline, Model::Logistic, Model::Tree, Model::Forest, Model::Boost, Model::Knn];

    fn build(settings: &Settings) -> Result<AnyEstimator<Self>> {
        match settings.model {
            Model::Baseline => build!(settings, PriorBaseline),
            Model::Logistic => build!(settings, Logistic, intercept, classes, solver, c, l1_ratio),
            Model::LogisticCv => {
                type Cv = LogisticCv<AnyMetric<LogisticModel<String>>>;
                let keys = [
                    group!(intercept, Cv),
                    group!(classes, Cv),
                    group!(solver, Cv),
                    group!(cs, Cv),
                    group!(l1_ratios, Cv),
                ];
                settings.apply(LogisticCv::new().metric(metric::for_classes(None)?), keys)
            }
            Model::Tree => build!(settings, TreeClassifier, tree, classes),
            Model::Forest => build!(settings, ForestClassifier, tree, forest, exact, classes),
            Model::ExtraTrees => build!(settings, ExtraTreesClassifier, tree, forest, classes),
            Model::Boost => build!(settings, BoostClassifier, boost, monotone, classes),
            Model::Knn => build!(settings, KnnClassifier, knn, classes),
            model => bail!(Setting, "{model} predicts numbers, but the task is classification"),
        }
    }

    fn metric(name: Option<&str>) -> Result<AnyMetric<AnyClassifier>> {
        metric::for_classes(name)
    }
}
