//! A fitted step followed by a model or another fitted step.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::predict::only_row;
use crate::view::{StepRef, StepView, View};
use crate::{
    Code, DecisionScores, Features, FromPart, Load, Matrix, Part, Predict, PredictProba, Registry,
    Result, Schema, Transform, Value,
};

/// A fitted [`Pipeline`](crate::Pipeline).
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

    fn offset_use(&self) -> crate::OffsetUse {
        self.last.offset_use()
    }

    fn to_part(&self) -> Result<Part> {
        Part::wrapping(KIND, &(), vec![self.first.to_part()?, self.last.to_part()?])
    }

    fn view(&self) -> View<'_> {
        View::pipeline(&self.first, &self.last)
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

    fn view(&self) -> StepView<'_> {
        StepView::Chain(vec![StepRef::new(&self.first), StepRef::new(&self.last)])
    }
}

const KIND: &str = "pipeline";

impl<A: FromPart, B: FromPart> FromPart for PipelineModel<A, B> {
    const KIND: &'static str = KIND;

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        part.content::<()>(KIND)?;
        let [first, last] = part.children_exactly()?;
        Ok(Self { first: A::from_part(first, registry)?, last: B::from_part(last, registry)? })
    }
}

impl<A: Load, B: Load> Load for PipelineModel<A, B> {}
