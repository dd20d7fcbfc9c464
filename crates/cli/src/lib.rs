//! The `fitwright` command: a thin layer over `Experiment`.

mod args;
mod commands;
mod malloc;
mod models;
mod terminal;

use std::ffi::OsString;
use std::io;

use args::{Cli, Command};
use clap::Parser;
use fitwright::core::text::printable;
use fitwright::prelude::*;

/// Runs the command on these arguments, of which the first is its name, and gives its exit status.
///
/// It takes over the process: its signals, its thread pool, and on bad usage its end.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Err(error) = run(Cli::parse_from(arguments)) else { return 0 };
    // A reader such as `head` has all that it wants.
    if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) {
        return 0;
    }
    // A message may go on in indented lines, as when it underlines a place in a formula.
    let lines: Vec<String> = error.to_string().split("\n    ").map(printable).collect();
    terminal::tell(&format!("error: {}", lines.join("\n    ")));
    if error.kind() == ErrorKind::Cancelled { terminal::INTERRUPTED } else { 1 }
}

fn run(cli: Cli) -> Result<()> {
    malloc::spare_address_space();
    terminal::handle_interrupts()?;
    // Started here, threads that the system refuses are an error and not a panic. This thread is one
    // of them, so that a parallel loop starts at once, without waiting for another to wake.
    rayon::ThreadPoolBuilder::new()
        .num_threads(cli.threads.map_or(0, |threads| threads.get()))
        .use_current_thread()
        .build_global()
        .map_err(|error| Error::other(error).within("cannot start the threads"))?;
    match cli.command {
        Command::Fit(fit) => commands::fit(&fit, None),
        Command::Search(search) => commands::fit(&search.fit, Some(&search.grid)),
        Command::Compare(compare) => commands::compare(&compare),
        Command::Predict(predict) => commands::predict(&predict),
        Command::Score(score) => commands::score(&score),
        Command::Explain(explain) => commands::explain(&explain),
        Command::Info(info) => commands::info(&info),
        Command::Import(import) => commands::import(&import),
        Command::Export(export) => commands::export(&export),
    }
}
