//! What a program that only serves must compile, and that it runs as WebAssembly.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell;

/// docs/serving.md promises fewer crates than this, with macros and what build scripts use.
const CRATE_LIMIT: usize = 65;
/// Our crates that a service may compile. None is a learner or reads files.
const OURS: [&str; 9] = [
    "calibrate",
    "cells",
    "core",
    "inspect",
    "kernel",
    "models",
    "objective",
    "preprocess",
    "serve",
];
const TARGET: &str = "wasm32-unknown-unknown";

/// `cargo` starts a cargo whose toolchain has the WebAssembly target.
pub(crate) fn run(cargo: &[OsString]) -> Result<()> {
    check_dependencies()?;
    let (root, folder) = (shell::root().display(), shell::target().join("wasm"));
    let mut manifest = "[package]\nname = 'wasm'\nedition = '2024'\n[workspace]\n".to_owned();
    manifest += "[profile.dev]\ndebug = false\n[dependencies]\nserde_json = '1'\n";
    for name in ["boost", "metrics", "serve"] {
        manifest += &format!("fitwright-{name} = {{ path = '{root}/crates/{name}' }}\n");
    }
    for name in ["search", "service"] {
        manifest += &format!(
            "[[example]]\nname = '{name}'\npath = '{root}/xtask/wasm/{name}.rs'\ncrate-type = ['cdylib']\n"
        );
    }
    shell::write(&folder.join("Cargo.toml"), &manifest)?;
    std::fs::copy(shell::root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    // The check of the oldest Rust has built the macros there.
    let built = shell::target().join("oldest");
    let mut build = Command::new(&cargo[0]);
    build.args(&cargo[1..]).args(["build", "--examples", "--target", TARGET, "--target-dir"]);
    for unstable in [
        "RUSTC_BOOTSTRAP",
        "CARGO_UNSTABLE_FEATURE_UNIFICATION",
        "CARGO_RESOLVER_FEATURE_UNIFICATION",
    ] {
        build.env_remove(unstable);
    }
    shell::run(build.arg(&built).current_dir(folder))?;
    let modules = built.join(TARGET).join("debug/examples");
    shell::run(
        Command::new("node").arg("xtask/wasm/check.mjs").arg(modules).current_dir(shell::root()),
    )
}

/// Counts the crates, and refuses a learner, a file reader, and the code that fits in any of ours.
fn check_dependencies() -> Result<()> {
    let mut tree = shell::cargo_with_own_features(shell::root());
    tree.args([
        "tree",
        "--locked",
        "--package=fitwright-serve",
        "--edges=normal,build",
        "--prefix=none",
        "--format={p} features={f}",
    ]);
    let output = tree.output()?;
    ensure!(output.status.success(), "cargo tree: {}", String::from_utf8_lossy(&output.stderr));
    let listed = String::from_utf8(output.stdout)?;
    let crates: BTreeSet<Vec<&str>> =
        listed.lines().map(|line| line.split(' ').take(2).collect()).collect();
    for name in crates.iter().map(|name_and_version| name_and_version[0]) {
        let is_allowed = match name.strip_prefix("fitwright-") {
            Some(own) => OURS.contains(&own),
            None => !name.starts_with("faer") && !name.starts_with("csv"),
        };
        ensure!(is_allowed, "fitwright-serve depends on {name}");
    }
    for line in listed.lines().filter(|line| line.starts_with("fitwright-")) {
        let (package, features) = line.rsplit_once(" features=").context("a line of cargo tree")?;
        // A crate that is listed again has ` (*)` after its features.
        let fits = features.split([',', ' ']).any(|feature| feature == "fit");
        ensure!(!fits, "fitwright-serve turns on the feature `fit` of {package}");
    }
    let count = crates.len();
    ensure!(count < CRATE_LIMIT, "fitwright-serve compiles {count} crates");
    println!("fitwright-serve compiles {count} crates, none with the feature `fit`");
    Ok(())
}
