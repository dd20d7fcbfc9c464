//! The named functions and their inverses, from operators that runtimes have for doubles.

use std::f64::consts::LN_10;

use fitwright_core::{Result, bail};
use fitwright_preprocess::Function;

use crate::graph::Value;

/// `function` of each value. `None` stands for a closure.
pub(crate) fn forward(function: Option<Function>, x: Value<'_>) -> Result<Value<'_>> {
    Ok(match function {
        Some(Function::Log) => x.map("Log"),
        Some(Function::Log10) => x.map("Log") / LN_10,
        Some(Function::Log1p) => log1p(x),
        Some(Function::Sqrt) => x.map("Sqrt"),
        Some(Function::Asinh) => {
            // This form neither overflows for large sizes nor cancels for small ones.
            let (size, inverse) = (x.map("Abs"), x.map("Abs").reciprocal());
            let beyond = size / ((inverse * inverse + 1.0).map("Sqrt") + inverse);
            x.map("Sign") * log1p(size + beyond)
        }
        other => return refuse(other),
    })
}

/// The values whose `function` is `y`.
pub(crate) fn inverse(function: Option<Function>, y: Value<'_>) -> Result<Value<'_>> {
    // Going through tanh keeps the digits of results near 0.
    Ok(match function {
        Some(Function::Log) => y.map("Exp"),
        Some(Function::Log10) => (y * LN_10).map("Exp"),
        Some(Function::Log1p) => (y * 0.5).map("Tanh") * (y.map("Exp") + 1.0),
        Some(Function::Sqrt) => y.is_below(0.0).select(0.0, y * y),
        Some(Function::Asinh) => y.map("Tanh") * (y.map("Exp") + y.map("Neg").map("Exp")) * 0.5,
        other => return refuse(other),
    })
}

fn refuse<T>(function: Option<Function>) -> Result<T> {
    let name = function.map_or("a closure".to_owned(), |function| format!("`{function}`"));
    bail!(Unsupported, "there is no translation of {name}")
}

/// `ln(1 + x)`, corrected for the part of `x` that the sum loses.
fn log1p(x: Value<'_>) -> Value<'_> {
    let sum = x + 1.0;
    let (log, kept) = (sum.map("Log"), sum - 1.0);
    kept.equals(x).select(log, kept.equals(0.0).select(x, log * (x / kept)))
}
