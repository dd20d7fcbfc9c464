//! The settings that shape each tree.

/// The settings of a run, with every default filled in.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct TreeSettings {
    pub(crate) learning_rate: f64,
    pub(crate) max_leaves: usize,
    pub(crate) max_depth: usize,
    pub(crate) min_samples_leaf: usize,
    pub(crate) l1: f64,
    pub(crate) l2: f64,
    pub(crate) min_gain: f64,
    pub(crate) subsample: f64,
    pub(crate) max_features: f64,
    pub(crate) random_thresholds: bool,
    pub(crate) category_penalty: f64,
    /// For each column 1 if predictions may only rise with it, −1 if only fall, and else 0.
    /// Empty if none is constrained.
    pub(crate) directions: Vec<f64>,
    pub(crate) is_weighted: bool,
    pub(crate) seed: u64,
}

impl TreeSettings {
    #[inline]
    pub(super) fn direction(&self, column: usize) -> f64 {
        self.directions.get(column).copied().unwrap_or(0.0)
    }
}
