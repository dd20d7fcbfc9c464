//! The candidates, in the order in which they are tried.

use fitwright_boost::{BoostClassifier, BoostRegressor};
use fitwright_core::{AnyEstimator, Classification, Dataset, Fit, Label, Regression, Step, Task};
use fitwright_linear::RidgeCv;
use fitwright_logistic::LogisticCv;
use fitwright_preprocess::{Imputer, OneHot, StandardScaler};

/// The most rounds of any booster.
const MOST_ROUNDS: usize = 5000;
/// The histogram updates of a second, roughly, for each thread. It only picks learning rates.
const UPDATES_PER_SECOND: f64 = 4e8;

/// The settings of a booster. Defaults that depend on `n_estimators` are all overridden.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Trees {
    learning_rate: f64,
    max_leaves: usize,
    min_samples_leaf: usize,
    max_features: f64,
    subsample: f64,
    random_thresholds: bool,
    /// Its default follows the weights alone.
    l2: Option<f64>,
}

const USUAL: Trees = Trees {
    learning_rate: 0.04,
    max_leaves: 24,
    min_samples_leaf: 5,
    max_features: 0.45,
    subsample: 1.0,
    random_thresholds: false,
    l2: None,
};
const LARGE: Trees = Trees { max_leaves: 63, min_samples_leaf: 20, max_features: 0.7, ..USUAL };
const SMOOTH: Trees = Trees { max_leaves: 10, max_features: 0.4, random_thresholds: true, ..USUAL };
const DEEP_SMOOTH: Trees = Trees { max_leaves: 80, max_features: 0.6, subsample: 0.8, ..SMOOTH };
const SHALLOW: Trees = Trees { learning_rate: 0.06, max_leaves: 4, subsample: 0.8, ..USUAL };
const SHALLOW_SMOOTH: Trees =
    Trees { learning_rate: 0.08, max_leaves: 4, max_features: 0.3, subsample: 0.7, ..SMOOTH };
const REGULARIZED: Trees = Trees {
    max_leaves: 12,
    min_samples_leaf: 40,
    max_features: 0.25,
    subsample: 0.6,
    l2: Some(20.0),
    ..USUAL
};
const DEEP: Trees =
    Trees { max_leaves: 128, min_samples_leaf: 20, max_features: 0.3, subsample: 0.75, ..USUAL };
const GREEDY: Trees =
    Trees { max_leaves: 16, min_samples_leaf: 2, max_features: 1.0, subsample: 0.6, ..USUAL };

#[derive(Debug, Clone, Copy)]
enum Kind {
    /// A booster that stops early on its fold's test rows.
    Booster(Trees),
    /// The default booster, which chooses its rounds and the size of its trees on inner folds.
    DefaultBooster,
    Linear,
}

/// One entry of the portfolio.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate {
    pub(crate) name: &'static str,
    /// The least time that it is likely to take, as a multiple of the first candidate's.
    pub(crate) cost: f64,
    kind: Kind,
    seed: u64,
}

impl Candidate {
    /// Whether it stops early on the rows that it is judged on.
    pub(crate) fn validates(&self) -> bool {
        matches!(self.kind, Kind::Booster(_))
    }

    /// The estimator. `rounds` is the most for a booster that [validates](Self::validates).
    pub(crate) fn estimator<T: Members>(&self, rounds: Option<usize>) -> AnyEstimator<T> {
        match self.kind {
            Kind::Booster(trees) => {
                T::booster(Some((trees, rounds.unwrap_or(MOST_ROUNDS))), self.seed)
            }
            Kind::DefaultBooster => T::booster(None, self.seed),
            Kind::Linear => {
                let one_hot = OneHot::new().min_count(2).max_levels(200);
                let steps =
                    StandardScaler::new().then(one_hot).then(Imputer::mean().indicators(true));
                Fit::boxed(steps.then(T::linear()))
            }
        }
    }

    /// The default booster, which needs no folds.
    pub(crate) fn default_booster(seed: u64) -> Self {
        Self { name: "boost", cost: 1.0, kind: Kind::DefaultBooster, seed }
    }
}

/// The candidates that suit these rows, the first of them within about so many `seconds`.
pub(crate) fn portfolio<T: Task>(data: &Dataset<'_, T>, seconds: f64, seed: u64) -> Vec<Candidate> {
    let (n_rows, n_classes) = (data.n_rows(), data.task().class_names().len());
    let per_row = match data.features().matrix() {
        fitwright_core::Matrix::Sparse(x) => x.values().len() / n_rows,
        _ => data.n_columns(),
    };
    let updates =
        n_rows as f64 * (per_row + 8) as f64 * if n_classes > 2 { n_classes as f64 } else { 1.0 };
    // A booster needs some 60 / rate rounds, so few rounds call for a higher rate.
    let rounds = seconds * rayon::current_num_threads() as f64 * UPDATES_PER_SECOND / updates;
    let least_rate = [0.06, 0.1, 0.15, 0.2].into_iter().rev().find(|rate| rounds < 90.0 / rate);
    let booster = |name, cost, trees: Trees| {
        let learning_rate = trees.learning_rate.max(least_rate.unwrap_or(0.0));
        let min_samples_leaf = (n_rows / 20).clamp(1, trees.min_samples_leaf);
        (name, cost, Kind::Booster(Trees { learning_rate, min_samples_leaf, ..trees }))
    };
    let usual = booster("boost", 1.0, if n_rows < 100_000 { USUAL } else { LARGE });
    let smooth = booster("boost, smooth", 0.7, SMOOTH);
    let deep_smooth = booster("boost, deep and smooth", 1.2, DEEP_SMOOTH);
    let shallow = booster("boost, shallow", 0.6, SHALLOW);
    let deep = booster("boost, deep", 1.2, DEEP);
    let greedy = booster("boost, all columns", 0.8, GREEDY);
    let linear = ("linear", 0.2, Kind::Linear);
    let regularized = booster("boost, regularized", 0.6, REGULARIZED);
    let shallow_smooth = booster("boost, shallow and smooth", 0.5, SHALLOW_SMOOTH);
    let entries = match n_rows {
        // A fold of so few rows is too noisy to stop on, and inner folds cost little.
        ..400 if updates < 1e5 && rounds > 1e5 => {
            vec![("boost", 1.0, Kind::DefaultBooster), linear]
        }
        ..10_000 => {
            vec![usual, regularized, linear, smooth, shallow, deep_smooth, shallow_smooth, greedy]
        }
        10_000..100_000 => {
            vec![usual, deep_smooth, regularized, deep, smooth, linear, shallow, greedy]
        }
        _ => vec![usual, deep, deep_smooth, greedy, smooth],
    };
    let candidate = |((name, cost, kind), offset)| Candidate {
        name,
        cost,
        kind,
        seed: seed.wrapping_add(offset),
    };
    entries.into_iter().zip(0..).map(candidate).collect()
}

/// A task's estimators.
pub(crate) trait Members: Task {
    /// A booster with these trees and most rounds, or else the default one.
    fn booster(settings: Option<(Trees, usize)>, seed: u64) -> AnyEstimator<Self>;
    fn linear() -> AnyEstimator<Self>;
}

macro_rules! booster {
    ($booster:ident) => {
        fn booster(settings: Option<(Trees, usize)>, seed: u64) -> AnyEstimator<Self> {
            let booster = $booster::new().seed(seed);
            let Some((trees, rounds)) = settings else { return booster.boxed() };
            let booster = trees.l2.into_iter().fold(booster, $booster::l2);
            booster
                .n_estimators(rounds)
                .learning_rate(trees.learning_rate)
                .max_leaves(trees.max_leaves)
                .min_samples_leaf(trees.min_samples_leaf)
                .max_features(trees.max_features)
                .subsample(trees.subsample)
                .random_thresholds(trees.random_thresholds)
                .boxed()
        }
    };
}

impl Members for Regression {
    booster!(BoostRegressor);

    fn linear() -> AnyEstimator<Self> {
        RidgeCv::new().n_alphas(20).boxed()
    }
}

impl<L: Label> Members for Classification<L> {
    booster!(BoostClassifier);

    fn linear() -> AnyEstimator<Self> {
        LogisticCv::new().cs([0.01, 0.1, 1.0, 10.0]).boxed()
    }
}
