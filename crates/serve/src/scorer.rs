//! A model made ready for requests.

use std::any::Any;
use std::cell::OnceCell;
use std::fmt;
use std::sync::{Arc, OnceLock};

use fitwright_calibrate::PredictIntervals;
use fitwright_core::view::{Adjustment, ModelRef, StepView, View};
use fitwright_core::{
    AnyModel, AnyRegressor, Classification, ColumnRef, Features, Interval, Levels, Predict,
    Regression, Result, Task, bail,
};
use fitwright_inspect::{Explainer, Reason};
use fitwright_models::ImportedModel;
use serde::Serialize;

use crate::plan::Plan;
use crate::request::{Request, RequestReader, Row};

/// What a model predicts for one row. It prints and serialises as the bare number or name.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Prediction<'s> {
    /// A regressor's number.
    Number(f64),
    /// The name of a classifier's class.
    Class(&'s str),
}

impl fmt::Display for Prediction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Class(name) => name.fmt(f),
        }
    }
}

/// What a scorer asks of a model of either task.
trait Served: Send + Sync {
    fn model(&self) -> ModelRef<'_>;
    fn prediction(&self, x: &Features<'_>) -> Result<Prediction<'_>>;
    fn probabilities(&self, x: &Features<'_>) -> Result<Vec<f64>>;
    fn explainer(&self) -> Result<Explainer>;
    fn as_regressor(&self) -> Option<&AnyRegressor>;
}

impl<T: Task> Served for AnyModel<T> {
    fn model(&self) -> ModelRef<'_> {
        ModelRef::new(self)
    }

    fn prediction(&self, x: &Features<'_>) -> Result<Prediction<'_>> {
        let (codes, classes) = (self.compute(x)?, self.task().class_names());
        match (T::as_numbers(&codes), T::as_classes(&codes)) {
            (Some(&[number]), _) => Ok(Prediction::Number(number)),
            (_, Some(&[class])) if (class as usize) < classes.len() => {
                Ok(Prediction::Class(&classes[class as usize]))
            }
            _ => bail!(Shape, "the model did not give one prediction for one row"),
        }
    }

    fn probabilities(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        Ok(self.compute_proba(x)?.into_iter().collect())
    }

    fn explainer(&self) -> Result<Explainer> {
        Explainer::new(self)
    }

    fn as_regressor(&self) -> Option<&AnyRegressor> {
        (self as &dyn Any).downcast_ref()
    }
}

/// A model of either task, made ready to score one [`Request`] at a time. Threads can share it, and
/// a clone is cheap.
///
/// Fields are matched to the model's columns by name, and read as its training cells were. Other
/// fields are ignored. An absent one is a missing value if training had some there, and otherwise
/// an error.
#[derive(Clone)]
pub struct Scorer {
    prepared: Arc<Prepared>,
    /// For each column, whether a request may leave it out.
    may_be_absent: Arc<[bool]>,
}

/// A file can claim millions of columns in a few bytes, and a reader takes memory for each.
const MAX_FIELDS: usize = 1 << 20;

struct Prepared {
    served: Box<dyn Served>,
    /// `None` beyond [`MAX_FIELDS`].
    reader: Option<RequestReader>,
    classes: Vec<String>,
    plan: Option<Plan>,
    /// The class that is predicted above a probability, and that probability.
    threshold: Option<(usize, f64)>,
    has_intervals: bool,
    explainer: OnceLock<Result<Explainer>>,
}

impl Scorer {
    /// Does once whatever does not depend on the request. What reasons need is done when they are
    /// first asked for.
    pub fn new(model: &impl Predict) -> Self {
        let served: Box<dyn Served> = Box::new(AnyModel::new(model.clone()));
        let model = served.model();
        let markers = match model.steps().first().map(|step| step.view()) {
            Some(StepView::MarkMissing(markers)) => markers,
            _ => &[],
        };
        let threshold = model.layers().find_map(|layer| match layer.view() {
            View::Wrapper(wrapper) => match wrapper.adjustment {
                Adjustment::Threshold { class, value } => Some((class, value)),
                _ => None,
            },
            _ => None,
        });
        let is_narrow = model.schema().n_columns() <= MAX_FIELDS;
        let may_be_absent = if is_narrow { may_be_absent(model).into() } else { Arc::default() };
        let prepared = Arc::new(Prepared {
            reader: is_narrow.then(|| RequestReader::new(model.schema(), markers)),
            classes: model.class_names().to_vec(),
            plan: is_narrow.then(|| Plan::of(model)).flatten(),
            threshold,
            has_intervals: served
                .as_regressor()
                .is_some_and(|model| model.interval_coverage().is_some()),
            explainer: OnceLock::new(),
            served,
        });
        Self { prepared, may_be_absent }
    }

    /// Lets requests leave out these fields too, as missing values. It is for a model that was
    /// fitted on a matrix, and so has no record of where training had some.
    ///
    /// # Errors
    /// If the model has no such column.
    pub fn allow_absent(
        mut self,
        fields: impl IntoIterator<Item = impl Into<ColumnRef>>,
    ) -> Result<Self> {
        self.prepared.reader()?;
        for field in fields {
            let column = self.prepared.served.model().schema().position(field)?;
            Arc::make_mut(&mut self.may_be_absent)[column] = true;
        }
        Ok(self)
    }

    /// The classes, in the order of the [probabilities](Scored::probabilities). A regressor has none.
    pub fn classes(&self) -> &[String] {
        &self.prepared.classes
    }

    /// The prediction for one request.
    ///
    /// # Errors
    /// If a field is absent or cannot be read. [`Error::column`](fitwright_core::Error::column) names it.
    pub fn predict(&self, request: &impl Request) -> Result<Prediction<'_>> {
        Ok(self.score(request)?.prediction())
    }

    /// [`predict`](Self::predict), keeping the row to ask more of it.
    pub fn score(&self, request: &impl Request) -> Result<Scored<'_>> {
        self.prepared.score(request, &self.may_be_absent)
    }
}

/// For each column, whether training is known to have had missing values in it.
fn may_be_absent(model: ModelRef<'_>) -> Vec<bool> {
    let (schema, last) = (model.schema(), model.final_model());
    let had_missing = |column| schema.input(column).is_some_and(|input| input.summary.missing > 0);
    let mut all: Vec<bool> = (0..schema.n_columns()).map(had_missing).collect();
    let imported = (last
        .find::<ImportedModel<Regression>>()
        .map(ImportedModel::incomplete_columns))
    .or_else(|| Some(last.find::<ImportedModel<Classification<String>>>()?.incomplete_columns()));
    for &column in imported.filter(|_| last.schema() == schema).unwrap_or_default() {
        all.get_mut(column).into_iter().for_each(|may| *may = true);
    }
    all
}

impl Prepared {
    fn reader(&self) -> Result<&RequestReader> {
        let Some(reader) = &self.reader else {
            bail!(
                TooLarge,
                "a request has at most {MAX_FIELDS} fields; give this model sparse rows"
            )
        };
        Ok(reader)
    }

    fn score(&self, request: &dyn Request, may_be_absent: &[bool]) -> Result<Scored<'_>> {
        let mut row = self.reader()?.read(request, may_be_absent)?;
        let planned = self.planned(&mut row.values);
        let prediction = match planned {
            Some(prediction) => prediction,
            None => self.served.prediction(&self.features(&row)?)?,
        };
        Ok(Scored {
            scorer: self,
            row,
            prediction,
            is_planned: planned.is_some(),
            probabilities: OnceCell::new(),
        })
    }

    /// The prediction by the plan, which leaves the outputs at the end of `values`.
    fn planned(&self, values: &mut Vec<f64>) -> Option<Prediction<'_>> {
        let (n_columns, n_outputs) = (values.len(), self.classes.len().max(1));
        let plan =
            self.plan.as_ref().filter(|_| !values.iter().any(|value| value.is_infinite()))?;
        plan.run(values, 0..n_columns, n_outputs, 0.0)?;
        let outputs = Some(&values[values.len() - n_outputs..])
            .filter(|all| all.iter().all(|one| one.is_finite()))?;
        // The first wins a tie.
        let likeliest = |but: Option<usize>| {
            let classes = (0..n_outputs).filter(|&class| Some(class) != but);
            classes.reduce(|best, class| if outputs[class] > outputs[best] { class } else { best })
        };
        let class = match self.threshold {
            _ if self.classes.is_empty() => return Some(Prediction::Number(outputs[0])),
            Some((class, least)) if *outputs.get(class)? > least => class,
            threshold => likeliest(threshold.map(|(class, _)| class))?,
        };
        Some(Prediction::Class(&self.classes[class]))
    }

    fn features(&self, row: &Row) -> Result<Features<'static>> {
        row.features(self.served.model().schema())
    }
}

/// One request with its prediction. Whatever else is asked of it is computed then.
pub struct Scored<'s> {
    scorer: &'s Prepared,
    row: Row,
    prediction: Prediction<'s>,
    is_planned: bool,
    probabilities: OnceCell<Result<Vec<f64>>>,
}

impl<'s> Scored<'s> {
    /// The prediction.
    pub fn prediction(&self) -> Prediction<'s> {
        self.prediction
    }

    /// The probability of each of the [`classes`](Scorer::classes).
    ///
    /// # Errors
    /// If the model gives no probabilities.
    pub fn probabilities(&self) -> Result<&[f64]> {
        let (Prepared { served, classes, .. }, values) = (self.scorer, &self.row.values);
        if self.is_planned && !classes.is_empty() {
            return Ok(&values[values.len() - classes.len()..]);
        }
        let compute = || served.probabilities(&self.scorer.features(&self.row)?);
        self.probabilities.get_or_init(compute).as_deref().map_err(Clone::clone)
    }

    /// The interval around the prediction, if the model is a regressor that was fitted with them.
    pub fn interval(&self) -> Result<Option<Interval>> {
        let Some(model) = self.scorer.served.as_regressor().filter(|_| self.scorer.has_intervals)
        else {
            return Ok(None);
        };
        Ok(model.predict_intervals(self.scorer.features(&self.row)?)?.pop())
    }

    /// The `count` fields that push the prediction up most, as [`Explainer::reasons`] gives them.
    ///
    /// # Errors
    /// If the model has no SHAP values.
    pub fn reasons(&self, count: usize) -> Result<Vec<Reason<'s>>> {
        let Prepared { served, explainer, .. } = self.scorer;
        let explainer =
            explainer.get_or_init(|| served.explainer()).as_ref().map_err(Clone::clone)?;
        let schema = served.model().schema();
        let Some(mut reasons) =
            explainer.reasons_of_codes(&self.row.values[..schema.n_columns()], count)
        else {
            return Ok(explainer.reasons(self.scorer.features(&self.row)?, count)?.concat());
        };
        for (column, level) in &self.row.unseen {
            if let Some(reason) = reasons.iter_mut().find(|reason| reason.column == *column) {
                reason.value = schema.levels(*column).map_or(0, Levels::len) as f64;
                reason.level = Some(level.clone());
            }
        }
        Ok(reasons)
    }
}

impl fmt::Debug for Scorer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scorer").field("classes", &self.classes()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Scored<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scored").field("prediction", &self.prediction).finish_non_exhaustive()
    }
}
