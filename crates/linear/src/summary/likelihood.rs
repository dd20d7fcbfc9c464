//! The log likelihood with its constants, which information criteria need and fitting does not.

use std::f64::consts::TAU;

use fitwright_objective::Family;
use libm::lgamma;

use super::design::Design;

/// The log likelihood of a fit with this deviance. It is NaN for a Tweedie power above 2 but 3,
/// which has no convenient density.
pub(super) fn log_likelihood(design: &Design<'_>, deviance: f64, dispersion: f64) -> f64 {
    let weight = design.sum(|_| 1.0);
    // As in least squares everywhere, a Gaussian variance is taken at its own best value.
    let dispersion = if design.family == Family::Gaussian { deviance / weight } else { dispersion };
    if dispersion == 0.0 {
        return f64::INFINITY;
    }
    let saturated = design.sum(|row| saturated(design.family, design.y[row], dispersion));
    saturated - deviance / (2.0 * dispersion)
}

/// The log density of `y` where the mean is `y` itself.
fn saturated(family: Family, y: f64, dispersion: f64) -> f64 {
    let x_ln = |x: f64, of: f64| if x > 0.0 { x * of.ln() } else { 0.0 };
    match family {
        Family::Gaussian => -0.5 * (TAU * dispersion).ln(),
        Family::Binomial => x_ln(y, y) + x_ln(1.0 - y, 1.0 - y),
        Family::Poisson => x_ln(y, y) - y - lgamma(y + 1.0),
        Family::NegativeBinomial(alpha) => {
            let size = alpha.recip();
            lgamma(y + size) - lgamma(size) - lgamma(y + 1.0) + x_ln(y, alpha * y)
                - (y + size) * (alpha * y).ln_1p()
        }
        Family::Gamma | Family::Tweedie(2.0) => {
            let shape = dispersion.recip();
            shape * shape.ln() - shape - lgamma(shape) - y.ln()
        }
        Family::Tweedie(1.0) => saturated(Family::Poisson, y / dispersion, 1.0) - dispersion.ln(),
        Family::Tweedie(3.0) => -0.5 * (TAU * dispersion * y.powi(3)).ln(),
        Family::Tweedie(power @ ..2.0) => compound_poisson(y, power, dispersion),
        Family::Tweedie(_) => f64::NAN,
    }
}

/// The Tweedie case: a Poisson number of gamma amounts, summed over that number (Dunn and Smyth,
/// 2005).
fn compound_poisson(y: f64, power: f64, dispersion: f64) -> f64 {
    if y == 0.0 {
        return 0.0;
    }
    let rate = y.powf(2.0 - power) / (dispersion * (2.0 - power));
    if rate > 1e5 {
        // With so many amounts, the saddlepoint approximation is as good as the series.
        return -0.5 * (TAU * dispersion * y.powf(power)).ln();
    }
    let shape = (2.0 - power) / (power - 1.0);
    // At a mean of `y`, the gamma amounts' scale is `y / (rate·shape)`.
    let term = |n: f64| {
        n * rate.ln() - lgamma(n + 1.0) + n * shape * (rate * shape).ln() - lgamma(n * shape)
    };
    let peak = rate.round().max(1.0);
    let relative = |n: f64| (term(n) - term(peak)).exp();
    let above = (0..).map(|k| relative(peak + f64::from(k))).take_while(|&t| t > 1e-17);
    let below = (1..peak as u32).map(|k| relative(peak - f64::from(k))).take_while(|&t| t > 1e-17);
    term(peak) + above.chain(below).sum::<f64>().ln() - rate * (1.0 + shape) - y.ln()
}
