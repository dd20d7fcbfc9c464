//! The named functions and their inverses, from operators that runtimes have for doubles.

use std::f64::consts::LN_10;

use fitwright_core::view::NamedFunction;
use fitwright_core::{Link, Result, bail};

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
pub(crate) fn link(link: Link, scores: Value<'_>) -> Result<Value<'_>> {
    Ok(match link {
        Link::Identity => scores,
        Link::Log => scores.map("Exp"),
        Link::Logit => scores.logistic(),
        Link::Softmax => scores.map("Softmax"),
        Link::Cloglog => inverse(NamedFunction::Log1p, scores.map("Exp").map("Neg")).map("Neg"),
        Link::Inverse => scores.reciprocal(),
        Link::Sqrt => scores * scores,
        Link::Probit => bail!(Unsupported, "runtimes have no probit link in double precision"),
    })
}

/// `ln(1 + x)`, corrected for the part of `x` that the sum loses.
fn log1p(x: Value<'_>) -> Value<'_> {
    let sum = x + 1.0;
    let (log, kept) = (sum.map("Log"), sum - 1.0);
    kept.equals(x).select(log, kept.equals(0.0).select(x, log * (x / kept)))
}
