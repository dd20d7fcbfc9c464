//! Finding the workspace and running programs in it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The root of the workspace.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

/// Cargo's build directory.
pub(crate) fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// Runs a program to its end, and fails if it does.
pub(crate) fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{} ended with {status}", command.get_program().display());
    Ok(())
}

/// A cargo command that runs in `folder`.
pub(crate) fn cargo(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(folder);
    command
}

/// Cargo that gives a package only the features that it asks for, whatever CI has set.
pub(crate) fn cargo_with_own_features(folder: &Path) -> Command {
    let mut command = cargo(folder);
    command.env_remove("CARGO_RESOLVER_FEATURE_UNIFICATION");
    command
}

/// A cargo subcommand as a user would run it, but unoptimised, which is the quickest build that still
/// runs a small job. All such builds share one cache. They use the release profile, since ours for
/// development optimises some crates whatever the environment says.
pub(crate) fn users_cargo(folder: &Path, subcommand: &str) -> Command {
    let mut command = cargo_with_own_features(folder);
    command.args([subcommand, "--profile=release"]);
    command.env_remove("RUSTC_BOOTSTRAP").env_remove("CARGO_UNSTABLE_FEATURE_UNIFICATION");
    command.env("CARGO_TARGET_DIR", target().join("users")).env("CARGO_INCREMENTAL", "0");
    command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
    command
}

/// The line of a manifest that adds the crate in `xtask/steady`, so that builds share dependencies.
pub(crate) fn steady_dependency() -> String {
    let path = root().join("xtask/steady");
    format!("fitwright-steady = {{ path = '{}', default-features = false }}\n", path.display())
}

/// What `cargo metadata` says of each crate that is published.
pub(crate) fn public_packages() -> Result<Vec<Value>> {
    let output = cargo(root()).args(["metadata", "--no-deps", "--format-version=1"]).output()?;
    let mut metadata: Value = serde_json::from_slice(&output.stdout).context("cargo metadata")?;
    let mut packages: Vec<Value> = serde_json::from_value(metadata["packages"].take())?;
    packages.retain(|package| package["publish"].is_null());
    Ok(packages)
}

/// Writes a file, making its folders.
pub(crate) fn write(path: &Path, text: &str) -> Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| std::fs::write(path, text))
        .with_context(|| format!("cannot write {}", path.display()))
}
