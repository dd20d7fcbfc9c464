//! Starts the side-by-side benchmark, which is the Python package `benches/peers`.

use std::ffi::OsString;

use anyhow::Result;

use crate::python::Environment;
use crate::shell;

pub(crate) fn run(arguments: &[OsString]) -> Result<()> {
    let mut python = Environment::Current.python()?;
    python.env("PYTHONPATH", shell::root().join("benches"));
    python.env("CARGO_TARGET_DIR", shell::target());
    // Each peer is started through `xtask python`, so only the environments in use get installed.
    python.env("XTASK", std::env::current_exe()?);
    shell::run(python.args(["-m", "peers"]).args(arguments))
}
