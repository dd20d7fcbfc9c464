//! The range of penalties that cross-validation searches unless it is given some.
//!
//! It follows from the data, so it suits any units and any scale of weights.

use fitwright_core::Result;
use fitwright_numeric::penalty_path::log_spaced;

use crate::Problem;

impl Problem<'_> {
    /// `count` strengths of penalty for [`fit`](Self::fit), descending in equal ratios.
    ///
    /// With an L1 part the strongest is the least at which every slope is zero. Without, it shrinks
    /// every slope at least tenfold. The weakest leaves a typical column almost unpenalised. If no
    /// column says anything about the target, all penalties give one model, and there is only one.
    pub fn penalty_grid(&self, l1_ratio: f64, count: usize) -> Result<Vec<f64>> {
        let null = self.iterate(self.null_coefficients()?)?;
        let n_slopes = self.n_columns() * self.outputs;
        // The curvature about each column's mean, which does not depend on the design's origin.
        let mut curvatures = self.hessian_diagonal(&null)?;
        curvatures.truncate(n_slopes);
        if self.constant != 0.0 {
            let with_intercept = self.hessian_with_intercepts(&null)?;
            for (j, curvature) in curvatures.iter_mut().enumerate() {
                let mean = with_intercept[j] / with_intercept[n_slopes + j % self.outputs];
                *curvature -= mean * with_intercept[j];
            }
        }
        curvatures.retain(|&curvature| curvature > 0.0);
        let largest = curvatures.iter().copied().fold(0.0, f64::max);
        let logs = curvatures.iter().map(|curvature| curvature.ln());
        let typical = (logs.sum::<f64>() / curvatures.len() as f64).exp();
        let steepest = null.gradient[..n_slopes].iter().fold(0.0, |most, g| g.abs().max(most));

        // With more columns than rows any target can be fitted, and a weak penalty is of no use.
        let depth = if self.n_present_rows() > self.n_columns() { 1e-4 } else { 1e-2 };
        let (strongest, weakest) = match l1_ratio {
            0.0 => (10.0 * largest, 0.1 * depth * typical),
            // The margin keeps rounding from making a slope nonzero.
            _ => {
                (steepest * (1.0 + 1e-13) / l1_ratio, depth * steepest * (typical / largest).sqrt())
            }
        };
        let (strongest, weakest) = (strongest * self.weight_unit, weakest * self.weight_unit);
        let is_sound = strongest.is_finite() && weakest.recip().is_finite();
        Ok(if is_sound { log_spaced(strongest, weakest / strongest, count) } else { vec![1.0] })
    }
}
