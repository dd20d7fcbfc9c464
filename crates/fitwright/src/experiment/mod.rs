//! From a table to a held-out report in one call.

mod coefficients;
mod columns;
mod details;
mod explanation;
mod identifiers;
mod leaks;
mod options;
mod report;
mod run;
mod scores;
mod split;
mod task;
mod time;

use std::marker::PhantomData;

pub use coefficients::{Coefficients, Term};
pub use details::GainImportances;
pub use explanation::Explanation;
use fitwright_core::metric::Metrics;
use fitwright_core::select::Comparison;
use fitwright_core::{AnyModel, Context, Fit, PipelineModel, Predict, Regression, Result};
use fitwright_preprocess::MissingMarkers;
use fitwright_table::Table;
pub use options::ExperimentOptions;
pub use run::{Run, predictions};
pub use scores::ScoreTable;
pub use split::TrainTest;
pub use task::{Classes, TableTask};

/// A table, the column to predict, and how to hold rows out.
///
/// [`fit`](Self::fit) splits the rows, prepares the columns as the estimator
/// [needs](Fit::needs), fits, and scores. Everything is learnt from training rows alone, and
/// inside each fold where the estimator cross-validates.
///
/// ```
/// use fitwright::prelude::*;
///
/// let table = Table::read_csv("../datasets/data/penguins.csv")?;
/// let run = Experiment::regression(&table, "body_mass_g").drop(["year"]).fit(LassoCv::new())?;
/// println!("{}\n{}", run.scores(), run.coefficients());
/// assert!(run.scores().test("r2").unwrap() > 0.8);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Experiment<'a, T> {
    table: &'a Table,
    options: ExperimentOptions,
    task: PhantomData<T>,
}

impl<'a> Experiment<'a, Regression> {
    /// Predicts the numbers in `target`.
    pub fn regression(table: &'a Table, target: &str) -> Self {
        Self::new(table, target)
    }
}

impl<'a> Experiment<'a, Classes> {
    /// Predicts the labels in `target`, as text.
    pub fn classification(table: &'a Table, target: &str) -> Self {
        Self::new(table, target)
    }
}

fn strings(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

impl<'a, T: TableTask> Experiment<'a, T> {
    /// Predicts `target`, for code that is generic over the task.
    pub fn new(table: &'a Table, target: &str) -> Self {
        Self::with_options(table, ExperimentOptions::new(target))
    }

    /// An experiment whose options are given as one value, such as those of an earlier run.
    pub fn with_options(table: &'a Table, options: ExperimentOptions) -> Self {
        Self { table, options, task: PhantomData }
    }

    /// The options so far.
    pub fn options(&self) -> &ExperimentOptions {
        &self.options
    }

    /// Uses exactly these columns. The default is every column with no other role, except empty
    /// ones and identifiers, which are [reported](Run::notes).
    #[must_use]
    pub fn features(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.features = Some(strings(names));
        self
    }

    /// Leaves these columns out of the features.
    #[must_use]
    pub fn drop(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.drop = strings(names);
        self
    }

    /// The fraction of rows held out at random, by class. The default is 0.25, and 0 trains on
    /// all rows.
    #[must_use]
    pub fn test_size(mut self, fraction: f64) -> Self {
        self.options.test_size = Some(fraction);
        self
    }

    /// Splits the rows by a column of `train` and `test`, instead of at random.
    #[must_use]
    pub fn split_column(mut self, name: &str) -> Self {
        self.options.split_column = Some(name.to_owned());
        self
    }

    /// Takes the folds of any cross-validation from a column. Test rows may leave it empty.
    #[must_use]
    pub fn fold_column(mut self, name: &str) -> Self {
        self.options.fold_column = Some(name.to_owned());
        self
    }

    /// Weights the rows by a column, in fitting and in scoring.
    #[must_use]
    pub fn weights(mut self, name: &str) -> Self {
        self.options.weights = Some(name.to_owned());
        self
    }

    /// Keeps rows with the same value in a column on one side of every random split.
    #[must_use]
    pub fn groups(mut self, name: &str) -> Self {
        self.options.groups = Some(name.to_owned());
        self
    }

    /// Tests on the latest rows by this column of dates or numbers, and makes all folds go
    /// forward. The column is still a feature, unless it is dropped. By default it is any column
    /// of dates that the rows are in order of; `"none"` splits at random.
    #[must_use]
    pub fn time(mut self, name: &str) -> Self {
        self.options.time = Some(name.to_owned());
        self
    }

    /// Whether copies of a row may fall on both sides of a split. By default they may not.
    #[must_use]
    pub fn split_copies(mut self, split: bool) -> Self {
        self.options.split_copies = split;
        self
    }

    /// The class of interest, of two. Scores, coefficients, SHAP values and monotone constraints
    /// speak of it, and it comes second among the model's classes. The default is `1`, `true` or
    /// `yes` if there is such a class, and otherwise the rarer.
    #[must_use]
    pub fn positive(mut self, class: &str) -> Self {
        self.options.positive = Some(class.to_owned());
        self
    }

    /// Makes the model remember the [markers](crate::table::ReadOptions::missing) that the table
    /// was read with, so that it takes a number such as −200 in new rows for missing too.
    #[must_use]
    pub fn missing_markers(mut self, markers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.missing_markers = strings(markers);
        self
    }

    /// Whether to standardise the columns for an estimator that needs it, as by default.
    #[must_use]
    pub fn scale(mut self, scale: bool) -> Self {
        self.options.scale = scale;
        self
    }

    /// The seed of the random split. The default is 0.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = seed;
        self
    }

    /// Fits any estimator, pipeline or search on the training rows, and scores it.
    pub fn fit(&self, estimator: impl Fit<T>) -> Result<Run<T>> {
        self.fit_with(&estimator, &Context::new())
    }

    /// [`fit`](Self::fit), reporting progress to `cx`.
    pub fn fit_with(&self, estimator: &impl Fit<T>, cx: &Context<'_>) -> Result<Run<T>> {
        let split = self.split()?;
        let start = std::time::Instant::now();
        let mut model = AnyModel::new(split.prepared(estimator).fit_with(split.train(), cx)?);
        if !self.options.missing_markers.is_empty() {
            let markers =
                MissingMarkers::new(model.schema().clone(), &self.options.missing_markers);
            model = AnyModel::new(PipelineModel::new(markers, model));
        }
        let fit_seconds = start.elapsed().as_secs_f64();
        Run::new(model, split, fit_seconds)
    }

    /// Ranks named estimators by cross-validation on the training rows, each prepared as it
    /// needs. The test rows stay unseen, to judge the one that is chosen.
    pub fn compare<E: Fit<T>>(
        &self,
        estimators: &[(impl AsRef<str>, E)],
        metrics: impl Metrics<AnyModel<T>>,
    ) -> Result<Comparison> {
        self.split()?.compare_with(estimators, metrics, &Context::new())
    }
}
