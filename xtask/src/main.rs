//! The project's own commands.

mod peers;
mod python;
mod references;
mod shell;

use std::ffi::OsString;

use anyhow::Result;
use clap::Parser;

use python::Environment;

/// The project's own commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Times fitwright beside its peers.
    #[command(disable_help_flag = true)]
    Peers {
        /// Workloads and options; `--help` lists them.
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Recomputes the peers' results that the tests compare with.
    References {
        /// Scripts in xtask/references, without `.py`; all of them by default.
        names: Vec<String>,
    },
    /// Runs Python with the pinned packages, as in `cargo xtask python -m mypy`.
    Python {
        /// Which set of packages.
        #[arg(long, default_value = "current")]
        environment: Environment,
        /// What to pass to the interpreter.
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Peers { arguments } => peers::run(&arguments),
        Task::References { names } => references::run(&names),
        Task::Python { environment, arguments } => {
            shell::run(environment.python()?.args(arguments))
        }
    }
}
