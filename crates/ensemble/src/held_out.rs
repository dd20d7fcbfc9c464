//! The outputs of models for rows that they have not seen.

use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright_core::split::{Fold, Splitter};
use fitwright_core::{
    Context, Dataset, Error, Fit, Needs, Prepare, Progress, Result, Task, check_memory, ensure,
    map_bounded,
};
pub(crate) use fitwright_models::ensemble::outputs;
use ndarray::{Array2, Axis, concatenate};

/// Those of the folds that test any weight.
pub(crate) fn with_weight<T: Task>(
    mut folds: Vec<Fold>,
    data: &Dataset<'_, T>,
) -> Result<Vec<Fold>> {
    folds.retain(|fold| fold.test().iter().any(|&row| data.weight(row) > 0.0));
    ensure!(!folds.is_empty(), Data, "the test rows of every fold have weights of zero");
    Ok(folds)
}

/// The test rows of every fold in turn, and each estimator's outputs for them.
pub(crate) struct HeldOut {
    pub(crate) rows: Vec<usize>,
    pub(crate) outputs: Vec<Array2<f64>>,
}

impl HeldOut {
    /// Fits every estimator, and any steps before them, without each fold.
    pub(crate) fn new<T: Task, E: Fit<T>>(
        estimators: &[E],
        splitter: &dyn Splitter,
        prepare: Option<&dyn Prepare<T>>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let folds = with_weight(data.folds(splitter)?, data)?;
        let rows = folds.iter().map(Fold::test).collect::<Vec<_>>().concat();
        let shape = [rows.len(), estimators.len(), data.task().class_names().len().max(1)];
        check_memory::<[f64; 2]>("a table of held-out predictions", &shape)?;
        let (done, total) = (AtomicUsize::new(0), folds.len() * estimators.len());
        let in_fold = |fold: &Fold| {
            let (train, test) = match prepare {
                Some(prepare) => prepare.fit_fold(needs(estimators), data, fold, cx)?,
                None => data.take_fold(fold)?,
            };
            let predict = |estimator: &E| {
                let outputs = outputs(&estimator.fit_with(&train, cx)?, test.features())?;
                cx.report(Progress::new("fits", done.fetch_add(1, Ordering::Relaxed) + 1, total))?;
                Ok(outputs)
            };
            estimators.iter().map(predict).collect::<Result<Vec<_>>>()
        };
        let by_fold = map_bounded(folds.len(), |k| {
            in_fold(&folds[k]).map_err(|error| error.within(format_args!("fold {k}")))
        });
        let by_fold = by_fold.into_iter().collect::<Result<Vec<_>>>()?;
        let join = |member: usize| {
            let parts: Vec<_> = by_fold.iter().map(|fold| fold[member].view()).collect();
            concatenate(Axis(0), &parts).map_err(Error::other)
        };
        Ok(Self { rows, outputs: (0..estimators.len()).map(join).collect::<Result<_>>()? })
    }
}

/// What serves all of the estimators.
pub(crate) fn needs<T: Task, E: Fit<T>>(estimators: &[E]) -> Needs {
    let all = estimators.iter().map(E::needs).reduce(Needs::and);
    all.unwrap_or(Needs::NOTHING)
}
