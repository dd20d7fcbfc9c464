//! What the results in a model file say of a metric.

use serde::{Deserialize, Serialize};

/// Which way a metric improves. No score is ever negated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    /// Lower is better, as for an error.
    Minimize,
    /// Higher is better, as for accuracy.
    Maximize,
}

impl Direction {
    /// Orders two scores with the better one first.
    pub fn order(self, a: f64, b: f64) -> std::cmp::Ordering {
        // Adding zero makes −0 tie with 0.
        match self {
            Self::Minimize => (a + 0.0).total_cmp(&(b + 0.0)),
            Self::Maximize => (b + 0.0).total_cmp(&(a + 0.0)),
        }
    }
}

/// What results record of a metric.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MetricInfo {
    /// Its name.
    pub name: String,
    /// Which way it improves.
    pub direction: Direction,
    /// Whether it is the [root of a mean](super::Metric::is_root).
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_root: bool,
}
