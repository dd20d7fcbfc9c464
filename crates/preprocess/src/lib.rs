//! Preprocessing steps: scalers, imputers, encoders, polynomial features and functions.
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

mod cells;
mod encode;
mod function;
mod impute;
mod markers;
mod names;
mod per_column;
mod polynomial;
mod rows;
mod scale;
mod target;

pub use encode::{LevelTable, LevelTableModel, OneHotColumn, OneHotModel};
use fitwright_core::{AnyRegressor, Loader};
pub use function::FunctionModel;
pub use impute::ImputerModel;
pub use markers::MissingMarkers;
pub use per_column::PerColumnModel;
pub use polynomial::PolynomialModel;
pub use rows::MapRowsModel;
pub use scale::ScalerModel;
pub use steps::*;
pub use target::{TargetFunction, TransformedTargetModel};

mod steps {
    pub use crate::encode::{OneHot, Ordinal, TargetEncoder};
    pub use crate::function::{Function, MapValues};
    pub use crate::impute::Imputer;
    pub use crate::per_column::{Columns, PerColumn};
    pub use crate::polynomial::Polynomial;
    pub use crate::rows::MapRows;
    pub use crate::scale::{MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler};
    pub use crate::target::TransformedTarget;
}

/// The settings of every step, and the core's prelude.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::steps::*;
}

/// Teaches a loader every step of this crate that can be saved.
pub fn register_steps(loader: Loader) -> Loader {
    loader
        .step::<ScalerModel>()
        .step::<ImputerModel>()
        .step::<OneHotModel>()
        .step::<LevelTableModel>()
        .step::<PolynomialModel>()
        .step::<FunctionModel>()
        .step::<PerColumnModel>()
        .step::<MissingMarkers>()
}

/// Teaches a loader the [`TransformedTarget`] around any regressor that it knows.
pub fn register_regressors(loader: Loader) -> Loader {
    loader.model::<TransformedTargetModel<AnyRegressor>>()
}

/// Makes a step for any task out of settings that have `PartialEq` and a method
/// `learn(&self, features, weights)`. The closures give its `needs` and what it `learns`.
macro_rules! step {
    ($type:ty => $fitted:ty, |$this:pat_param, $next:pat_param| $needs:expr, $learns:expr) => {
        impl fitwright_core::Step for $type {
            type Fitted = $fitted;

            fn same_as(&self, other: &Self) -> bool {
                self == other
            }

            fn needs(&self, $next: fitwright_core::Needs) -> fitwright_core::Needs {
                let $this = self;
                $needs
            }

            fn learns(&self) -> fitwright_core::Learns {
                $learns(self)
            }
        }

        impl<T: fitwright_core::Task> fitwright_core::FitTransform<T> for $type {
            fn fit_with(
                &self,
                data: &fitwright_core::Dataset<'_, T>,
                cx: &fitwright_core::Context<'_>,
            ) -> fitwright_core::Result<$fitted> {
                cx.check()?;
                self.learn(data.features(), data.weights())
            }
        }
    };
}
use step;
