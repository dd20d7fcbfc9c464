//! The crate's integration tests. `xtask/references/importing.py` made the files in `data`.

mod damage;
mod references;

use std::path::PathBuf;

use fitwright_core::view::ModelRef;
use fitwright_import::Imported;

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/data")
}

/// The model files whose names start so.
fn files(start: &str) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(folder().read_dir().unwrap().map(|entry| entry.unwrap().path()));
    paths.retain(|path| {
        path.file_name().unwrap().to_string_lossy().starts_with(start)
            && path.extension().unwrap() != "case"
    });
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

fn model_ref(imported: &Imported) -> ModelRef<'_> {
    match imported {
        Imported::Regressor(model) => ModelRef::new(model),
        Imported::Classifier(model) => ModelRef::new(model),
    }
}
