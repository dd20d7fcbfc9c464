//! `fit`, and `search`, which fits a grid search.

use std::fmt::Display;
use std::path::Path;

use fitwright::experiment::AnyRun;
use fitwright::prelude::*;
use serde::Serialize;

use super::files::check_outputs;
use crate::args::{FitArgs, Outputs};
use crate::terminal;

pub(crate) fn fit(args: &FitArgs, grid: Option<&[(String, String)]>) -> Result<()> {
    let inputs = std::iter::once(&*args.experiment.input.data).chain(args.config.as_deref());
    check_outputs(&inputs.collect::<Vec<_>>(), &args.outputs.paths())?;
    let (spec, configured) = args.spec(grid)?;
    let input = &args.experiment.input;
    if input.is_large() {
        crate::malloc::return_freed_blocks();
    }
    if args.batches {
        let (reading, start) = input.read_start()?;
        let options = args.experiment.options(configured, &start, std::slice::from_ref(&spec))?;
        let (file, registry) = ((&*input.data, &reading), fitwright::registry());
        let run =
            terminal::watching(|cx| options.fit_in_batches(file, &start, &spec, &registry, cx))?;
        let saved =
            terminal::writing(|_| args.outputs.save.iter().try_for_each(|path| run.save(path)));
        return saved.and(show(&run, args.experiment.json));
    }
    let table = args.experiment.table(configured.as_ref())?;
    let options = args.experiment.options(configured, &table, std::slice::from_ref(&spec))?;
    let run = terminal::watching(|cx| options.fit(table, &spec, &fitwright::registry(), cx))?;
    // The files come first, so that they are written even if the reader of the output has gone. The
    // scores are printed even if a file fails.
    let written = args.outputs.write(&run);
    written.and(show(&run, args.experiment.json))
}

fn show(run: &(impl Display + Serialize), as_json: bool) -> Result<()> {
    match as_json {
        true => terminal::print(serde_json::to_value(run).map_err(Error::other)?),
        false => terminal::print(run),
    }
}

impl Outputs {
    pub(super) fn paths(&self) -> [Option<&Path>; 3] {
        [&self.save, &self.report, &self.predictions].map(Option::as_deref)
    }

    pub(super) fn write(&self, run: &AnyRun) -> Result<()> {
        terminal::writing(|_| {
            self.save.iter().try_for_each(|path| run.save(path))?;
            self.predictions.iter().try_for_each(|path| run.predictions()?.write(path))
        })?;
        let Some(path) = &self.report else { return Ok(()) };
        let page = terminal::watching(|cx| run.report_with(cx))?;
        terminal::writing(|_| page.save(path))
    }
}
