//! `compare`: a leaderboard.

use fitwright::core::metric::AnyMetric;
use fitwright::core::text::printable;
use fitwright::experiment::{Classes, TableTask};
use fitwright::prelude::*;

use crate::args::{CompareArgs, TaskName};
use crate::{json, models, terminal};

pub(crate) fn compare(args: &CompareArgs) -> Result<()> {
    let table = args.experiment.input.read(&[])?;
    let given: Vec<Spec> = args.models.iter().map(Spec::new).collect();
    let task = args.experiment.task(&table, &given)?;
    let specs = if given.is_empty() {
        models::families(task).iter().copied().map(Spec::new).collect()
    } else {
        given
    };
    match task {
        TaskName::Regression => compare_task::<Regression>(args, &specs, "rmse", &table),
        TaskName::Classification => compare_task::<Classes>(args, &specs, "log_loss", &table),
    }
}

fn compare_task<T: TableTask>(
    args: &CompareArgs,
    specs: &[Spec],
    usual_metric: &str,
    table: &Table,
) -> Result<()> {
    let registry = fitwright::registry();
    let build = |spec: &Spec| {
        Ok((spec.name().to_owned(), models::build(&registry.seeded(spec, args.experiment.seed))?))
    };
    let estimators = specs.iter().map(build).collect::<Result<Vec<_>>>()?;
    let metric: AnyMetric<T> =
        registry.build(&args.metric.as_deref().unwrap_or(usual_metric).into())?;
    let split = args.experiment.experiment::<T>(table).split()?;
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
