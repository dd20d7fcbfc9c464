//! Predictions for rows that the model has not seen.

use ndarray::{Array1, Array2};

use crate::metric::check_shape;
use crate::offset::Shifted;
use crate::split::{Fold, Splitter};
use crate::{
    Classification, Dataset, Features, Fit, Label, Predict, PredictProba, Result, Task,
    check_memory, ensure,
};

/// For each row, the prediction of the model that was fitted without its fold.
///
/// # Errors
/// Unless the splitter tests every row exactly once.
pub fn cross_predict<T: Task, E: Fit<T>>(
    estimator: &E,
    data: &Dataset<'_, T>,
    splitter: impl Splitter,
) -> Result<Array1<T::Value>> {
    let mut codes = vec![T::Code::default(); data.n_rows()];
    for (fold, predicted) in by_fold(estimator, data, &splitter, |model, x| model.compute(x))? {
        check_shape((predicted.len(), 1), (fold.test().len(), 1))?;
        fold.test().iter().zip(predicted).for_each(|(&row, code)| codes[row] = code);
    }
    data.task().decode(codes).map(Array1::from)
}

/// Like [`cross_predict`], for probabilities. There is a column for each class of `data`, even
/// where a fold's training rows lack that class.
pub fn cross_predict_proba<L: Label, E: Fit<Classification<L>, Model: PredictProba>>(
    estimator: &E,
    data: &Dataset<'_, Classification<L>>,
    splitter: impl Splitter,
) -> Result<Array2<f64>> {
    check_memory::<f64>("a table of probabilities", &[data.n_rows(), data.classes().len()])?;
    let mut all = Array2::zeros((data.n_rows(), data.classes().len()));
    for (fold, proba) in by_fold(estimator, data, &splitter, |model, x| model.compute_proba(x))? {
        check_shape(proba.dim(), (fold.test().len(), all.ncols()))?;
        fold.test().iter().zip(proba.rows()).for_each(|(&row, p)| all.row_mut(row).assign(&p));
    }
    Ok(all)
}

fn by_fold<T: Task, E: Fit<T>, R: Send>(
    estimator: &E,
    data: &Dataset<'_, T>,
    splitter: &dyn Splitter,
    output: impl Fn(&Shifted<'_, E::Model>, &Features<'_>) -> Result<R> + Sync,
) -> Result<impl Iterator<Item = (Fold, R)>> {
    let folds = data.folds(splitter)?;
    ensure!(
        Fold::partition(&folds),
        Setting("folds"),
        "out-of-fold predictions need a splitter that tests every row exactly once, such as KFold"
    );
    let predict = |fold: &Fold| {
        let model =
            estimator.fit(&data.take_rows(&fold.train())?).map_err(|e| fold.training_error(e))?;
        // A test row without weight is predicted too.
        let test = data.take_rows_unweighted(fold.test())?;
        output(&Shifted::new(&model, &test)?, &model.schema().align(test.features())?)
            .map_err(|e| fold.test_error(e))
    };
    let outputs = data.map_folds(folds.len(), |number| {
        predict(&folds[number]).map_err(|error| error.within(format_args!("fold {number}")))
    });
    Ok(folds.into_iter().zip(outputs.into_iter().collect::<Result<Vec<_>>>()?))
}
