//! What can be shown without an ONNX runtime. `cargo xtask onnx-check` compares predictions.

mod file;
mod graphs;
mod refusals;

use fitwright_core::prelude::*;

/// A number with a missing value, text, and a numeric category.
fn orchard() -> Result<Features<'static>> {
    let rows = [[1.0, 0.0, 7.0], [f64::NAN, 1.0, 7.0], [5.0, 1.0, 9.0], [2.0, 0.0, 9.0]];
    Features::new(rows)?
        .with_names(["girth", "species", "plot"])?
        .with_levels("species", ["ash", "elm"])?
        .with_categories(["plot"])
}

fn heights() -> Result<Dataset<'static, Regression>> {
    Dataset::new(orchard()?, vec![1.0, 2.0, 4.0, 8.0])
}
