//! A weighted mean of models.

use fitwright_core::view::View;
use fitwright_core::{
    Code, DecisionScores, Features, FromPart, Link, Load, OffsetUse, Part, Predict, PredictProba,
    Registry, Result, Schema, Task, ensure, most_likely,
};
use ndarray::Array2;

use super::outputs;

/// A fitted `Bagged` or `Blend`: the weighted mean of its
/// members' predictions, or of their probabilities.
#[derive(Debug, Clone)]
pub struct BlendModel<M> {
    members: Vec<M>,
    weights: Vec<f64>,
}

impl<M: Predict> BlendModel<M> {
    /// The members in proportion to these weights. The first one's columns are the blend's.
    ///
    /// # Errors
    /// Unless each of one or more members has a weight, their sum is positive, and all have the same
    /// classes. No weight may be 0, and only a regressor's may be negative.
    pub fn new(members: Vec<M>, weights: &[f64]) -> Result<Self> {
        let total: f64 = weights.iter().sum();
        ensure!(total > 0.0, Setting("weights"), "the weights of a blend must have a positive sum");
        Self { members, weights: weights.iter().map(|weight| weight / total).collect() }.checked()
    }

    /// The members with equal weights.
    pub fn mean(members: Vec<M>) -> Result<Self> {
        let weights = vec![1.0; members.len()];
        Self::new(members, &weights)
    }

    fn checked(self) -> Result<Self> {
        let (members, weights) = (&self.members, &self.weights);
        ensure!(
            !members.is_empty()
                && members.len() == weights.len()
                && weights.iter().all(|&weight| weight.is_finite() && weight != 0.0),
            Setting("weights"),
            "a blend needs one or more members, and a finite weight other than 0 for each"
        );
        let classes = members[0].task().class_names();
        ensure!(
            classes.is_empty() || weights.iter().all(|weight| (0.0..=1.0).contains(weight)),
            Setting("weights"),
            "a blend of classifiers takes no negative weight"
        );
        let are_alike = members.iter().all(|member| member.task().class_names() == classes);
        ensure!(are_alike, Data, "the members of a blend must have the same classes");
        Ok(self)
    }

    /// The models.
    pub fn members(&self) -> &[M] {
        &self.members
    }

    /// Each member's share. They sum to 1.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    fn outputs(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        let mut mean = Array2::zeros((x.n_rows(), self.task().class_names().len().max(1)));
        for (member, &weight) in self.members.iter().zip(&self.weights) {
            mean.scaled_add(weight, &outputs(member, x)?);
        }
        Ok(mean)
    }
}

const KIND: &str = "blend";

impl<M: Predict> Predict for BlendModel<M> {
    type Task = M::Task;

    fn schema(&self) -> &Schema {
        self.members[0].schema()
    }

    fn task(&self) -> &M::Task {
        self.members[0].task()
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<Code<Self>>> {
        let mean = self.outputs(x)?;
        let code = M::Task::code_from;
        Ok(match self.task().class_names() {
            [] => mean.iter().copied().map(code).collect(),
            _ => most_likely(&mean).into_iter().map(|class| code(class.into())).collect(),
        })
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        ensure!(
            !self.task().class_names().is_empty(),
            Unsupported,
            "this model gives no probabilities"
        );
        self.outputs(x)
    }

    /// A blend of one is that model. Otherwise the scores are the probabilities.
    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        if let [only] = &self.members[..] {
            return only.compute_scores(&only.schema().align(x)?);
        }
        let proba = self.compute_proba(x)?;
        Ok(if proba.ncols() == 2 { proba.select(ndarray::Axis(1), &[1]) } else { proba })
    }

    /// An offset moves a mean as it moves each member only if it adds to the prediction, or
    /// multiplies it.
    fn offset_use(&self) -> OffsetUse {
        let first = self.members[0].offset_use();
        let passes = self.members.len() == 1
            || matches!(first, OffsetUse::Added(Link::Identity | Link::Log));
        let are_alike = self.members.iter().all(|member| member.offset_use() == first);
        if passes && are_alike { first } else { OffsetUse::Refused }
    }

    fn view(&self) -> View<'_> {
        match &self.members[..] {
            [only] => View::same_as(only),
            members => View::blend(self.weights.iter().copied().zip(members)),
        }
    }

    fn to_part(&self) -> Result<Part> {
        Part::wrapping(
            KIND,
            &self.weights,
            self.members.iter().map(M::to_part).collect::<Result<_>>()?,
        )
    }
}

impl<M: PredictProba> DecisionScores for BlendModel<M> {}
impl<M: PredictProba> PredictProba for BlendModel<M> {}

impl<M: Predict + FromPart> FromPart for BlendModel<M> {
    const KIND: &'static str = KIND;

    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        let weights = part.content(KIND)?;
        let members = part.children().iter().map(|member| M::from_part(member, registry));
        let model = Self { members: members.collect::<Result<_>>()?, weights }.checked();
        model.or_else(|error| fitwright_core::bail!(Format, "invalid `{KIND}`: {error}"))
    }
}

impl<M: Predict + Load> Load for BlendModel<M> {}
