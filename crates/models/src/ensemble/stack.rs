//! A model of other models' predictions.

use fitwright_core::view::View;
use fitwright_core::{
    Code, DecisionScores, Error, Features, FromPart, Load, Part, PipelineModel, Predict,
    PredictProba, Registry, Result, Schema, Task, Transform, bail, ensure,
};
use ndarray::{Array2, Axis, concatenate, s};

use super::outputs;

/// The members' outputs side by side, under the names that the last model knows.
pub fn as_columns(outputs: &[Array2<f64>], classes: &[String]) -> Result<Features<'static>> {
    let first = usize::from(classes.len() == 2);
    let parts: Vec<_> = outputs.iter().map(|outputs| outputs.slice(s![.., first..])).collect();
    let names = (0..outputs.len()).flat_map(|member| match classes.len() {
        ..=2 => vec![format!("member{member}")],
        _ => classes.iter().map(|class| format!("member{member}:{class}")).collect(),
    });
    Features::from(concatenate(Axis(1), &parts).map_err(Error::other)?).with_names(names)
}

/// One or more models, as a step that gives their outputs.
#[derive(Debug, Clone)]
pub struct Members<M>(pub Vec<M>);

impl<M: Predict> Transform for Members<M> {
    fn schema(&self) -> &Schema {
        self.0[0].schema()
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        let outputs = self.0.iter().map(|member| outputs(member, x)).collect::<Result<Vec<_>>>()?;
        as_columns(&outputs, self.0[0].task().class_names())
    }
}

/// A fitted `Stack`.
#[derive(Debug, Clone)]
pub struct StackModel<M, F>(PipelineModel<Members<M>, F>);

impl<M, F> StackModel<M, F> {
    #[doc(hidden)]
    pub fn new(members: Members<M>, last: F) -> Self {
        Self(PipelineModel::new(members, last))
    }

    /// The models whose predictions are the columns.
    pub fn members(&self) -> &[M] {
        &self.0.first().0
    }

    /// The model of those columns.
    pub fn last(&self) -> &F {
        self.0.last()
    }
}

const KIND: &str = "stack";

impl<M: Predict, F: Predict> Predict for StackModel<M, F> {
    type Task = F::Task;

    fn schema(&self) -> &Schema {
        self.0.first().schema()
    }

    fn task(&self) -> &F::Task {
        self.0.task()
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<Code<F>>> {
        self.0.compute(x)
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.0.compute_proba(x)
    }

    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.0.compute_scores(x)
    }

    fn view(&self) -> View<'_> {
        self.0.view()
    }

    fn to_part(&self) -> Result<Part> {
        let parts = self.members().iter().map(M::to_part).chain([self.last().to_part()]);
        Part::wrapping(KIND, &(), parts.collect::<Result<_>>()?)
    }
}

impl<M: Predict, F: DecisionScores> DecisionScores for StackModel<M, F> {}
impl<M: Predict, F: PredictProba> PredictProba for StackModel<M, F> {}

impl<M: FromPart, F: FromPart> FromPart for StackModel<M, F> {
    const KIND: &'static str = KIND;

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        part.content::<()>(KIND)?;
        let [members @ .., last] = part.children() else {
            bail!(Format, "a `{KIND}` has no parts")
        };
        ensure!(!members.is_empty(), Format, "a `{KIND}` has no members");
        let members = members.iter().map(|member| M::from_part(member, registry));
        Ok(Self(PipelineModel::new(
            Members(members.collect::<Result<_>>()?),
            F::from_part(last, registry)?,
        )))
    }
}

impl<M: Load, F: Load> Load for StackModel<M, F> {}
