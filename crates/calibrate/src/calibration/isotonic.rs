//! Isotonic regression, by pooling adjacent violators.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::calibrator::Point;

/// A rising function: straight between its knots, and level beyond them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Isotonic {
    /// Each is `[z, probability]`.
    knots: Vec<[f64; 2]>,
}

/// Neighbouring rows that share one probability.
struct Pool {
    ends: [f64; 2],
    own: f64,
    weight: f64,
}

impl Pool {
    fn share(&self) -> f64 {
        self.own / self.weight
    }
}

impl Isotonic {
    /// `copy` is the weight of one row.
    pub(super) fn fit(mut points: Vec<Point>, copy: f64) -> Self {
        points.par_sort_unstable_by(|a, b| a.z.total_cmp(&b.z));
        let mut pools: Vec<Pool> = Vec::new();
        for tied in points.chunk_by(|a, b| a.z == b.z) {
            let mut pool = Pool {
                ends: [tied[0].z; 2],
                own: tied.iter().map(|point| point.own_weight()).sum(),
                weight: tied.iter().map(|point| point.weight()).sum(),
            };
            while let Some(last) = pools.pop_if(|last| last.share() >= pool.share()) {
                pool.ends[0] = last.ends[0];
                pool.own += last.own;
                pool.weight += last.weight;
            }
            pools.push(pool);
        }
        // No number of rows shows that a class is impossible.
        let margin = copy / (pools.iter().map(|pool| pool.weight).sum::<f64>() + 2.0 * copy);
        let knots = |pool: &Pool| pool.ends.map(|z| [z, pool.share().clamp(margin, 1.0 - margin)]);
        let mut knots: Vec<_> = pools.iter().flat_map(knots).collect();
        knots.dedup();
        Self { knots }
    }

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
