//! A model's outputs for rows that it has not seen.

use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright_core::split::{Fold, Splitter};
use fitwright_core::{
    AnyTransform, Context, Dataset, Error, ErrorKind, Features, Fit, PipelineModel, Predict,
    Prepare, Progress, Result, Signature, Task, check_memory, ensure,
};
use ndarray::Array2;

use crate::fitted::output::Output;

/// A model after its preprocessing.
pub(crate) type Prepared<M> = PipelineModel<AnyTransform, M>;

impl Output {
    fn finest<M: Predict>(model: &M, x: &Features<'_>) -> Result<(Self, Array2<f64>)> {
        let read = |output: Self| Ok((output, output.read(model, x)?));
        if model.task().class_names().is_empty() {
            return read(Self::Number);
        }
        read(Self::Probabilities).or_else(|error: Error| match error.kind() {
            ErrorKind::Unsupported => read(Self::Scores),
            _ => Err(error),
        })
    }
}

/// Outputs beside the truth. There is at least one row, and every weight is positive.
pub(crate) struct HeldOut<Code> {
    pub(crate) output: Output,
    pub(crate) values: Array2<f64>,
    pub(crate) truth: Vec<Code>,
    pub(crate) weights: Vec<f64>,
    /// The position of each row in the data that it was held out from.
    pub(crate) rows: Vec<usize>,
}

impl<Code: Copy> HeldOut<Code> {
    pub(crate) fn of<T: Task<Code = Code>>(
        model: &impl Predict<Task = T>,
        data: &Dataset<'_, T>,
    ) -> Result<Self> {
        let signature = Signature { schema: model.schema().clone(), task: model.task().clone() };
        let rows = (0..data.n_rows()).filter(|&row| data.weight(row) > 0.0).collect();
        let data = data.without_validation().present_rows()?.aligned_to(&signature)?;
        check_room(data.n_rows(), model.task())?;
        let (output, values) = Output::finest(model, data.features())?;
        let weights = (0..data.n_rows()).map(|row| data.weight(row)).collect();
        Ok(Self { output, values, truth: data.y().to_vec(), weights, rows })
    }

    fn pooled(parts: &[Self]) -> Result<Self> {
        let output = parts[0].output;
        let are_alike = parts.iter().all(|part| part.output == output);
        ensure!(are_alike, Unsupported, "the models of only some folds give probabilities");
        let shape = (parts.iter().map(|part| part.truth.len()).sum(), parts[0].values.ncols());
        let cells = parts.iter().map(Self::cells).collect::<Vec<_>>().concat();
        Ok(Self {
            output,
            values: Array2::from_shape_vec(shape, cells).map_err(Error::other)?,
            truth: parts.iter().flat_map(|part| &part.truth).copied().collect(),
            rows: parts.iter().flat_map(|part| &part.rows).copied().collect(),
            weights: parts.iter().flat_map(|part| &part.weights).copied().collect(),
        })
    }

    /// The outputs, row after row.
    pub(crate) fn cells(&self) -> &[f64] {
        self.values.as_slice().unwrap_or_default()
    }

    /// The weights over the largest, so that their sums cannot overflow, and on that scale what
    /// one copy of a row weighs: 1, or the lightest weight if that is less.
    pub(crate) fn relative_weights(&self) -> (Vec<f64>, f64) {
        let heaviest = self.weights.iter().copied().fold(0.0, f64::max);
        let relative = |weight: f64| (weight / heaviest).max(f64::MIN_POSITIVE);
        let copy = self.weights.iter().copied().fold(1.0, f64::min);
        (self.weights.iter().copied().map(relative).collect(), relative(copy))
    }
}

/// Refuses outputs that would not fit beside what is made of them.
fn check_room(n_rows: usize, task: &impl Task) -> Result<()> {
    let width = task.class_names().len().max(1);
    check_memory::<[f64; 3]>("a table of held-out rows and classes", &[n_rows, width])
}

/// The model to keep, and the outputs for the test rows of every fold.
type CrossFit<M> = (Prepared<M>, HeldOut<fitwright_core::Code<M>>);

pub(crate) fn cross_fit<T: Task, E: Fit<T>>(
    estimator: &E,
    splitter: &dyn Splitter,
    prepare: Option<&dyn Prepare<T>>,
    data: &Dataset<'_, T>,
    cx: &Context<'_>,
) -> Result<CrossFit<E::Model>> {
    let mut folds: Vec<_> = data.folds(splitter)?.into_iter().enumerate().collect();
    let refits = folds.len() > 1;
    folds.retain(|(_, fold)| fold.test().iter().any(|&row| data.weight(row) > 0.0));
    ensure!(!folds.is_empty(), Data, "the test rows of every fold have weights of zero");
    check_room(folds.iter().map(|(_, fold)| fold.test().len()).sum(), data.task())?;

    let (done, total) = (AtomicUsize::new(0), folds.len() + usize::from(refits));
    let fit = |rows: &Dataset<'_, T>| {
        cx.check()?;
        let model = match prepare {
            Some(prepare) => estimator.fit_prepared(prepare, rows, cx)?,
            None => {
                let nothing = AnyTransform::identity(rows.schema().clone());
                PipelineModel::new(nothing, estimator.fit_with(rows, cx)?)
            }
        };
        cx.report(Progress::new("fits", done.fetch_add(1, Ordering::Relaxed) + 1, total))?;
        Ok::<_, Error>(model)
    };
    let fit_and_test = |(number, fold): &(usize, Fold)| {
        let outcome = data.take_fold(fold).and_then(|(train, test)| {
            let model = fit(&train).map_err(|error| fold.training_error(error))?;
            let held_out = HeldOut::of(&model, &test).map_err(|error| fold.test_error(error))?;
            let rows = held_out.rows.iter().map(|&row| fold.test()[row]).collect();
            Ok((model, HeldOut { rows, ..held_out }))
        });
        outcome.map_err(|error| error.within(format_args!("fold {number}")))
    };
    if !refits {
        return fit_and_test(&folds[0]);
    }
    // All rows go first, so that a fault in the data is reported with the caller's row numbers.
    let model = fit(data)?;
    let parts = data.map_folds(folds.len(), |at| fit_and_test(&folds[at]).map(|(_, part)| part));
    Ok((model, HeldOut::pooled(&parts.into_iter().collect::<Result<Vec<_>>>()?)?))
}
