//! Each cargo feature of each public crate builds alone, and so does each crate with none.

use anyhow::{Context, Result};

use crate::shell;

pub(crate) fn run() -> Result<()> {
    for package in shell::public_packages()? {
        let name = package["name"].as_str().context("a package has no name")?;
        let features =
            package["features"].as_object().into_iter().flatten().map(|(name, _)| &**name);
        let features: Vec<&str> = features.filter(|&feature| feature != "default").collect();
        if features.is_empty() {
            continue;
        }
        for feature in std::iter::once("").chain(features) {
            println!("{name} [{feature}]");
            let mut clippy = shell::users_cargo(shell::root(), "clippy");
            clippy.args(["--quiet", "--locked", "--lib", "--no-default-features"]);
            clippy.args(["--package", name, "--package", "fitwright-steady"]);
            clippy.args(["--features", "fitwright-steady/widest"]);
            shell::run(clippy.args(["--features", feature, "--", "-Dwarnings"]))?;
        }
    }
    Ok(())
}
