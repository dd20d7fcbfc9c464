//! What particular families of model have to say about their fit.

use std::any::Any;
use std::fmt;

use fitwright_boost::{BoostClassifierModel, BoostRegressorModel, History};
use fitwright_calibrate::{Calibrator, Conformity, Threshold};
use fitwright_core::select::SearchResults;
use fitwright_core::text::{TextTable, rounded};
use fitwright_core::{AnyModel, Predict, Schema, Task};
use fitwright_linear::{LinearCvModel, LinearModel};
use fitwright_logistic::{LogisticCvModel, LogisticModel};
use fitwright_preprocess::TargetFunction;
use fitwright_tree::{ForestModel, TreeModel};

/// Whether a stage does nothing to the features, such as the record of a search.
pub(super) fn is_record(stage: &dyn Any) -> bool {
    stage.is::<SearchResults>()
        || stage.is::<LinearCvModel>()
        || stage.is::<LogisticCvModel<String>>()
        || stage.is::<TargetFunction>()
        || stage.is::<Calibrator>()
        || stage.is::<Conformity>()
        || stage.is::<Threshold>()
}

/// The settings that fitting arrived at, under the names of their builder methods.
pub(super) fn settings<T: Task>(model: &AnyModel<T>) -> Vec<(&'static str, f64)> {
    let (linear, logistic) = (model.find::<LinearModel>(), model.find::<LogisticModel<String>>());
    let logistic = logistic.filter(|logistic| logistic.c().is_finite());
    let settings = [
        ("alpha", linear.and_then(LinearModel::alpha)),
        ("c", logistic.map(LogisticModel::c)),
        (
            "l1_ratio",
            linear.and_then(LinearModel::l1_ratio).or(logistic.map(LogisticModel::l1_ratio)),
        ),
        ("n_estimators", boosting(model).map(|(_, rounds)| rounds as f64)),
    ];
    settings.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

/// A booster's losses round by round, and the number of rounds that it kept.
pub(super) fn boosting<T: Task>(model: &AnyModel<T>) -> Option<(&History, usize)> {
    let regressor = model.find::<BoostRegressorModel>().map(|m| (m.history(), m.n_rounds()));
    let classifier = model.find::<BoostClassifierModel<String>>();
    regressor.or(classifier.map(|m| (m.history(), m.n_rounds())))
}

/// What a reader should know before trusting the fit, a sentence each.
pub(super) fn cautions<T: Task>(model: &AnyModel<T>) -> Vec<String> {
    let mut cautions = Vec::new();
    if let Some(end) = model.find::<LinearCvModel>().and_then(LinearCvModel::grid_end) {
        cautions.push(format!("At the end of the grid: {end}."));
    }
    if model.find::<LogisticCvModel<String>>().is_some_and(LogisticCvModel::is_at_grid_end) {
        cautions.push("The chosen c is at the end of its grid; a wider grid may do better.".into());
    }
    let linear = model.find::<LinearModel>();
    if let Some((rank, n_columns)) = linear.and_then(|m| Some((m.rank()?, m.coefficients().len())))
        && rank < n_columns
    {
        cautions.push(format!(
            "The {n_columns} columns have rank {rank}, so other coefficients give the same predictions."
        ));
    }
    cautions
}

/// Each column's share of the gain of a tree, forest or booster, largest first.
#[derive(Debug, Clone, PartialEq)]
pub struct GainImportances(Vec<(String, f64)>);

impl GainImportances {
    pub(super) fn of<T: Task>(model: &AnyModel<T>, schema: &Schema) -> Option<Self> {
        macro_rules! first_of {
            ($($type:ty),*) => {
                None$(.or_else(|| model.find::<$type>().map(<$type>::importances)))*
            };
        }
        let shares = first_of!(
            TreeModel<T>,
            ForestModel<T>,
            BoostRegressorModel,
            BoostClassifierModel<String>
        )?;
        let mut named: Vec<_> =
            (0..).map(|column| schema.name(column).into_owned()).zip(shares).collect();
        named.sort_by(|a: &(String, f64), b| b.1.total_cmp(&a.1));
        Some(Self(named))
    }

    /// Each column's name and share.
    pub fn shares(&self) -> &[(String, f64)] {
        &self.0
    }

    /// A row for each column, as it prints.
    pub fn table(&self) -> TextTable {
        let mut table = TextTable::new(["column", "importance"]);
        self.0.iter().for_each(|(name, share)| table.push([name.clone(), rounded(*share)]));
        table
    }
}

impl fmt::Display for GainImportances {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)
    }
}
