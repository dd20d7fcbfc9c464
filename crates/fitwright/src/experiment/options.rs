//! Everything that an experiment is told, but the table and the estimator.

/// The options of an [`Experiment`](super::Experiment), as one value. Each field is described at
/// the method of the same name there.
#[derive(Debug, Clone, PartialEq)]
pub struct ExperimentOptions {
    pub(super) target: String,
    pub(super) features: Option<Vec<String>>,
    pub(super) drop: Vec<String>,
    pub(super) test_size: Option<f64>,
    pub(super) split_column: Option<String>,
    pub(super) fold_column: Option<String>,
    pub(super) weights: Option<String>,
    pub(super) groups: Option<String>,
    pub(super) time: Option<String>,
    pub(super) split_copies: bool,
    pub(super) positive: Option<String>,
    pub(super) missing_markers: Vec<String>,
    pub(super) scale: bool,
    pub(super) seed: u64,
}

impl ExperimentOptions {
    /// The default options for predicting `target`.
    pub fn new(target: &str) -> Self {
        Self {
            target: target.to_owned(),
            features: None,
            drop: Vec::new(),
            test_size: None,
            split_column: None,
            fold_column: None,
            weights: None,
            groups: None,
            time: None,
            split_copies: false,
            positive: None,
            missing_markers: Vec::new(),
            scale: true,
            seed: 0,
        }
    }
}
