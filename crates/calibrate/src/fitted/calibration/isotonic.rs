//! The map of isotonic calibration.

use serde::{Deserialize, Serialize};

/// A rising function: straight between its knots, and level beyond them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Isotonic {
    /// Each is `[z, probability]`.
    pub(crate) knots: Vec<[f64; 2]>,
}

impl Isotonic {
    /// The probabilities of the rest and of the class.
    pub(super) fn chances(&self, z: f64) -> [f64; 2] {
        let above = self.knots.partition_point(|knot| knot[0] <= z);
        let [left, low] = self.knots[above.saturating_sub(1)];
        let [right, high] = self.knots[above.min(self.knots.len() - 1)];
        let p = if left < right { low + (high - low) * ((z - left) / (right - left)) } else { low };
        [1.0 - p, p]
    }

    pub(super) fn knots(&self) -> &[[f64; 2]] {
        &self.knots
    }

    pub(super) fn is_sound(&self) -> bool {
        !self.knots.is_empty()
            && self.knots.is_sorted_by(|a, b| a[0] < b[0])
            && self.knots.iter().all(|knot| (0.0..=1.0).contains(&knot[1]))
    }
}
