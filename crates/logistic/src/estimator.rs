//! The settings of one fit.

use fitwright_core::{
    ClassWeight, Classification, Context, Dataset, Each, Fit, Label, Needs, Result, Spec, ensure,
    group_alike, map_bounded,
};

use crate::solver::Options;
use crate::training::Training;
use crate::{LogisticModel, LogisticSummary, Solver};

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
                /// The share of the objective that may be left to gain. The default is 1e-8.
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

impl fitwright_core::spec::NamedVariants for Solver {}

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
            options: Options {
                solver: Solver::Auto,
                tol: 1e-8,
                max_iter: None,
                accept_unconverged: false,
                seed: 0,
            },
        }
    }

    /// No penalty: the maximum-likelihood fit. It is an error if the classes are separable.
    pub fn unpenalized() -> Self {
        Self::new().c(f64::INFINITY)
    }

    /// Fits two classes, and gives standard errors, tests and odds ratios with the model.
    ///
    /// # Errors
    /// With a penalty, class weights or more than two classes, for which those would not hold.
    pub fn summary<L: Label>(
        &self,
        data: &Dataset<'_, Classification<L>>,
    ) -> Result<LogisticSummary<L>> {
        self.check()?;
        LogisticSummary::new(self, data)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let Self { c, l1_ratio, options: Options { solver, tol, max_iter, .. }, .. } = *self;
        ensure!(c > 0.0, Setting("c"), "c must be above 0, but is {c}");
        ensure!(
            (0.0..=1.0).contains(&l1_ratio),
            Setting("l1_ratio"),
            "l1_ratio must be from 0 to 1, but is {l1_ratio}"
        );
        ensure!(
            tol > 0.0 && tol < 1.0,
            Setting("tol"),
            "tol must be between 0 and 1, but is {tol}"
        );
        ensure!(max_iter != Some(0), Setting("max_iter"), "max_iter must be at least 1, but is 0");
        ensure!(
            solver != Solver::Lbfgs || l1_ratio == 0.0,
            Setting,
            "the solver lbfgs needs an l1_ratio of 0, but it is {l1_ratio}; the others take any"
        );
        Ok(())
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
        let (fitted, _) = Training::new(self, data)?.fit(self, None, cx)?;
        Ok(LogisticModel::new(data.signature(), fitted))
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
        map_bounded(paths.len(), |number| {
            let mut path = paths[number].clone();
            path.sort_by(|&a, &b| all[a].c.total_cmp(&all[b].c));
            let (training, mut start) = (Training::new(all[path[0]], data), None);
            for position in path {
                let fit = all[position].check().and_then(|()| {
                    training.as_ref().map_err(Clone::clone)?.fit(all[position], start.clone(), cx)
                });
                let model = fit.map(|(fitted, optimum)| {
                    start = Some(optimum.coefficients);
                    LogisticModel::new(data.signature(), fitted)
                });
                each(position, model);
            }
        });
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
