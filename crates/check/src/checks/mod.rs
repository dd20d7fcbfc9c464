//! The rules, and what their checks have in common.

mod classes;
mod composing;
mod robustness;
mod sameness;
mod saving;
mod weights;

use fitwright_core::ndarray::Array2;
use fitwright_core::{Needs, Result, bail, ensure};

use crate::problem::Problem;
use crate::subject::{Fitted, Reload, Subject};

macro_rules! checks {
    ($($(#[$doc:meta])* $check:ident => $run:path,)*) => {
        /// A rule that the kit checks. One that makes no sense for a subject passes.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Check {
            $($(#[$doc])* $check,)*
        }

        impl Check {
            /// Every check, in the order they run.
            pub const ALL: &[Self] = &[$(Self::$check),*];

            pub(crate) fn run(self, bench: &Bench<'_>) -> Result<()> {
                match self {
                    $(Self::$check => $run(bench),)*
                }
            }
        }
    };
}

checks! {
    /// On an easy problem, held-out R² is at least 0.6, or accuracy at least 0.75.
    Learns => robustness::learns,
    /// Fitting twice gives the same bits.
    Refit => sameness::refit,
    /// Fitting and predicting on 1, 2 and 4 threads gives the same bits.
    Threads => sameness::threads,
    /// A row gets the same result alone, through `predict_one`, and in a batch.
    OneRow => sameness::one_row,
    /// Column-major, reversed and strided arrays give the same result as row-major ones.
    Layouts => sameness::layouts,
    /// `f32` features give the same result as the same values in `f64`, to 1e-4.
    F32 => sameness::single_precision,
    /// Sparse features give the same result as dense ones, or are refused as unsupported.
    Sparse => sameness::sparse,
    /// The model keeps the schema it was fitted on, so columns are matched by name, and a step's
    /// output has names.
    ColumnNames => composing::column_names,
    /// Weights change an estimator's result, or are refused as unsupported.
    WeightsUsed => weights::used,
    /// What rows of weight zero hold makes no difference.
    ZeroWeights => weights::zero_is_absent,
    /// A weight of k gives the same result as k copies of the row.
    RepeatedRows => weights::equal_repeated_rows,
    /// Renaming the classes into another order changes only the order of the output.
    RenamedLabels => classes::renamed,
    /// Probabilities sum to 1, and they and the scores are highest for the class predicted.
    Probabilities => classes::probabilities,
    /// A class with no rows keeps its column and is not predicted, or is refused as bad data.
    AbsentClass => classes::absent,
    /// Inside a pipeline and through `fit_many`, the result is that of a plain fit.
    Pipeline => composing::pipeline,
    /// Saving and loading gives the same bits.
    Saving => saving::round_trip,
    /// A saved model with altered bytes is refused or still predicts, but never panics.
    DamagedFile => saving::damaged,
    /// An estimator that `needs` imputing refuses missing values, and one that needs encoding never
    /// reads a category's codes as amounts.
    Errors => robustness::clean_errors,
    /// Tiny, wide, constant, extreme and non-finite data gives a result or an error.
    NoPanic => robustness::no_panic,
}

/// A subject, with rows to fit it on and other rows to try it on.
pub(crate) struct Bench<'a> {
    subject: &'a Subject,
    n_classes: usize,
    tolerance: f64,
    reload: &'a Reload<'a>,
    train: Problem,
    test: Problem,
}

impl<'a> Bench<'a> {
    pub(crate) fn new(
        subject: &'a Subject,
        n_classes: usize,
        tolerance: f64,
        reload: &'a Reload<'a>,
    ) -> Result<Self> {
        let train = Problem::new(150, n_classes, subject.needs(), 1)?;
        let test = Problem::new(100, n_classes, subject.needs(), 2)?;
        Ok(Self { subject, n_classes, tolerance, reload, train, test })
    }

    fn problem(&self, n_rows: usize, needs: Needs, seed: u64) -> Result<Problem> {
        Problem::new(n_rows, self.n_classes, needs, seed)
    }

    fn fitted(&self) -> Result<Fitted> {
        self.subject.fit(&self.train)
    }

    /// The output on the test rows.
    fn output(&self, fitted: &Fitted) -> Result<Array2<f64>> {
        fitted.output(&self.test.features()?)
    }

    /// The output on the test rows, after fitting on `train`.
    fn outcome(&self, train: &Problem) -> Result<Array2<f64>> {
        self.output(&self.subject.fit(train)?)
    }
}

/// Fails unless two outputs agree to `tolerance`, relative to the largest value in them.
fn agree(what: &str, a: &Array2<f64>, b: &Array2<f64>, tolerance: f64) -> Result<()> {
    ensure!(a.dim() == b.dim(), Other, "{what} gives shape {:?}, not {:?}", b.dim(), a.dim());
    let scale = a.iter().filter(|v| v.is_finite()).fold(0.0, |scale: f64, v| scale.max(v.abs()));
    for (((row, column), &a), &b) in a.indexed_iter().zip(b) {
        if !(a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= tolerance * scale) {
            bail!(
                Other,
                "{what} gives {b}, not {a}, in row {row} and column {column} of the output"
            );
        }
    }
    Ok(())
}

/// `None` in place of an error that says the subject does not support the request.
fn unless_refused<R>(result: Result<R>) -> Result<Option<R>> {
    match result {
        Err(error) if error.kind() == fitwright_core::ErrorKind::Unsupported => Ok(None),
        result => result.map(Some),
    }
}
