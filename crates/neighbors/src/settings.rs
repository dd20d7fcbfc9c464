//! The settings that both estimators have.

use fitwright_core::settings;
use fitwright_core::spec::NamedVariants;
use serde::{Deserialize, Serialize};

use crate::{KnnClassifier, KnnRegressor};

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

impl NamedVariants for Distance {}
impl NamedVariants for NeighborWeights {}
impl NamedVariants for NeighborSearch {}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Settings {
    pub(crate) n_neighbors: usize,
    pub(crate) weights: NeighborWeights,
    pub(crate) distance: Distance,
    pub(crate) search: NeighborSearch,
    pub(crate) share_ties: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let (weights, distance, search) = Default::default();
        Self { n_neighbors: 5, weights, distance, search, share_ties: true }
    }
}

settings! {
    fn neighbor_settings for KnnRegressor, KnnClassifier {
        /// How many rows vote. If there are fewer training rows, all of them do.
        n_neighbors: usize => settings.n_neighbors;
        /// Whether nearer neighbours count for more.
        weights: NeighborWeights => settings.weights;
        /// How far apart two rows are.
        distance: Distance => settings.distance;
        /// How the neighbours are found.
        search: NeighborSearch => settings.search;
        /// Whether rows that tie for the last places share them, as they do by default. Otherwise
        /// the earliest rows take them, and predictions depend on the order of the rows.
        share_ties: bool => settings.share_ties;
    }
}
