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
//! | `decompose` | Adds `Pca`, `TruncatedSvd`, `TextEncoder` and `Prepared`, whose fitting takes faer. Their models load and predict without it |

mod additive;
mod arithmetic;
mod cross;
mod dates;
#[cfg(feature = "decompose")]
mod decompose;
mod derived;
mod encode;
mod formula;
mod function;
mod impute;
mod markers;
mod matrix;
mod names;
mod per_column;
mod polynomial;
#[cfg(feature = "decompose")]
mod prepared;
mod projection;
mod quantiles;
mod rows;
mod scale;
mod select;
mod target;
mod targets;
mod text;
mod training;

pub use arithmetic::ArithmeticModel;
pub use cross::CrossesModel;
pub use dates::DatePartsModel;
pub use encode::{LevelTableModel, OneHotModel};
use fitwright_core::{
    AnyEstimator, AnyRegressor, Classification, Label, Registry, Regression, Result, Spec, Task,
    bail,
};
pub use formula::{ComputedModel, InteractionsModel};
pub use function::FunctionModel;
pub use impute::ImputerModel;
pub use markers::MissingMarkers;
pub use per_column::PerColumnModel;
pub use polynomial::PolynomialModel;
pub use projection::ProjectionModel;
pub use rows::MapRowsModel;
pub use scale::ScalerModel;
pub use select::SelectionModel;
pub use steps::*;
pub use target::TransformedTargetModel;
pub use text::{TextEncoderModel, TextKind, TfidfModel};

mod steps {
    pub use crate::arithmetic::Arithmetic;
    pub use crate::cross::Crosses;
    pub use crate::dates::DateParts;
    #[cfg(feature = "decompose")]
    pub use crate::decompose::{Pca, TruncatedSvd};
    pub use crate::encode::{OneHot, Ordinal, TargetEncoder};
    pub use crate::formula::{Formula, Terms};
    pub use crate::function::{Function, MapValues};
    pub use crate::impute::Imputer;
    pub use crate::per_column::{Columns, PerColumn};
    pub use crate::polynomial::Polynomial;
    #[cfg(feature = "decompose")]
    pub use crate::prepared::Prepared;
    pub use crate::rows::MapRows;
    pub use crate::scale::{MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler};
    pub use crate::select::SelectBest;
    pub use crate::target::TransformedTarget;
    #[cfg(feature = "decompose")]
    pub use crate::text::TextEncoder;
    pub use crate::text::Tfidf;
}

/// The settings of every step, and the core's prelude.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::steps::*;
}

/// Adds this crate's steps and wrappers, for regression and for classes of type `L`.
#[must_use]
pub fn register<L: Label>(registry: Registry) -> Registry {
    let registry =
        register_fitted(registry).regressor::<TransformedTarget<AnyEstimator<Regression>>>();
    register_steps::<Classification<L>>(register_steps::<Regression>(registry))
}

/// Adds what this crate's steps and wrappers fit, to be loaded, and nothing that fits them.
#[must_use]
pub fn register_fitted(registry: Registry) -> Registry {
    registry
        .model::<TransformedTargetModel<AnyRegressor>>()
        .transform::<ArithmeticModel>()
        .transform::<ComputedModel>()
        .transform::<CrossesModel>()
        .transform::<DatePartsModel>()
        .transform::<FunctionModel>()
        .transform::<ImputerModel>()
        .transform::<InteractionsModel>()
        .transform::<LevelTableModel>()
        .transform::<MissingMarkers>()
        .transform::<OneHotModel>()
        .transform::<PerColumnModel>()
        .transform::<PolynomialModel>()
        .transform::<ProjectionModel>()
        .transform::<ScalerModel>()
        .transform::<SelectionModel>()
        .transform::<TextEncoderModel>()
        .transform::<TfidfModel>()
}

fn register_steps<T: Task>(registry: Registry) -> Registry {
    #[cfg(feature = "decompose")]
    let registry = registry
        .step::<Pca, T>()
        .step::<TruncatedSvd, T>()
        .step::<TextEncoder, T>()
        .estimator::<Prepared<AnyEstimator<T>>, T>();
    registry
        .step::<DateParts, T>()
        .step::<Tfidf, T>()
        .step::<Crosses, T>()
        .step::<Arithmetic, T>()
        .step::<SelectBest, T>()
        .step::<StandardScaler, T>()
        .step::<MinMaxScaler, T>()
        .step::<MaxAbsScaler, T>()
        .step::<RobustScaler, T>()
        .step::<Imputer, T>()
        .step::<OneHot, T>()
        .step::<Ordinal, T>()
        .step::<TargetEncoder, T>()
        .step::<Polynomial, T>()
        .step::<Terms, T>()
        .step::<Function, T>()
        .step::<PerColumn<T>, T>()
}

/// The spec of a step that holds a closure, which has none.
fn closure_spec(_: &impl Sized) -> Result<Spec> {
    bail!(Unsupported, "a closure has no spec; a `Function` has")
}

/// Makes a step for any task out of settings that have `PartialEq` and a method
/// `learn(&self, &TrainingRows)`. The closures give its `needs` and what it `learns`.
macro_rules! step {
    ($type:ty => $fitted:ty, |$this:pat_param, $next:pat_param| $needs:expr, $learns:expr) => {
        step!($type => $fitted, |$this, $next| $needs, $learns; spec: fitwright_core::Spec::of);
    };
    ($type:ty => $fitted:ty, |$this:pat_param, $next:pat_param| $needs:expr, $learns:expr; spec: $spec:expr) => {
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

            fn check_partitioned(&self) -> fitwright_core::Result<()> {
                Ok(())
            }

            fn spec(&self) -> fitwright_core::Result<fitwright_core::Spec> {
                $spec(self)
            }
        }

        impl<T: fitwright_core::Task> fitwright_core::FitTransform<T> for $type {
            fn fit_with(
                &self,
                data: &fitwright_core::Dataset<'_, T>,
                cx: &fitwright_core::Context<'_>,
            ) -> fitwright_core::Result<$fitted> {
                cx.check()?;
                self.learn(&$crate::training::TrainingRows::of(data))
            }

            fn fit_partitioned(
                &self,
                data: &fitwright_core::partitioned::Partitioned<'_, T>,
                cx: &fitwright_core::Context<'_>,
            ) -> fitwright_core::Result<$fitted> {
                $crate::training::TrainingRows::of_partitions(data, cx, |rows| self.learn(rows))
            }
        }
    };
}
use step;
