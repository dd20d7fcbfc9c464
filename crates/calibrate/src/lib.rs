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
//!
//! | Cargo feature | Effect |
//! |---|---|
//! | `fit` (default) | The wrappers, with all that fits them, and writing files. A program that only loads models does without it |

mod fitted;
#[cfg(feature = "fit")]
mod wrappers;

pub use fitted::*;
#[cfg(feature = "fit")]
pub use wrappers::*;

/// The wrappers, their settings, and the traits that give intervals and sets.
pub mod prelude {
    pub use fitwright_core::prelude::*;

    #[cfg(feature = "fit")]
    pub use crate::{AdaptiveConformal, Calibrated, Conformal, Costs, Reliability, TunedThreshold};
    pub use crate::{Calibration, PredictIntervals, PredictSets, ThresholdModel};
}
