//! The settings that trees and forests have in common.

use fitwright_core::spec::NamedVariants;
use fitwright_core::{ClassWeight, MaxFeatures, Result, RowCount, ensure};
use serde::{Deserialize, Serialize};

use crate::grow::Thresholds;
use crate::prune::Limits;

/// The impurity that splits reduce. Means and shares are weighted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Criterion {
    /// For classes with shares `p`: `1 − Σ p²`.
    Gini,
    /// For classes with shares `p`: `−Σ p·log₂ p`.
    Entropy,
    /// For numbers: the mean squared distance from their mean, which a leaf predicts.
    SquaredError,
    /// For numbers: the mean distance from their median, which a leaf predicts.
    AbsoluteError,
}

impl NamedVariants for Criterion {}

/// All that any estimator of this crate can be told. A single tree is a forest of one.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Settings {
    pub(crate) criterion: Criterion,
    pub(crate) max_depth: Option<usize>,
    pub(crate) max_leaves: Option<usize>,
    pub(crate) min_samples_split: RowCount,
    pub(crate) min_samples_leaf: RowCount,
    pub(crate) min_weight_fraction_leaf: f64,
    pub(crate) min_impurity_decrease: f64,
    pub(crate) max_features: MaxFeatures,
    pub(crate) ccp_alpha: f64,
    pub(crate) class_weight: ClassWeight,
    pub(crate) seed: u64,
    pub(crate) is_one_tree: bool,
    pub(crate) has_random_thresholds: bool,
    pub(crate) exact: bool,
    pub(crate) n_estimators: usize,
    pub(crate) bootstrap: bool,
    pub(crate) max_samples: Option<RowCount>,
    pub(crate) oob_score: bool,
}

impl Settings {
    pub(crate) fn tree(criterion: Criterion) -> Self {
        Self {
            criterion,
            max_depth: None,
            max_leaves: None,
            min_samples_split: RowCount::Count(2),
            min_samples_leaf: RowCount::Count(1),
            min_weight_fraction_leaf: 0.0,
            min_impurity_decrease: 0.0,
            max_features: MaxFeatures::All,
            ccp_alpha: 0.0,
            class_weight: ClassWeight::Uniform,
            seed: 0,
            is_one_tree: true,
            has_random_thresholds: false,
            exact: true,
            n_estimators: 1,
            bootstrap: false,
            max_samples: None,
            oob_score: false,
        }
    }

    pub(crate) fn thresholds(&self) -> Thresholds {
        match (self.has_random_thresholds, self.exact) {
            (true, _) => Thresholds::Random,
            (false, true) => Thresholds::Exact,
            (false, false) => Thresholds::Binned,
        }
    }

    pub(crate) fn check_criterion(&self, has_classes: bool) -> Result<()> {
        let criterion = self.criterion;
        ensure!(
            matches!(criterion, Criterion::Gini | Criterion::Entropy) == has_classes,
            Setting("criterion"),
            "criterion must be {}, but is {criterion:?}",
            if has_classes { "Gini or Entropy" } else { "SquaredError or AbsoluteError" }
        );
        Ok(())
    }

    pub(crate) fn check(&self, n_columns: usize, has_classes: bool) -> Result<()> {
        self.check_criterion(has_classes)?;
        RowCount::Count(self.max_depth.unwrap_or(1)).check("max_depth", 1)?;
        RowCount::Count(self.max_leaves.unwrap_or(2)).check("max_leaves", 2)?;
        RowCount::Count(self.n_estimators).check("n_estimators", 1)?;
        self.min_samples_split.check("min_samples_split", 2)?;
        self.min_samples_leaf.check("min_samples_leaf", 1)?;
        let share = self.min_weight_fraction_leaf;
        ensure!(
            (0.0..=0.5).contains(&share),
            Setting("min_weight_fraction_leaf"),
            "min_weight_fraction_leaf must be from 0 to 0.5, but is {share}"
        );
        for (name, value) in
            [("min_impurity_decrease", self.min_impurity_decrease), ("ccp_alpha", self.ccp_alpha)]
        {
            let is_valid = (0.0..f64::INFINITY).contains(&value);
            ensure!(
                is_valid,
                Setting(name),
                "{name} must be finite and not negative, but is {value}"
            );
        }
        self.max_features.check(n_columns)?;
        self.max_samples.map(|rows| rows.check("max_samples", 1)).transpose()?;
        for (name, is_set) in
            [("max_samples", self.max_samples.is_some()), ("oob_score", self.oob_score)]
        {
            ensure!(
                self.bootstrap || !is_set,
                Setting(name),
                "{name} needs bootstrap, which is off"
            );
        }
        Ok(())
    }

    pub(crate) fn limits(&self, n_rows: usize) -> Limits {
        Limits {
            max_depth: self.max_depth.unwrap_or(usize::MAX),
            min_split: self.min_samples_split.of(n_rows),
            min_decrease: self.min_impurity_decrease,
        }
    }

    /// Whether both can be cut from the same grown trees.
    pub(crate) fn shares_trees_with(&self, other: &Self) -> bool {
        let Self { n_estimators, ccp_alpha, oob_score, .. } = *self;
        let mut other = Self { n_estimators, ccp_alpha, oob_score, ..other.clone() };
        // Under a budget of leaves, what one node may not have goes to another.
        if self.max_leaves.is_none() {
            let Self { max_depth, min_samples_split, min_impurity_decrease, .. } = *self;
            other = Self { max_depth, min_samples_split, min_impurity_decrease, ..other };
        }
        *self == other
    }
}
