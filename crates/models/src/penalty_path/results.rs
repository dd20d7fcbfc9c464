//! How each penalty did on held-out rows.

use std::fmt;

use fitwright_core::metric::{Direction, MetricInfo};
use fitwright_core::text::{TextTable, rounded};
use fitwright_core::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::FailedAlpha;

/// How well one penalty did on held-out rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CvPoint {
    /// The strength of the penalty. In logistic regression it is `1 / c`.
    pub alpha: f64,
    /// The share of the penalty that is L1, unless the estimator is a ridge.
    pub l1_ratio: Option<f64>,
    /// The plain mean of the folds' scores by the [metric](CvResults::metric) that chooses. Where
    /// each fold is one row, it is weighted as they are.
    pub mean_error: f64,
    /// The standard error of that mean.
    pub standard_error: f64,
    /// Each fold's score. It is empty where each fold is one row.
    pub fold_errors: Vec<f64>,
    /// The mean score by each further metric, if there are several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_means: Vec<f64>,
}

impl CvPoint {
    /// The point with this mean and standard error, and no scores of single folds.
    pub fn new(alpha: f64, l1_ratio: Option<f64>, mean_error: f64, standard_error: f64) -> Self {
        let (fold_errors, other_means) = (Vec::new(), Vec::new());
        Self { alpha, l1_ratio, mean_error, standard_error, fold_errors, other_means }
    }

    /// The inverse of the penalty's strength, as logistic regression has it.
    pub fn c(&self) -> f64 {
        self.alpha.recip()
    }
}

/// An end of a grid of penalties. If the best one lies there, a better one may lie beyond.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GridEnd {
    /// The strongest penalty that was tried.
    Largest,
    /// The weakest penalty that was tried.
    Smallest,
}

impl fmt::Display for GridEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Largest => "the chosen alpha is the largest that was tried",
            Self::Smallest => {
                "the chosen alpha is the smallest that was tried; a smaller one may do better"
            }
        })
    }
}

/// The setting by which users know a penalty.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PenaltyName {
    /// Its strength.
    #[default]
    Alpha,
    /// The inverse of its strength.
    C,
}

impl PenaltyName {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Alpha => "alpha",
            Self::C => "c",
        }
    }

    /// The setting's value at this strength.
    pub(super) fn value(self, alpha: f64) -> f64 {
        match self {
            Self::Alpha => alpha,
            Self::C => alpha.recip(),
        }
    }
}

/// The held-out scores of every penalty that was tried. It prints as a table, best first.
#[derive(Debug, Clone, PartialEq)]
pub struct CvResults {
    pub(super) penalty: PenaltyName,
    pub(super) metrics: Vec<MetricInfo>,
    pub(super) curve: Vec<CvPoint>,
    pub(super) best: usize,
    pub(super) failures: Vec<FailedAlpha>,
}

/// The metric of the least-squares estimators.
pub fn squared_error() -> Vec<MetricInfo> {
    vec![MetricInfo { name: "mse".to_owned(), direction: Direction::Minimize, is_root: false }]
}

impl CvResults {
    /// The results in which the best mean wins, or among equals the strongest penalty.
    #[doc(hidden)]
    pub fn new(
        penalty: PenaltyName,
        metrics: Vec<MetricInfo>,
        curve: Vec<CvPoint>,
        failures: Vec<FailedAlpha>,
    ) -> Result<Self> {
        let mut results = Self { penalty, metrics, curve, best: 0, failures };
        results.validate()?;
        results.best = results.ranking()[0];
        Ok(results)
    }

    pub(super) fn validate(&self) -> Result<()> {
        ensure!(self.best < self.curve.len(), Format, "the chosen candidate is not on the curve");
        ensure!(!self.metrics.is_empty(), Format, "the curve has no metric");
        Ok(())
    }

    /// The positions in the curve, best first.
    fn ranking(&self) -> Vec<usize> {
        let mut positions: Vec<usize> = (0..self.curve.len()).collect();
        positions.sort_by(|&a, &b| {
            let (a, b) = (&self.curve[a], &self.curve[b]);
            (a.mean_error.is_nan().cmp(&b.mean_error.is_nan()))
                .then(self.metric().direction.order(a.mean_error, b.mean_error))
                .then(b.alpha.total_cmp(&a.alpha))
        });
        positions
    }

    /// The metric that chose.
    pub fn metric(&self) -> &MetricInfo {
        &self.metrics[0]
    }

    /// The chosen penalty with its score, which is optimistic for having chosen it.
    pub fn best(&self) -> &CvPoint {
        &self.curve[self.best]
    }

    /// Every penalty's scores: for each `l1_ratio` in turn, from the strongest penalty down.
    pub fn curve(&self) -> &[CvPoint] {
        &self.curve
    }

    /// The penalties that failed in some fold.
    pub fn failures(&self) -> &[FailedAlpha] {
        &self.failures
    }

    /// The points that have the chosen `l1_ratio`.
    #[doc(hidden)]
    pub fn at_best_ratio(&self) -> impl Iterator<Item = &CvPoint> + Clone {
        self.curve.iter().filter(|point| point.l1_ratio == self.best().l1_ratio)
    }

    #[doc(hidden)]
    pub fn is_within_one_standard_error(&self, point: &CvPoint) -> bool {
        (point.mean_error - self.best().mean_error).abs() <= self.best().standard_error
    }

    /// The strongest penalty, at the chosen `l1_ratio`, whose score is within one standard error
    /// of the best.
    pub fn one_standard_error_alpha(&self) -> f64 {
        let mut close = self.at_best_ratio().filter(|p| self.is_within_one_standard_error(p));
        close.next().unwrap_or(self.best()).alpha
    }

    /// The end of the grid at which the chosen penalty lies, if it does and is not 0.
    pub fn grid_end(&self) -> Option<GridEnd> {
        let alpha = self.best().alpha;
        let has_larger = self.at_best_ratio().any(|point| point.alpha > alpha);
        let has_smaller = self.at_best_ratio().any(|point| point.alpha < alpha);
        match (has_larger, has_smaller) {
            (false, true) => Some(GridEnd::Largest),
            (true, false) if alpha > 0.0 => Some(GridEnd::Smallest),
            _ => None,
        }
    }

    /// What to tell a user whose chosen penalty is at an end of the grid.
    pub(super) fn caution(&self) -> Option<String> {
        let end = self.grid_end()?;
        Some(match self.penalty {
            PenaltyName::Alpha => format!("At the end of the grid: {end}."),
            PenaltyName::C => {
                "The chosen c is at the end of its grid; a wider grid may do better.".to_owned()
            }
        })
    }

    /// A row for each penalty that did not fail, as it prints.
    pub fn table(&self) -> TextTable {
        let mut header = vec!["rank", self.penalty.name(), "l1_ratio", &self.metric().name];
        header.push("standard error");
        header.extend(self.metrics[1..].iter().map(|metric| metric.name.as_str()));
        let mut table = TextTable::new(header);
        for (rank, point) in (1_usize..).zip(self.ranking().into_iter().map(|at| &self.curve[at])) {
            let (value, l1_ratio) =
                (self.penalty.value(point.alpha), point.l1_ratio.unwrap_or(0.0));
            let numbers = [value, l1_ratio, point.mean_error, point.standard_error].into_iter();
            let others = point.other_means.iter().copied().take(self.metrics.len() - 1);
            table.push([rank.to_string()].into_iter().chain(numbers.chain(others).map(rounded)));
        }
        table
    }
}

impl fmt::Display for CvResults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)?;
        for FailedAlpha { alpha, reason, .. } in &self.failures {
            let (name, value) = (self.penalty.name(), rounded(self.penalty.value(*alpha)));
            write!(f, "\n{name} {value} failed: {reason}")?;
        }
        Ok(())
    }
}
