//! The Cholesky factor of `Q + diag(l2)` on the nonzero coefficients, kept as they come and go.

use ndarray::Array2;

use crate::factor::{substitute_back, substitute_forward};
use crate::vector::rotate;
use crate::{Cholesky, dot};

/// The share by which the diagonal is raised, so that the matrix is definite despite rounding.
/// Dependent columns then give a long step along their dependence, which ends where some
/// coefficient reaches zero. The error left in other directions is gone after one more step.
const DAMPING: f64 = 1e-12;
/// Factoring afresh costs about as much as changing one member in this many.
const CHANGES_PER_REBUILD: usize = 6;
/// A first factor of up to this order grows member by member, which is quicker.
const MOST_GROWN: usize = 128;

/// What a [`Quadratic`](super::Quadratic) has factored so far.
#[derive(Debug, Default)]
pub struct Support {
    members: Vec<usize>,
    /// The `l2` that each member was factored with.
    ridges: Vec<f64>,
    /// Each row of the upper factor, from the diagonal on.
    rows: Vec<Vec<f64>>,
}

impl Support {
    pub(super) fn members(&self) -> &[usize] {
        &self.members
    }

    fn is_stale(&self, position: usize, b: &[f64], l2: &[f64]) -> bool {
        let j = self.members[position];
        b[j] == 0.0 || l2[j] != self.ridges[position]
    }

    /// The number of nonzero coefficients, and of members to add or remove to get to them.
    fn changes(&self, b: &[f64], l2: &[f64]) -> (usize, usize) {
        let wanted = b.iter().filter(|&&b| b != 0.0).count();
        let stale = (0..self.members.len()).filter(|&at| self.is_stale(at, b, l2)).count();
        (wanted, stale + wanted - (self.members.len() - stale))
    }

    /// About how many multiplications [`match_nonzeros`](Self::match_nonzeros) would take.
    pub(super) fn cost_to_match(&self, b: &[f64], l2: &[f64]) -> usize {
        let (wanted, changes) = self.changes(b, l2);
        changes.min(wanted / CHANGES_PER_REBUILD) * wanted * wanted / 2
    }

    /// Makes the members those coefficients that are not zero.
    pub(super) fn match_nonzeros(&mut self, q: &[f64], stride: usize, b: &[f64], l2: &[f64]) {
        let (wanted, changes) = self.changes(b, l2);
        let grows = self.members.is_empty() && wanted <= MOST_GROWN;
        if changes > 4 + wanted / CHANGES_PER_REBUILD && !grows {
            let members = (0..b.len()).filter(|&j| b[j] != 0.0).collect();
            *self = Self::factored(q, stride, members, l2).unwrap_or_default();
        }
        for position in (0..self.members.len()).rev() {
            if self.is_stale(position, b, l2) {
                self.remove(position);
            }
        }
        let mut missing: Vec<bool> = b.iter().map(|&b| b != 0.0).collect();
        self.members.iter().for_each(|&j| missing[j] = false);
        for j in (0..b.len()).filter(|&j| missing[j]) {
            self.push(j, &q[j * stride..][..b.len()], l2[j], wanted);
        }
    }

    /// The factor for these members, in one go.
    fn factored(q: &[f64], stride: usize, members: Vec<usize>, l2: &[f64]) -> Option<Self> {
        let ridges: Vec<f64> = members.iter().map(|&j| l2[j]).collect();
        let order = members.len();
        let mut upper = Vec::with_capacity(order * order);
        for (i, (&j, ridge)) in members.iter().zip(&ridges).enumerate() {
            let q_row = &q[j * stride..];
            upper.resize(i * order + i, 0.0);
            upper.push((q_row[j] + ridge) * (1.0 + DAMPING));
            upper.extend(members[i + 1..].iter().map(|&other| q_row[other]));
        }
        let rows = Cholesky::new(Array2::from_shape_vec((order, order), upper).ok()?)?.into_rows();
        Some(Self { members, ridges, rows })
    }

    /// Adds a member, with room for the factor to reach this `order`.
    fn push(&mut self, j: usize, q_row: &[f64], ridge: f64, order: usize) {
        let mut column: Vec<f64> = self.members.iter().map(|&member| q_row[member]).collect();
        substitute_forward(|i| &self.rows[i], &mut column);
        let diagonal = (q_row[j] + ridge) * (1.0 + DAMPING);
        let pivot = (diagonal - dot(&column, &column)).max(DAMPING * diagonal);
        self.rows.iter_mut().zip(column).for_each(|(row, entry)| row.push(entry));
        let mut row = Vec::with_capacity(order - self.rows.len());
        row.push(pivot.max(f64::MIN_POSITIVE).sqrt());
        self.rows.push(row);
        self.members.push(j);
        self.ridges.push(ridge);
    }

    /// Drops a member, and rotates its row of the factor into the rows below.
    pub(super) fn remove(&mut self, position: usize) {
        self.members.remove(position);
        self.ridges.remove(position);
        let mut dropped = self.rows.remove(position);
        let (above, below) = self.rows.split_at_mut(position);
        for (i, row) in above.iter_mut().enumerate() {
            row.remove(position - i);
        }
        for (i, row) in below.iter_mut().enumerate() {
            let rest = &mut dropped[i + 1..];
            let length = (row[0] * row[0] + rest[0] * rest[0]).sqrt();
            let (cos, sin) = (row[0] / length, rest[0] / length);
            rotate(row, rest, cos, sin);
        }
    }

    /// Replaces `b`, which has a value for each member, by the factored matrix's inverse times it.
    pub(super) fn solve(&self, b: &mut [f64]) {
        substitute_forward(|i| &self.rows[i], b);
        substitute_back(|i| &self.rows[i], b);
    }
}
