//! Platt scaling.

use fitwright_core::{Result, bail};
use serde::{Deserialize, Serialize};

use super::calibrator::Point;
use super::{MAX_STEPS, sum_rows};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Sigmoid {
    slope: f64,
    intercept: f64,
}

impl Sigmoid {
    /// Newton's method with backtracking. `copy` is the weight of one row.
    pub(super) fn fit(mut points: Vec<Point>, copy: f64) -> Result<Self> {
        let [others, own] = sum_rows(points.len(), |row| {
            let Point { is_class, weight, .. } = points[row];
            if is_class { [0.0, weight] } else { [weight, 0.0] }
        });
        let targets = [copy / (others + 2.0 * copy), (own + copy) / (own + 2.0 * copy)];

        // On −1 to 1, the damping and the stopping rule do not depend on the units of the scores.
        let range = |(low, high): (f64, f64), point: &Point| (low.min(point.z), high.max(point.z));
        let (low, high) = points.iter().fold((f64::MAX, f64::MIN), range);
        let (centre, radius) = (low.midpoint(high), ((high - low) / 2.0).max(1e-300));
        points.iter_mut().for_each(|point| point.z = (point.z - centre) / radius);

        let measure = |map: Self| {
            sum_rows(points.len(), |row| {
                let Point { z, is_class, weight } = points[row];
                let (score, target) = (map.score(z), targets[usize::from(is_class)]);
                let [q, p] = map.chances(z);
                let loss = score.max(0.0) - target * score - p.max(q).ln();
                let (pull, bend) = (p - target, p * q);
                [loss, pull * z, pull, bend * z * z, bend * z, bend].map(|term| weight * term)
            })
        };
        let mut map = Self { slope: 0.0, intercept: ((own + copy) / (others + copy)).ln() };
        let mut sums = measure(map);
        for _ in 0..MAX_STEPS {
            let [loss, by_slope, by_intercept, zz, z, one] = sums;
            let zz = zz + 1e-14 * one;
            let slope = (by_slope - by_intercept * z / one) / (zz - z * z / one);
            let intercept = (by_intercept - slope * z) / one;
            let gain = slope * by_slope + intercept * by_intercept;
            let stepped = |length: f64| Self {
                slope: map.slope - length * slope,
                intercept: map.intercept - length * intercept,
            };
            if gain.abs() <= 1e-11 * loss {
                let Self { slope, intercept } = stepped(1.0);
                let slope = slope / radius;
                return Ok(Self { slope, intercept: intercept - slope * centre });
            }
            let lengths = (0..60).map(|halvings| 0.5_f64.powi(halvings));
            let mut trials = lengths.map(|length| (length, measure(stepped(length))));
            match trials.find(|(length, sums)| sums[0] <= loss - 1e-4 * length * gain) {
                Some((length, better)) => (map, sums) = (stepped(length), better),
                None => break,
            }
        }
        bail!(Convergence, "sigmoid calibration found no optimum; use isotonic calibration")
    }

    fn score(self, z: f64) -> f64 {
        self.slope * z + self.intercept
    }

    /// The probabilities of the rest and of the class. The smaller keeps its digits.
    pub(super) fn chances(self, z: f64) -> [f64; 2] {
        let score = self.score(z);
        let odds = (-score.abs()).exp();
        let mut pair = [1.0, odds].map(|share| share / (1.0 + odds));
        pair.rotate_left(usize::from(score > 0.0));
        pair
    }
}
