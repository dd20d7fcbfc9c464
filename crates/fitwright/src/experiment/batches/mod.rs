//! An experiment on a file that does not fit in memory.
//!
//! The start of the file says what its columns are. One pass then keeps the few that have a role,
//! such as the target, and these are split as any experiment's rows are. The booster reads the
//! features from the file, a batch at a time.

mod file;
mod replay;

use std::fmt;
use std::path::Path;

use fitwright_boost::{BoostClassifier, BoostRegressor};
use fitwright_core::partitioned::{Partitions, Workers};
use fitwright_core::spec::{Configure, Construct};
use fitwright_core::{
    AnyModel, AnyTransform, Context, Fit, PipelineModel, Predict, Record, Registry, Result, Spec,
    Stopwatch, bail, ensure,
};
use fitwright_table::{ReadOptions, Table};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use self::file::{File, ROW_HASH, Side};
use self::replay::Replay;
use super::{Experiment, ExperimentOptions, ScoreTable, Scorecard, TableTask, TaskKind};
use crate::SavedModel;

/// The options that a fit in batches follows. Any other is refused.
const FOLLOWED: [&str; 17] = [
    "target",
    "task",
    "features",
    "drop",
    "weights",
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

/// What [`ExperimentOptions::fit_in_batches`] gives. It prints and serialises as a
/// [`Run`](super::Run) does, with the task, the scores and the notes.
#[derive(Debug, Clone)]
pub struct BatchRun {
    model: SavedModel,
    headline: String,
    scores: ScoreTable,
    notes: Vec<String>,
    json: Value,
}

impl BatchRun {
    /// The fitted model.
    pub fn model(&self) -> &SavedModel {
        &self.model
    }

    /// Its scores.
    pub fn scores(&self) -> &ScoreTable {
        &self.scores
    }

    /// Saves the model.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        match &self.model {
            SavedModel::Regressor(model) => model.save(path),
            SavedModel::Classifier(model) => model.save(path),
        }
    }
}

impl fmt::Display for BatchRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.headline)?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        write!(f, "\n{}", self.scores)
    }
}

impl Serialize for BatchRun {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl ExperimentOptions {
    /// Fits and scores the booster that `spec` names on a file or folder of any size, which is read
    /// several times. `start` is what [`ReadOptions::read_start`] gives for it.
    ///
    /// # Errors
    /// For any other model, and for options that put something around it, such as `calibrate`.
    pub fn fit_in_batches(
        &self,
        (path, reading): (&Path, &ReadOptions),
        start: &Table,
        spec: &Spec,
        registry: &Registry,
        cx: &Context<'_>,
    ) -> Result<BatchRun> {
        let name = spec.name();
        ensure!(
            name == BoostRegressor::NAME,
            Unsupported,
            "only `boost` can be fitted in batches, not `{name}`"
        );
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
        let (task, _) = for_split.find_task(&roles, std::slice::from_ref(spec), registry)?;
        let job = Job { options: self, for_split, file, roles, notes, registry };
        let spec = registry.seeded(spec, self.seed);
        match task {
            TaskKind::Regression => {
                let booster = BoostRegressor::from_spec(&spec, registry)?;
                job.run(
                    &booster,
                    |rows| booster.fit_partitions(rows, Workers::ALONE, cx),
                    SavedModel::Regressor,
                )
            }
            TaskKind::Classification => {
                let booster = BoostClassifier::from_spec(&spec, registry)?;
                job.run(
                    &booster,
                    |rows| booster.fit_partitions(rows, Workers::ALONE, cx),
                    SavedModel::Classifier,
                )
            }
        }
    }

    /// The usual features, but for free text, whose levels would be as large as the file.
    fn batch_features(&self, start: &Table, notes: &mut Vec<String>) -> Result<Vec<String>> {
        let mut features = self.feature_names(start, notes)?;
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

/// What fitting needs, once the file has been surveyed.
struct Job<'a> {
    options: &'a ExperimentOptions,
    for_split: ExperimentOptions,
    file: File<'a>,
    /// The columns that have a role, and the hash of the features, in every row.
    roles: Table,
    notes: Vec<String>,
    registry: &'a Registry,
}

impl Job<'_> {
    fn run<T: TableTask, E: Fit<T>>(
        self,
        booster: &E,
        fit: impl FnOnce(&dyn Partitions<T>) -> Result<E::Model>,
        saved: fn(AnyModel<T>) -> SavedModel,
    ) -> Result<BatchRun>
    where
        Replay<T>: Predict<Task = T>,
    {
        let Self { options, for_split, file, roles, mut notes, registry } = self;
        let split = Experiment::<T>::with_options(&roles, for_split).split()?;
        drop(roles);
        let card = Scorecard::new(split.train().task(), options, booster.own_metric(), registry)?;
        let (train_rows, test_rows) = split.rows.split_at(split.train().n_rows());
        let start = Stopwatch::start();
        let model = fit(&Side { file: &file, data: split.train(), rows: train_rows })?;
        let fit_seconds = start.elapsed().as_secs_f64();

        let outputs = file.outputs(&model, [train_rows, test_rows])?;
        let replay = AnyModel::new(Replay::new(&outputs[0], model.task()));
        let split = split.with_features(outputs)?;
        notes.extend_from_slice(split.notes());
        let scores = ScoreTable::new(&replay, &split, &card, &mut notes)?;

        let mut record = Record::unhashed(booster, split.train()).target(&options.target);
        record.experiment = Some(Spec::of(options)?);
        record.notes.clone_from(&options.notes);
        let mut json = super::json::about(&split);
        json["features"] = json!(file.schema().names());
        (json["model"], json["metric"]) =
            (json!(BoostRegressor::NAME), json!(scores.main_metric()));
        (json["notes"], json["fit_seconds"]) = (json!(notes), json!(fit_seconds));
        json["scores"] = super::json::scores(&scores, split.test().is_some());
        let headline = split.headline_for(file.schema().n_columns());
        // The first step's schema is what remembers how the file's cells were written.
        let model = PipelineModel::new(AnyTransform::identity(file.schema().clone()), model);
        Ok(BatchRun {
            model: saved(AnyModel::new(record.attach(model))),
            headline,
            scores,
            notes,
            json,
        })
    }
}
