//! The settings that both estimators have.

use serde::{Deserialize, Serialize};

/// How far apart two rows are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Distance {
    /// The root of the sum of squared differences.
    #[default]
    Euclidean,
    /// The sum of absolute differences.
    Manhattan,
}

/// What each neighbour's vote is multiplied by, on top of its row's weight.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NeighborWeights {
    /// 1 for all.
    #[default]
    Uniform,
    /// One over its distance. If any neighbours are at distance 0, only those vote.
    Distance,
}

/// How dense rows are searched. It changes the speed, never the result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NeighborSearch {
    /// A k-d tree where there are many rows for few columns, and otherwise brute force.
    #[default]
    Auto,
    /// A k-d tree. It also suits many columns that vary in only a few directions.
    KdTree,
    /// Every pair of rows, in vectorised blocks.
    BruteForce,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Settings {
    pub(crate) n_neighbors: usize,
    pub(crate) weights: NeighborWeights,
    pub(crate) distance: Distance,
    pub(crate) search: NeighborSearch,
}

impl Default for Settings {
    fn default() -> Self {
        let (weights, distance, search) = Default::default();
        Self { n_neighbors: 5, weights, distance, search }
    }
}

/// The constructor and builder methods of an estimator that has a field `settings`.
macro_rules! builders {
    () => {
        /// The estimator with five equal neighbours by Euclidean distance.
        pub fn new() -> Self {
            Self::default()
        }

        /// How many rows vote. If there are fewer training rows, all of them do.
        #[must_use]
        pub fn n_neighbors(mut self, n_neighbors: usize) -> Self {
            self.settings.n_neighbors = n_neighbors;
            self
        }

        /// Whether nearer neighbours count for more.
        #[must_use]
        pub fn weights(mut self, weights: crate::NeighborWeights) -> Self {
            self.settings.weights = weights;
            self
        }

        /// How far apart two rows are.
        #[must_use]
        pub fn distance(mut self, distance: crate::Distance) -> Self {
            self.settings.distance = distance;
            self
        }

        /// How the neighbours are found.
        #[must_use]
        pub fn search(mut self, search: crate::NeighborSearch) -> Self {
            self.settings.search = search;
            self
        }
    };
}
pub(crate) use builders;
