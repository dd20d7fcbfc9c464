//! Platt scaling.

use fitwright_core::{Result, bail};
use fitwright_kernel::exp_each;

use super::calibrator::Point;
use super::{MAX_STEPS, sum_blocks, total};
use crate::fitted::calibration::BLOCK;
use crate::fitted::calibration::reading::take_logarithms;
use crate::fitted::calibration::sigmoid::{Sigmoid, shares};

impl Sigmoid {
    /// Newton's method with backtracking. `copy` is the weight of one row.
    pub(super) fn fit(mut points: Vec<Point>, copy: f64) -> Result<Self> {
        let [others, own] = sum_blocks(points.len(), BLOCK, |rows| {
            total(points[rows].iter().map(|p| [p.weight() - p.own_weight(), p.own_weight()]))
        });
        let targets = [copy / (others + 2.0 * copy), (own + copy) / (own + 2.0 * copy)];

        // On −1 to 1, the damping and the stopping rule do not depend on the units of the scores.
        let range = |(low, high): (f64, f64), point: &Point| (low.min(point.z), high.max(point.z));
        let (low, high) = points.iter().fold((f64::MAX, f64::MIN), range);
        let (centre, radius) = (low.midpoint(high), ((high - low) / 2.0).max(1e-300));
        points.iter_mut().for_each(|point| point.z = (point.z - centre) / radius);

        let measure =
            |map: Self| sum_blocks(points.len(), BLOCK, |rows| map.measure(&points[rows], targets));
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

    /// The loss against these targets for the rest and for the class, its derivatives by slope and
    /// intercept, and its three second derivatives.
    fn measure(self, points: &[Point], targets: [f64; 2]) -> [f64; 6] {
        let mut odds: Vec<f64> = points.iter().map(|point| -self.score(point.z).abs()).collect();
        exp_each(&mut odds);
        let mut logs: Vec<f64> = odds.iter().map(|odds| 1.0 + odds).collect();
        take_logarithms(&mut logs, 1.0);
        total(points.iter().zip(odds).zip(logs).map(|((point, odds), log)| {
            let (z, weight, target) =
                (point.z, point.weight(), targets[usize::from(point.is_class())]);
            let (score, [q, p]) = (self.score(z), shares(self.score(z), odds));
            let (pull, bend) = (weight * (p - target), weight * p * q);
            let loss = weight * (score.max(0.0) - target * score + log);
            [loss, pull * z, pull, bend * z * z, bend * z, bend]
        }))
    }
}
