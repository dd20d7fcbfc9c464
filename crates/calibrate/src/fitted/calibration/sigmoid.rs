//! The map of Platt scaling.

use fitwright_kernel::exp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sigmoid {
    pub(crate) slope: f64,
    pub(crate) intercept: f64,
}

impl Sigmoid {
    #[inline]
    pub(crate) fn score(self, z: f64) -> f64 {
        self.slope * z + self.intercept
    }

    pub(super) fn line(&self) -> [f64; 2] {
        [self.slope, self.intercept]
    }

    pub(super) fn is_sound(&self) -> bool {
        self.slope.is_finite() && self.intercept.is_finite()
    }

    /// The probabilities of the rest and of the class. The smaller keeps its digits.
    #[inline(always)]
    pub(super) fn chances(self, z: f64) -> [f64; 2] {
        shares(self.score(z), exp(-self.score(z).abs()))
    }
}

/// The probabilities of the rest and of the class, from a score and the odds of the less likely.
#[inline(always)]
pub(crate) fn shares(score: f64, odds: f64) -> [f64; 2] {
    let (likely, unlikely) = (1.0 / (1.0 + odds), odds / (1.0 + odds));
    if score > 0.0 { [unlikely, likely] } else { [likely, unlikely] }
}
