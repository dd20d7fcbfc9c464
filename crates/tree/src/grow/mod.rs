//! Growing one tree.
//!
//! Each column is ranked once for a whole fit ([`ranks`]). To split a [`node`], its rows are
//! sorted by each candidate column ([`order`]), that order is scanned for the best cut
//! ([`scan`]), and the rows are [divided](partition). Open nodes wait in a list, so nothing recurses.

mod categories;
mod grower;
mod impurity;
mod node;
mod node_rng;
mod order;
mod partition;
mod problem;
mod ranks;
mod scan;
mod search;
mod side;
mod sort;

pub(crate) use grower::Grower;
pub(crate) use problem::Problem;

use crate::Criterion;
use crate::prune::Limits;
use crate::settings::Settings;
use impurity::Impurity;
use problem::Sample;
use ranks::Spacing;

/// Forests on more rows than this search in bins, unless told to be exact.
const EXACT_ROWS: usize = 10_000;

/// Which thresholds are tried on a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Thresholds {
    /// Every one.
    Exact,
    /// Those between runs of neighbouring values.
    Binned,
    /// One, drawn at random.
    Random,
}

impl Thresholds {
    pub(crate) fn spacing(self) -> Spacing {
        if self == Self::Random { Spacing::Proportional } else { Spacing::Even }
    }
}

/// The settings of one tree, resolved against the data.
#[derive(Clone)]
pub(crate) struct TreeSettings<'a> {
    problem: &'a Problem<'a>,
    impurity: Impurity,
    /// The number of totals that the loss keeps: one for each class, or just one.
    n_totals: usize,
    thresholds: Thresholds,
    limits: Limits,
    max_leaves: Option<usize>,
    min_leaf: usize,
    /// The least weight in a leaf, in the units of the problem.
    min_weight: f64,
    /// The number of columns drawn at each node.
    n_tried: usize,
    /// Whether the tree is on its own, and so has the threads to itself.
    is_alone: bool,
}

impl<'a> TreeSettings<'a> {
    pub(crate) fn new(
        problem: &'a Problem<'a>,
        settings: &Settings,
        limits: Limits,
        samples: &[Sample],
    ) -> Self {
        let (n_rows, impurity) =
            (problem.n_rows(), Impurity::new(settings.criterion, problem.n_classes));
        Self {
            problem,
            impurity,
            n_totals: if impurity.counts_classes() { problem.n_classes } else { 1 },
            thresholds: match settings.thresholds() {
                Thresholds::Binned if n_rows <= EXACT_ROWS => Thresholds::Exact,
                asked => asked,
            },
            limits,
            max_leaves: settings.max_leaves,
            min_leaf: settings.min_samples_leaf.of(n_rows).min(n_rows),
            min_weight: match settings.min_weight_fraction_leaf {
                0.0 => 0.0,
                // A side that has exactly the fraction may fall short of it by rounding.
                share => share * (1.0 - 1e-12) * samples.iter().map(|s| s.weight).sum::<f64>(),
            },
            n_tried: settings.max_features.of(problem.n_columns()),
            is_alone: settings.is_one_tree,
        }
    }
}

/// The impurity of all the rows together.
pub(crate) fn impurity(problem: &Problem<'_>, criterion: Criterion) -> f64 {
    Impurity::new(criterion, problem.n_classes).impurity(problem)
}

impl TreeSettings<'_> {
    /// Whether a column has one threshold to try, whose gain follows from the total on its left.
    #[inline(always)]
    fn sums_one_side(&self) -> bool {
        self.thresholds == Thresholds::Random
            && matches!(self.impurity, Impurity::Squared | Impurity::BinaryGini)
    }

    /// Whether a node of so many rows merges those that have a column's lowest value, such as the
    /// blank pixels of images. Their totals come from subtraction, which weights could cancel in.
    #[inline(always)]
    fn merges_lowest(&self, n_rows: usize) -> bool {
        self.n_totals > 1 && n_rows >= 2 * self.n_totals && !self.problem.is_weighted
    }
}
