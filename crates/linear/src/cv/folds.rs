//! Each fold's training problem and held-out errors, without copying rows.
//!
//! On tall data whose folds test every row once, one pass gives the moments of each fold's test
//! rows. A fold trains on the merged moments of the others. Subtracting its own from the total
//! would cancel whenever it held an outlier, or all of a column's variance.
//!
//! Where folds are too many to keep moments for each, as with one for every row, neighbours are
//! kept together. A fold then reads only its neighbours' rows, so the work is linear in the rows.

use fitwright_core::split::Fold;
use fitwright_core::{Context, Result, map_bounded};
use fitwright_numeric::penalty_path::FoldScores;
use fitwright_numeric::{Moments, Subset, product};
use ndarray::{Array2, aview1};

use crate::problem::{Problem, checked_moments, is_tall};
use crate::settings::Centring;
use crate::solution::Fits;
use crate::solution::{Solution, squared_errors};

/// The most entries that the moments of all folds may take, unless the data is larger still.
const ENTRIES: usize = 1 << 23;
/// The most leaves of the tree. Beyond this, a leaf costs more to keep than its rows do to read.
const MOST_LEAVES: usize = 1 << 14;
/// The most folds that may go back to their rows to refine a fit. More use the moments alone.
const MOST_REREADS: usize = 1000;
/// An error below this share of the terms that it is summed from is taken from the rows instead.
const CANCELLED: f64 = 1e-6;

pub(super) struct FoldMoments<'a> {
    subset: Subset<'a>,
    folds: &'a [Fold],
    centring: Centring,
    cx: &'a Context<'a>,
    /// The number of folds in a leaf of the tree.
    per_leaf: usize,
    /// A binary tree in an array: node `i` merges `2i` and `2i + 1`, and the last half are the
    /// leaves' test rows. It is empty where each fold reads its own rows.
    tree: Vec<Moments>,
}

impl<'a> FoldMoments<'a> {
    pub(super) fn new(
        subset: Subset<'a>,
        folds: &'a [Fold],
        centring: Centring,
        cx: &'a Context<'a>,
    ) -> Result<Self> {
        let entries = ENTRIES.max(subset.n_rows() * subset.entries_per_row() / 2);
        let most_leaves =
            (entries / 2 / (subset.n_columns() + 1).saturating_pow(2)).min(MOST_LEAVES);
        let per_leaf = folds.len().div_ceil(most_leaves.max(1));
        let mut parts = Self { subset, folds, centring, cx, per_leaf, tree: Vec::new() };
        if is_tall(&subset) && most_leaves > 1 && shares_rows(&subset, folds) {
            parts.grow_tree()?;
        }
        Ok(parts)
    }

    fn grow_tree(&mut self) -> Result<()> {
        let n_leaves = self.folds.len().div_ceil(self.per_leaf);
        let mut tree = vec![Moments::empty(0); n_leaves];
        for moments in map_bounded(n_leaves, |leaf| self.moments_of(leaf, None)) {
            tree.push(moments?);
        }
        for node in (1..n_leaves).rev() {
            let mut merged = tree[2 * node].clone();
            merged.merge(&tree[2 * node + 1]);
            tree[node] = merged;
        }
        self.tree = tree;
        Ok(())
    }

    /// The moments of a leaf's test rows, without those of the fold that is `left_out`.
    fn moments_of(&self, leaf: usize, left_out: Option<usize>) -> Result<Moments> {
        let folds = leaf * self.per_leaf..self.folds.len().min((leaf + 1) * self.per_leaf);
        let tests = folds.filter(|&k| Some(k) != left_out).map(|k| self.folds[k].test());
        let rows = tests.collect::<Vec<_>>().concat();
        checked_moments(&Subset { rows: Some(&rows), ..self.subset }, self.cx)
    }

    pub(super) fn whole(&self) -> Result<Problem<'a>> {
        match self.tree.get(1) {
            Some(all) => Ok(self.tall(Some(self.subset), all.clone())),
            None => Problem::new(self.subset, self.centring, self.cx),
        }
    }

    /// The problem of fold `k`. Its training rows are listed in `buffer` if they must be.
    pub(super) fn training<'b>(
        &'b self,
        k: usize,
        buffer: &'b mut Vec<usize>,
    ) -> Result<Problem<'b>> {
        let subset = (self.tree.is_empty() || self.folds.len() <= MOST_REREADS).then(|| {
            *buffer = self.folds[k].train();
            Subset { rows: Some(&*buffer), ..self.subset }
        });
        if let Some(subset) = subset.filter(|_| self.tree.is_empty()) {
            return Problem::new(subset, self.centring, self.cx);
        }
        let leaf = k / self.per_leaf;
        let (mut others, mut node) = (self.moments_of(leaf, Some(k))?, self.tree.len() / 2 + leaf);
        while node > 1 {
            others.merge(&self.tree[node ^ 1]);
            node /= 2;
        }
        Ok(self.tall(subset, others))
    }

    fn tall<'b>(&self, subset: Option<Subset<'b>>, moments: Moments) -> Problem<'b>
    where
        'a: 'b,
    {
        Problem::tall(self.subset.x.schema(), subset, moments, self.centring)
    }

    pub(super) fn errors(&self, k: usize, fits: Fits) -> FoldScores {
        let test = Subset { rows: Some(self.folds[k].test()), ..self.subset };
        let has_own = self.per_leaf == 1 && test.n_rows() > test.n_columns();
        let moments = self.tree.get(self.folds.len() + k).filter(|_| has_own);
        errors_on(&test, moments, fits)
    }
}

/// Whether the folds test each row that has weight once, and train on all others.
fn shares_rows(subset: &Subset<'_>, folds: &[Fold]) -> bool {
    let mut tests = vec![0_u8; subset.n_rows()];
    folds.iter().flat_map(Fold::test).for_each(|&row| tests[row] = tests[row].saturating_add(1));
    folds.iter().all(Fold::trains_on_the_rest)
        && tests.iter().enumerate().all(|(row, &count)| count == 1 || subset.weight(row) == 0.0)
}

/// The mean squared errors of these fits on the test rows, from their `moments` where that is accurate.
pub(super) fn errors_on(test: &Subset<'_>, moments: Option<&Moments>, fits: Fits) -> FoldScores {
    let solutions: Vec<&Solution> = fits.iter().flatten().collect();
    let sums = moments.and_then(|moments| {
        let sums = from_moments(moments, &solutions).into_iter();
        sums.map(|(sum, is_accurate)| is_accurate.then_some(sum)).collect()
    });
    let sums = sums.unwrap_or_else(|| squared_errors(test, &solutions));
    let weight: f64 = (0..test.n_rows()).map(|position| test.weight(test.row(position))).sum();
    means(fits, sums, weight)
}

/// The same where only the moments of the test rows are known.
pub(super) fn errors_from_moments(test: &Moments, fits: Fits) -> FoldScores {
    let sums = from_moments(test, &Vec::from_iter(fits.iter().flatten()));
    means(fits, sums.into_iter().map(|(sum, _)| sum.abs()).collect(), test.weight)
}

/// Each fit's mean error, given the `sums` of those that did not fail.
fn means(fits: Fits, sums: Vec<f64>, weight: f64) -> FoldScores {
    let mut sums = sums.into_iter();
    fits.into_iter()
        .map(|fit| fit.map(|_| vec![sums.next().unwrap_or(f64::NAN) / weight]))
        .collect()
}

/// Each solution's sum of squared errors, and whether cancellation has left it most of its digits.
fn from_moments(moments: &Moments, solutions: &[&Solution]) -> Vec<(f64, bool)> {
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
        (sum, sum >= CANCELLED * terms)
    });
    sums.collect()
}
