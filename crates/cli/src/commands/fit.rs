//! `fit`, and `search`, which fits a grid search.

use std::fmt;

use fitwright::core::ensure;
use fitwright::experiment::{Classes, Run};
use fitwright::prelude::*;
use itertools::Itertools;

use super::files::check_outputs;
use crate::args::{FitArgs, TaskName, Tuning};
use crate::models::{Buildable, Settings};
use crate::{json, terminal};

pub(crate) fn fit(args: &FitArgs, tuning: Option<&Tuning>) -> Result<()> {
    let outputs = [&args.save, &args.report, &args.predictions].map(Option::as_deref);
    check_outputs(&[&args.experiment.input.data], &outputs)?;
    let table = args.experiment.input.read(&[])?;
    match args.experiment.task(&table, &[args.model])? {
        TaskName::Regression => fit_task::<Regression>(args, tuning, &table),
        TaskName::Classification => fit_task::<Classes>(args, tuning, &table),
    }
}

fn fit_task<T: Buildable>(args: &FitArgs, tuning: Option<&Tuning>, table: &Table) -> Result<()> {
    let estimator = match tuning {
        Some(tuning) => search(args, tuning)?,
        None => build(args, Vec::new())?,
    };
    let experiment = args.experiment.experiment::<T>(table);
    let run = terminal::watching(|cx| experiment.fit_with(&estimator, cx))?;
    // The files come first, so that they are written even if the reader of the output has gone.
    write_files(args, &run)?;
    match args.experiment.json {
        true => terminal::print(json::run(&run, args.model)?),
        false => terminal::print(run),
    }
}

fn build<T: Buildable>(args: &FitArgs, more: Vec<(String, String)>) -> Result<AnyEstimator<T>> {
    let given = [args.set.clone(), more].concat();
    ensure!(
        args.experiment.fold_column.is_none() || given.iter().all(|(key, _)| key != "folds"),
        Setting,
        "give the setting `folds` or a fold column, not both"
    );
    T::build(&Settings::new(args.model, given, args.experiment.seed)?)
}

fn write_files<T: Buildable>(args: &FitArgs, run: &Run<T>) -> Result<()> {
    terminal::writing(|_| {
        args.save.iter().try_for_each(|path| run.save(path))?;
        args.predictions.iter().try_for_each(|path| run.predictions()?.write_csv(path))?;
        args.report.iter().try_for_each(|path| run.report()?.save(path))
    })
}

/// One combination of the grid's values, with the estimator that has them.
#[derive(Clone)]
struct Candidate<T: Buildable>(Vec<String>, AnyEstimator<T>);

// A search reads the columns of its results from this.
impl<T: Buildable> fmt::Debug for Candidate<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [only] = &self.0[..] { only.fmt(f) } else { self.0.fmt(f) }
    }
}

fn search<T: Buildable>(args: &FitArgs, tuning: &Tuning) -> Result<AnyEstimator<T>> {
    let keys = || tuning.grid.iter().map(|(key, _)| key.clone());
    let lists =
        tuning.grid.iter().map(|(_, list)| list.split(',').map(|value| value.trim().to_owned()));
    let candidate = |values: Vec<String>| {
        Ok(Candidate(values.clone(), build(args, keys().zip(values).collect())?))
    };
    let candidates = lists.multi_cartesian_product().map(candidate).collect::<Result<Vec<_>>>()?;
    let search = GridSearch::new(candidates, |candidate| candidate.1).names(keys());
    Ok(search.metric(T::metric(tuning.metric.as_deref())?).boxed())
}
