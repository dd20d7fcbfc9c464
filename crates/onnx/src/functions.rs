//! The named functions and their inverses, from operators that runtimes have for doubles.

use std::f64::consts::{LN_10, PI};

use fitwright_core::Link;
use fitwright_core::view::NamedFunction;

use crate::graph::Value;

/// `function` of each value.
pub(crate) fn forward(function: NamedFunction, x: Value<'_>) -> Value<'_> {
    match function {
        NamedFunction::Log => x.map("Log"),
        NamedFunction::Log10 => x.map("Log") / LN_10,
        NamedFunction::Log1p => log1p(x),
        NamedFunction::Sqrt => x.map("Sqrt"),
        NamedFunction::Asinh => {
            // This form neither overflows for large sizes nor cancels for small ones.
            let (size, inverse) = (x.map("Abs"), x.map("Abs").reciprocal());
            let beyond = size / ((inverse * inverse + 1.0).map("Sqrt") + inverse);
            x.map("Sign") * log1p(size + beyond)
        }
    }
}

/// The values whose `function` is `y`.
pub(crate) fn inverse(function: NamedFunction, y: Value<'_>) -> Value<'_> {
    // Going through tanh keeps the digits of results near 0.
    match function {
        NamedFunction::Log => y.map("Exp"),
        NamedFunction::Log10 => (y * LN_10).map("Exp"),
        NamedFunction::Log1p => (y * 0.5).map("Tanh") * (y.map("Exp") + 1.0),
        NamedFunction::Sqrt => y.is_below(0.0).select(0.0, y * y),
        NamedFunction::Asinh => y.map("Tanh") * (y.map("Exp") + y.map("Neg").map("Exp")) * 0.5,
    }
}

/// The predictions for these scores.
pub(crate) fn link(link: Link, scores: Value<'_>) -> Value<'_> {
    match link {
        Link::Identity => scores,
        Link::Log => scores.map("Exp"),
        Link::Logit => scores.logistic(),
        Link::Softmax => scores.map("Softmax"),
        Link::Cloglog => inverse(NamedFunction::Log1p, scores.map("Exp").map("Neg")).map("Neg"),
        Link::Inverse => scores.reciprocal(),
        Link::Sqrt => scores * scores,
        Link::Probit => normal_distribution(scores),
    }
}

/// The normal distribution function. Runtimes have `Erf` only in single precision.
///
/// The tail beyond a distance `d` is `exp(−d²/2)` times a factor that is smooth in `t = 4 / (4 + d)`.
/// That factor is interpolated by a Chebyshev series, which Clenshaw's recurrence sums.
fn normal_distribution(x: Value<'_>) -> Value<'_> {
    const N_TERMS: usize = 24;
    // The tail underflows soon after this distance.
    const FARTHEST: f64 = 36.0;
    const LEAST_T: f64 = 4.0 / (4.0 + FARTHEST);
    let (middle, radius) = ((1.0 + LEAST_T) / 2.0, (1.0 - LEAST_T) / 2.0);
    let coefficient = |degree: usize| {
        let term = |node: usize| {
            let angle = PI * (node as f64 + 0.5) / N_TERMS as f64;
            let distance = 4.0 / (middle + radius * angle.cos()) - 4.0;
            let factor = Link::Probit.prediction(-distance) * (0.5 * distance * distance).exp();
            factor * (degree as f64 * angle).cos()
        };
        (0..N_TERMS).map(term).sum::<f64>() * 2.0 / N_TERMS as f64
    };
    let t = (x.map("Abs").at_most(FARTHEST) + 4.0).reciprocal() * 4.0;
    let (u, zero) = ((t - middle) / radius, t * 0.0);
    let twice = u * 2.0;
    let step = |(next, after), degree| (twice * next - after + coefficient(degree), next);
    let (next, after) = (1..N_TERMS).rev().fold((zero, zero), step);
    let tail = (u * next - after + coefficient(0) / 2.0) * (x * x * -0.5).map("Exp");
    x.is_below(0.0).select(tail, tail.map("Neg") + 1.0)
}

/// `ln(1 + x)`, corrected for the part of `x` that the sum loses.
fn log1p(x: Value<'_>) -> Value<'_> {
    let sum = x + 1.0;
    let (log, kept) = (sum.map("Log"), sum - 1.0);
    kept.equals(x).select(log, kept.equals(0.0).select(x, log * (x / kept)))
}
