//! Handing a pipeline's steps to an estimator that refits them in its own folds.

use crate::{
    AnyTransform, Context, Dataset, Fit, FitTransform, Learns, Needs, PipelineModel, Prepare,
    Result, Task, bail,
};

/// A pipeline's own steps, after any that come from outside it.
pub(super) struct Steps<'a, T: Task, A> {
    pub(super) outer: Option<&'a dyn Prepare<T>>,
    pub(super) own: &'a A,
}

/// The fitted outer steps, and the model of the pipeline.
type Fitted<A, M> = PipelineModel<AnyTransform, PipelineModel<A, M>>;

impl<T: Task, A: FitTransform<T>> Steps<'_, T, A> {
    /// Lets `estimator` fit these steps on whichever rows it chooses.
    pub(super) fn fit_before<B: Fit<T>>(
        &self,
        estimator: &B,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<Fitted<A::Fitted, B::Model>> {
        let (steps, model) = estimator.fit_prepared(self, data, cx)?.into_parts();
        let Some(steps) = steps.downcast::<PipelineModel<AnyTransform, A::Fitted>>() else {
            bail!(Other, "`fit_prepared` must return steps that `Prepare::fit` gave it");
        };
        let (outer, own) = steps.into_parts();
        Ok(PipelineModel::new(outer, PipelineModel::new(own, model)))
    }
}

impl<T: Task, A: FitTransform<T>> Prepare<T> for Steps<'_, T, A> {
    fn fit<'a>(
        &self,
        needs: Needs,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(AnyTransform, Dataset<'a, T>)> {
        let (outer, data) = match self.outer {
            Some(outer) => outer.fit(self.own.needs(needs), data, cx)?,
            None => (AnyTransform::identity(data.schema().clone()), data.clone()),
        };
        let (own, data) = self.own.fit_dataset(&data, cx)?;
        Ok((AnyTransform::new(PipelineModel::new(outer, own)), data))
    }

    fn learns(&self, needs: Needs) -> Learns {
        let outer = self.outer.map_or(Learns::Nothing, |outer| outer.learns(self.own.needs(needs)));
        outer.then(self.own.learns())
    }
}
