//! Preprocessing steps: scalers, imputers, encoders, functions, dates, text and projections.
//!
//! Each step acts on the columns that suit it and passes the others through, so a raw table needs
//! no plumbing. Column names survive, and rows count by their weights.
//!
//! ```
//! use fitwright_preprocess::prelude::*;
//!
//! let data = Dataset::new([[1.0, 0.0], [f64::NAN, 1.0], [5.0, 1.0]], [0.1, 0.2, 0.3])?
//!     .with_names(["girth", "species"])?
//!     .with_levels("species", ["ash", "elm"])?;
//! let steps = Imputer::median().then(OneHot::new()).then(StandardScaler::new()).fit(&data)?;
//! let x = steps.transform(&data)?;
//! assert_eq!(x.schema().names().unwrap(), ["girth", "species=ash", "species=elm"]);
//! # Ok::<(), Error>(())
//! ```
//!
//! | Cargo feature | Effect |
//! |---|---|
//! | `fit` (default) | The steps, with all that fits them, and writing files. A program that only loads models does without it |
//! | `decompose` | Adds `Pca`, `TruncatedSvd`, `TextEncoder` and `Prepared`, whose fitting takes faer. Their models load and predict without it |

mod fitted;
#[cfg(feature = "fit")]
mod steps;

pub use fitted::*;
#[cfg(feature = "fit")]
pub use steps::*;

/// The settings of every step, and the core's prelude.
#[cfg(feature = "fit")]
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::{
        Arithmetic, Columns, Crosses, DateParts, Formula, Function, Imputer, MapRows, MapValues,
        MaxAbsScaler, MinMaxScaler, OneHot, Ordinal, PerColumn, Polynomial, RobustScaler,
        SelectBest, StandardScaler, TargetEncoder, Terms, Tfidf, TransformedTarget,
    };
    #[cfg(feature = "decompose")]
    pub use crate::{Pca, Prepared, TextEncoder, TruncatedSvd};
}
