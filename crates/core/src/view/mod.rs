//! What a fitted model or step is made of, in terms that need no knowledge of its type.
//!
//! A model gives a [`View`] of its structure and [`Diagnostics`] of its fit, and a step gives a
//! [`StepView`]. SHAP values, ONNX export and reports read nothing else, so they serve any model
//! that describes itself.
//!
//! ```
//! use fitwright_core::prelude::*;
//! use fitwright_core::view::{Linear, View};
//! use fitwright_core::Schema;
//!
//! #[derive(Clone)]
//! struct Doubler(Schema);
//!
//! impl Predict for Doubler {
//!     type Task = Regression;
//! #   fn schema(&self) -> &Schema { &self.0 }
//! #   fn task(&self) -> &Regression { &Regression }
//!     // ...
//!     fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
//!         Ok(x.column(0)?.iter().map(|value| 2.0 * value).collect())
//!     }
//!
//!     fn view(&self) -> View<'_> {
//!         View::Linear(Linear::new(&[2.0], 0.0))
//!     }
//! }
//!
//! let model = AnyRegressor::new(Doubler(Schema::new(1)));
//! assert!(matches!(model.view(), View::Linear(linear) if linear.slopes[[0, 0]] == 2.0));
//! ```

mod adjustment;
mod date_part;
mod diagnostics;
mod expression;
mod leaderboard;
mod model;
mod model_ref;
mod row_steps;
mod step;
mod step_ref;

pub use adjustment::{Adjustment, CalibrationMap, NamedFunction};
pub use date_part::DatePart;
pub use diagnostics::{CoefficientPaths, Diagnostics, LossHistory, TuningCurve};
pub use expression::{Expression, Operator, Spline, SplinePiece};
pub use leaderboard::{Leaderboard, LeaderboardEntry};
pub use model::{Likelihood, Linear, View, Wrapper};
pub use model_ref::ModelRef;
#[doc(hidden)]
pub use row_steps::{RowSteps, level_entry};
pub use step::{Derivation, LevelTable, OneHotColumn, StepView};
pub use step_ref::{Sources, StepRef};

/// A type's name without its path or parameters.
fn short_name<T>() -> &'static str {
    let name = std::any::type_name::<T>().split('<').next().unwrap_or_default();
    name.rsplit("::").next().unwrap_or(name)
}
