//! Working together with pipelines, searches and named columns.

use std::sync::Mutex;

use fitwright_core::{
    AnyEstimator, AnyModel, AnyTransform, Context, Dataset, Fit, FitTransform, Learns, Result,
    Step, Task, Transform, bail, ensure,
};

use super::{Bench, agree};
use crate::subject::{Fitted, Subject, classification, regression};

pub(super) fn column_names(bench: &Bench<'_>) -> Result<()> {
    let (fitted, x) = (bench.fitted()?, bench.test.features()?);
    let reordered = fitted.output(&x.take_columns(&[3, 1, 0, 2])?)?;
    agree("reordering named columns", &fitted.output(&x)?, &reordered, 1e-12)?;
    if let Fitted::Step(step) = fitted {
        let named = step.transform(&x)?.schema().names().is_some();
        ensure!(named, Other, "named columns come out without names");
    }
    Ok(())
}

pub(super) fn pipeline(bench: &Bench<'_>) -> Result<()> {
    let (train, x) = (&bench.train, bench.train.features()?);
    let composed = match bench.subject {
        Subject::Regressor(e) => fit_twice(e, &regression(x, train)?, Fitted::Regressor)?,
        Subject::Classifier(e) => fit_twice(e, &classification(x, train)?, Fitted::Classifier)?,
        Subject::Step(step) => {
            let data = regression(x.clone(), train)?;
            let (fitted, output) =
                Unchanged.then(step.clone()).fit_dataset(&data, &Context::new())?;
            let same = output.schema() == fitted.transform(&x)?.schema();
            ensure!(same, Other, "`fit_transform` and `transform` give different columns");
            vec![Fitted::Step(AnyTransform::new(fitted))]
        }
    };
    let plain = bench.outcome(train)?;
    let same = |fitted| agree("a pipeline", &plain, &bench.output(fitted)?, bench.tolerance);
    composed.iter().try_for_each(same)
}

/// Two models from one call of `fit_many`, each at the end of a pipeline.
fn fit_twice<T: Task>(
    estimator: &AnyEstimator<T>,
    data: &Dataset<'_, T>,
    erase: fn(AnyModel<T>) -> Fitted,
) -> Result<Vec<Fitted>> {
    let (pipeline, handed) = (Unchanged.then(estimator.clone()), Mutex::new(Vec::new()));
    Fit::fit_many(&[&pipeline, &pipeline], data, &Context::new(), &|position, model| {
        handed.lock().into_iter().zip([model]).for_each(|(mut all, m)| all.push((position, m)));
    });
    let handed = handed.into_inner().unwrap_or_default();
    match handed.iter().map(|(position, _)| *position).collect::<Vec<_>>()[..] {
        [0, 1] | [1, 0] => handed.into_iter().map(|(_, m)| Ok(erase(AnyModel::new(m?)))).collect(),
        ref positions => bail!(Other, "`fit_many` of two estimators handed over {positions:?}"),
    }
}

struct Unchanged;

impl Step for Unchanged {
    type Fitted = AnyTransform;

    fn same_as(&self, _: &Self) -> bool {
        true
    }

    fn learns(&self) -> Learns {
        Learns::Nothing
    }
}

impl<T: Task> FitTransform<T> for Unchanged {
    fn fit_with(&self, data: &Dataset<'_, T>, _: &Context<'_>) -> Result<AnyTransform> {
        Ok(AnyTransform::identity(data.schema().clone()))
    }
}
