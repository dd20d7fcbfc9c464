//! The settings of every step, and all that learns from rows. What they fit is in `fitted`.

mod additive;
mod arithmetic;
mod cross;
mod dates;
#[cfg(feature = "decompose")]
mod decompose;
mod encode;
mod formula;
mod function;
mod impute;
mod layout;
mod names;
mod per_column;
mod polynomial;
#[cfg(feature = "decompose")]
mod prepared;
mod quantiles;
mod rows;
mod scale;
mod select;
mod statistics;
mod target;
mod targets;
mod text;
mod training;

pub use arithmetic::Arithmetic;
pub use cross::Crosses;
pub use dates::DateParts;
#[cfg(feature = "decompose")]
pub use decompose::{Pca, TruncatedSvd};
pub use encode::{OneHot, Ordinal, TargetEncoder};
use fitwright_core::{
    AnyEstimator, Classification, Label, Registry, Regression, Result, Spec, Task, bail,
};
pub use formula::{Formula, Terms};
pub use function::MapValues;
pub use impute::Imputer;
pub use per_column::{Columns, PerColumn};
#[cfg(feature = "decompose")]
pub use prepared::Prepared;
pub use rows::{MapRows, MapRowsModel};
pub use scale::{MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler};
pub use select::SelectBest;
pub use target::TransformedTarget;
#[cfg(feature = "decompose")]
pub use text::TextEncoder;
pub use text::{TextKind, Tfidf};

use crate::{Function, Polynomial, register_fitted};

/// Adds this crate's steps and wrappers, for regression and for classes of type `L`.
#[must_use]
pub fn register<L: Label>(registry: Registry) -> Registry {
    let registry =
        register_fitted(registry).regressor::<TransformedTarget<AnyEstimator<Regression>>>();
    register_steps::<Classification<L>>(register_steps::<Regression>(registry))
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
                self.learn(&$crate::steps::training::TrainingRows::of(data))
            }

            fn fit_partitioned(
                &self,
                data: &fitwright_core::partitioned::Partitioned<'_, T>,
                cx: &fitwright_core::Context<'_>,
            ) -> fitwright_core::Result<$fitted> {
                $crate::steps::training::TrainingRows::of_partitions(data, cx, |rows| self.learn(rows))
            }
        }
    };
}
use step;
