//! Wrappers that make a model's answers trustworthy. Each is an estimator.
//!
//! | Wrapper | Gives |
//! |---|---|
//! | [`Calibrated`] | Probabilities that come true as often as they say. [`Reliability`] checks them |
//! | [`TunedThreshold`] | The decisions that are best for a metric, or for the [`Costs`] of errors |
//! | [`Conformal`] | [Intervals](PredictIntervals) or [sets of classes](PredictSets) that hold the truth at a chosen rate |
//! | [`AdaptiveConformal`] | Intervals that are wide for noisy rows and narrow for quiet ones |
//!
//! ```
//! use fitwright_calibrate::prelude::*;
//! use fitwright_tree::prelude::*;
//!
//! let (train, test) = fitwright_datasets::iris_split();
//! let model = Calibrated::new(TreeClassifier::new()).fit(&train)?;
//! assert!(Reliability::new().of(&model, &test)?.error() < 0.2);
//! # Ok::<(), Error>(())
//! ```
//!
//! Each learns from predictions for rows that the model inside did not see. With several folds,
//! their predictions are pooled and the estimator is refitted on all rows. With one fold, such as
//! a `Holdout`, the model is the one that was fitted on that fold's training rows.

mod calibration;
mod conformal;
mod held_out;
mod reliability;
mod threshold;
mod wrapper;

pub use calibration::{Calibrated, CalibratedModel, Calibration, Calibrator};
pub use conformal::{
    AdaptiveConformal, AdaptiveConformalModel, Conformal, ConformalModel, Conformity,
    PredictIntervals, PredictSets,
};
use fitwright_core::{
    AnyClassifier, AnyEstimator, AnyRegressor, Classification, Label, Registry, Regression,
};
pub use reliability::{Reliability, ReliabilityCurve};
use threshold::LabelMetric;
pub use threshold::{Costs, DecisionCost, Threshold, ThresholdModel, TunedThreshold};

/// The wrappers, their settings, and the traits that give intervals and sets.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    pub use crate::{
        AdaptiveConformal, Calibrated, Calibration, Conformal, Costs, PredictIntervals,
        PredictSets, Reliability, ThresholdModel, TunedThreshold,
    };
}

/// Adds this crate's wrappers, with labels of type `L` for classifiers.
#[must_use]
pub fn register<L: Label>(registry: Registry) -> Registry {
    registry
        .regressor::<Conformal<AnyEstimator<Regression>>>()
        .classifier::<Conformal<AnyEstimator<Classification<L>>>, L>()
        .classifier::<Calibrated<AnyEstimator<Classification<L>>>, L>()
        .classifier::<TunedThreshold<AnyEstimator<Classification<L>>, LabelMetric>, L>()
        .regressor::<AdaptiveConformal<AnyEstimator<Regression>>>()
        .metric::<DecisionCost, Classification<L>>()
        .metric::<Costs, Classification<L>>()
}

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
