//! Columns that are computed from others, as the terms of a formula are.

use fitwright_core::view::{Expression, NamedFunction, Operator, Spline};

use crate::functions;
use crate::graph::Value;

/// One column. `rounded_by` is set if its last digit may differ among runtimes.
pub(super) fn value<'g>(
    x: Value<'g>,
    expression: &Expression,
    rounded_by: &mut Option<NamedFunction>,
) -> Value<'g> {
    if matches!(
        expression,
        Expression::Function(..)
            | Expression::Exp(_)
            | Expression::Spline(..)
            | Expression::Arithmetic(Operator::Power, _)
    ) {
        *rounded_by = Some(NamedFunction::Log);
    }
    let mut of = |inner: &Expression| value(x, inner, rounded_by);
    match expression {
        &Expression::Column(column) => x.columns([column]),
        &Expression::Number(number) => x.repeat_for_rows(&[number]),
        Expression::Function(function, inner) => functions::forward(*function, of(inner)),
        Expression::Exp(inner) => of(inner).map("Exp"),
        Expression::Spline(spline, inner) => piecewise(spline, of(inner)),
        Expression::Arithmetic(operator, both) => {
            let (a, b) = (of(&both[0]), of(&both[1]));
            match operator {
                Operator::Add => a + b,
                Operator::Subtract => a - b,
                Operator::Multiply => a * b,
                Operator::Divide => a / b,
                Operator::Power => a.apply("Pow", [b]),
            }
        }
    }
}

/// Starts from the line before the first knot, and lets each piece take over from its own knot on.
fn piecewise<'g>(spline: &Spline, x: Value<'g>) -> Value<'g> {
    let Some(first) = spline.pieces.first() else { return x.repeat_for_rows(&[0.0]) };
    let line = (x - first.knot) * first.coefficients[1] + first.coefficients[0];
    spline.pieces.iter().fold(line, |before, piece| {
        let (t, [a, b, c, d]) = (x - piece.knot, piece.coefficients);
        x.is_below(piece.knot).select(before, ((t * d + c) * t + b) * t + a)
    })
}
