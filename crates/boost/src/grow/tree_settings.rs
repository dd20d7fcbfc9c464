//! The settings that shape each tree.

use std::borrow::Cow;

/// The turns of trees that vary: the share of the most leaves, and whether thresholds are random.
/// Unlike trees make unlike errors, so one sequence of them does about as well as a blend.
const TURNS: [(f64, bool); 4] = [(0.5, false), (0.21, true), (1.0, true), (0.11, false)];
/// Such trees start with this many leaves, so that they learn the plainest effects first.
const FIRST_LEAVES: usize = 3;
/// The leaves that they may add for each unit of rounds times learning rate.
const GROWTH: f64 = 6.0;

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
    /// `None` leaves it to the turn, and so means no unless the trees vary.
    pub(crate) random_thresholds: Option<bool>,
    pub(crate) varies: bool,
    pub(crate) path_smoothing: f64,
    pub(crate) category_penalty: f64,
    /// For each column 1 if predictions may only rise with it, −1 if only fall, and else 0.
    /// Empty if none is constrained.
    pub(crate) directions: Vec<f64>,
    pub(crate) is_weighted: bool,
    pub(crate) seed: u64,
}

impl TreeSettings {
    /// The settings of one round's trees.
    pub(crate) fn of_round(&self, round: usize) -> Cow<'_, Self> {
        if !self.varies {
            return Cow::Borrowed(self);
        }
        let (share, is_random) = TURNS[round % TURNS.len()];
        let grown = FIRST_LEAVES + (GROWTH * self.learning_rate * round as f64) as usize;
        Cow::Owned(Self {
            max_leaves: ((share * self.max_leaves as f64) as usize).clamp(2, grown),
            random_thresholds: self.random_thresholds.or(Some(is_random)),
            ..self.clone()
        })
    }

    #[inline]
    pub(crate) fn has_random_thresholds(&self) -> bool {
        self.random_thresholds == Some(true)
    }

    #[inline]
    pub(super) fn direction(&self, column: usize) -> f64 {
        self.directions.get(column).copied().unwrap_or(0.0)
    }
}
