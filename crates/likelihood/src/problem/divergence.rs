//! Problems with no minimum.
//!
//! If some direction lowers the loss of a few rows for ever and leaves the others alone, the
//! coefficients along it go to infinity. In logistic regression this is called separation; in a
//! Poisson model a level without events does it. The other coefficients converge as usual.

use fitwright_core::Result;

use super::{BLOCK, Entries, Iterate, MAX_SCORE_CHANGE, Pass, Problem, Rows};

/// The rows and columns that keep a problem from having a minimum.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Divergence {
    /// How many rows have predictions that go to exactly 0 or 1. With several outputs none count.
    pub n_rows: usize,
    /// The columns whose slopes go to infinity.
    pub columns: Vec<usize>,
}

impl Problem<'_> {
    /// What a long `step` that barely lowers the objective sends to infinity. There is nothing if
    /// it moves a row whose loss would rise again further on.
    pub(crate) fn divergence(&self, step: &[f64]) -> Result<Option<Divergence>> {
        if self.outputs > 1 {
            return Ok(Some(Divergence::default()));
        }
        let moved = self.source.sum(3, |rows| Ok(rows.moved_far(step).to_vec()))?;
        let (n_rows, weight, n_bounded) = (moved[0] as usize, moved[1], moved[2]);
        // Among classes, rounding in a separating direction can carry a saturated row either way.
        if n_bounded > 0.0 && !self.distribution.has_classes() {
            return Ok(None);
        }
        let diverges = |&j: &usize| step[j].powi(2) * self.squares[j] > 1e-6 * weight;
        Ok(Some(Divergence { n_rows, columns: (0..self.n_columns()).filter(diverges).collect() }))
    }
}

impl Rows<'_> {
    /// Whether the targets are classes, and every row's own class is the most probable.
    pub(super) fn is_completely_separated(&self, at: &Iterate) -> bool {
        let is_right = |row| (0..self.outputs).all(|k| self.residual(at, row, k).abs() < 0.499);
        self.response.classes().is_some()
            && self.weights().iter().enumerate().all(|(row, &w)| w == 0.0 || is_right(row))
    }

    /// Of the rows whose one score a step moves far: how many there are, their weight, and how
    /// many have a loss that would rise again further on.
    fn moved_far(&self, step: &[f64]) -> [f64; 3] {
        let pass = Pass { outputs: 1, scores: Some(step), sums: false, entries: Entries::Plain };
        let [mut count, mut weight, mut n_bounded] = [0.0; 3];
        self.run(pass, 0..self.weights.len(), &mut |block, changes| {
            for (row, &change) in (block * BLOCK..).zip(&changes[0]) {
                if change.abs() > MAX_SCORE_CHANGE {
                    count += 1.0;
                    weight += self.weights()[row];
                    n_bounded += f64::from(!self.response.improves_without_limit(row, change));
                }
            }
        });
        [count, weight, n_bounded]
    }
}
