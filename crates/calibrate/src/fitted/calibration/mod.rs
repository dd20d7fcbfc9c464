//! Maps from a classifier's outputs to probabilities that come true as often as they say.

pub(crate) mod calibrator;
pub(crate) mod isotonic;
pub(crate) mod model;
pub(crate) mod reading;
pub(crate) mod sigmoid;

use serde::{Deserialize, Serialize};

/// The shape of the map from a model's outputs to probabilities.
///
/// Sigmoid and isotonic maps read a class's log-odds `z`, or its score if the model has no
/// probabilities. With more than two classes each has a map against the rest, and the results are
/// scaled to sum to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Calibration {
    /// `1 / (1 + exp(−a·z − b))`, of least log loss against Platt's targets: `(n₊ + 1) / (n₊ + 2)`
    /// for the `n₊` rows of the class, and `1 / (n₋ + 2)` for the others.
    #[default]
    Sigmoid,
    /// The rising function of `z` with the least squared error, kept `1 / (n + 2)` away from 0
    /// and 1. It mends any monotone distortion, and needs a thousand rows or so.
    Isotonic,
    /// The softmax of the log-probabilities over one temperature, which keeps the likeliest class.
    /// It has the least log loss once one row's weight is spread over all rows and classes.
    Temperature,
}

/// The cells that one task handles.
pub(crate) const BLOCK: usize = 4096;

pub(crate) fn rows_per_block(n_classes: usize) -> usize {
    BLOCK.div_ceil(n_classes)
}
