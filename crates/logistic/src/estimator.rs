//! The settings of one fit.

use fitwright_core::partitioned::Partitioned;
use fitwright_core::{
    ClassWeight, Classification, Context, Dataset, Each, Fit, Label, Needs, Result, Spec,
    check_memory, ensure, group_alike, in_pool, map_bounded,
};
use fitwright_likelihood::{Data, Options, Solver};
use fitwright_linear::{StandardErrors, Summary};

use crate::LogisticModel;
use crate::training::Training;

/// Logistic regression. With row weights `w` it minimises
///
/// ```text
/// Σ w·log_loss + (l1_ratio·‖b‖₁ + ½·(1 − l1_ratio)·‖b‖²) / c
/// ```
///
/// over the slopes `b` and the intercepts, which have no penalty. That is scikit-learn's objective
/// divided by `c`. Two classes have one vector of slopes, for the second class; more have one
/// each, under a softmax.
///
/// A fit returns the optimum or an error. The columns' units affect what the penalty means, but
/// not whether the fit converges.
#[derive(Debug, Clone, PartialEq)]
pub struct Logistic {
    pub(crate) c: f64,
    pub(crate) l1_ratio: f64,
    pub(crate) fit_intercept: bool,
    pub(crate) class_weight: ClassWeight,
    pub(crate) options: Options,
}

/// The settings that [`Logistic`] shares with [`LogisticCv`](crate::LogisticCv), which holds one in
/// the field given.
macro_rules! shared_settings {
    ($([$generic:ident])? $type:ident $(, $base:ident)?) => {
        fitwright_core::settings! {
            fn solver_settings for $([$generic])? $type $(<$generic>)? {
                /// Whether to fit intercepts. The default is `true`.
                fit_intercept: bool => $($base.)? fit_intercept;
                /// Weights for whole classes, which multiply any row weights.
                class_weight: fitwright_core::ClassWeight => $($base.)? class_weight;
                /// How to find the optimum. The default is [`Solver::Auto`](crate::Solver::Auto).
                solver: $crate::Solver => $($base.)? options.solver;
                /// How far above its minimum the objective may be, as a share of it. The default is 1e-8.
                tol: f64 => $($base.)? options.tol;
                /// The most steps, or for saga epochs. The default is 10,000.
                max_iter: usize => $($base.)? options.max_iter;
                /// Whether `max_iter` is a fixed budget, at the end of which there is a model
                /// instead of an error. The default is `false`.
                accept_unconverged: bool => $($base.)? options.accept_unconverged;
                /// The seed of the order in which saga takes the rows. The default is 0.
                seed: u64 => $($base.)? options.seed;
            }
        }
    };
}
pub(crate) use shared_settings;

shared_settings!(Logistic);

fitwright_core::settings! {
    impl Logistic as "logistic", "Logistic regression", with [solver_settings],
        search [c: fitwright_core::spec::penalty_grid(-4, 3)] {
        /// The inverse of the penalty's strength. Infinity means no penalty.
        c: f64 => c;
        /// The share of the penalty that is L1: from 0, the default, to 1 for the sparsest slopes.
        l1_ratio: f64 => l1_ratio;
    }
}

impl Logistic {
    /// An L2 penalty with `c` = 1.
    pub fn new() -> Self {
        Self {
            c: 1.0,
            l1_ratio: 0.0,
            fit_intercept: true,
            class_weight: ClassWeight::Uniform,
            options: Options::default(),
        }
    }

    /// No penalty: the maximum-likelihood fit. It is an error if the classes are separable.
    pub fn unpenalized() -> Self {
        Self::new().c(f64::INFINITY)
    }

    /// Fits two classes, and gives classical standard errors, tests and odds ratios.
    /// [`Summary::of`] gives robust ones.
    ///
    /// Where only some rows are separable, it has the estimates that exist, and names the others.
    ///
    /// # Errors
    /// With a penalty, class weights or more than two classes, for which those would not hold.
    pub fn summary<L: Label>(&self, data: &Dataset<'_, Classification<L>>) -> Result<Summary> {
        self.check()?;
        let (c, n_classes) = (self.c, data.classes().len());
        ensure!(
            c == f64::INFINITY,
            Setting("c"),
            "standard errors need a fit without a penalty, but c is {c}; use `Logistic::unpenalized()`"
        );
        ensure!(
            self.class_weight == ClassWeight::Uniform,
            Setting("class_weight"),
            "standard errors would count the class_weight as more rows; leave it out"
        );
        ensure!(
            n_classes <= 2,
            Unsupported,
            "a summary is for 2 classes, but there are {n_classes}"
        );
        check_memory::<[f64; 4]>("the work on a Hessian", &[data.n_columns() + 1; 2])?;
        let training = Training::new(self, Data::Whole(data))?;
        let optimum = training.optimum(self, None, &Context::new())?;
        Summary::of(&training.model(self, &optimum), data, StandardErrors::Classical)
    }

    pub(crate) fn check(&self) -> Result<()> {
        ensure!(self.c > 0.0, Setting("c"), "c must be above 0, but is {}", self.c);
        self.options.check(self.l1_ratio)
    }
}

impl Default for Logistic {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Label> Fit<Classification<L>> for Logistic {
    type Model = LogisticModel<L>;

    fn fit_with(
        &self,
        data: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<Self::Model> {
        self.check()?;
        let fit = || Training::new(self, Data::Whole(data))?.fit(self, &mut None, cx);
        in_pool(data.features().is_large(), fit)
    }

    fn check_partitioned(&self) -> Result<()> {
        ensure!(
            self.options.solver != Solver::Saga,
            Unsupported,
            "the solver saga cannot be fitted over partitions; the others can"
        );
        self.check()
    }

    fn fit_partitioned(
        &self,
        data: &Partitioned<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<Self::Model> {
        self.check()?;
        Training::new(self, Data::Partitioned(data, cx))?.fit(self, &mut None, cx)
    }

    fn needs(&self) -> Needs {
        match self.c.is_finite() {
            true => Needs::PENALIZED,
            false => Needs::UNPENALIZED,
        }
    }

    /// Settings that differ only in `c` are fitted in turn from the strongest penalty, each
    /// starting at the optimum before it.
    fn fit_many(
        all: &[&Self],
        data: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
        each: &Each<'_, Self::Model>,
    ) {
        let paths = group_alike(all, |a, b| Self { c: b.c, ..(*a).clone() } == **b);
        let fit_path = |number: usize| {
            let mut path = paths[number].clone();
            path.sort_by(|&a, &b| all[a].c.total_cmp(&all[b].c));
            let (training, mut start) = (Training::new(all[path[0]], Data::Whole(data)), None);
            for position in path {
                let model = all[position].check().and_then(|()| {
                    training.as_ref().map_err(Clone::clone)?.fit(all[position], &mut start, cx)
                });
                each(position, model);
            }
        };
        in_pool(data.features().is_large(), || map_bounded(paths.len(), fit_path));
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
