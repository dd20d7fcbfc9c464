//! A loss with its first two derivatives, for one row or for many.

use fitwright_kernel::exp;

/// A loss and its first two derivatives with respect to the score.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Derivatives {
    /// The loss.
    pub loss: f64,
    /// Its slope.
    pub gradient: f64,
    /// Its curvature, or any positive bound on that. It must not be negative.
    pub hessian: f64,
}

/// Where to write the [`Derivatives`] of many rows.
#[derive(Debug)]
pub struct DerivativesMut<'a> {
    /// The loss of each row.
    pub losses: &'a mut [f64],
    /// The gradient of each row.
    pub gradients: &'a mut [f64],
    /// The hessian of each row.
    pub hessians: &'a mut [f64],
}

impl DerivativesMut<'_> {
    /// Writes `at(target, score)` for each row, as far as the shortest slice goes.
    ///
    /// For vector code `at` must be a closure marked `#[inline(always)]`. A named function is
    /// called through a shim that is not inlined.
    #[inline(always)]
    pub fn fill<Y: Copy>(self, targets: &[Y], scores: &[f64], at: impl Fn(Y, f64) -> Derivatives) {
        let outputs = self.losses.iter_mut().zip(self.gradients).zip(self.hessians);
        for (((loss, gradient), hessian), (&y, &score)) in outputs.zip(targets.iter().zip(scores)) {
            Derivatives { loss: *loss, gradient: *gradient, hessian: *hessian } = at(y, score);
        }
    }
}

/// `eˣ`, kept from 0 and infinity so that no hessian is either.
#[inline(always)]
pub(crate) fn bounded_exp(x: f64) -> f64 {
    exp(x.clamp(-700.0, 700.0))
}

/// Fills a [`DerivativesMut`] in a loop of its own, into which the expression is inlined.
macro_rules! fill {
    ($out:expr, $targets:expr, $scores:expr, |$y:ident, $score:ident| $at:expr) => {
        $out.fill(
            $targets,
            $scores,
            #[inline(always)]
            |$y, $score| -> $crate::Derivatives { $at },
        )
    };
}
pub(crate) use fill;

/// The derivatives of one row, from a function that fills those of many.
#[inline(always)]
pub(crate) fn of_one_row(evaluate: impl FnOnce(DerivativesMut<'_>)) -> Derivatives {
    let [mut losses, mut gradients, mut hessians] = [[0.0]; 3];
    evaluate(DerivativesMut {
        losses: &mut losses,
        gradients: &mut gradients,
        hessians: &mut hessians,
    });
    Derivatives { loss: losses[0], gradient: gradients[0], hessian: hessians[0] }
}
