//! Using fitwright from crates outside the workspace, as people who extend it do.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use heck::ToKebabCase;

use crate::{new_estimator, shell, snapshot};

/// The tutorial promises that its estimator is shorter than this.
const TUTORIAL_LINES: usize = 60;

pub(crate) fn run() -> Result<()> {
    let (folder, url) = (tempfile::tempdir()?, snapshot::url()?);
    let penguins = shell::root().join("crates/datasets/data/penguins.csv");
    for (name, kind) in
        [("MySmoother", new_estimator::REGRESSOR), ("MyVote", new_estimator::CLASSIFIER)]
    {
        let generated = folder.path().join(name);
        new_estimator::run(name, &kind, Some(&generated))?;
        share_builds(&generated, &url)?;
        // The kit is slow on an unoptimised estimator, and the benchmark is slow to optimise.
        let estimator = optimised(&format!("fitwright-{}", name.to_kebab_case()));
        shell::run(cargo(&generated, "test")?.args(["--tests", &estimator]))?;
        let mut bench = cargo(&generated, "test")?;
        if name == "MyVote" {
            bench.env("DATA", &penguins).envs([
                ("TARGET", "sex"),
                ("CATEGORIES", "year"),
                ("GROUPS", "flipper_length_mm"),
            ]);
        }
        shell::run(bench.arg("--benches"))?;
    }

    let user = folder.path().join("user");
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n[workspace]\n[dependencies]\n\
         fitwright = {{ git = '{url}' }}\n\
         fitwright-check = {{ git = '{url}' }}\n\
         serde = {{ version = '1', features = ['derive'] }}\n"
    );
    shell::write(&user.join("Cargo.toml"), &(manifest + &shell::steady_dependency()))?;
    tutorial(&user)?;
    misuse(&user)
}

/// Points a new crate at the snapshot, which the package check has built, once its own paths have
/// been shown to lead to our crates.
fn share_builds(generated: &Path, url: &str) -> Result<()> {
    fs::copy(shell::root().join("Cargo.lock"), generated.join("Cargo.lock"))?;
    shell::run(shell::cargo(generated).args(["update", "--quiet", "--workspace"]))?;
    let (path, section) = (generated.join("Cargo.toml"), "[dependencies]\n");
    let mut manifest = fs::read_to_string(&path)?;
    for name in ["check", "core", "fitwright"] {
        let local = format!("path = '{}/{name}'", shell::root().join("crates").display());
        manifest = manifest.replace(&local, &format!("git = '{url}'"));
    }
    let steadied = section.to_owned() + &shell::steady_dependency();
    shell::write(&path, &manifest.replace(section, &steadied))
}

/// Cargo in a crate outside the workspace, with the workspace's versions.
fn cargo(folder: &Path, subcommand: &str) -> Result<Command> {
    fs::copy(shell::root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    let mut cargo = shell::users_cargo(folder, subcommand);
    // Unoptimised, the booster in a new crate's benchmark would take minutes.
    cargo.arg(optimised("fitwright-boost"));
    Ok(cargo)
}

fn optimised(package: &str) -> String {
    format!("--config=profile.release.package.{package}.opt-level=2")
}

/// The Rust blocks of the tutorial, one after another, are a program that runs and passes its test.
fn tutorial(user: &Path) -> Result<()> {
    let page = fs::read_to_string(shell::root().join("docs/extending.md"))?;
    let blocks = page.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next());
    let blocks: Vec<&str> = blocks.collect();
    let lines = blocks.first().context("the tutorial has no code")?.lines().count();
    ensure!(lines < TUTORIAL_LINES, "the tutorial's estimator has grown to {lines} lines");
    shell::write(&user.join("src/main.rs"), &blocks.join("\n"))?;
    shell::run(&mut cargo(user, "run")?)?;
    shell::run(cargo(user, "test")?.arg(optimised("user")))
}

/// Each program in `xtask/misuse` fails to compile, with the words of its `// says:` lines.
fn misuse(user: &Path) -> Result<()> {
    for entry in shell::root().join("xtask/misuse").read_dir()? {
        let path = entry?.path();
        let program = fs::read_to_string(&path)?;
        shell::write(&user.join("src/main.rs"), &program)?;
        let output = cargo(user, "build")?.args(["--quiet", "--color=never"]).output()?;
        let (errors, name) = (String::from_utf8(output.stderr)?, path.display());
        let due: Vec<&str> = program.lines().filter_map(|l| l.strip_prefix("// says: ")).collect();
        ensure!(!output.status.success(), "{name} compiles");
        ensure!(
            !due.is_empty() && due.iter().all(|words| errors.contains(words)),
            "{name} should fail with {due:?}, but cargo says:\n{errors}"
        );
        println!("{name} is refused in the right words");
    }
    Ok(())
}
