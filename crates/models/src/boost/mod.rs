//! Gradient-boosted trees.

mod booster;
mod classifier;
mod regressor;

pub use booster::{Booster, History};
pub use classifier::BoostClassifierModel;
pub use regressor::BoostRegressorModel;
