//! Temperature scaling.

use fitwright_core::{Result, bail};

use super::{MAX_STEPS, sum_blocks, total};
use crate::fitted::calibration::rows_per_block;

/// Logits that tell nothing are flattened this far, and still keep their order.
const LEAST_SHARPNESS: f64 = 1e-6;

/// The temperature of least log loss, for logits listed row by row, among the classes that are
/// `possible`. `copy` is the weight of one row.
///
/// The loss is convex in the sharpness, 1 / temperature. Spreading one row's weight over all the
/// classes gives it a minimum even where the model makes no mistakes.
pub(super) fn fit(
    mut logits: Vec<f64>,
    truth: &[u32],
    weights: &[f64],
    copy: f64,
    possible: &[bool],
) -> Result<f64> {
    let count = |n: &mut usize, &is: &bool| Some(std::mem::replace(n, *n + usize::from(is)));
    let places: Vec<usize> = possible.iter().scan(0, count).collect();
    if possible.contains(&false) {
        let mut is_kept = possible.iter().cycle();
        logits.retain(|_| is_kept.next() == Some(&true));
    }
    let n_classes = logits.len() / truth.len();
    for row in logits.chunks_mut(n_classes) {
        let top = row.iter().copied().fold(f64::MIN, f64::max);
        row.iter_mut().for_each(|logit| *logit -= top);
    }
    let scale = -logits.iter().copied().fold(0.0, f64::min);
    if scale < 1e-300 {
        return Ok(1.0);
    }
    logits.iter_mut().for_each(|logit| *logit /= scale);
    let doubt = copy / (weights.iter().sum::<f64>() + copy);

    let derivatives = |sharpness: f64| {
        let terms = |row: usize| {
            let logits = &logits[row * n_classes..][..n_classes];
            let [mut all, mut first, mut second, mut plain] = [0.0; 4];
            for &z in logits {
                let odds = (sharpness * z).exp();
                (all, first, second) = (all + odds, first + odds * z, second + odds * z * z);
                plain += z;
            }
            let due = (1.0 - doubt) * logits[places[truth[row] as usize]]
                + doubt * plain / n_classes as f64;
            let mean = first / all;
            [weights[row] * (mean - due), weights[row] * (second / all - mean * mean)]
        };
        sum_blocks(truth.len(), rows_per_block(n_classes), |rows| total(rows.map(&terms)))
    };
    let (mut low, mut high) = (LEAST_SHARPNESS, f64::INFINITY);
    let mut sharpness = low;
    for _ in 0..MAX_STEPS {
        let [slope, bend] = derivatives(sharpness);
        *(if slope < 0.0 { &mut low } else { &mut high }) = sharpness;
        let newton = sharpness - slope / bend;
        if (newton - sharpness).abs().min(high - low) <= 1e-11 * sharpness {
            return Ok(scale / sharpness);
        }
        let is_inside = low < newton && newton < high;
        sharpness = if is_inside { newton } else { low.midpoint(high).min(16.0 * low) };
    }
    bail!(Convergence, "temperature scaling found no optimum; use isotonic calibration")
}
