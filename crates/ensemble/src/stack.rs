//! Stacking.

use std::sync::Arc;

use fitwright_core::spec::{Construct, SettingInfo};
use fitwright_core::split::{DefaultFolds, Splitter};
use fitwright_core::view::View;
use fitwright_core::{
    AnyEstimator, AnyTransform, Code, Context, Dataset, DecisionScores, Error, Features, Fit,
    FromPart, Learns, Load, Needs, Part, PipelineModel, Predict, PredictProba, Prepare, Registry,
    Result, Schema, Spec, Task, Transform, bail, ensure, settings,
};
use ndarray::{Array2, Axis, concatenate, s};

use crate::blend::{estimators_argument, specs};
use crate::held_out::{HeldOut, needs, outputs};

/// An estimator that learns from the out-of-fold predictions of several others.
///
/// Its columns are `member0`, `member1`, ...: each one's prediction, or its probability of the
/// second of two classes. With more classes there is a `member0:class` for each. The members are
/// then fitted again on all rows.
#[derive(Debug, Clone)]
pub struct Stack<E, F> {
    estimators: Vec<E>,
    last: F,
    splitter: Arc<dyn Splitter>,
}

settings! {
    impl[E, F] Stack<E, F> as "stack", "An estimator that learns from the out-of-fold predictions of others" {
        /// How to make the folds. The default is [`DefaultFolds`].
        folds: impl Splitter + 'static => splitter = Arc::new(folds);
    }
}

impl<E, F> Stack<E, F> {
    /// These estimators, whose predictions go to the `last` one. Unlike ones are
    /// [boxed](Fit::boxed) first.
    pub fn new(estimators: impl IntoIterator<Item = E>, last: F) -> Self {
        Self {
            estimators: estimators.into_iter().collect(),
            last,
            splitter: Arc::new(DefaultFolds),
        }
    }

    /// Fits the last estimator on the folds of `raw`, and the members on all of `prepared`.
    fn fit_all<T: Task>(
        &self,
        prepare: Option<&dyn Prepare<T>>,
        raw: &Dataset<'_, T>,
        prepared: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<StackModel<E::Model, F::Model>>
    where
        E: Fit<T>,
        F: Fit<T>,
    {
        ensure!(
            !self.estimators.is_empty(),
            Setting("estimators"),
            "a stack needs at least one estimator"
        );
        let members = self.estimators.iter().map(|estimator| estimator.fit_with(prepared, cx));
        let members = Members(members.collect::<Result<_>>()?);
        let HeldOut { rows, outputs } =
            HeldOut::new(&self.estimators, &*self.splitter, prepare, raw, cx)?;
        let columns = as_columns(&outputs, raw.task().class_names())?;
        let held_out =
            prepared.take_rows(&rows)?.map_features(columns, |x| members.transform(x))?;
        let last = self.last.fit_with(&held_out, cx).map_err(|e| e.within("the last estimator"))?;
        Ok(StackModel(PipelineModel::new(members, last)))
    }
}

fn as_columns(outputs: &[Array2<f64>], classes: &[String]) -> Result<Features<'static>> {
    let first = usize::from(classes.len() == 2);
    let parts: Vec<_> = outputs.iter().map(|outputs| outputs.slice(s![.., first..])).collect();
    let names = (0..outputs.len()).flat_map(|member| match classes.len() {
        ..=2 => vec![format!("member{member}")],
        _ => classes.iter().map(|class| format!("member{member}:{class}")).collect(),
    });
    Features::from(concatenate(Axis(1), &parts).map_err(Error::other)?).with_names(names)
}

impl<T: Task> Construct for Stack<AnyEstimator<T>, AnyEstimator<T>> {
    fn arguments() -> Vec<SettingInfo> {
        vec![
            estimators_argument(),
            SettingInfo::new::<Spec>("last", "The estimator that learns from them."),
        ]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        Ok(Self::new(
            spec.argument::<Vec<_>>("estimators", registry)?,
            spec.argument("last", registry)?,
        ))
    }
}

impl<T: Task, E: Fit<T>, F: Fit<T>> Fit<T> for Stack<E, F> {
    type Model = StackModel<E::Model, F::Model>;

    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<Self::Model> {
        self.fit_all(None, data, data, cx)
    }

    fn needs(&self) -> Needs {
        needs(&self.estimators)
    }

    fn refits(&self, learns: Learns) -> bool {
        learns != Learns::Nothing
    }

    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        let (step, prepared) = prepare.fit(self.needs(), data, cx)?;
        Ok(PipelineModel::new(step, self.fit_all(Some(prepare), data, &prepared, cx)?))
    }

    fn own_metric(&self) -> Option<Spec> {
        self.last.own_metric()
    }

    fn spec(&self) -> Result<Spec> {
        Ok(Spec::of(self)?
            .with("estimators", specs(&self.estimators)?)
            .with("last", self.last.spec()?))
    }
}

/// One or more models, as a step that gives their outputs.
#[derive(Debug, Clone)]
struct Members<M>(Vec<M>);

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

/// A fitted [`Stack`].
#[derive(Debug, Clone)]
pub struct StackModel<M, F>(PipelineModel<Members<M>, F>);

impl<M, F> StackModel<M, F> {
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
