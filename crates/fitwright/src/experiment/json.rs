//! Runs and leaderboards as the objects that `--json` prints. Scripts rely on their keys.

use fitwright_core::select::{CvScores, SearchResults};
use fitwright_core::view::LeaderboardEntry;
use fitwright_core::{Dataset, Error, Predict, Result, Spec, Task};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{Coefficients, Leaderboard, Run, ScoreTable, TableTask, Term, TrainTest};

impl<T: TableTask> Serialize for Run<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        run(self).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl Serialize for Leaderboard {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        leaderboard(self).serialize(serializer)
    }
}

fn run<T: TableTask>(run: &Run<T>) -> Result<Value> {
    let mut object = about(run.split());
    object["model"] = json!(run.spec.as_ref().map(Spec::model_name));
    object["metric"] = json!(run.scores().main_metric());
    run.threshold().inspect(|threshold| object["threshold"] = json!(threshold));
    object["notes"] = json!(run.notes());
    object["fit_seconds"] = json!(run.fit_seconds());
    object["scores"] = scores(run.scores(), run.split().test().is_some());

    add_fitted(&mut object, &run.settings(), run.coefficients(), run.model().task());
    run.add_summary_to_json(&mut object);
    if let Some(importances) = run.importances() {
        object["importances"] = importances.shares().iter().cloned().collect();
    }
    if let Some(run) = run.as_classification() {
        object["confusion_matrix"] =
            run.confusion_matrix()?.counts().outer_iter().map(|row| row.to_vec()).collect();
    }
    if let Some(results) = run.search() {
        object["search"] = search(results);
    }
    if let Some(board) = &run.diagnostics.leaderboard {
        let row = |entry: &LeaderboardEntry| json!({ "model": entry.name, "mean": entry.loss, "weight": entry.weight });
        object["leaderboard"] = board.entries.iter().map(row).collect();
    }
    Ok(object)
}

/// Adds the settings that fitting used or chose, and any coefficients.
pub(super) fn add_fitted(
    object: &mut Value,
    settings: &[(&str, f64)],
    coefficients: &Coefficients,
    task: &impl Task,
) {
    for &(name, value) in settings {
        object[name] = if name == "n_estimators" { json!(value as u64) } else { json!(value) };
    }
    if let Some(intercept) = coefficients.intercept() {
        let is_regression = task.class_names().is_empty();
        type Values = fn(&Term) -> &[f64];
        let units: [(&str, Values); 2] =
            [("", |term| &term.original), ("standardized_", |term| &term.standardized)];
        for (prefix, values) in units {
            let value =
                |term| if is_regression { json!(values(term)[0]) } else { json!(values(term)) };
            object[format!("{prefix}intercept")] = value(intercept);
            let slopes = coefficients.slopes().iter();
            object[format!("{prefix}coefficients")] =
                slopes.map(|term| (&term.name, value(term))).collect();
        }
    }
}

pub(super) fn scores(scores: &ScoreTable, has_test: bool) -> Value {
    let side = |score: &dyn Fn(&str) -> Option<f64>| -> Value {
        scores.metrics().iter().filter_map(|name| Some((name, score(name)?))).collect()
    };
    let mut sides =
        json!({ "train": side(&|m| scores.train(m)), "baseline": side(&|m| scores.baseline(m)) });
    if has_test {
        sides["test"] = side(&|m| scores.test(m));
    }
    sides
}

fn leaderboard(leaderboard: &Leaderboard) -> Value {
    let board = leaderboard.comparison();
    let (best, best_scores) = &board.ranked()[0];
    let row = |(name, scores): &(String, CvScores)| {
        let mut row = outcome(Ok(scores), json!({ "model": name }));
        row["fit_seconds"] = json!(scores.fit_seconds());
        if let Ok(gap) = board.difference(name, best) {
            row["minus_best"] = json!({ "mean": gap.mean, "standard_error": gap.standard_error });
        }
        row
    };
    let failed = |(name, error): &(String, Error)| {
        outcome(Err(&error.to_string()), json!({ "model": name }))
    };
    let mut object = leaderboard.about.clone();
    object["metric"] = json!(best_scores.metrics()[0].name);
    object["leaderboard"] =
        board.ranked().iter().map(row).chain(board.failures().iter().map(failed)).collect();
    object
}

pub(super) fn about<T: TableTask>(split: &TrainTest<T>) -> Value {
    let (train, schema) = (split.train(), split.train().schema());
    let mut object = json!({
        "task": T::NAME,
        "features": schema.names(),
        "rows": { "train": train.n_rows(), "test": split.test().map_or(0, Dataset::n_rows) },
        "notes": split.notes(),
    });
    if !train.task().class_names().is_empty() {
        object["classes"] = json!(train.task().class_names());
    }
    for (key, name) in [("positive", split.positive()), ("time", split.time())] {
        name.inspect(|name| object[key] = json!(name));
    }
    object
}

fn search(results: &SearchResults) -> Value {
    let params = |values: &[String]| -> Map<String, Value> {
        let typed = |text: &String| serde_json::from_str(text).unwrap_or_else(|_| json!(text));
        results.names().iter().cloned().zip(values.iter().map(typed)).collect()
    };
    let candidates = results
        .ranked()
        .iter()
        .map(|c| outcome(c.outcome.as_ref(), json!({ "params": params(&c.params) })));
    json!({
        "metric": results.scores().metrics()[0].name,
        "best": params(&results.winner().params),
        "candidates": candidates.collect::<Value>(),
    })
}

/// Adds cross-validated scores, or the reason for having none, to `row`.
fn outcome(scores: Result<&CvScores, &String>, mut row: Value) -> Value {
    match scores {
        Ok(scores) => {
            row["mean"] = json!(scores.mean());
            row["standard_error"] = json!(scores.test().standard_error());
            row["folds"] = json!(scores.test().values());
        }
        Err(reason) => row["error"] = json!(reason),
    }
    row
}
