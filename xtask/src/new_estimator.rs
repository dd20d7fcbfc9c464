//! Writing a crate with a working estimator, its conformance test and a benchmark.

use std::path::Path;

use anyhow::{Result, ensure};
use heck::{ToKebabCase, ToSnakeCase, ToUpperCamelCase};

use crate::shell;

const FILES: [(&str, &str); 3] = [
    ("Cargo.toml", include_str!("../template/Cargo.toml.in")),
    ("tests/conformance.rs", include_str!("../template/conformance.rs.in")),
    ("benches/speed.rs", include_str!("../template/bench.rs.in")),
];

/// The estimator for one task, and the words that the other templates take for it.
pub(crate) struct Kind {
    estimator: &'static str,
    words: [(&'static str, &'static str); 7],
}

pub(crate) const REGRESSOR: Kind = Kind {
    estimator: include_str!("../template/regressor.rs.in"),
    words: [
        ("__Task__", "Regression"),
        ("__task__", "regression"),
        ("__Role__", "Regressor"),
        ("__role__", "regressor"),
        ("__Linear__", "Ridge"),
        ("__dataset__", "hitters"),
        ("__metrics__", "(Rmse, Mae)"),
    ],
};

pub(crate) const CLASSIFIER: Kind = Kind {
    estimator: include_str!("../template/classifier.rs.in"),
    words: [
        ("__Task__", "Classification<String>"),
        ("__task__", "classification"),
        ("__Role__", "Classifier"),
        ("__role__", "classifier"),
        ("__Linear__", "Logistic"),
        ("__dataset__", "penguins"),
        ("__metrics__", "(LogLoss, Accuracy)"),
    ],
};

/// Writes the crate into `outside`, or else into the workspace's `crates/`.
pub(crate) fn run(name: &str, kind: &Kind, outside: Option<&Path>) -> Result<()> {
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
    for (file, template) in FILES.into_iter().chain([("src/lib.rs", kind.estimator)]) {
        let text = (kind.words.iter())
            .fold(template.to_owned(), |text, (word, value)| text.replace(word, value))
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
