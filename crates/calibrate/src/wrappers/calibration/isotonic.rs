//! Isotonic regression, by pooling adjacent violators.

use rayon::prelude::*;

use super::calibrator::Point;
use crate::fitted::calibration::isotonic::Isotonic;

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
}
