//! A step followed by another step or an estimator.

use std::any::Any;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::predict::only_row;
use crate::{
    Code, Context, Dataset, DecisionScores, Each, Features, Fit, FitTransform, FromPart, Load,
    Loader, Matrix, Needs, Part, Predict, PredictProba, Result, Schema, Step, Task, Transform,
    Value, group_alike,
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
        Ok(PipelineModel { first, last: self.last.fit_with(&data, cx)? })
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
        Ok(PipelineModel { first, last: self.last.fit_with(&data, cx)? })
    }

    fn fit_transform<'a>(
        &self,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(Self::Fitted, Features<'a>)> {
        let (first, data) = self.first.fit_dataset(data, cx)?;
        let (last, features) = self.last.fit_transform(&data, cx)?;
        Ok((PipelineModel { first, last }, features))
    }
}

/// A fitted [`Pipeline`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PipelineModel<A, B> {
    first: A,
    last: B,
}

impl<A, B> PipelineModel<A, B> {
    /// A fitted step, followed by a model or step that was fitted on its output.
    pub fn new(first: A, last: B) -> Self {
        Self { first, last }
    }

    /// Everything before the last item, as one fitted step.
    pub fn first(&self) -> &A {
        &self.first
    }

    /// The last item: the model, in a pipeline that ends in an estimator.
    pub fn last(&self) -> &B {
        &self.last
    }

    /// [`first`](Self::first) and [`last`](Self::last), by value.
    pub fn into_parts(self) -> (A, B) {
        (self.first, self.last)
    }
}

impl<A: Transform, B: Predict> PipelineModel<A, B> {
    fn feed<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.last.schema().align(&self.first.apply(x)?)
    }
}

impl<A: Transform, B: Predict> Predict for PipelineModel<A, B> {
    type Task = B::Task;

    fn schema(&self) -> &Schema {
        self.first.schema()
    }

    fn task(&self) -> &B::Task {
        self.last.task()
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<Code<B>>> {
        self.last.compute(&self.feed(x)?)
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.last.compute_proba(&self.feed(x)?)
    }

    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.last.compute_scores(&self.feed(x)?)
    }

    fn predict_one(&self, row: &[f64]) -> Result<Value<B>> {
        let x = self.feed(&self.schema().align(&Features::from_row(row))?)?;
        // The codes of a category are not what a caller would pass, so they take the general path.
        if let Matrix::F64(cells) = x.matrix()
            && let Some(row) = cells.as_slice()
            && x.schema().categories().len() == 0
        {
            return self.last.predict_one(row);
        }
        only_row(&self.last, &x)
    }

    fn final_input<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.last.final_input(&self.feed(x)?)
    }

    fn to_part(&self) -> Result<Part> {
        Part::wrapping(KIND, &(), vec![self.first.to_part()?, self.last.to_part()?])
    }

    fn stages(&self) -> Vec<&dyn Any> {
        [self.first.stages(), self.last.stages()].concat()
    }
}

impl<A: Transform, B: DecisionScores> DecisionScores for PipelineModel<A, B> {}
impl<A: Transform, B: PredictProba> PredictProba for PipelineModel<A, B> {}

impl<A: Transform, B: Transform> Transform for PipelineModel<A, B> {
    fn schema(&self) -> &Schema {
        self.first.schema()
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.last.transform(self.first.apply(x)?)
    }

    fn to_part(&self) -> Result<Part> {
        Part::wrapping(KIND, &(), vec![self.first.to_part()?, self.last.to_part()?])
    }

    fn stages(&self) -> Vec<&dyn Any> {
        [self.first.stages(), self.last.stages()].concat()
    }
}

const KIND: &str = "pipeline";

impl<A: FromPart, B: FromPart> FromPart for PipelineModel<A, B> {
    const KIND: &'static str = KIND;

    fn from_part(part: &Part, loader: &Loader) -> Result<Self> {
        part.content::<()>(KIND)?;
        let [first, last] = part.children_exactly()?;
        Ok(Self { first: A::from_part(first, loader)?, last: B::from_part(last, loader)? })
    }
}

impl<A: Load, B: Load> Load for PipelineModel<A, B> {}
