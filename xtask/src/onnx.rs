//! Exports every kind of model, and compares onnxruntime's predictions with ours.

use std::fs;

use anyhow::Result;

use crate::python::Environment;
use crate::shell;

pub(crate) fn run() -> Result<()> {
    let folder = shell::target().join("onnx-cases");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    // With no package named, this is the build that `cargo test --workspace` has made.
    let example = ["run", "--quiet", "--example", "cases", "--"];
    shell::run(shell::cargo(shell::root()).args(example).arg(&folder))?;
    shell::run(Environment::Current.python()?.arg("xtask/onnx_check.py").arg(&folder))?;
    shell::run(shell::cargo(shell::root()).args(["build", "--quiet", "--bin", "fitwright"]))?;
    let command = shell::target().join("debug/fitwright");
    shell::run(Environment::Current.python()?.arg("xtask/onnx_recipe.py").arg(command))
}
