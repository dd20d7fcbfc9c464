//! The structure of a fitted model.

use std::any::Any;
use std::borrow::Cow;

use ndarray::{ArrayView2, Axis, aview1};

use super::{Adjustment, ModelRef, StepRef};
use crate::network::Network;
use crate::trees::Ensemble;
use crate::{Link, Predict, Transform};

/// How a model computes its *outputs*: a regressor's prediction, or a classifier's probabilities.
///
/// A linear model, a sum of trees or a network computes *scores*, and its [`Link`] makes those into outputs.
/// A regressor has one score. A classifier has one for the second of two classes under
/// [`Link::Logit`], or one a class: under [`Link::Softmax`], or under [`Link::Identity`] if the
/// scores are the probabilities themselves.
#[derive(Debug, Clone)]
pub enum View<'m> {
    /// Nothing is known but what the model predicts.
    Opaque,
    /// The same outputs for every row.
    Constant(&'m [f64]),
    /// Scores that are linear in the columns.
    Linear(Linear<'m>),
    /// Scores that trees add up to.
    Trees {
        /// The trees.
        ensemble: &'m Ensemble,
        /// How their scores become outputs.
        link: Link,
    },
    /// Scores that a neural network computes.
    Network {
        /// The embeddings and layers.
        network: &'m Network,
        /// How its scores become outputs.
        link: Link,
    },
    /// A step, whose output goes to a model.
    Pipeline {
        /// Everything before the model.
        step: StepRef<'m>,
        /// The model.
        model: ModelRef<'m>,
    },
    /// A model of the same columns, whose outputs may be adjusted.
    Wrapper(Wrapper<'m>),
    /// The sum of several models' outputs, each times its weight. Each member takes its columns
    /// from the blend's [by name](crate::Schema::align), and has the blend's classes.
    Blend(Vec<(f64, ModelRef<'m>)>),
}

impl<'m> View<'m> {
    /// `step`, and then `model`.
    pub fn pipeline(step: &'m impl Transform, model: &'m impl Predict) -> Self {
        Self::Pipeline { step: StepRef::new(step), model: ModelRef::new(model) }
    }

    /// A wrapper that predicts exactly as `inner` does.
    pub fn same_as(inner: &'m impl Predict) -> Self {
        Self::Wrapper(Wrapper::new(inner))
    }

    /// The sum of the members' outputs, each times its weight.
    pub fn blend<M: Predict>(members: impl IntoIterator<Item = (f64, &'m M)>) -> Self {
        Self::Blend(members.into_iter().map(|(weight, m)| (weight, ModelRef::new(m))).collect())
    }

    /// The mean of the members' outputs, as in a bag.
    pub fn mean<M: Predict>(members: &'m [M]) -> Self {
        Self::blend(members.iter().map(|member| (1.0 / members.len() as f64, member)))
    }
}

/// The scores `slopes · x + intercepts`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Linear<'m> {
    /// A row for each score, and a column for each of the model's columns.
    pub slopes: ArrayView2<'m, f64>,
    /// One for each score. It is −∞ for a class that is never predicted.
    pub intercepts: Cow<'m, [f64]>,
    /// How the scores become outputs.
    pub link: Link,
    /// Each column's weighted mean over the training rows, which SHAP values are measured from.
    pub means: Option<&'m [f64]>,
    /// The likelihood that the coefficients maximise, unless they were penalised or constrained.
    /// Standard errors follow from it.
    pub likelihood: Option<Likelihood>,
}

/// What an unpenalised linear model assumes of its target.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Likelihood {
    /// The distribution, spelt as a GLM's setting is: `gaussian`, `binomial`, `tweedie:1.5`.
    pub family: String,
    /// Whether the intercept was fitted.
    pub has_intercept: bool,
}

impl<'m> Linear<'m> {
    /// One score, which is the prediction unless a [link](Self::with_link) is given.
    pub fn new(slopes: &'m [f64], intercept: f64) -> Self {
        Self::with_scores(aview1(slopes).insert_axis(Axis(0)), vec![intercept])
    }

    /// A score for each intercept and its row of `slopes`.
    pub fn with_scores(slopes: ArrayView2<'m, f64>, intercepts: impl Into<Cow<'m, [f64]>>) -> Self {
        Self {
            slopes,
            intercepts: intercepts.into(),
            link: Link::Identity,
            means: None,
            likelihood: None,
        }
    }

    /// Sets the link.
    #[must_use]
    pub fn with_link(self, link: Link) -> Self {
        Self { link, ..self }
    }

    /// Says which likelihood the coefficients maximise, if any.
    #[must_use]
    pub fn with_likelihood(self, likelihood: impl Into<Option<Likelihood>>) -> Self {
        Self { likelihood: likelihood.into(), ..self }
    }

    /// Sets the training means, or says that they are unknown.
    #[must_use]
    pub fn with_means(self, means: impl Into<Option<&'m [f64]>>) -> Self {
        Self { means: means.into(), ..self }
    }
}

/// A model inside another, and what the outer one does to its outputs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Wrapper<'m> {
    /// The model inside.
    pub inner: ModelRef<'m>,
    /// What is done to its outputs.
    pub adjustment: Adjustment<'m>,
    /// Something that the wrapper keeps, for [`Predict::find`] to reach whatever the type of the
    /// model inside.
    pub held: Option<&'m dyn Any>,
}

impl<'m> Wrapper<'m> {
    /// A wrapper that changes nothing.
    pub fn new(inner: &'m impl Predict) -> Self {
        Self { inner: ModelRef::new(inner), adjustment: Adjustment::None, held: None }
    }

    /// Says what is done to the outputs.
    #[must_use]
    pub fn adjusting(self, adjustment: Adjustment<'m>) -> Self {
        Self { adjustment, ..self }
    }

    /// Lets [`Predict::find`] reach this value.
    #[must_use]
    pub fn holding(self, held: &'m impl Any) -> Self {
        Self { held: Some(held), ..self }
    }
}
