//! The settings that trees and forests have in common.

use fitwright_core::{ClassWeight, Result, ensure};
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

/// A number of rows. An integer converts to a count, and a float to a fraction.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RowCount {
    /// This many.
    Count(usize),
    /// This fraction of the rows that have any weight, rounded up.
    Fraction(f64),
}

/// How many columns each split chooses among. An integer converts to a count, and a float to a
/// fraction. Each is rounded down, but not to 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MaxFeatures {
    /// Every column.
    All,
    /// The square root of their number.
    Sqrt,
    /// The binary logarithm of their number.
    Log2,
    /// This many.
    Count(usize),
    /// This fraction.
    Fraction(f64),
}

macro_rules! count_or_fraction {
    ($($name:ident),*) => {$(
        impl From<usize> for $name {
            fn from(count: usize) -> Self {
                Self::Count(count)
            }
        }

        impl From<f64> for $name {
            fn from(fraction: f64) -> Self {
                Self::Fraction(fraction)
            }
        }
    )*};
}

count_or_fraction!(RowCount, MaxFeatures);

/// Keeps a product such as 0.07 × 100 from being rounded past its decimal value.
const SLACK: f64 = 1.0 + 4.0 * f64::EPSILON;

impl RowCount {
    pub(crate) fn of(self, n_rows: usize) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Fraction(fraction) => (fraction * n_rows as f64 / SLACK).ceil() as usize,
        }
    }

    fn check(self, name: &str, least: usize) -> Result<()> {
        match self {
            Self::Count(count) => check_count(name, count, least),
            Self::Fraction(fraction) => check_fraction(name, fraction),
        }
    }
}

impl MaxFeatures {
    pub(crate) fn of(self, n_columns: usize) -> usize {
        let count = match self {
            Self::All => n_columns,
            Self::Sqrt => n_columns.isqrt(),
            Self::Log2 => n_columns.max(1).ilog2() as usize,
            Self::Count(count) => count,
            Self::Fraction(fraction) => (fraction * n_columns as f64 * SLACK) as usize,
        };
        count.max(1)
    }
}

fn check_count(name: &str, count: usize, least: usize) -> Result<()> {
    ensure!(count >= least, Setting, "{name} must be at least {least}, but is {count}");
    Ok(())
}

fn check_fraction(name: &str, fraction: f64) -> Result<()> {
    let is_valid = fraction > 0.0 && fraction <= 1.0;
    ensure!(is_valid, Setting, "{name} as a fraction must be in (0, 1], but is {fraction}");
    Ok(())
}

/// All that any estimator of this crate can be told. A single tree is a forest of one.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Settings {
    pub(crate) criterion: Criterion,
    pub(crate) max_depth: Option<usize>,
    pub(crate) max_leaves: Option<usize>,
    pub(crate) min_samples_split: RowCount,
    pub(crate) min_samples_leaf: RowCount,
    pub(crate) min_impurity_decrease: f64,
    pub(crate) max_features: MaxFeatures,
    pub(crate) ccp_alpha: f64,
    pub(crate) class_weight: ClassWeight,
    pub(crate) seed: u64,
    pub(crate) is_one_tree: bool,
    pub(crate) thresholds: Thresholds,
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
            min_impurity_decrease: 0.0,
            max_features: MaxFeatures::All,
            ccp_alpha: 0.0,
            class_weight: ClassWeight::Uniform,
            seed: 0,
            is_one_tree: true,
            thresholds: Thresholds::Exact,
            n_estimators: 1,
            bootstrap: false,
            max_samples: None,
            oob_score: false,
        }
    }

    pub(crate) fn check(&self, n_columns: usize, has_classes: bool) -> Result<()> {
        let criterion = self.criterion;
        ensure!(
            matches!(criterion, Criterion::Gini | Criterion::Entropy) == has_classes,
            Setting,
            "criterion must be {}, but is {criterion:?}",
            if has_classes { "Gini or Entropy" } else { "SquaredError or AbsoluteError" }
        );
        check_count("max_depth", self.max_depth.unwrap_or(1), 1)?;
        check_count("max_leaves", self.max_leaves.unwrap_or(2), 2)?;
        check_count("n_estimators", self.n_estimators, 1)?;
        self.min_samples_split.check("min_samples_split", 2)?;
        self.min_samples_leaf.check("min_samples_leaf", 1)?;
        for (name, value) in
            [("min_impurity_decrease", self.min_impurity_decrease), ("ccp_alpha", self.ccp_alpha)]
        {
            let is_valid = (0.0..f64::INFINITY).contains(&value);
            ensure!(is_valid, Setting, "{name} must be finite and not negative, but is {value}");
        }
        match self.max_features {
            MaxFeatures::Fraction(fraction) => check_fraction("max_features", fraction)?,
            MaxFeatures::Count(count) => ensure!(
                (1..=n_columns).contains(&count),
                Setting,
                "max_features must be from 1 to the {n_columns} columns, but is {count}"
            ),
            MaxFeatures::All | MaxFeatures::Sqrt | MaxFeatures::Log2 => {}
        }
        self.max_samples.map(|rows| rows.check("max_samples", 1)).transpose()?;
        for (name, is_set) in
            [("max_samples", self.max_samples.is_some()), ("oob_score", self.oob_score)]
        {
            ensure!(self.bootstrap || !is_set, Setting, "{name} needs bootstrap, which is off");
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
