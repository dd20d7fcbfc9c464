//! How a model's outputs become finite numbers on a logarithmic scale.

use fitwright_kernel::{ln, vectorized};
use serde::{Deserialize, Serialize};

use crate::fitted::output::Output;

/// A forest's probability of 0 means "less than one vote". A fixed tiny floor would make outliers
/// of those rows, and one mistake among them would flatten the whole map. So outputs are held to a
/// little beyond the range that was seen.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reading {
    Probabilities { floor: f64 },
    Scores { limit: f64 },
}

impl Reading {
    pub(super) fn output(self) -> Output {
        match self {
            Self::Probabilities { .. } => Output::Probabilities,
            Self::Scores { .. } => Output::Scores,
        }
    }

    pub(super) fn is_sound(self) -> bool {
        match self {
            Self::Probabilities { floor } => (f64::MIN_POSITIVE..=1.0).contains(&floor),
            Self::Scores { limit } => (0.0..=1e100).contains(&limit),
        }
    }

    /// Replaces rows of outputs by their logits. Two scores are each other's negative, so they are
    /// halved.
    pub(crate) fn to_logits(self, cells: &mut [f64], n_classes: usize) {
        match self {
            Self::Probabilities { floor } => take_logarithms(cells, floor),
            Self::Scores { limit } => {
                let factor = if n_classes == 2 { 0.5 } else { 1.0 };
                cells.iter_mut().for_each(|score| *score = factor * score.min(limit).max(-limit));
            }
        }
    }

    /// For each row of outputs, writes the log-odds of each class that has a map: of two classes,
    /// only the second.
    pub(crate) fn log_odds(self, cells: &[f64], n_classes: usize, z: &mut [f64]) {
        match self {
            Self::Scores { limit } => {
                let step = if n_classes == 2 { 2 } else { 1 };
                let scores = cells.iter().skip(step - 1).step_by(step);
                z.iter_mut().zip(scores).for_each(|(z, score)| *z = score.min(limit).max(-limit));
            }
            Self::Probabilities { floor } => {
                let odds = |own: f64, rest: f64| own.min(1.0).max(floor) / rest.min(1.0).max(floor);
                if n_classes == 2 {
                    let rows = z.iter_mut().zip(cells.as_chunks().0);
                    rows.for_each(|(z, &[rest, own])| *z = odds(own, rest));
                } else {
                    for (z, row) in z.chunks_mut(n_classes).zip(cells.chunks(n_classes)) {
                        z.iter_mut().zip(row).for_each(|(z, &own)| *z = odds(own, 1.0 - own));
                        // Near 1, only the other probabilities still have their digits.
                        if let Some(at) = row.iter().position(|&own| own >= 0.5) {
                            z[at] = odds(row[at], row[..at].iter().chain(&row[at + 1..]).sum());
                        }
                    }
                }
                take_logarithms(z, 0.0);
            }
        }
    }
}

/// The natural logarithm of each value, or of `floor` if that is greater.
pub(crate) fn take_logarithms(values: &mut [f64], floor: f64) {
    vectorized(
        #[inline(always)]
        || {
            for value in values {
                *value = ln(value.max(floor));
            }
        },
    );
}
