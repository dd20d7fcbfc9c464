//! The `fitwright` command: a thin layer over `Experiment`.

mod args;
mod commands;
mod json;
mod models;
mod terminal;

use std::io;
use std::process::ExitCode;

use args::{Cli, Command};
use clap::Parser;
use fitwright::core::text::printable;
use fitwright::prelude::*;

fn main() -> ExitCode {
    let Err(error) = run(Cli::parse()) else { return ExitCode::SUCCESS };
    // A reader such as `head` has all that it wants.
    if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    terminal::tell(&format!("error: {}", printable(&error.to_string())));
    ExitCode::from(if error.kind() == ErrorKind::Cancelled { terminal::INTERRUPTED } else { 1 })
}

fn run(cli: Cli) -> Result<()> {
    terminal::handle_interrupts()?;
    if let Some(threads) = cli.threads {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads.get())
            .build_global()
            .map_err(Error::other)?;
    }
    match cli.command {
        Command::Fit(fit) => commands::fit(&fit, None),
        Command::Search(search) => commands::fit(&search.fit, Some(&search.tuning)),
        Command::Compare(compare) => commands::compare(&compare),
        Command::Predict(predict) => commands::predict(&predict),
        Command::Explain(explain) => commands::explain(&explain),
        Command::Info(info) => commands::info(&info),
        Command::Export(export) => commands::export(&export),
    }
}
