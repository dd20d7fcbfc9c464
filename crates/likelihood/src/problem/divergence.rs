//! Problems with no minimum.
//!
//! If some direction lowers the loss of a few rows for ever and leaves the others alone, the
//! coefficients along it go to infinity. In logistic regression this is called separation; in a
//! Poisson model a level without events does it. The other coefficients converge as usual.

use super::{BLOCK, Entries, Iterate, MAX_SCORE_CHANGE, Pass, Problem};

/// The rows and columns that keep a problem from having a minimum.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Divergence {
    /// The rows whose predictions go to exactly 0 or 1. With several outputs none are listed.
    pub rows: Vec<usize>,
    /// The columns whose slopes go to infinity.
    pub columns: Vec<usize>,
}

impl Problem<'_> {
    /// Whether the targets are classes, and every row's own class is the most probable.
    pub(crate) fn is_completely_separated(&self, at: &Iterate) -> bool {
        let is_right = |row| (0..self.outputs).all(|k| self.residual(at, row, k).abs() < 0.499);
        self.response.classes().is_some()
            && self.weights().iter().enumerate().all(|(row, &w)| w == 0.0 || is_right(row))
    }

    /// What a long `step` that barely lowers the objective sends to infinity. There is nothing if
    /// it moves a row whose loss would rise again further on.
    pub(crate) fn divergence(&self, step: &[f64]) -> Option<Divergence> {
        if self.outputs > 1 {
            return Some(Divergence::default());
        }
        let pass = Pass { outputs: 1, scores: Some(step), sums: false, entries: Entries::Plain };
        let (mut rows, mut is_bounded) = (Vec::new(), false);
        self.run(pass, 0..self.weights.len(), &mut |block, changes| {
            for (row, &change) in (block * BLOCK..).zip(&changes[0]) {
                if change.abs() > MAX_SCORE_CHANGE {
                    rows.push(row);
                    is_bounded |= !self.response.improves_without_limit(row, change);
                }
            }
        });
        // Among classes, rounding in a separating direction can carry a saturated row either way.
        if is_bounded && self.response.classes().is_none() {
            return None;
        }
        let moved_weight: f64 = rows.iter().map(|&row| self.weights()[row]).sum();
        let diverges = |&j: &usize| step[j].powi(2) * self.squares[j] > 1e-6 * moved_weight;
        Some(Divergence { columns: (0..self.design.n_columns()).filter(diverges).collect(), rows })
    }
}
