//! Scores, losses, curves and reports, and the baselines to compare a model with.
//!
//! Each metric is a function that takes the truth first, and a value of the same name that
//! [`score`](fitwright_core::Score::score), cross-validation and searches take.
//!
//! ```
//! use fitwright_metrics::prelude::*;
//!
//! let (truth, predicted) = ([1.0, 2.0, 6.0], [1.0, 3.0, 4.0]);
//! assert_eq!(mae(truth, predicted)?, 1.0);
//! assert_eq!(mae(weighted(truth, [2.0, 1.0, 1.0]), predicted)?, 0.75);
//!
//! let data = Dataset::new([[0.0], [1.0], [2.0]], truth)?;
//! assert_eq!(MeanBaseline::new().fit(&data)?.score(&data, Mae)?, 2.0);
//! # Ok::<(), Error>(())
//! ```
//!
//! # Errors
//! No metric returns NaN. One that has no value on the given rows, such as R² of a constant
//! target, is an [`Undefined`](fitwright_core::ErrorKind::Undefined) error. Unequal lengths, no
//! rows, NaN and invalid weights are errors that name the sizes or the row. A row of weight zero
//! is absent.

mod average;
mod baseline;
mod by_class;
mod gini;
mod labels;
mod probability;
mod ranking;
mod regression;
mod rows;
mod specs;
mod truth;

pub use fitwright_models::{ConstantClassModel, ConstantModel};
pub use labels::ClassScores;
pub use measures::*;
pub use specs::register;
pub use truth::{Truth, Weighted};

/// Every metric, as a function and as a value; the curves and reports; the baselines;
/// and the core's prelude.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::measures::*;
}

mod measures {
    pub use crate::average::Average;
    pub use crate::baseline::{
        MajorityBaseline, MeanBaseline, MedianBaseline, PriorBaseline, QuantileBaseline,
    };
    pub use crate::gini::*;
    pub use crate::labels::metrics::*;
    pub use crate::labels::{
        ClassificationReport, ConfusionMatrix, classification_report, confusion_matrix,
    };
    pub use crate::probability::*;
    pub use crate::ranking::areas::*;
    pub use crate::ranking::curves::*;
    pub use crate::ranking::lift::*;
    pub use crate::regression::*;
    pub use crate::truth::weighted;
    pub use fitwright_objective::Family;
}

/// Implements `Metric`, given the input type, the direction, the pooling, the name and the measurement.
macro_rules! metric {
    ($type:ty, $input:ident, $direction:ident, $pooling:ident, |$this:pat_param| $name:expr, |$rows:ident| $score:expr) => {
        impl fitwright_core::metric::Metric for $type {
            type Input = fitwright_core::metric::$input;

            fn name(&self) -> String {
                let $this = self;
                $name.into()
            }

            fn direction(&self) -> fitwright_core::metric::Direction {
                fitwright_core::metric::Direction::$direction
            }

            fn measure(&self, $rows: &Self::Input) -> fitwright_core::Result<f64> {
                let $this = self;
                $score
            }

            fn pooling(&self) -> fitwright_core::metric::Pooling {
                fitwright_core::metric::Pooling::$pooling
            }

            fn is_root(&self) -> bool {
                std::any::TypeId::of::<Self>() == std::any::TypeId::of::<crate::Rmse>()
            }

            fn spec(&self) -> fitwright_core::Result<fitwright_core::Spec> {
                fitwright_core::Spec::of(self)
            }
        }
    };
}
use metric;
