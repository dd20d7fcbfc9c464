//! A model, and a second that corrects it.

use fitwright_core::view::{Diagnostics, ModelRef, View};
use fitwright_core::{
    Features, FromPart, Load, Part, Predict, Registry, Regression, Result, Schema,
};

use super::outputs;

/// A fitted `Residual`: the sum of two models' predictions.
#[derive(Debug, Clone)]
pub struct ResidualModel<A, B> {
    first: A,
    last: B,
}

impl<A, B> ResidualModel<A, B> {
    /// The sum of these models. The first one's columns are the sum's.
    pub fn new(first: A, last: B) -> Self {
        Self { first, last }
    }

    /// The model of the target.
    pub fn first(&self) -> &A {
        &self.first
    }

    /// The model of the first one's residuals.
    pub fn last(&self) -> &B {
        &self.last
    }
}

const KIND: &str = "residual";

impl<A: Predict<Task = Regression>, B: Predict<Task = Regression>> Predict for ResidualModel<A, B> {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        self.first.schema()
    }

    fn task(&self) -> &Regression {
        self.first.task()
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        Ok((outputs(&self.first, x)? + outputs(&self.last, x)?).into_iter().collect())
    }

    fn view(&self) -> View<'_> {
        View::Blend(vec![(1.0, ModelRef::new(&self.first)), (1.0, ModelRef::new(&self.last))])
    }

    /// It has no importances, since each model's would leave out what the other has learnt.
    fn diagnostics(&self) -> Diagnostics {
        let mut all = Diagnostics::from_view(self);
        all.importances = None;
        all.history = self.last.diagnostics().history;
        all
    }

    fn to_part(&self) -> Result<Part> {
        Part::wrapping(KIND, &(), vec![self.first.to_part()?, self.last.to_part()?])
    }
}

impl<A: FromPart, B: FromPart> FromPart for ResidualModel<A, B> {
    const KIND: &'static str = KIND;

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        part.content::<()>(KIND)?;
        let [first, last] = part.children_exactly()?;
        Ok(Self::new(A::from_part(first, registry)?, B::from_part(last, registry)?))
    }
}

impl<A: Load, B: Load> Load for ResidualModel<A, B> {}
