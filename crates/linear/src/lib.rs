//! Least squares, ridge, lasso and elastic net.
//!
//! | Estimator | With its penalty chosen by cross-validation |
//! |---|---|
//! | [`Ols`] | |
//! | [`QuantileRegressor`] | |
//! | [`Ridge`] | [`RidgeCv`] |
//! | [`Lasso`] | [`LassoCv`] |
//! | [`ElasticNet`] | [`ElasticNetCv`] |
//!
//! The first column gives a [`LinearModel`] and the second a [`LinearCvModel`]. All take dense or
//! sparse features and weights. [`LinearMoments`] fits the least-squares ones from batches of rows.
//!
//! ```
//! use fitwright_linear::prelude::*;
//!
//! let model = LassoCv::new().standardize(true).fit(&fitwright_datasets::diabetes())?;
//! assert!(model.model().coefficient("bmi")? > 500.0);
//! # Ok::<(), Error>(())
//! ```
//!
//! | Cargo feature | Effect |
//! |---|---|
//! | `lapack` | Factorises with the system's OpenBLAS in place of faer |

mod alphas;
mod batches;
mod cv;
mod elastic_net;
mod least_squares;
mod ols;
mod partitioned;
mod problem;
mod quantile;
mod ridge;
mod settings;
mod solution;
mod summary;

pub use alphas::Alphas;
pub use batches::LinearMoments;
pub use elastic_net::{ElasticNet, ElasticNetCv, Lasso, LassoCv};
use fitwright_core::Registry;
pub use fitwright_models::linear::{LinearCvModel, LinearModel, LinearPath};
pub use fitwright_numeric::penalty_path::{
    CvModel, CvPoint, CvResults, FailedAlpha, GridEnd, PenaltyPath,
};
pub use fitwright_numeric::{Coefficient, CoefficientTable};
pub use ols::{Ols, OlsSummary};
pub use quantile::QuantileRegressor;
pub use ridge::{Ridge, RidgeCv};
pub use summary::{JointTest, Ratio, StandardErrors, Summary};

/// The names that programs type.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::{
        Alphas, ElasticNet, ElasticNetCv, Lasso, LassoCv, LinearCvModel, LinearModel,
        LinearMoments, Ols, QuantileRegressor, Ridge, RidgeCv, StandardErrors, Summary,
    };
}

/// Adds this crate's estimators and models.
#[must_use]
pub fn register(registry: Registry) -> Registry {
    registry
        .regressor::<Ols>()
        .regressor::<QuantileRegressor>()
        .regressor::<Ridge>()
        .regressor::<RidgeCv>()
        .regressor::<Lasso>()
        .regressor::<LassoCv>()
        .regressor::<ElasticNet>()
        .regressor::<ElasticNetCv>()
}
