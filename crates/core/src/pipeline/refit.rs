//! Handing a pipeline's steps to an estimator that refits them in its own folds.

use crate::partitioned::Partitioned;
use crate::{
    AnyTransform, Context, Dataset, FitTransform, Learns, Needs, PipelineModel, Prepare, Result,
    Task, Transform, bail,
};

/// A pipeline's own steps, after any that come from outside it.
pub(super) struct Steps<'a, T: Task, A> {
    pub(super) outer: Option<&'a dyn Prepare<T>>,
    pub(super) own: &'a A,
}

/// The fitted outer steps, and the model of the pipeline.
type Fitted<A, M> = PipelineModel<AnyTransform, PipelineModel<A, M>>;

/// Tells the outer steps from the pipeline's own, in the model of an estimator that fitted [`Steps`].
pub(super) fn regroup<A: Transform, M>(
    fitted: PipelineModel<AnyTransform, M>,
) -> Result<Fitted<A, M>> {
    let (steps, model) = fitted.into_parts();
    let Some(steps) = steps.downcast::<PipelineModel<AnyTransform, A>>() else {
        bail!(Other, "`fit_prepared` must return steps that `Prepare::fit` gave it");
    };
    let (outer, own) = steps.into_parts();
    Ok(PipelineModel::new(outer, PipelineModel::new(own, model)))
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

    fn fit_partitioned(
        &self,
        needs: Needs,
        data: &Partitioned<'_, T>,
        cx: &Context<'_>,
    ) -> Result<AnyTransform> {
        let outer = match self.outer {
            Some(outer) => outer.fit_partitioned(self.own.needs(needs), data, cx)?,
            None => AnyTransform::identity(data.schema().clone()),
        };
        let own = self.own.fit_partitioned(&data.transformed(&outer)?, cx)?;
        Ok(AnyTransform::new(PipelineModel::new(outer, own)))
    }

    fn learns(&self, needs: Needs) -> Learns {
        let outer = self.outer.map_or(Learns::Nothing, |outer| outer.learns(self.own.needs(needs)));
        outer.then(self.own.learns())
    }
}
