//! Starts the accuracy benchmark, which is the Python package `benches/accuracy`.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;

use anyhow::Result;

use crate::python::Environment;
use crate::shell;

pub(crate) fn run(arguments: &[OsString]) -> Result<()> {
    let build = ["build", "--release", "--package", "fitwright-cli"];
    shell::run(shell::cargo(shell::root()).args(build))?;
    let command = shell::target().join(format!("release/fitwright{EXE_SUFFIX}"));
    let runs_autogluon = arguments.iter().any(|argument| argument == "autogluon");
    let environment = if runs_autogluon { Environment::Autogluon } else { Environment::Current };
    let mut python = environment.python()?;
    python.env("PYTHONPATH", shell::root().join("benches"));
    shell::run(python.args(["-m", "accuracy", "--command"]).arg(command).args(arguments))
}
