//! The models of the wrappers: what they hold, how a file of one is checked, and how they predict.
//!
//! Nothing here learns from rows. That is in `wrappers`, which a program that only loads
//! models lacks.

pub(crate) mod calibration;
pub(crate) mod conformal;
pub(crate) mod output;
pub(crate) mod threshold;
pub(crate) mod wrapper;

pub use calibration::Calibration;
pub use calibration::calibrator::Calibrator;
pub use calibration::model::CalibratedModel;
pub use conformal::adaptive::AdaptiveConformalModel;
pub use conformal::bound::Conformity;
pub use conformal::model::ConformalModel;
pub use conformal::regions::{PredictIntervals, PredictSets};
use fitwright_core::{AnyClassifier, AnyRegressor, Label, Registry};
pub use threshold::{Threshold, ThresholdModel};

/// Adds what this crate's wrappers fit, to be loaded, and nothing that fits them.
#[must_use]
pub fn register_fitted<L: Label>(registry: Registry) -> Registry {
    registry
        .model::<ConformalModel<AnyRegressor>>()
        .model::<ConformalModel<AnyClassifier<L>>>()
        .model::<AdaptiveConformalModel>()
        .model::<CalibratedModel<AnyClassifier<L>>>()
        .model::<ThresholdModel<AnyClassifier<L>>>()
}
