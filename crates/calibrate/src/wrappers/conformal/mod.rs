//! Conformal prediction: intervals and sets that hold the truth at a chosen rate.

mod adaptive;
mod bound;
mod widths;

use std::sync::Arc;

pub use adaptive::AdaptiveConformal;
use fitwright_core::spec::{Construct, SettingInfo};
use fitwright_core::split::{Holdout, Splitter};
use fitwright_core::{AnyEstimator, Context, Dataset, Fit, Predict, Registry, Result, Spec, Task};

use super::fit_methods;
use super::held_out::{HeldOut, cross_fit};
use crate::fitted::conformal::bound::check_coverage;
use crate::{ConformalModel, Conformity};

/// An estimator whose model also gives [intervals](crate::PredictIntervals), if it is a regressor,
/// or [sets of classes](crate::PredictSets), if it is a classifier with probabilities.
///
/// It ranks the `n` held-out rows by their absolute error, or by the probability of their true
/// class, and allows new rows to be as bad as number `⌈coverage · (n + 1)⌉`. If new rows are drawn
/// as those were, at least that share of them is covered, however poor the model. This holds on
/// average over rows and over training sets, not for each kind of row.
///
/// ```
/// # use fitwright_calibrate::prelude::*;
/// # use fitwright_core::prelude::*;
/// # use fitwright_linear::prelude::*;
/// let data = fitwright_datasets::diabetes();
/// let model = Conformal::new(Ols::new()).coverage(0.8).fit(&data)?;
/// let first = model.predict_intervals(&data)?[0];
/// assert!(first.lower < first.prediction && first.prediction < first.upper);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Conformal<E> {
    estimator: E,
    coverage: f64,
    splitter: Arc<dyn Splitter>,
}

fitwright_core::settings! {
    impl[E] Conformal<E> as "conformal", "An estimator whose model also gives intervals, or sets of classes" {
        /// The share of new rows to cover, between 0 and 1. The default is 0.9.
        coverage: f64 => coverage;
        /// Which rows to hold out. One fold has the guarantee. Several folds use every row for both
        /// purposes, which suits small data; their coverage is close to the target but not proven.
        folds: impl Splitter + 'static => splitter = Arc::new(folds);
    }
}

impl<E> Conformal<E> {
    /// Covers 90% of new rows, and holds a random quarter of the rows out of the fit.
    pub fn new(estimator: E) -> Self {
        Self { estimator, coverage: 0.9, splitter: Arc::new(Holdout::new(0.25).unstratified()) }
    }

    fn check<T: Task>(&self, _: &Dataset<'_, T>) -> Result<()> {
        check_coverage(self.coverage)
    }

    fn wrap<T: Task, M: Predict<Task = T>>(
        &self,
        model: M,
        held_out: &HeldOut<T::Code>,
        _: &Dataset<'_, T>,
    ) -> Result<ConformalModel<M>> {
        Ok(ConformalModel::around(model, Conformity::fit::<T>(held_out, self.coverage)?))
    }
}

impl<T: Task> Construct for Conformal<AnyEstimator<T>> {
    fn arguments() -> Vec<SettingInfo> {
        vec![SettingInfo::estimator()]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        Ok(Self::new(spec.argument("estimator", registry)?))
    }
}

impl<T: Task, E: Fit<T>> Fit<T> for Conformal<E> {
    type Model = ConformalModel<E::Model>;

    fit_methods!(T);

    fn spec(&self) -> Result<Spec> {
        Ok(Spec::of(self)?.with("estimator", self.estimator.spec()?))
    }
}

impl<M: Predict> ConformalModel<M> {
    /// Gives intervals or sets to a model that is already fitted, from rows that it was not
    /// fitted on.
    ///
    /// # Errors
    /// If there are too few rows to promise this coverage.
    pub fn new(model: M, coverage: f64, unseen: &Dataset<'_, M::Task>) -> Result<Self> {
        check_coverage(coverage)?;
        let conformity = Conformity::fit::<M::Task>(&HeldOut::of(&model, unseen)?, coverage)?;
        Ok(Self::around(model, conformity))
    }
}
