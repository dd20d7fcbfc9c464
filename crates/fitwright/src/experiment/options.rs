//! Everything that an experiment is told, but the table and the estimator.

use fitwright_core::settings;
use fitwright_core::spec::NamedVariants;
use fitwright_linear::StandardErrors;
use serde::{Deserialize, Serialize};

use super::Experiment;

/// What kind of target a table has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskKind {
    /// Numbers.
    Regression,
    /// Labels.
    Classification,
}

impl NamedVariants for TaskKind {}

/// The options of an [`Experiment`] as one value, with no table and no task.
///
/// They are also the way in for programs that learn the model and the task at run time:
///
/// ```
/// use fitwright::experiment::ExperimentOptions;
/// use fitwright::prelude::*;
///
/// let table = Table::read_csv("../datasets/data/penguins.csv")?;
/// let options = ExperimentOptions::new("sex").costs([("miss", 5.0)]);
/// let run = options.fit(&table, &Spec::new("logistic"), &fitwright::registry(), &Context::new())?;
/// assert!(run.to_string().starts_with("Task: classification"));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct ExperimentOptions {
    pub(super) target: String,
    pub(super) task: Option<TaskKind>,
    pub(super) features: Option<Vec<String>>,
    pub(super) drop: Vec<String>,
    pub(super) weights: Option<String>,
    pub(super) formula: Option<String>,
    pub(super) exposure: Option<String>,
    pub(super) offset: Option<String>,
    pub(super) reference: Vec<(String, String)>,
    pub(super) errors: Option<StandardErrors>,
    pub(super) missing_markers: Vec<String>,
    pub(super) scale: bool,
    pub(super) derive: bool,
    pub(super) test_size: Option<f64>,
    pub(super) split_column: Option<String>,
    pub(super) fold_column: Option<String>,
    pub(super) groups: Option<String>,
    pub(super) time: Option<String>,
    pub(super) split_copies: bool,
    pub(super) seed: u64,
    pub(super) metrics: Vec<String>,
    pub(super) positive: Option<String>,
    pub(super) costs: Vec<(String, f64)>,
    pub(super) threshold: Option<f64>,
    pub(super) calibrate: bool,
    pub(super) interval: Option<f64>,
    pub(super) refit: bool,
    pub(super) notes: Vec<String>,
}

impl Default for ExperimentOptions {
    fn default() -> Self {
        Self::new("")
    }
}

impl ExperimentOptions {
    /// The default options for predicting `target`.
    pub fn new(target: &str) -> Self {
        Self {
            target: target.to_owned(),
            task: None,
            features: None,
            drop: Vec::new(),
            weights: None,
            formula: None,
            exposure: None,
            offset: None,
            reference: Vec::new(),
            errors: None,
            missing_markers: Vec::new(),
            scale: true,
            derive: true,
            test_size: None,
            split_column: None,
            fold_column: None,
            groups: None,
            time: None,
            split_copies: false,
            seed: 0,
            metrics: Vec::new(),
            positive: None,
            costs: Vec::new(),
            threshold: None,
            calibrate: false,
            interval: None,
            refit: false,
            notes: Vec::new(),
        }
    }
}

fn strings(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

/// Declares each option as a setting of `ExperimentOptions`, and as a method of `Experiment`.
macro_rules! options {
    ($($(#[doc = $doc:literal])* $key:ident: $argument:ty $(= $stored:expr)?;)*) => {
        settings! {
            impl ExperimentOptions as "experiment", "What to predict, and how to test and use it" {
                /// The column to predict.
                target: &str => target;
                /// Whether the target is numbers or labels. By default the model or an option that
                /// suits only one decides. Failing that, text, booleans and up to ten different
                /// whole numbers are labels.
                task: TaskKind => task;
                $($(#[doc = $doc])* $key: $argument => $key $(= $stored)?;)*
            }
        }

        impl<T> Experiment<'_, T> {$(
            $(#[doc = $doc])*
            #[must_use]
            pub fn $key(self, $key: $argument) -> Self {
                Self { options: self.options.$key($key), ..self }
            }
        )*}
    };
}

options! {
    /// Uses exactly these columns. The default is every column with no other role, except empty
    /// ones and identifiers, which the notes list.
    features: impl IntoIterator<Item = impl Into<String>> = Some(strings(features));
    /// Leaves these columns out of the features.
    drop: impl IntoIterator<Item = impl Into<String>> = strings(drop);
    /// Weights the rows by this column, in fitting and in scoring.
    weights: &str = Some(weights.into());
    /// Takes the target and the features from a formula, such as `log(y) ~ a + b + a:b + spline(c, 5)`.
    /// Rows that lack a value in a column that it names are left out.
    formula: &str = Some(formula.into());
    /// Makes predictions proportional to this column, which is read from new rows too. The model
    /// needs a log link.
    exposure: &str = Some(exposure.into());
    /// Adds this column to the model's scores, for new rows too.
    offset: &str = Some(offset.into());
    /// Pairs of a category and the level that its others are compared with. The default is the first.
    reference: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)> =
        reference.into_iter().map(|(column, level)| (column.into(), level.into())).collect();
    /// The kind of standard errors of a fit without a penalty. By default they are clustered if there
    /// are groups, and otherwise classical.
    errors: StandardErrors;
    /// Makes the model remember the markers of missing values that the table was read with, so
    /// that it takes a number such as −200 in new rows for missing too.
    missing_markers: impl IntoIterator<Item = impl Into<String>> = strings(missing_markers);
    /// Whether to standardise the columns for an estimator that needs it, as by default.
    scale: bool;
    /// Whether to derive columns from dates and free text, as by default.
    derive: bool;
    /// The fraction of the rows to hold out. The default is 0.25, and 0 trains on all rows.
    test_size: f64;
    /// Splits the rows by this column of `train` and `test`.
    split_column: &str = Some(split_column.into());
    /// Takes the folds of any cross-validation from this column. Test rows may leave it empty.
    fold_column: &str = Some(fold_column.into());
    /// Keeps rows with the same value in this column on one side of every split.
    groups: &str = Some(groups.into());
    /// Tests on the latest rows by this column of dates or numbers, and makes all folds go
    /// forward. The column is still a feature, unless it is dropped. By default it is any column
    /// of dates that the rows are in order of; `"none"` splits at random.
    time: &str = Some(time.into());
    /// Whether copies of a row may fall on both sides of a split. By default they may not.
    split_copies: bool;
    /// The seed of the split, and of an estimator that is given as a spec. The default is 0.
    seed: u64;
    /// Scores by these metrics too. The first is the main score, and chooses in a search or
    /// comparison that is given as specs. By default that is the cost if there are costs, and
    /// otherwise the metric of the estimator's loss.
    metrics: impl IntoIterator<Item = impl Into<String>> = strings(metrics);
    /// The class of interest, of two. Scores, coefficients, SHAP values and monotone constraints
    /// speak of it, and it comes second among the model's classes. The default is `1`, `true` or
    /// `yes` if there is such a class, and otherwise the rarer.
    positive: &str = Some(positive.into());
    /// What a `miss` and a `false_alarm` cost; each is 1 unless given. The model then predicts the
    /// positive class above the threshold that costs least on held-out folds.
    costs: impl IntoIterator<Item = (impl Into<String>, f64)> =
        costs.into_iter().map(|(name, cost)| (name.into(), cost)).collect();
    /// Predicts the positive class wherever its probability is above this.
    threshold: f64;
    /// Whether to correct the probabilities on held-out folds.
    calibrate: bool;
    /// Gives a regressor intervals that cover this share of new rows, wider where errors are large.
    interval: f64;
    /// Whether to fit again on all rows once the scores are known, and keep that model.
    refit: bool;
    /// Remarks of your own, to keep in the model's record.
    notes: impl IntoIterator<Item = impl Into<String>> = strings(notes);
}
