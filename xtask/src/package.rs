//! Depending on fitwright as its users do: on the packaged crates, and on a git URL.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::{shell, snapshot};

const VERSION: &str = "0.1.0";
const FILES: [&str; 3] = ["README.md", "LICENSE-MIT", "LICENSE-APACHE"];
/// Each program in `xtask/users`, with the crates that it names.
const PROGRAMS: [(&str, &[&str]); 2] =
    [("facade", &["fitwright"]), ("two_crates", &["fitwright-linear", "fitwright-metrics"])];

/// Where a user gets the crates.
struct Source {
    /// What follows a crate's name in a manifest.
    dependency: String,
    /// Arguments for every cargo command.
    config: Vec<String>,
    /// What `cargo install` takes to find the command.
    install: Vec<String>,
}

pub(crate) fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let sources = [("packaged", packaged(folder.path())?), ("git", git()?)];
    for (name, source) in sources {
        let home = folder.path().join(format!("user-of-{name}"));
        PROGRAMS.iter().try_for_each(|(name, crates)| program(&home, &source, name, crates))?;
        command(&home, &source)?;
        println!("the {name} crates build, install and do their job");
    }
    Ok(())
}

/// The archives that `cargo publish` would upload, unpacked, in place of the registry's.
fn packaged(folder: &Path) -> Result<Source> {
    let mut package = shell::cargo(shell::root());
    package.args(["package", "--quiet", "--workspace", "--no-verify", "--allow-dirty"]);
    package.args(["--exclude=xtask", "--exclude=fitwright-benches", "--exclude=fitwright-python"]);
    package.args(["--exclude=fitwright-steady", "--target-dir"]).arg(folder);
    shell::run(&mut package)?;
    let mut config = Vec::new();
    for package in shell::public_packages()? {
        let name = package["name"].as_str().context("a package has no name")?;
        let archive = format!("package/{name}-{VERSION}.crate");
        shell::run(Command::new("tar").args(["xzf", &archive]).current_dir(folder))?;
        let unpacked = folder.join(format!("{name}-{VERSION}"));
        for file in FILES {
            let text = fs::read_to_string(unpacked.join(file)).unwrap_or_default();
            ensure!(text.lines().count() > 1, "the package of {name} lacks {file}");
        }
        config.push(format!("--config=patch.crates-io.{name}.path='{}'", unpacked.display()));
    }
    let cli = folder.join(format!("fitwright-cli-{VERSION}"));
    fs::copy(shell::root().join("Cargo.lock"), cli.join("Cargo.lock"))?;
    // This fits the lock file to the unpacked crates, and keeps the versions of all others.
    shell::run(shell::cargo(&cli).args(["update", "--quiet", "--workspace"]).args(&config))?;
    let install = vec![format!("--path={}", cli.display())];
    Ok(Source { dependency: format!("'{VERSION}'"), config, install })
}

fn git() -> Result<Source> {
    let url = snapshot::url()?;
    let install = vec![format!("--git={url}"), "fitwright-cli".to_owned()];
    Ok(Source { dependency: format!("{{ git = '{url}' }}"), config: Vec::new(), install })
}

fn cargo(folder: &Path, source: &Source, subcommand: &str) -> Command {
    let mut command = shell::users_cargo(folder, subcommand);
    command.arg("--quiet").args(&source.config);
    command
}

fn program(home: &Path, source: &Source, name: &str, crates: &[&str]) -> Result<()> {
    let folder = home.join(name);
    let dependencies = crates.iter().map(|name| format!("{name} = {}\n", source.dependency));
    let head =
        format!("[package]\nname = '{name}'\nedition = '2024'\n[workspace]\n[dependencies]\n");
    let manifest = head + &dependencies.collect::<String>() + &shell::steady_dependency();
    shell::write(&folder.join("Cargo.toml"), &manifest)?;
    let text = fs::read_to_string(shell::root().join(format!("xtask/users/{name}.rs")))?;
    shell::write(&folder.join("src/main.rs"), &text)?;
    fs::copy(shell::root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    shell::run(cargo(&folder, source, "run").arg("--").arg(penguins()))
}

/// Installs the command, fits and saves a model with it, and predicts from that file.
fn command(home: &Path, source: &Source) -> Result<()> {
    shell::run(
        cargo(home, source, "install").args(["--locked", "--root=."]).args(&source.install),
    )?;
    let fitwright = |before: &str, after: &str| {
        let mut command = Command::new(home.join("bin/fitwright"));
        command.args(before.split(' ')).arg(penguins()).args(after.split(' ')).current_dir(home);
        shell::run(command.stdout(Stdio::null()))
    };
    fitwright("fit", "--target species --model logistic --save penguins.fw")?;
    fitwright("predict penguins.fw", "--output predicted.csv")?;
    let truth = fs::read_to_string(penguins())?;
    let predicted = fs::read_to_string(home.join("predicted.csv")).context("predicted.csv")?;
    let right =
        truth.lines().zip(predicted.lines()).filter(|(row, is)| row.starts_with(&format!("{is},")));
    let right = right.count();
    ensure!(right >= 335, "the installed command gets only {right} of 344 penguins right");
    Ok(())
}

fn penguins() -> PathBuf {
    shell::root().join("crates/datasets/data/penguins.csv")
}
