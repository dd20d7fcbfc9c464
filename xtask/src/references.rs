//! Runs the scripts that store the peers' results under each crate's `tests/data`.

use std::fs;

use anyhow::{Context, Result};

use crate::python::Environment;
use crate::shell;

pub(crate) fn run(names: &[String]) -> Result<()> {
    let folder = shell::root().join("xtask/references");
    let mut scripts: Vec<_> = names.iter().map(|name| folder.join(format!("{name}.py"))).collect();
    if names.is_empty() {
        for entry in fs::read_dir(&folder).with_context(|| folder.display().to_string())? {
            scripts.push(entry?.path());
        }
        scripts.retain(|path| path.extension().is_some_and(|extension| extension == "py"));
        scripts.sort();
    }
    for script in scripts {
        eprintln!("running {}", script.display());
        shell::run(Environment::Current.python()?.arg(script))?;
    }
    Ok(())
}
