//! Supervised learning for Rust: linear and logistic models, trees, forests, boosting, metrics,
//! cross-validation and search, which combine through generic pipelines.
//!
//! ```
//! use fitwright::prelude::*;
//!
//! let (train, test) = fitwright::datasets::diabetes().split(Holdout::new(0.25))?;
//! let model = StandardScaler::new().then(LassoCv::new()).fit(&train)?;
//! assert!(model.score(&test, R2)? > 0.3);
//! # Ok::<(), Error>(())
//! ```
//!
//! This crate re-exports the others, each of which can also be used alone. It adds
//! `Experiment`, which goes from a table to a held-out report in one call, and [`LoadAny`].
//!
//! | Feature | Adds |
//! |---|---|
//! | `linear`, `logistic`, `tree`, `boost`, `mlp`, `neighbors` | That family of estimators. All are on by default |
//! | `auto`, `ensemble`, `decompose` | The best blend in a given time; bags, blends and stacks; PCA and `Prepared`. On by default |
//! | `datasets`, `table`, `plot`, `experiment` | Bundled data, CSV files, pictures, and `Experiment`. On by default |
//! | `inspect`, `calibrate`, `onnx`, `import` | Explanations, calibration, export, and models from LightGBM and XGBoost. On by default |
//! | `serve` | A scorer of single requests. On by default; a service can depend on `fitwright-serve` alone |
//! | `arrow`, `parquet`, `polars` | Tables from those sources |
//! | `lapack` | Factorisations on the system's OpenBLAS instead of faer |

#[cfg(feature = "experiment")]
pub mod experiment;
mod info;
mod load;
#[cfg(doctest)]
mod manual;
mod registry;

#[cfg(feature = "auto")]
pub use fitwright_auto as auto;
#[cfg(feature = "boost")]
pub use fitwright_boost as boost;
#[cfg(feature = "calibrate")]
pub use fitwright_calibrate as calibrate;
pub use fitwright_core as core;
pub use fitwright_core::{ndarray, sprs};
#[cfg(feature = "datasets")]
pub use fitwright_datasets as datasets;
#[cfg(feature = "ensemble")]
pub use fitwright_ensemble as ensemble;
#[cfg(feature = "glm")]
pub use fitwright_glm as glm;
#[cfg(feature = "import")]
pub use fitwright_import as import;
#[cfg(feature = "inspect")]
pub use fitwright_inspect as inspect;
#[cfg(feature = "linear")]
pub use fitwright_linear as linear;
#[cfg(feature = "logistic")]
pub use fitwright_logistic as logistic;
pub use fitwright_metrics as metrics;
#[cfg(feature = "mlp")]
pub use fitwright_mlp as mlp;
#[cfg(feature = "neighbors")]
pub use fitwright_neighbors as neighbors;
#[cfg(feature = "onnx")]
pub use fitwright_onnx as onnx;
#[cfg(feature = "plot")]
pub use fitwright_plot as plot;
pub use fitwright_preprocess as preprocess;
#[cfg(feature = "serve")]
pub use fitwright_serve as serve;
#[cfg(feature = "table")]
pub use fitwright_table as table;
#[cfg(feature = "tree")]
pub use fitwright_tree as tree;
pub use info::{ColumnInfo, Info};
pub use load::{LoadAny, SavedModel};
pub use registry::{
    registry, registry as regressor_loader, registry_for, registry_for as classifier_loader,
};

/// Everything that a program which fits, judges and saves models needs.
pub mod prelude {
    #[cfg(feature = "auto")]
    pub use fitwright_auto::prelude::*;
    #[cfg(feature = "boost")]
    pub use fitwright_boost::prelude::*;
    #[cfg(feature = "calibrate")]
    pub use fitwright_calibrate::prelude::*;
    #[cfg(feature = "ensemble")]
    pub use fitwright_ensemble::prelude::*;
    #[cfg(feature = "glm")]
    pub use fitwright_glm::prelude::*;
    #[cfg(feature = "import")]
    pub use fitwright_import::prelude::*;
    #[cfg(feature = "inspect")]
    pub use fitwright_inspect::prelude::*;
    #[cfg(feature = "linear")]
    pub use fitwright_linear::prelude::*;
    #[cfg(feature = "logistic")]
    pub use fitwright_logistic::prelude::*;
    pub use fitwright_metrics::prelude::*;
    #[cfg(feature = "mlp")]
    pub use fitwright_mlp::prelude::*;
    #[cfg(feature = "neighbors")]
    pub use fitwright_neighbors::prelude::*;
    #[cfg(feature = "onnx")]
    pub use fitwright_onnx::prelude::*;
    #[cfg(feature = "plot")]
    pub use fitwright_plot::prelude::*;
    pub use fitwright_preprocess::prelude::*;
    #[cfg(feature = "serve")]
    pub use fitwright_serve::prelude::*;
    #[cfg(feature = "table")]
    pub use fitwright_table::prelude::*;
    #[cfg(feature = "tree")]
    pub use fitwright_tree::prelude::*;
    pub use itertools::iproduct;

    pub use crate::LoadAny;
    #[cfg(feature = "experiment")]
    pub use crate::experiment::Experiment;
}
