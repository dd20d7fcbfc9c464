//! Estimators: settings that can be fitted.

use rayon::prelude::*;

use crate::offset::{Shifted, no_offsets};
use crate::partitioned::{MergeTask, Partitioned, Partitions, Workers, no_work_to_spread, refusal};
use crate::{
    AnyEstimator, AnyTransform, Context, Dataset, Learns, Needs, OffsetUse, PipelineModel, Predict,
    Prepare, Result, Spec, Task, ensure,
};

/// Receives the models of [`Fit::fit_many`] with their positions, in any order, on any thread.
pub type Each<'a, M> = dyn Fn(usize, Result<M>) + Sync + 'a;

/// An estimator. Fitting borrows its settings and returns an immutable model.
///
/// Implement [`fit_with`](Self::fit_with); the other methods are provided.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be fitted for `{T}`",
    note = "a dataset with float targets is for regressors; one with labels (integers too) is for classifiers",
    note = "a pipeline must end in an estimator, and a search needs `.metric(..)`"
)]
pub trait Fit<T: Task>: Send + Sync + Sized {
    /// What fitting returns.
    type Model: Predict<Task = T>;

    /// Fits a model, reporting progress to `cx`. Weights must be used or refused.
    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<Self::Model>;

    /// Fits a model.
    fn fit(&self, data: &Dataset<'_, T>) -> Result<Self::Model> {
        let model = self.fit_with(data, &Context::new())?;
        Shifted::new(&model, data)?;
        Ok(model)
    }

    /// Fits many settings on the same rows, and calls `each` exactly once for every one.
    ///
    /// Searches call this. Override it where the fits can share work.
    fn fit_many(
        all: &[&Self],
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
        each: &Each<'_, Self::Model>,
    ) {
        all.par_iter().enumerate().for_each(|(position, estimator)| {
            each(position, cx.check().and_then(|()| estimator.fit_with(data, cx)));
        });
    }

    /// What has to be done to a raw table before this estimator can use it.
    fn needs(&self) -> Needs {
        Needs::SCALED_NUMBERS
    }

    /// Whether steps in front of this estimator that learn this much must be refitted inside its
    /// own folds. If so, a pipeline hands them to [`fit_prepared`](Self::fit_prepared).
    fn refits(&self, _learns: Learns) -> bool {
        false
    }

    /// Fits the steps in front of this estimator, and then the estimator.
    ///
    /// An estimator that holds rows out for itself overrides this and [`refits`](Self::refits),
    /// and fits the steps without those rows, as [`Prepare::fit_fold`] does.
    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        let (step, prepared) = prepare.fit(self.needs(), data, cx)?;
        Ok(PipelineModel::new(step, self.fit_with(&prepared, cx)?))
    }

    /// Fits rows that are read a [partition](crate::partitioned) at a time. With several `workers`,
    /// each calls this with its own partitions, and all get the same model.
    ///
    /// # Errors
    /// As `fit`, and as [`check_partitioned`](Self::check_partitioned) before any row is read.
    fn fit_partitions(
        &self,
        partitions: &dyn Partitions<T>,
        workers: Workers<'_>,
        cx: &Context<'_>,
    ) -> Result<Self::Model>
    where
        T: MergeTask,
    {
        self.check_partitioned()?;
        let all = workers.gather(self.spec().map(|spec| format!("{spec:?}")).ok())?;
        ensure!(
            all.iter().all(|other| *other == all[0]),
            Setting,
            "the workers have different settings"
        );
        let data = Partitioned::new(partitions, workers, cx)?;
        let model = self.fit_partitioned(&data, cx)?;
        match data.extras.offsets && model.offset_use() == OffsetUse::Refused {
            true => Err(no_offsets()),
            false => Ok(model),
        }
    }

    /// Refuses by name what cannot be fitted over partitions, which by default is everything.
    fn check_partitioned(&self) -> Result<()> {
        Err(refusal::<Self>(self.spec()))
    }

    /// [`fit_with`](Self::fit_with) for partitions. Override it together with
    /// [`check_partitioned`](Self::check_partitioned).
    fn fit_partitioned(
        &self,
        _data: &Partitioned<'_, T>,
        _cx: &Context<'_>,
    ) -> Result<Self::Model> {
        Err(refusal::<Self>(self.spec()))
    }

    /// [`fit_prepared`](Self::fit_prepared) for partitions. By default it refuses steps that the
    /// estimator [`refits`](Self::refits).
    fn fit_prepared_partitioned(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Partitioned<'_, T>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        if self.refits(prepare.learns(self.needs())) {
            return Err(
                refusal::<Self>(self.spec()).within("after steps that each fold must refit")
            );
        }
        let step = prepare.fit_partitioned(self.needs(), data, cx)?;
        let model = self.fit_partitioned(&data.transformed(&step)?, cx)?;
        Ok(PipelineModel::new(step, model))
    }

    /// Fits with other `workers`, which all call this with the same settings and the same rows.
    /// A search deals out its fits among them, and a forest its trees. All get the model of
    /// [`fit_with`](Self::fit_with), though candidates that start from each other's solutions, as
    /// lassos do, have the same scores only to their tolerance.
    ///
    /// # Errors
    /// As `fit_with`, and as [`check_spreads`](Self::check_spreads).
    fn fit_spread(
        &self,
        data: &Dataset<'_, T>,
        workers: Workers<'_>,
        cx: &Context<'_>,
    ) -> Result<Self::Model> {
        self.check_spreads()?;
        self.fit_with(data, &cx.shared_by(workers))
    }

    /// Refuses by name what has no work to deal out, which by default is everything.
    ///
    /// An estimator that overrides it finds the workers in [`Context::workers`]. They must meet in
    /// the same order, so neither it nor a step before it may hand that context to parallel fits.
    fn check_spreads(&self) -> Result<()> {
        Err(no_work_to_spread::<Self>(self.spec()))
    }

    /// The metric of the loss that it minimises, where that is not the task's usual one. Searches
    /// and reports take it unless they are given another.
    fn own_metric(&self) -> Option<Spec> {
        None
    }

    /// Its name and settings, from which a [`Registry`](crate::Registry) builds it again. One
    /// declared with [`settings!`](crate::settings) returns `Spec::of(self)`.
    fn spec(&self) -> Result<Spec> {
        crate::spec::no_spec::<Self>()
    }

    /// Hides the type, so that unlike estimators can stand in one list.
    fn boxed(self) -> AnyEstimator<T>
    where
        Self: 'static,
    {
        AnyEstimator::new(self)
    }
}

/// Sorts the positions of `all` into groups whose members are `alike`, each in ascending order.
///
/// Overrides of [`Fit::fit_many`] use it to find the settings that can share work.
pub fn group_alike<E>(all: &[E], alike: impl Fn(&E, &E) -> bool) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (position, item) in all.iter().enumerate() {
        match groups.iter_mut().find(|group| alike(&all[group[0]], item)) {
            Some(group) => group.push(position),
            None => groups.push(vec![position]),
        }
    }
    groups
}
