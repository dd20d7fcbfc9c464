//! Regressors, classifiers and steps behind one face, so that each check is written once.

use fitwright_core::ndarray::{Array2, Axis};
use fitwright_core::{
    AnyClassifier, AnyEstimator, AnyRegressor, AnyStep, AnyTransform, Classification, Dataset,
    ErrorKind, Features, Fit, FitTransform, Needs, Part, Predict, PredictProba, Regression, Result,
    Step, Task, Transform,
};

use crate::problem::Problem;

pub(crate) type Classes = Classification<String>;

/// Rebuilds a model of the subject's own type from its saved form.
pub(crate) type Reload<'a> = dyn Fn(&Part) -> Result<Fitted> + 'a;

#[derive(Debug, Clone)]
pub(crate) enum Subject {
    Regressor(AnyEstimator<Regression>),
    Classifier(AnyEstimator<Classes>),
    Step(AnyStep<Regression>),
}

#[derive(Debug, Clone)]
pub(crate) enum Fitted {
    Regressor(AnyRegressor),
    Classifier(AnyClassifier),
    Step(AnyTransform),
}

impl Subject {
    pub(crate) fn needs(&self) -> Needs {
        match self {
            Self::Regressor(estimator) => estimator.needs(),
            Self::Classifier(estimator) => estimator.needs(),
            Self::Step(step) => step.needs(Needs::NOTHING),
        }
    }

    pub(crate) fn fit(&self, problem: &Problem) -> Result<Fitted> {
        self.fit_on(problem.features()?, problem)
    }

    /// Fits on the targets and weights of `problem`, with these features in place of its own.
    pub(crate) fn fit_on(&self, x: Features<'_>, problem: &Problem) -> Result<Fitted> {
        Ok(match self {
            Self::Regressor(e) => Fitted::Regressor(e.fit(&regression(x, problem)?)?),
            Self::Classifier(e) => Fitted::Classifier(e.fit(&classification(x, problem)?)?),
            Self::Step(step) => Fitted::Step(step.fit(&regression(x, problem)?)?),
        })
    }
}

pub(crate) fn regression<'a>(
    x: Features<'a>,
    problem: &'a Problem,
) -> Result<Dataset<'a, Regression>> {
    weigh(Dataset::new(x, &problem.y)?, problem)
}

pub(crate) fn classification<'a>(
    x: Features<'a>,
    problem: &'a Problem,
) -> Result<Dataset<'a, Classes>> {
    let task = Classification::new(problem.labels.iter().map(ToString::to_string))?;
    weigh(Dataset::from_codes(x, task, &problem.classes)?, problem)
}

fn weigh<'a, T: Task>(data: Dataset<'a, T>, problem: &'a Problem) -> Result<Dataset<'a, T>> {
    match &problem.weights {
        Some(weights) => data.with_weights(weights),
        None => Ok(data),
    }
}

impl Fitted {
    /// The finest output for each row: the number, the probabilities (or failing those, 1 for
    /// the class predicted), or the transformed features.
    pub(crate) fn output(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        match self {
            Self::Regressor(model) => Ok(model.predict(x)?.insert_axis(Axis(1))),
            Self::Step(step) => step.transform(x)?.to_array(),
            Self::Classifier(model) => match model.predict_proba(x) {
                Err(error) if error.kind() == ErrorKind::Unsupported => {
                    let (labels, classes) = (model.predict(x)?, model.classes());
                    let is =
                        |(row, class): (usize, usize)| f64::from(labels[row] == classes[class]);
                    Ok(Array2::from_shape_fn((labels.len(), classes.len()), is))
                }
                proba => proba,
            },
        }
    }

    pub(crate) fn to_part(&self) -> Result<Part> {
        match self {
            Self::Regressor(model) => model.to_part(),
            Self::Classifier(model) => model.to_part(),
            Self::Step(step) => step.to_part(),
        }
    }
}
