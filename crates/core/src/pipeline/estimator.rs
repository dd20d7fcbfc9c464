//! Fitting a step and then what follows it.

use super::refit::{Steps, regroup};
use crate::partitioned::Partitioned;
use crate::{
    AnyTransform, Context, Dataset, Each, Features, Fit, FitTransform, Learns, Needs,
    PipelineModel, Prepare, Result, Spec, Step, Task, group_alike,
};

/// A step followed by `B`, as [`Step::then`] makes it.
///
/// It is an estimator if `B` is one, and a step if `B` is one. An estimator that holds rows out
/// for itself, such as a search, [refits](Fit::refits) the steps without those rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Pipeline<A, B> {
    first: A,
    last: B,
}

impl<A, B> Pipeline<A, B> {
    pub(crate) fn new(first: A, last: B) -> Self {
        Self { first, last }
    }
}

impl<T: Task, A: FitTransform<T>, B: Fit<T>> Fit<T> for Pipeline<A, B> {
    type Model = PipelineModel<A::Fitted, B::Model>;

    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<Self::Model> {
        if self.last.refits(self.first.learns()) {
            let steps = Steps { outer: None, own: &self.first };
            return Ok(regroup(self.last.fit_prepared(&steps, data, cx)?)?.into_parts().1);
        }
        let (first, data) = self.first.fit_dataset(data, cx)?;
        Ok(PipelineModel::new(first, self.last.fit_with(&data, cx)?))
    }

    /// Fits each distinct run of steps once, and lets the estimators after it share their work.
    fn fit_many(
        all: &[&Self],
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
        each: &Each<'_, Self::Model>,
    ) {
        let refits = |one: &Self| one.last.refits(one.first.learns());
        let groups = group_alike(all, |a, b| !refits(a) && !refits(b) && a.first.same_as(&b.first));
        crate::parallel::map_bounded(groups.len(), |group| {
            let group = &groups[group];
            if refits(all[group[0]]) {
                return each(group[0], cx.check().and_then(|()| all[group[0]].fit_with(data, cx)));
            }
            match cx.check().and_then(|()| all[group[0]].first.fit_dataset(data, cx)) {
                Ok((first, data)) => {
                    let lasts: Vec<&B> = group.iter().map(|&i| &all[i].last).collect();
                    B::fit_many(&lasts, &data, cx, &|i, last| {
                        each(group[i], last.map(|last| PipelineModel::new(first.clone(), last)));
                    });
                }
                Err(error) => group.iter().for_each(|&i| each(i, Err(error.clone()))),
            }
        });
    }

    fn needs(&self) -> Needs {
        self.first.needs(self.last.needs())
    }

    fn refits(&self, learns: Learns) -> bool {
        learns != Learns::Nothing && self.last.refits(learns.then(self.first.learns()))
    }

    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        let steps = Steps { outer: Some(prepare), own: &self.first };
        regroup(self.last.fit_prepared(&steps, data, cx)?)
    }

    fn check_partitioned(&self) -> Result<()> {
        self.first.check_partitioned().and_then(|()| self.last.check_partitioned())
    }

    fn fit_partitioned(&self, data: &Partitioned<'_, T>, cx: &Context<'_>) -> Result<Self::Model> {
        let steps = Steps { outer: None, own: &self.first };
        Ok(regroup(self.last.fit_prepared_partitioned(&steps, data, cx)?)?.into_parts().1)
    }

    fn fit_prepared_partitioned(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Partitioned<'_, T>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        let steps = Steps { outer: Some(prepare), own: &self.first };
        regroup(self.last.fit_prepared_partitioned(&steps, data, cx)?)
    }

    fn check_spreads(&self) -> Result<()> {
        self.last.check_spreads()
    }

    fn own_metric(&self) -> Option<Spec> {
        self.last.own_metric()
    }

    fn spec(&self) -> Result<Spec> {
        Ok(Spec::pipeline([self.first.spec()?], self.last.spec()?))
    }
}

impl<A: Step, B: Step> Step for Pipeline<A, B> {
    type Fitted = PipelineModel<A::Fitted, B::Fitted>;

    fn same_as(&self, other: &Self) -> bool {
        self.first.same_as(&other.first) && self.last.same_as(&other.last)
    }

    fn needs(&self, next: Needs) -> Needs {
        self.first.needs(self.last.needs(next))
    }

    fn learns(&self) -> Learns {
        self.first.learns().then(self.last.learns())
    }

    fn check_partitioned(&self) -> Result<()> {
        self.first.check_partitioned().and_then(|()| self.last.check_partitioned())
    }

    fn spec(&self) -> Result<Spec> {
        Ok(Spec::pipeline([self.first.spec()?, self.last.spec()?], None))
    }
}

impl<T: Task, A: FitTransform<T>, B: FitTransform<T>> FitTransform<T> for Pipeline<A, B> {
    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<Self::Fitted> {
        let (first, data) = self.first.fit_dataset(data, cx)?;
        Ok(PipelineModel::new(first, self.last.fit_with(&data, cx)?))
    }

    fn fit_partitioned(&self, data: &Partitioned<'_, T>, cx: &Context<'_>) -> Result<Self::Fitted> {
        let first = self.first.fit_partitioned(data, cx)?;
        let last = self.last.fit_partitioned(&data.transformed(&first)?, cx)?;
        Ok(PipelineModel::new(first, last))
    }

    fn fit_transform<'a>(
        &self,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(Self::Fitted, Features<'a>)> {
        let (first, data) = self.first.fit_dataset(data, cx)?;
        let (last, features) = self.last.fit_transform(&data, cx)?;
        Ok((PipelineModel::new(first, last), features))
    }
}
