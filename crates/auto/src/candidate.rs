//! One entry of the portfolio, and the estimator that it stands for.

use fitwright_boost::{BoostClassifier, BoostRegressor, Loss};
use fitwright_core::{AnyEstimator, Classification, Fit, Label, Regression, Step, Task};
use fitwright_ensemble::{Blend, Residual};
use fitwright_linear::RidgeCv;
use fitwright_logistic::LogisticCv;
use fitwright_metrics::MeanBaseline;
use fitwright_mlp::{MlpClassifier, MlpRegressor};
use fitwright_preprocess::{Arithmetic, Imputer, OneHot, StandardScaler};

/// The settings of a booster. Defaults that depend on `n_estimators` are all overridden.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Trees {
    pub(crate) rounds: usize,
    pub(crate) learning_rate: f64,
    pub(crate) max_leaves: usize,
    pub(crate) vary_trees: bool,
    pub(crate) random_thresholds: Option<bool>,
    pub(crate) min_samples_leaf: usize,
    pub(crate) max_features: f64,
    pub(crate) subsample: f64,
    pub(crate) l2: f64,
    pub(crate) path_smoothing: f64,
    pub(crate) category_penalty: f64,
    pub(crate) start: Start,
}

/// What comes before a booster.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Start {
    Nothing,
    /// The step [`Arithmetic`].
    Arithmetic,
    /// The linear candidate, whose residuals the booster learns.
    Linear,
}

/// The settings of a neural network.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Layers {
    pub(crate) epochs: usize,
    pub(crate) width: usize,
    pub(crate) depth: usize,
    pub(crate) knots: usize,
    pub(crate) learning_rate: f64,
    pub(crate) weight_decay: f64,
    pub(crate) dropout: f64,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Kind {
    Booster(Trees),
    /// The default booster, which chooses its rounds and the size of its trees on inner folds.
    DefaultBooster,
    Network(Layers),
    Linear,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    /// The least time that it is likely to take, as a multiple of the first candidate's.
    pub(crate) cost: f64,
    /// Whether it stops early on the rows that it is judged on.
    pub(crate) validates: bool,
    /// Whether the target is a count over an exposure.
    pub(crate) is_rate: bool,
    pub(crate) seed: u64,
}

impl Candidate {
    pub(crate) fn estimator<T: Members>(&self) -> AnyEstimator<T> {
        match self.kind {
            Kind::Booster(trees) => {
                let booster = T::booster(Some(trees), self);
                match trees.start {
                    Start::Nothing => booster,
                    Start::Arithmetic => Fit::boxed(Arithmetic::new().then(booster)),
                    Start::Linear => T::after_linear(booster),
                }
            }
            Kind::DefaultBooster => T::booster(None, self),
            Kind::Network(layers) => T::network(layers, self.seed),
            Kind::Linear => prepared_linear(),
        }
    }

    pub(crate) fn is_wide_network(&self) -> bool {
        matches!(self.kind, Kind::Network(Layers { width: 128.., .. }))
    }

    /// The same candidate with so many rounds or epochs, or that many at most if it validates.
    pub(crate) fn lasting(self, count: usize) -> Self {
        let kind = match self.kind {
            Kind::Booster(trees) => Kind::Booster(Trees { rounds: count, ..trees }),
            Kind::Network(layers) => Kind::Network(Layers { epochs: count, ..layers }),
            Kind::DefaultBooster | Kind::Linear => self.kind,
        };
        Self { kind, ..self }
    }

    /// The estimator for all rows, given the rounds or epochs that a fold `kept`.
    pub(crate) fn for_all_rows<T: Members>(&self, kept: Option<usize>) -> AnyEstimator<T> {
        // All rows bear a little more fitting than those of a fold.
        let more = kept.filter(|_| self.validates).map(|kept| 1 + kept + kept / 8);
        let whole = more.map_or(*self, |count| self.lasting(count));
        if !matches!(self.kind, Kind::Network(_)) {
            return whole.estimator();
        }
        // One network depends too much on its seed, and here there is no bag to steady it.
        let twin = Self { seed: !self.seed, ..whole };
        Blend::new([whole.estimator(), twin.estimator()]).weights([1.0; 2]).boxed()
    }
}

/// The task's linear estimator, after the steps that it needs.
fn prepared_linear<T: Members>() -> AnyEstimator<T> {
    let one_hot = OneHot::new().min_count(2).max_levels(200);
    let steps = StandardScaler::new().then(one_hot).then(Imputer::mean().indicators(true));
    Fit::boxed(steps.then(T::linear()))
}

/// A task's estimators.
pub(crate) trait Members: Task {
    /// A booster with these trees, or else the default one.
    fn booster(trees: Option<Trees>, candidate: &Candidate) -> AnyEstimator<Self>;
    fn network(layers: Layers, seed: u64) -> AnyEstimator<Self>;
    fn linear() -> AnyEstimator<Self>;

    /// The booster on the residuals of a linear model, where the task has residuals.
    fn after_linear(booster: AnyEstimator<Self>) -> AnyEstimator<Self> {
        booster
    }

    /// What predicts the mean target, where the task has one.
    fn mean() -> Option<AnyEstimator<Self>> {
        None
    }
}

/// The two tasks' boosters have the same builder methods, but no trait in common.
macro_rules! with_trees {
    ($booster:expr, $trees:expr) => {{
        let Some(trees) = $trees else { return $booster.boxed() };
        let random = trees.random_thresholds.into_iter();
        (random.fold($booster, |booster, is_random| booster.random_thresholds(is_random)))
            .n_estimators(trees.rounds)
            .learning_rate(trees.learning_rate)
            .max_leaves(trees.max_leaves)
            .vary_trees(trees.vary_trees)
            .min_samples_leaf(trees.min_samples_leaf)
            .max_features(trees.max_features)
            .subsample(trees.subsample)
            .l2(trees.l2)
            .path_smoothing(trees.path_smoothing)
            .category_penalty(trees.category_penalty)
            .boxed()
    }};
}

/// So have their networks.
macro_rules! with_layers {
    ($network:expr, $layers:expr) => {
        $network
            .epochs($layers.epochs)
            .width($layers.width)
            .depth($layers.depth)
            .knots($layers.knots)
            .learning_rate($layers.learning_rate)
            .weight_decay($layers.weight_decay)
            .dropout($layers.dropout)
            .boxed()
    };
}

impl Members for Regression {
    fn booster(trees: Option<Trees>, candidate: &Candidate) -> AnyEstimator<Self> {
        let loss = if candidate.is_rate { Loss::Poisson } else { Loss::Squared };
        with_trees!(BoostRegressor::new().loss(loss).seed(candidate.seed), trees)
    }

    fn network(layers: Layers, seed: u64) -> AnyEstimator<Self> {
        with_layers!(MlpRegressor::new().seed(seed), layers)
    }

    fn linear() -> AnyEstimator<Self> {
        RidgeCv::new().n_alphas(20).boxed()
    }

    fn after_linear(booster: AnyEstimator<Self>) -> AnyEstimator<Self> {
        Residual::new(prepared_linear(), booster).boxed()
    }

    fn mean() -> Option<AnyEstimator<Self>> {
        Some(MeanBaseline.boxed())
    }
}

impl<L: Label> Members for Classification<L> {
    fn booster(trees: Option<Trees>, candidate: &Candidate) -> AnyEstimator<Self> {
        with_trees!(BoostClassifier::new().seed(candidate.seed), trees)
    }

    fn network(layers: Layers, seed: u64) -> AnyEstimator<Self> {
        with_layers!(MlpClassifier::new().seed(seed), layers)
    }

    fn linear() -> AnyEstimator<Self> {
        LogisticCv::new().cs([0.01, 0.1, 1.0, 10.0]).boxed()
    }
}
