//! `compare`: a leaderboard.

use fitwright::core::text::printable;
use fitwright::experiment::Classes;
use fitwright::prelude::*;

use crate::args::{CompareArgs, TaskName};
use crate::models::{Buildable, Settings};
use crate::{json, terminal};

pub(crate) fn compare(args: &CompareArgs) -> Result<()> {
    let table = args.experiment.input.read(&[])?;
    match args.experiment.task(&table, &args.models)? {
        TaskName::Regression => compare_task::<Regression>(args, &table),
        TaskName::Classification => compare_task::<Classes>(args, &table),
    }
}

fn compare_task<T: Buildable>(args: &CompareArgs, table: &Table) -> Result<()> {
    let models = if args.models.is_empty() { T::FAMILIES } else { &args.models };
    let build = |&model| {
        Ok((
            format!("{model}"),
            T::build(&Settings::new(model, Vec::new(), args.experiment.seed)?)?,
        ))
    };
    let estimators = models.iter().map(build).collect::<Result<Vec<_>>>()?;
    let (split, metric) =
        (args.experiment.experiment::<T>(table).split()?, T::metric(args.metric.as_deref())?);
    let board = terminal::watching(|cx| split.compare_with(&estimators, metric, cx))?;
    if args.experiment.json {
        return terminal::print(json::comparison(&board, &split));
    }
    terminal::print(format_args!(
        "Task: {} of `{}`, cross-validated in {} folds of the {} training rows.",
        T::NAME,
        printable(&args.experiment.target),
        board.ranked()[0].1.folds().len(),
        split.train().n_rows()
    ))?;
    split.notes().iter().try_for_each(|note| terminal::print(printable(note)))?;
    terminal::print(format_args!("\n{board}"))
}
