//! Finding the model to explain inside pipelines and wrappers.

use std::any::Any;

use fitwright_boost::{BoostClassifierModel, BoostRegressorModel, Link};
use fitwright_calibrate::{Calibrator, Threshold};
use fitwright_core::{AnyModel, Classification, Label, Predict, Regression, Result, Task, bail};
use fitwright_preprocess::TargetFunction;
use fitwright_tree::{Ensemble, ForestModel, TreeModel};
use ndarray::ArrayView2;

/// How a model's raw output is made.
#[derive(Debug)]
pub(super) enum Form<'m> {
    Trees(&'m Ensemble),
    /// A row of slopes for each output.
    #[cfg_attr(not(any(feature = "linear", feature = "logistic")), expect(dead_code))]
    Linear(ArrayView2<'m, f64>),
}

impl Form<'_> {
    pub(super) fn n_outputs(&self) -> usize {
        match self {
            Self::Trees(ensemble) => ensemble.n_outputs(),
            Self::Linear(slopes) => slopes.nrows(),
        }
    }
}

/// A final model that has exact SHAP values.
#[derive(Debug)]
pub struct Last<'m, T: Task> {
    pub(super) model: AnyModel<T>,
    pub(super) form: Form<'m>,
    pub(super) scale: &'static str,
}

impl<'m, T: Task> Last<'m, T> {
    fn of<M: Predict<Task = T>>(
        stage: &'m dyn Any,
        read: impl FnOnce(&'m M) -> (Form<'m>, &'static str),
    ) -> Option<Self> {
        let model: &M = stage.downcast_ref()?;
        let (form, scale) = read(model);
        Some(Self { model: AnyModel::new(model.clone()), form, scale })
    }

    fn of_trees(stage: &'m dyn Any, scale: &'static str) -> Option<Self>
    where
        TreeModel<T>: Predict<Task = T>,
        ForestModel<T>: Predict<Task = T>,
    {
        Self::of(stage, |m: &TreeModel<T>| (Form::Trees(m.ensemble()), scale))
            .or_else(|| Self::of(stage, |m: &ForestModel<T>| (Form::Trees(m.ensemble()), scale)))
    }
}

/// The bound that code generic over the task needs for SHAP values. Both tasks have it.
pub trait ShapTask: Task {
    #[doc(hidden)]
    fn recognise(stage: &dyn Any) -> Option<Last<'_, Self>>;
}

impl ShapTask for Regression {
    fn recognise(stage: &dyn Any) -> Option<Last<'_, Self>> {
        #[cfg(feature = "linear")]
        if let found @ Some(_) = Last::of(stage, |m: &fitwright_linear::LinearModel| {
            let slopes = ndarray::aview1(m.coefficients()).insert_axis(ndarray::Axis(0));
            (Form::Linear(slopes), "prediction")
        }) {
            return found;
        }
        Last::of(stage, |m: &BoostRegressorModel| (Form::Trees(m.ensemble()), scale(m.link())))
            .or_else(|| Last::of_trees(stage, "prediction"))
    }
}

impl<L: Label> ShapTask for Classification<L> {
    fn recognise(stage: &dyn Any) -> Option<Last<'_, Self>> {
        #[cfg(feature = "logistic")]
        if let found @ Some(_) = Last::of(stage, |m: &fitwright_logistic::LogisticModel<L>| {
            let link = if m.task().n_classes() == 2 { Link::Logit } else { Link::Softmax };
            (Form::Linear(m.coefficients()), scale(link))
        }) {
            return found;
        }
        Last::of(stage, |m: &BoostClassifierModel<L>| (Form::Trees(m.ensemble()), scale(m.link())))
            .or_else(|| Last::of_trees(stage, "probability"))
    }
}

fn scale(link: Link) -> &'static str {
    match link {
        Link::Identity => "prediction",
        Link::Log => "log prediction",
        Link::Logit => "log-odds",
        Link::Softmax => "softmax score",
        Link::Probit => "probit",
        Link::Cloglog => "complementary log-log",
        Link::Inverse => "inverse prediction",
        Link::Sqrt => "root of the prediction",
    }
}

/// The final model, and words for its output if a wrapper adjusts that afterwards.
pub(super) fn open<M: Predict<Task: ShapTask>>(
    model: &M,
) -> Result<(Last<'_, M::Task>, Option<&'static str>)> {
    let mut adjustment = None;
    for stage in model.stages().into_iter().rev() {
        if stage.is::<TargetFunction>() {
            adjustment = Some(" of the transformed target");
        } else if stage.is::<Calibrator>() {
            adjustment = Some(" before calibration");
        } else if let Some(last) = M::Task::recognise(stage) {
            return Ok((last, adjustment));
        } else if !stage.is::<Threshold>() {
            break;
        }
    }
    bail!(
        Unsupported,
        "SHAP values need a tree, forest, booster, linear or logistic model, not {}; \
         permutation importance and partial dependence take any model",
        describe(model)
    )
}

/// The kinds of the model from the inside out, or the name of its type if it cannot be saved.
pub(super) fn describe<M: Predict>(model: &M) -> String {
    let Ok(part) = model.to_part() else { return format!("`{}`", std::any::type_name::<M>()) };
    let nested = std::iter::successors(Some(&part), |part| part.children().last());
    let mut kinds: Vec<String> = nested.map(|part| format!("a `{}`", part.kind())).collect();
    kinds.dedup();
    kinds.reverse();
    kinds.join(" in ")
}
