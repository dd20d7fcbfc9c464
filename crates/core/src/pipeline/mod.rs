//! A step followed by another step or an estimator.

mod model;

pub use model::PipelineModel;

use crate::{
    Context, Dataset, Each, Features, Fit, FitTransform, Needs, Result, Step, Task, group_alike,
};

/// A step followed by `B`, as [`Step::then`] makes it.
///
/// It is an estimator if `B` is one, and a step if `B` is one.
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
        let groups = group_alike(all, |a, b| a.first.same_as(&b.first));
        crate::parallel::map_bounded(groups.len(), |group| {
            let group = &groups[group];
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
}

impl<A: Step, B: Step> Step for Pipeline<A, B> {
    type Fitted = PipelineModel<A::Fitted, B::Fitted>;

    fn same_as(&self, other: &Self) -> bool {
        self.first.same_as(&other.first) && self.last.same_as(&other.last)
    }

    fn needs(&self, next: Needs) -> Needs {
        self.first.needs(self.last.needs(next))
    }
}

impl<T: Task, A: FitTransform<T>, B: FitTransform<T>> FitTransform<T> for Pipeline<A, B> {
    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<Self::Fitted> {
        let (first, data) = self.first.fit_dataset(data, cx)?;
        Ok(PipelineModel::new(first, self.last.fit_with(&data, cx)?))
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
