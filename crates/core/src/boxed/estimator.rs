use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::partitioned::Partitioned;
use crate::{
    AnyModel, AnyTransform, Context, Dataset, Each, Fit, Learns, Needs, PipelineModel, Prepare,
    Result, Spec, Task, group_alike,
};

/// Any estimator for task `T`, as [`Fit::boxed`] makes it.
///
/// Boxed estimators of one type still share work in a search.
#[derive(Clone)]
pub struct AnyEstimator<T: Task>(Arc<dyn Erased<T>>);

type Prepared<T> = PipelineModel<AnyTransform, AnyModel<T>>;

trait Erased<T: Task>: Any + Send + Sync {
    fn fit(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<AnyModel<T>>;
    /// Fits those of `all` that have the type of `self`, which the caller ensures is all of them.
    fn fit_many(
        &self,
        all: &[&dyn Any],
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
        each: &Each<'_, AnyModel<T>>,
    );
    fn needs(&self) -> Needs;
    fn refits(&self, learns: Learns) -> bool;
    fn check_spreads(&self) -> Result<()>;
    fn own_metric(&self) -> Option<Spec>;
    fn spec(&self) -> Result<Spec>;
    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<Prepared<T>>;
    fn check_partitioned(&self) -> Result<()>;
    fn fit_partitioned(&self, data: &Partitioned<'_, T>, cx: &Context<'_>) -> Result<AnyModel<T>>;
    fn fit_prepared_partitioned(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Partitioned<'_, T>,
        cx: &Context<'_>,
    ) -> Result<Prepared<T>>;
}

impl<T: Task, E: Fit<T> + 'static> Erased<T> for E {
    fn fit(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<AnyModel<T>> {
        self.fit_with(data, cx).map(AnyModel::new)
    }

    fn fit_many(
        &self,
        all: &[&dyn Any],
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
        each: &Each<'_, AnyModel<T>>,
    ) {
        let all: Vec<&E> = all.iter().filter_map(|estimator| estimator.downcast_ref()).collect();
        <E as Fit<T>>::fit_many(&all, data, cx, &|i, model| each(i, model.map(AnyModel::new)));
    }

    fn needs(&self) -> Needs {
        Fit::needs(self)
    }

    fn refits(&self, learns: Learns) -> bool {
        Fit::refits(self, learns)
    }

    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<Prepared<T>> {
        let (step, model) = Fit::fit_prepared(self, prepare, data, cx)?.into_parts();
        Ok(PipelineModel::new(step, AnyModel::new(model)))
    }

    fn check_partitioned(&self) -> Result<()> {
        Fit::check_partitioned(self)
    }

    fn fit_partitioned(&self, data: &Partitioned<'_, T>, cx: &Context<'_>) -> Result<AnyModel<T>> {
        Fit::fit_partitioned(self, data, cx).map(AnyModel::new)
    }

    fn fit_prepared_partitioned(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Partitioned<'_, T>,
        cx: &Context<'_>,
    ) -> Result<Prepared<T>> {
        let (step, model) = Fit::fit_prepared_partitioned(self, prepare, data, cx)?.into_parts();
        Ok(PipelineModel::new(step, AnyModel::new(model)))
    }

    fn check_spreads(&self) -> Result<()> {
        Fit::check_spreads(self)
    }

    fn own_metric(&self) -> Option<Spec> {
        Fit::own_metric(self)
    }

    fn spec(&self) -> Result<Spec> {
        Fit::spec(self)
    }
}

impl<T: Task> AnyEstimator<T> {
    pub(crate) fn new(estimator: impl Fit<T> + 'static) -> Self {
        Self(Arc::new(estimator))
    }

    fn inner(&self) -> &dyn Any {
        &*self.0
    }
}

impl<T: Task> Fit<T> for AnyEstimator<T> {
    type Model = AnyModel<T>;

    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<AnyModel<T>> {
        Erased::fit(&*self.0, data, cx)
    }

    fn fit_many(
        all: &[&Self],
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
        each: &Each<'_, AnyModel<T>>,
    ) {
        for group in group_alike(all, |a, b| a.inner().type_id() == b.inner().type_id()) {
            let members: Vec<&dyn Any> = group.iter().map(|&i| all[i].inner()).collect();
            all[group[0]].0.fit_many(&members, data, cx, &|i, model| each(group[i], model));
        }
    }

    fn needs(&self) -> Needs {
        Erased::needs(&*self.0)
    }

    fn refits(&self, learns: Learns) -> bool {
        Erased::refits(&*self.0, learns)
    }

    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<Prepared<T>> {
        Erased::fit_prepared(&*self.0, prepare, data, cx)
    }

    fn check_partitioned(&self) -> Result<()> {
        Erased::check_partitioned(&*self.0)
    }

    fn fit_partitioned(&self, data: &Partitioned<'_, T>, cx: &Context<'_>) -> Result<AnyModel<T>> {
        Erased::fit_partitioned(&*self.0, data, cx)
    }

    fn fit_prepared_partitioned(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Partitioned<'_, T>,
        cx: &Context<'_>,
    ) -> Result<Prepared<T>> {
        Erased::fit_prepared_partitioned(&*self.0, prepare, data, cx)
    }

    fn boxed(self) -> Self {
        self
    }

    fn check_spreads(&self) -> Result<()> {
        Erased::check_spreads(&*self.0)
    }

    fn own_metric(&self) -> Option<Spec> {
        Erased::own_metric(&*self.0)
    }

    fn spec(&self) -> Result<Spec> {
        Erased::spec(&*self.0)
    }
}

impl<T: Task> fmt::Debug for AnyEstimator<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnyEstimator").finish_non_exhaustive()
    }
}
