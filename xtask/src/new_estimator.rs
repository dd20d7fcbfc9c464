//! Writing a crate with a working estimator, its conformance test and a benchmark.

use std::path::Path;

use anyhow::{Result, ensure};
use heck::{ToKebabCase, ToSnakeCase, ToUpperCamelCase};

use crate::shell;

const FILES: [(&str, &str); 4] = [
    ("Cargo.toml", include_str!("../template/Cargo.toml.in")),
    ("src/lib.rs", include_str!("../template/lib.rs.in")),
    ("tests/conformance.rs", include_str!("../template/conformance.rs.in")),
    ("benches/speed.rs", include_str!("../template/bench.rs.in")),
];

/// Writes the crate into `outside`, or else into the workspace's `crates/`.
pub(crate) fn run(name: &str, outside: Option<&Path>) -> Result<()> {
    ensure!(
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_'),
        "a name starts with a letter and holds letters, digits, `-` and `_`; `{name}` does not"
    );
    let crates = shell::root().join("crates");
    let folder = outside.map_or_else(|| crates.join(name.to_kebab_case()), Path::to_path_buf);
    ensure!(!folder.exists(), "{} exists already", folder.display());
    let (siblings, workspace) = match outside {
        Some(_) => (crates.display().to_string(), "[workspace]"),
        None => ("..".to_owned(), "[lints]\nworkspace = true"),
    };
    for (file, template) in FILES {
        let text = template
            .replace("__Name__", &name.to_upper_camel_case())
            .replace("__snake__", &name.to_snake_case())
            .replace("__kebab__", &name.to_kebab_case())
            .replace("__crates__", &siblings)
            .replace("__workspace__", workspace);
        shell::write(&folder.join(file), &text)?;
    }
    // The length and spelling of the name move line breaks and the order of imports.
    shell::run(shell::cargo(&folder).args([
        "fmt",
        "--package",
        &format!("fitwright-{}", name.to_kebab_case()),
    ]))?;
    println!("wrote {}; run `cargo test` and `cargo bench` there", folder.display());
    Ok(())
}
