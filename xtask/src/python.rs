//! Python environments with pinned packages, made on first use and kept under `target/`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use clap::ValueEnum;

use crate::shell;

/// A set of pinned packages, listed in `xtask/requirements/`.
#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Environment {
    /// Most peers, and the linters.
    Current,
    /// The peers that need an older scikit-learn.
    Legacy,
    /// AutoGluon, which has pins of its own.
    Autogluon,
    /// The compilers of trees, which need an older LLVM.
    Compilers,
}

impl Environment {
    /// A command that starts this environment's interpreter in the workspace root.
    pub(crate) fn python(self) -> Result<Command> {
        let (name, variable) = match self {
            Self::Current => ("current", "FITWRIGHT_PYTHON"),
            Self::Legacy => ("legacy", "FITWRIGHT_PYTHON_LEGACY"),
            Self::Autogluon => ("autogluon", "FITWRIGHT_PYTHON_AUTOGLUON"),
            Self::Compilers => ("compilers", "FITWRIGHT_PYTHON_COMPILERS"),
        };
        let interpreter = match std::env::var_os(variable) {
            Some(existing) => existing.into(),
            None => install(name)?,
        };
        let mut command = Command::new(interpreter);
        command.current_dir(shell::root());
        // Packages are installed as source. Without this cache each process would compile its own.
        let bytecode = shell::target().join("python/bytecode");
        command.env_remove("PYTHONDONTWRITEBYTECODE").env("PYTHONPYCACHEPREFIX", bytecode);
        Ok(command)
    }
}

/// The interpreter of the cached environment, which is made afresh if its pins have changed.
fn install(name: &str) -> Result<PathBuf> {
    let requirements = shell::root().join(format!("xtask/requirements/{name}.txt"));
    let data = shell::root().join("xtask/requirements/data.txt");
    let pins = [fs::read(&requirements)?, fs::read(&data)?].concat();
    let home = shell::target().join("python").join(name);
    let interpreter = home.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    // The copy is written last, so an interrupted installation is not taken for a finished one.
    let installed = home.join("requirements.txt");
    if fs::read(&installed).ok().as_ref() != Some(&pins) {
        eprintln!("installing {} into {}", requirements.display(), home.display());
        shell::run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&home))?;
        let pip = ["-m", "pip", "install", "--quiet", "--no-compile", "--requirement"];
        shell::run(Command::new(&interpreter).args(pip).arg(&requirements))?;
        shell::run(Command::new(&interpreter).args(pip).arg(&data).arg("--no-deps"))?;
        fs::write(&installed, pins)?;
    }
    Ok(interpreter)
}
