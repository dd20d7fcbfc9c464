//! Compositions of every estimator and step, with settings in and out of range.

use fitwright::core::{AnyStep, Random, Task};
use fitwright::experiment::Classes;
use fitwright::prelude::*;

use super::pick;

/// Draws estimators, and keeps a description of each part for the message of a failure.
pub(super) struct Maker {
    pub(super) random: Random,
    pub(super) parts: Vec<String>,
}

/// The value with a few of the listed builder methods called, each on a draw of the given kind.
macro_rules! vary {
    ($maker:ident, $value:expr $(; $($method:ident: $draw:ident),*)*) => {{
        let value = $value;
        $($(let value = if $maker.random.below(5) == 0 { value.$method($maker.$draw()) } else { value };)*)*
        $maker.parts.push(format!("{value:?}"));
        value
    }};
}

macro_rules! tree {
    ($maker:ident, $value:expr $(; $($more:tt)*)?) => {
        vary!($maker, $value; criterion: criterion, max_depth: count, max_leaves: count,
            min_samples_split: count, min_samples_leaf: count, min_samples_leaf: number,
            min_impurity_decrease: number, max_features: count, max_features: number,
            ccp_alpha: number $(; $($more)*)?).boxed()
    };
}

macro_rules! forest {
    ($maker:ident, $type:ty $(, $($more:tt)*)?) => {
        tree!($maker, <$type>::new().n_estimators(3); n_estimators: count, bootstrap: flag,
            max_samples: count, max_samples: number, oob_score: flag $(, $($more)*)?)
    };
}

macro_rules! boost {
    ($maker:ident, $value:expr; $($more:tt)*) => {
        vary!($maker, $value; n_estimators: count, learning_rate: number, max_depth: count,
            max_leaves: count, min_samples_leaf: count, l1: number, l2: number, min_gain: number,
            subsample: number, max_features: number, random_thresholds: flag,
            category_penalty: number, max_bins: count, early_stopping: count,
            validation_fraction: number; $($more)*).boxed()
    };
}

impl Maker {
    fn flag(&mut self) -> bool {
        self.random.below(2) == 0
    }

    fn count(&mut self) -> usize {
        pick(&mut self.random, &[0, 1, 1, 2, 2, 2, 3, 3, 5, 5, 17, 300, 1 << 40, usize::MAX])
    }

    fn number(&mut self) -> f64 {
        let wild = [-1.0, 1e-300, 1e300, f64::MAX, f64::INFINITY, f64::NAN];
        let tame = [0.0, 1e-9, 0.01, 0.3, 0.5, 0.9, 1.0, 1e6];
        if self.random.below(5) == 0 {
            pick(&mut self.random, &wild)
        } else {
            pick(&mut self.random, &tame)
        }
    }

    fn numbers(&mut self) -> Vec<f64> {
        (0..self.random.below(4)).map(|_| self.number()).collect()
    }

    fn folds(&mut self) -> KFold {
        KFold::new(self.count().min(17))
    }

    fn criterion(&mut self) -> Criterion {
        use Criterion::*;
        pick(&mut self.random, &[Gini, Entropy, SquaredError, AbsoluteError, AbsoluteError])
    }

    fn loss(&mut self) -> Loss {
        let (huber, quantile) = (Loss::Huber(self.number()), Loss::Quantile(self.number()));
        pick(&mut self.random, &[Loss::Absolute, huber, quantile, Loss::Poisson, Loss::Gamma])
    }

    fn solver(&mut self) -> Solver {
        pick(&mut self.random, &[Solver::Newton, Solver::Lbfgs, Solver::Saga])
    }

    fn class_weight(&mut self) -> ClassWeight {
        let given = ClassWeight::Given(vec![("0".to_owned(), self.number())]);
        pick(&mut self.random, &[ClassWeight::Balanced, given])
    }

    fn votes(&mut self) -> NeighborWeights {
        NeighborWeights::Distance
    }

    fn distance(&mut self) -> Distance {
        Distance::Manhattan
    }

    fn search(&mut self) -> NeighborSearch {
        pick(&mut self.random, &[NeighborSearch::KdTree, NeighborSearch::BruteForce])
    }

    fn calibration(&mut self) -> Calibration {
        use Calibration::*;
        pick(&mut self.random, &[Sigmoid, Isotonic, Temperature])
    }

    fn function(&mut self) -> Function {
        use Function::*;
        let function = pick(&mut self.random, &[Log, Log10, Log1p, Sqrt, Asinh]);
        vary!(self, function)
    }

    fn step<T: Task>(&mut self) -> AnyStep<T> {
        match self.random.below(11) {
            0 => vary!(self, StandardScaler::new(); center: flag, scale: flag).boxed(),
            1 => vary!(self, MinMaxScaler::new().range(self.number(), self.number())).boxed(),
            2 => vary!(self, MaxAbsScaler::new()).boxed(),
            3 => vary!(self, RobustScaler::new()).boxed(),
            4 => vary!(self, Imputer::mean(); indicators: flag).boxed(),
            5 => vary!(self, Imputer::median(); indicators: flag).boxed(),
            6 => vary!(self, Imputer::most_frequent()).boxed(),
            7 => vary!(self, OneHot::new(); drop_first: flag, min_count: count, max_levels: count, sparse: flag).boxed(),
            8 => vary!(self, Ordinal::new(); refuse_unseen: flag).boxed(),
            9 => {
                let degree = pick(&mut self.random, &[0, 1, 1 << 40, usize::MAX]);
                vary!(self, Polynomial::new(degree); interactions_only: flag).boxed()
            }
            _ => self.function().boxed(),
        }
    }

    pub(super) fn regressor(&mut self) -> AnyEstimator<Regression> {
        match self.random.below(21) {
            0 => vary!(self, Ols::new(); fit_intercept: flag).boxed(),
            1 => vary!(self, Ridge::new(); fit_intercept: flag, alpha: number, standardize: flag).boxed(),
            2 => vary!(self, RidgeCv::new(); alphas: numbers, n_alphas: count, eps: number, folds: folds, standardize: flag).boxed(),
            3 => vary!(self, RidgeCv::new().folds(LeaveOneOut); alphas: numbers, fit_intercept: flag).boxed(),
            4 | 5 => vary!(self, ElasticNet::new(); alpha: number, l1_ratio: number, positive: flag, penalty_factors: numbers, tol: number, max_iter: count, standardize: flag).boxed(),
            6 => vary!(self, ElasticNetCv::new().n_alphas(8); alphas: numbers, n_alphas: count, eps: number, l1_ratios: numbers, positive: flag, folds: folds, standardize: flag).boxed(),
            7 => tree!(self, TreeRegressor::new()),
            8 => forest!(self, ForestRegressor, exact: flag),
            9 => forest!(self, ExtraTreesRegressor),
            10 => boost!(self, BoostRegressor::new(); loss: loss),
            11 | 12 => boost!(self, BoostRegressor::new().n_estimators(4).loss(self.loss());),
            13 => vary!(self, KnnRegressor::new(); n_neighbors: count, weights: votes, distance: distance, search: search).boxed(),
            14 => vary!(self, Conformal::new(self.regressor()); coverage: number, folds: folds).boxed(),
            15 => TransformedTarget::new(self.function(), self.regressor()).boxed(),
            16 => {
                let candidates = [self.regressor(), self.regressor()];
                let search = GridSearch::new(0..2, move |i: usize| candidates[i].clone());
                vary!(self, search.metric(Rmse); folds: folds).boxed()
            }
            17 => vary!(self, TargetEncoder::new(); smoothing: number, folds: folds).then(self.regressor()).boxed(),
            _ => self.step::<Regression>().then(self.regressor()).boxed(),
        }
    }

    pub(super) fn classifier(&mut self) -> AnyEstimator<Classes> {
        match self.random.below(18) {
            0..=2 => vary!(self, Logistic::new().solver(self.solver()); c: number, l1_ratio: number, tol: number, max_iter: count, fit_intercept: flag, class_weight: class_weight, accept_unconverged: flag).boxed(),
            3 => vary!(self, Logistic::unpenalized(); solver: solver).boxed(),
            4 => vary!(self, LogisticCv::new().n_cs(3); cs: numbers, n_cs: count, l1_ratios: numbers, folds: folds, class_weight: class_weight).boxed(),
            5 => tree!(self, TreeClassifier::new(); class_weight: class_weight),
            6 => forest!(self, ForestClassifier, exact: flag, class_weight: class_weight),
            7 => forest!(self, ExtraTreesClassifier),
            8 => boost!(self, BoostClassifier::new();),
            9 => boost!(self, BoostClassifier::new().n_estimators(4); class_weight: class_weight),
            10 => vary!(self, KnnClassifier::new(); n_neighbors: count, weights: votes, distance: distance, search: search, class_weight: class_weight).boxed(),
            11 => vary!(self, Conformal::new(self.classifier()); coverage: number, folds: folds).boxed(),
            12 => vary!(self, Calibrated::new(self.classifier()).method(self.calibration()); folds: folds).boxed(),
            13 => TunedThreshold::new(self.classifier(), Accuracy).boxed(),
            14 => {
                let candidates = [self.classifier(), self.classifier()];
                let search = GridSearch::new(0..2, move |i: usize| candidates[i].clone());
                let halving = vary!(self, Halving::new(); factor: count, min_rows: count);
                search.metric((LogLoss, RocAuc)).halving(halving).boxed()
            }
            _ => self.step::<Classes>().then(self.classifier()).boxed(),
        }
    }
}
