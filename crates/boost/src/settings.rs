//! The settings that both estimators have.

use fitwright_core::spec::NamedVariants;
use fitwright_core::{ColumnRef, MaxFeatures, Result, RowCount, Schema, ensure, settings};
use serde::{Deserialize, Serialize};

use crate::bins::Bins;
use crate::{BoostClassifier, BoostRegressor};

/// The way that predictions must move as a column rises.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Monotone {
    /// They never fall.
    Increasing,
    /// They never rise.
    Decreasing,
}

impl NamedVariants for Monotone {}

/// `None` leaves a choice to `fit::defaults`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Settings {
    pub(crate) n_estimators: Option<usize>,
    pub(crate) learning_rate: Option<f64>,
    pub(crate) max_depth: Option<usize>,
    pub(crate) max_leaves: Option<usize>,
    pub(crate) min_samples_leaf: Option<RowCount>,
    pub(crate) l1: f64,
    pub(crate) l2: Option<f64>,
    pub(crate) min_gain: f64,
    pub(crate) subsample: f64,
    pub(crate) max_features: Option<MaxFeatures>,
    pub(crate) random_thresholds: Option<bool>,
    pub(crate) vary_trees: Option<bool>,
    pub(crate) path_smoothing: Option<f64>,
    pub(crate) category_penalty: f64,
    pub(crate) max_bins: usize,
    pub(crate) monotone: Vec<(ColumnRef, Monotone)>,
    pub(crate) patience: Option<usize>,
    pub(crate) validation_fraction: Option<f64>,
    pub(crate) seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            n_estimators: None,
            learning_rate: None,
            max_depth: None,
            max_leaves: None,
            min_samples_leaf: None,
            l1: 0.0,
            l2: None,
            min_gain: 0.0,
            subsample: 1.0,
            max_features: None,
            random_thresholds: None,
            vary_trees: None,
            path_smoothing: None,
            category_penalty: 0.7,
            max_bins: 255,
            monotone: Vec::new(),
            patience: None,
            validation_fraction: None,
            seed: 0,
        }
    }
}

impl Settings {
    pub(crate) fn check(&self, schema: &Schema) -> Result<()> {
        for (name, count, least) in [
            ("n_estimators", self.n_estimators, 1),
            ("max_depth", self.max_depth, 1),
            ("max_leaves", self.max_leaves, 2),
            ("early_stopping", self.patience, 1),
        ] {
            let count = count.unwrap_or(least);
            ensure!(
                count >= least,
                Setting(name),
                "{name} must be at least {least}, but is {count}"
            );
        }
        for (name, amount) in [
            ("l1", self.l1),
            ("l2", self.l2.unwrap_or(0.0)),
            ("min_gain", self.min_gain),
            ("path_smoothing", self.path_smoothing.unwrap_or(0.0)),
            ("category_penalty", self.category_penalty),
        ] {
            let is_valid = (0.0..f64::INFINITY).contains(&amount);
            ensure!(
                is_valid,
                Setting(name),
                "{name} must be finite and not negative, but is {amount}"
            );
        }
        for (name, share) in
            [("learning_rate", self.learning_rate), ("subsample", Some(self.subsample))]
        {
            let share = share.unwrap_or(1.0);
            let is_valid = share > 0.0 && share <= 1.0;
            ensure!(
                is_valid,
                Setting(name),
                "{name} must be above 0 and at most 1, but is {share}"
            );
        }
        let (max_bins, most) = (self.max_bins, Bins::MOST);
        ensure!(
            (2..=most).contains(&max_bins),
            Setting("max_bins"),
            "max_bins must be between 2 and {most}, but is {max_bins}"
        );
        self.min_samples_leaf.map(|rows| rows.check("min_samples_leaf", 1)).transpose()?;
        self.max_features.map(|columns| columns.check(schema.n_columns())).transpose()?;
        self.directions(schema).map(drop)
    }

    /// Whether held-out rows choose the number of rounds, where the data brings none of its own.
    pub(crate) fn holds_rows_out(&self) -> bool {
        self.n_estimators.is_none() || self.patience.is_some() || self.validation_fraction.is_some()
    }

    /// 1, −1 or 0 for each column, or nothing if none is constrained.
    pub(crate) fn directions(&self, schema: &Schema) -> Result<Vec<f64>> {
        let mut directions = Vec::new();
        for (column, direction) in &self.monotone {
            let column = schema.position(column.clone()).map_err(|e| e.within("monotone"))?;
            let (is_number, name) = (schema.levels(column).is_none(), schema.describe(column));
            ensure!(
                is_number,
                Setting("monotone"),
                "monotone: {name} is a category, which has no order"
            );
            directions.resize(schema.n_columns(), 0.0);
            directions[column] = if *direction == Monotone::Increasing { 1.0 } else { -1.0 };
        }
        Ok(directions)
    }
}

settings! {
    fn boosting_settings for BoostRegressor, BoostClassifier {
        /// The number of rounds, each of which adds a tree (or one for each of three or more
        /// classes).
        ///
        /// Exactly this many are grown, on all rows, unless the data has validation rows or
        /// [`early_stopping`](Self::early_stopping) is set: then it is the most. Left unset,
        /// the booster chooses the number on held-out rows.
        n_estimators: usize => settings.n_estimators;
        /// The factor on each tree, above 0 and at most 1. With `n_estimators` the default is
        /// 0.1; without, it is lower on small data.
        learning_rate: f64 => settings.learning_rate;
        /// The most splits from a root to a leaf. By default there is no limit.
        max_depth: impl Into<Option<usize>> => settings.max_depth;
        /// The most leaves in a tree, which always splits its most rewarding leaf next. With
        /// `max_depth` there is no limit by default; otherwise with `n_estimators` it is 31.
        max_leaves: impl Into<Option<usize>> => settings.max_leaves;
        /// The fewest rows in a leaf, whatever their weights. With `n_estimators` the default is
        /// 20, or a twentieth of the rows if that is less.
        min_samples_leaf: impl Into<RowCount> => settings.min_samples_leaf = Some(min_samples_leaf.into());
        /// The penalty `l1·|v|` on each leaf value `v`. The default is 0. For the absolute,
        /// Huber and quantile losses it only discourages splits.
        l1: f64 => settings.l1;
        /// The penalty `l2·v²/2` on each leaf value `v`. The default is 1, or without
        /// `n_estimators` and `max_depth` up to 4, times the median weight if that is under 1.
        l2: f64 => settings.l2;
        /// The gain that a split must exceed. The default is 0.
        min_gain: f64 => settings.min_gain;
        /// The chance that a row is among those that a round learns from. The default is 1.
        subsample: f64 => settings.subsample;
        /// How many columns each split chooses among. With `n_estimators` the default is all.
        max_features: impl Into<MaxFeatures> => settings.max_features = Some(max_features.into());
        /// Whether a split tries one random threshold in each column instead of all, which
        /// gives smoother predictions. With `n_estimators` it is off by default.
        random_thresholds: bool => settings.random_thresholds;
        /// Whether the trees start small and then take turns at four sizes up to `max_leaves`,
        /// two of them with random thresholds unless that is set. It is off by default if
        /// `n_estimators`, `max_leaves`, `max_depth` or `l2` is given.
        vary_trees: bool => settings.vary_trees;
        /// A split of a node with `n` rows moves its children's values only `n / (n + this)` of
        /// the way from its own. The default is up to 20, but 0 with `n_estimators`, `max_depth`
        /// or `l2`.
        path_smoothing: f64 => settings.path_smoothing;
        /// What a split on a category must gain for each level beyond two, in units of what a
        /// random split gains. Levels that are pure noise gain about 0.64 each. The default
        /// is 0.7. It counts rows, not weights; 0 gives the textbook split.
        category_penalty: f64 => settings.category_penalty;
        /// The most bins for a column of numbers, from 2 to 65,535. The default is 255, above
        /// which fitting is slower. A column with no more distinct values loses nothing.
        max_bins: usize => settings.max_bins;
        /// Stops once the held-out loss has not fallen for this many rounds, and keeps the
        /// best round. Without validation rows, the booster holds rows out for itself.
        early_stopping: usize => settings.patience;
        /// Stops early on one hold-out of this share of the rows, which no tree learns from.
        validation_fraction: f64 => settings.validation_fraction;
        /// The seed of all sampling and of the held-out rows. The default is 0.
        seed: u64 => settings.seed;
        /// For each of some columns, the way that predictions must move as it rises.
        monotone => settings.monotone;
    }
}

macro_rules! monotone {
    ($($type:ty),*) => {$(
        impl $type {
            /// Makes predictions move only one way as a column rises. Call it once for each column.
            ///
            /// For two classes that is the probability of the positive one, which is the second.
            #[must_use]
            pub fn monotone(mut self, column: impl Into<ColumnRef>, direction: Monotone) -> Self {
                self.settings.monotone.push((column.into(), direction));
                self
            }
        }
    )*};
}

monotone!(BoostRegressor, BoostClassifier);
