//! The project's own commands.

mod accuracy;
mod features;
mod new_estimator;
mod onnx;
mod outside;
mod package;
mod peers;
mod python;
mod references;
mod serving;
mod shell;
mod snapshot;
mod wheel;

use std::ffi::OsString;
use std::path::PathBuf;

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
    /// Scores the command on raw tables, beside the stored results of its peers.
    #[command(disable_help_flag = true)]
    Accuracy {
        /// Tables and options; `--help` lists them.
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Recomputes the peers' results that the tests compare with.
    References {
        /// Scripts in xtask/references, without `.py`; all of them by default.
        names: Vec<String>,
    },
    /// Writes a crate with a working estimator, its conformance test and a benchmark.
    NewEstimator {
        /// The estimator's name, such as `KernelRidge`.
        name: String,
        /// Starts from a classifier, instead of a regressor.
        #[arg(long)]
        classifier: bool,
        /// A new folder outside the workspace to write it in, instead of crates/.
        #[arg(long)]
        path: Option<PathBuf>,
    },
    /// Builds a new estimator, the tutorial and known misuses outside the workspace.
    OutsideCheck,
    /// Builds programs and installs the command, from the packaged crates and from a git URL.
    PackageCheck,
    /// Lints each crate with no features, and with each one alone.
    FeatureCheck,
    /// Counts the crates that a service compiles, and runs one as WebAssembly under Node.
    ServingCheck {
        /// A command that starts a cargo with the target wasm32-unknown-unknown.
        #[arg(allow_hyphen_values = true, default_value = "cargo")]
        cargo: Vec<OsString>,
    },
    /// Exports each kind of model to ONNX, and checks that onnxruntime predicts as we do.
    OnnxCheck,
    /// Builds the Python wheel, installs it outside the checkout, and runs its tests.
    WheelCheck,
    /// Rewrites the Python package's type stubs from the registry.
    PythonStubs,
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
        Task::Accuracy { arguments } => accuracy::run(&arguments),
        Task::References { names } => references::run(&names),
        Task::NewEstimator { name, classifier, path } => {
            let kind =
                if classifier { new_estimator::CLASSIFIER } else { new_estimator::REGRESSOR };
            new_estimator::run(&name, &kind, path.as_deref())
        }
        Task::OutsideCheck => outside::run(),
        Task::PackageCheck => package::run(),
        Task::FeatureCheck => features::run(),
        Task::ServingCheck { cargo } => serving::run(&cargo),
        Task::OnnxCheck => onnx::run(),
        Task::WheelCheck => wheel::check(),
        Task::PythonStubs => wheel::stubs(),
        Task::Python { environment, arguments } => {
            shell::run(environment.python()?.args(arguments))
        }
    }
}
