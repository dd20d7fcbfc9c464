//! Building the Python package, and testing it as its users get it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::python::Environment;
use crate::shell;

/// Runs the package's tests and its command, on a wheel that is installed outside the checkout.
pub(crate) fn check() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let site = install(folder.path())?;
    let mut command = Command::new(site.join("bin/fitwright"));
    shell::run(command.env("PYTHONPATH", &site).arg("--version"))?;
    let tests = shell::root().join("crates/python/tests");
    shell::run(
        python(&site)?.args(["-m", "pytest", "--quiet", "-p", "no:cacheprovider"]).arg(tests),
    )
}

/// Rewrites the stubs that show the registry's classes to type checkers.
pub(crate) fn stubs() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let package = shell::root().join("crates/python/fitwright");
    shell::run(python(&install(folder.path())?)?.args(["-m", "fitwright._generate"]).arg(package))
}

/// Builds the wheel with the tests' profile, and gives the folder that it is installed in.
fn install(folder: &Path) -> Result<PathBuf> {
    let (wheels, site) = (folder.join("wheels"), folder.join("site"));
    let build =
        ["-m", "maturin", "build", "--quiet", "--profile=dev", "--auditwheel=skip", "--out"];
    shell::run(Environment::Current.python()?.args(build).arg(&wheels))?;
    let wheel = wheels.read_dir()?.next().context("maturin made no wheel")??.path();
    let install = ["-m", "pip", "install", "--quiet", "--no-deps", "--target"];
    shell::run(Environment::Current.python()?.args(install).arg(&site).arg(wheel))?;
    Ok(site)
}

fn python(site: &Path) -> Result<Command> {
    let mut python = Environment::Current.python()?;
    python.env("PYTHONPATH", site).current_dir(site);
    Ok(python)
}
