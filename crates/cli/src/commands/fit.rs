//! `fit`, and `search`, which fits a grid search.

use fitwright::experiment::{Classes, Run, TableTask};
use fitwright::prelude::*;

use super::files::check_outputs;
use crate::args::{FitArgs, TaskName, Tuning};
use crate::{json, models, terminal};

pub(crate) fn fit(args: &FitArgs, tuning: Option<&Tuning>) -> Result<()> {
    let outputs = [&args.save, &args.report, &args.predictions].map(Option::as_deref);
    check_outputs(&[&args.experiment.input.data], &outputs)?;
    let spec = args.spec(tuning)?;
    let table = args.experiment.input.read(&[])?;
    match args.experiment.task(&table, std::slice::from_ref(&spec))? {
        TaskName::Regression => fit_task::<Regression>(args, &spec, &table),
        TaskName::Classification => fit_task::<Classes>(args, &spec, &table),
    }
}

fn fit_task<T: TableTask>(args: &FitArgs, spec: &Spec, table: &Table) -> Result<()> {
    let estimator = models::build::<T>(spec)?;
    let experiment = args.experiment.experiment::<T>(table);
    let run = terminal::watching(|cx| experiment.fit_with(&estimator, cx))?;
    // The files come first, so that they are written even if the reader of the output has gone.
    write_files(args, &run)?;
    match args.experiment.json {
        true => terminal::print(json::run(&run, &spec.model_name())?),
        false => terminal::print(run),
    }
}

fn write_files<T: TableTask>(args: &FitArgs, run: &Run<T>) -> Result<()> {
    terminal::writing(|_| {
        args.save.iter().try_for_each(|path| run.save(path))?;
        args.predictions.iter().try_for_each(|path| run.predictions()?.write_csv(path))?;
        args.report.iter().try_for_each(|path| run.report()?.save(path))
    })
}
