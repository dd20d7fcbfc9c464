//! The Rust blocks of the manual, as doctests. `cargo xtask outside-check` runs the tutorial.

macro_rules! pages {
    ($($module:ident: $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../../../", $path))]
        mod $module {}
    )*};
}

pages! {
    readme: "README.md",
    auto: "docs/auto.md",
    boosting: "docs/boosting.md",
    calibration: "docs/calibration.md",
    evaluating: "docs/evaluating.md",
    experiments: "docs/experiments.md",
    explaining: "docs/explaining.md",
    importing: "docs/importing.md",
    glm: "docs/glm.md",
    large_data: "docs/large-data.md",
    linear: "docs/linear.md",
    logistic: "docs/logistic.md",
    metrics: "docs/metrics.md",
    model_files: "docs/model-files.md",
    neighbors: "docs/neighbors.md",
    networks: "docs/networks.md",
    onnx: "docs/onnx.md",
    pictures: "docs/pictures.md",
    preprocessing: "docs/preprocessing.md",
    serving: "docs/serving.md",
    specs: "docs/specs.md",
    tables: "docs/tables.md",
    tour: "docs/tour.md",
    trees: "docs/trees.md",
    views: "docs/views.md",
}
