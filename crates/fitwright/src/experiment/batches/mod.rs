//! An experiment on a file that does not fit in memory.
//!
//! The start of the file says what its columns are. One pass then keeps the few that have a role,
//! such as the target, and these are split as any experiment's rows are. The estimator and the
//! metrics read the features from the file, a batch at a time.

mod file;
mod job;
mod run;

use std::path::Path;

use fitwright_core::{
    AnyEstimator, Context, Error, Fit, Registry, Regression, Result, Spec, Task, bail, ensure,
};
use fitwright_table::{ReadOptions, Table};
pub use run::BatchRun;

use self::file::{File, ROW_HASH};
use self::job::Job;
use super::{Classes, ExperimentOptions, TaskKind};
use crate::SavedModel;

/// The options that a fit in batches follows. Any other is refused.
const FOLLOWED: [&str; 19] = [
    "target",
    "task",
    "features",
    "drop",
    "weights",
    "exposure",
    "offset",
    "missing_markers",
    "scale",
    "derive",
    "test_size",
    "split_column",
    "groups",
    "time",
    "split_copies",
    "seed",
    "metrics",
    "positive",
    "notes",
];

impl ExperimentOptions {
    /// Fits and scores the estimator that `spec` names on a file or folder of any size, which is read
    /// several times. `start` is what [`ReadOptions::read_start`] gives for it.
    ///
    /// # Errors
    /// For a model or step that needs all rows in memory, and for options that put something
    /// around the model, such as `calibrate`.
    pub fn fit_in_batches(
        &self,
        (path, reading): (&Path, &ReadOptions),
        start: &Table,
        spec: &Spec,
        registry: &Registry,
        cx: &Context<'_>,
    ) -> Result<BatchRun> {
        let spec = registry.seeded(spec, self.seed);
        // The task is not yet known, but what neither can do is refused before the file is read.
        check::<Regression>(&spec, registry)
            .or(check::<Classes>(&spec, registry))
            .unwrap_or(Ok(()))?;
        let (given, usual) = (Spec::of(self)?, Spec::of(&Self::default())?);
        let is_refused = |(key, value): &&(String, _)| {
            !FOLLOWED.contains(&&**key) && usual.get(key) != Some(value)
        };
        if let Some((key, _)) = given.settings().iter().find(is_refused) {
            bail!(Setting(key), "`{key}` cannot be used with a fit in batches");
        }
        let mut notes = Vec::new();
        let features = self.batch_features(start, &mut notes)?;
        let detects_time = self.named_time().is_some() || self.split_column.is_none();
        let time =
            self.time_column(start, None)?.filter(|_| detects_time).map(|column| column.name());
        let has_no_role = self.has_no_role(start)?;
        let mut kept = start.names();
        kept.retain(|&name| !has_no_role(name) || Some(name) == time);
        let (file, roles) = File::survey(
            path,
            reading,
            start,
            (&features, start.column(&self.target)?.name()),
            &kept,
            cx,
        )?;
        // The hash stands in for the features, so that copies of a row stay on one side.
        let for_split = Self {
            features: Some(vec![ROW_HASH.to_owned()]),
            drop: Vec::new(),
            time: Some(time.unwrap_or("none").to_owned()),
            ..self.clone()
        };
        let (task, _) = for_split.find_task(&roles, std::slice::from_ref(&spec), registry)?;
        let job = Job { options: self, for_split, file, roles, notes, registry, cx };
        match task {
            TaskKind::Regression => job.run(&spec, SavedModel::Regressor),
            TaskKind::Classification => job.run(&spec, SavedModel::Classifier),
        }
    }

    /// The usual features, but for free text, whose levels would be as large as the file.
    fn batch_features(&self, start: &Table, notes: &mut Vec<String>) -> Result<Vec<String>> {
        let mut features = self.model_columns(start, notes)?;
        for column in start.columns().iter().filter(|column| column.is_free_text()) {
            let (name, before) = (column.name(), features.len());
            features.retain(|feature| feature != name || self.features.is_some());
            if features.len() < before {
                notes.push(format!("Left out column `{name}`: free text is not read in batches."));
            }
        }
        ensure!(!features.is_empty(), Column, "there are no feature columns to learn from");
        Ok(features)
    }
}

/// Whether the estimator can be fitted in batches, if the spec names one for this task.
fn check<T: Task>(spec: &Spec, registry: &Registry) -> Option<Result<()>> {
    let advise = |error: Error| {
        let advice = "boosting and linear, logistic and generalized linear models can be";
        Error::new(error.kind(), format!("{error}; {advice}"))
    };
    Some(registry.build::<AnyEstimator<T>>(spec).ok()?.check_partitioned().map_err(advise))
}
