//! Each fold's training problem and held-out errors, without copying rows.
//!
//! On tall data whose folds test every row once, one pass gives the moments of each fold's test
//! rows. A fold trains on the merged moments of the others. Subtracting its own from the total
//! would cancel whenever it held an outlier, or all of a column's variance.

use fitwright_core::split::Fold;
use fitwright_core::{Result, map_bounded};
use fitwright_numeric::{Moments, Subset, product};
use ndarray::{Array2, aview1};

use crate::path::Fits;
use crate::problem::{Problem, checked_moments, is_tall};
use crate::settings::Frame;
use crate::solution::{Solution, squared_errors};

/// The most cells that the moments of all folds may take, unless the data is larger still.
const CELLS: usize = 1 << 23;
/// An error below this share of the terms that it is summed from is taken from the rows instead.
const CANCELLED: f64 = 1e-6;

/// The mean squared error at each penalty of a grid.
pub(super) type Errors = Vec<Result<f64>>;

pub(super) struct Parts<'a> {
    subset: Subset<'a>,
    folds: &'a [Fold],
    frame: Frame,
    /// A binary tree in an array: node `i` merges `2i` and `2i + 1`, and the last half are the
    /// folds' test rows. It is empty where each fold reads its own rows.
    tree: Vec<Moments>,
}

impl<'a> Parts<'a> {
    pub(super) fn new(subset: Subset<'a>, folds: &'a [Fold], frame: Frame) -> Result<Self> {
        let cells = (subset.n_columns() + 1).saturating_pow(2).saturating_mul(2 * folds.len());
        let shares = is_tall(&subset)
            && cells <= CELLS.max(subset.n_rows() * subset.cells_per_row() / 2)
            && folds.iter().all(Fold::trains_on_the_rest)
            && Fold::partition(folds);
        let mut tree = Vec::new();
        if shares {
            tree.resize(folds.len(), Moments::empty(0));
            let of_fold =
                |k: usize| checked_moments(&Subset { rows: Some(folds[k].test()), ..subset });
            for moments in map_bounded(folds.len(), of_fold) {
                tree.push(moments?);
            }
            for node in (1..folds.len()).rev() {
                let mut merged = tree[2 * node].clone();
                merged.merge(&tree[2 * node + 1]);
                tree[node] = merged;
            }
        }
        Ok(Self { subset, folds, frame, tree })
    }

    pub(super) fn whole(&self) -> Result<Problem<'a>> {
        self.problem(self.subset, self.tree.get(1).cloned())
    }

    /// The problem of fold `k`, whose training rows are `rows`.
    pub(super) fn training<'b>(&'b self, k: usize, rows: &'b [usize]) -> Result<Problem<'b>> {
        let others = (!self.tree.is_empty()).then(|| {
            let (mut node, mut others) =
                (self.folds.len() + k, Moments::empty(self.tree[1].width()));
            while node > 1 {
                others.merge(&self.tree[node ^ 1]);
                node /= 2;
            }
            others
        });
        self.problem(Subset { rows: Some(rows), ..self.subset }, others)
    }

    fn problem<'b>(&self, subset: Subset<'b>, moments: Option<Moments>) -> Result<Problem<'b>> {
        match moments {
            Some(moments) => {
                Ok(Problem::tall(subset.x.schema(), Some(subset), moments, self.frame))
            }
            None => Problem::new(subset, self.frame),
        }
    }

    pub(super) fn errors(&self, k: usize, fits: Fits) -> Errors {
        let test = Subset { rows: Some(self.folds[k].test()), ..self.subset };
        let moments =
            self.tree.get(self.folds.len() + k).filter(|_| test.n_rows() > test.n_columns());
        errors_on(&test, moments, fits)
    }
}

/// The errors of these fits on the test rows, from their `moments` where that is accurate.
pub(super) fn errors_on(test: &Subset<'_>, moments: Option<&Moments>, fits: Fits) -> Errors {
    let solutions: Vec<&Solution> = fits.iter().flatten().collect();
    let sums = moments.and_then(|moments| from_moments(moments, &solutions));
    let mut sums = sums.unwrap_or_else(|| squared_errors(test, &solutions)).into_iter();
    let weight: f64 = (0..test.n_rows()).map(|position| test.weight(test.row(position))).sum();
    fits.into_iter().map(|fit| fit.map(|_| sums.next().unwrap_or(f64::NAN) / weight)).collect()
}

fn from_moments(moments: &Moments, solutions: &[&Solution]) -> Option<Vec<f64>> {
    let mut contrasts = Array2::zeros((solutions.len(), moments.width()));
    for (mut row, solution) in contrasts.outer_iter_mut().zip(solutions) {
        solution.nonzeros().for_each(|(j, slope)| row[j] = slope);
        row[moments.width() - 1] = -1.0;
    }
    let applied = product(contrasts.view(), moments.products.view());
    let (means, lengths) = (moments.means(), moments.products.diag().mapv(f64::sqrt));
    let rows = contrasts.outer_iter().zip(applied.outer_iter()).zip(solutions);
    let sums = rows.map(|((contrast, applied), solution)| {
        let bias = contrast.dot(&aview1(&means)) + solution.intercept;
        let sum = contrast.dot(&applied) + moments.weight * bias * bias;
        let terms: f64 =
            contrast.iter().zip(&lengths).map(|(c, length)| (c * length).powi(2)).sum();
        (sum >= CANCELLED * terms).then_some(sum)
    });
    sums.collect()
}
