//! Steps on numbers. Their arithmetic is in the steps' own order, so it rounds the same way.

use std::iter::repeat_n;

use fitwright_core::Schema;
use fitwright_core::view::NamedFunction;

use crate::functions;
use crate::graph::{Element, Value};

pub(super) fn fill<'g>(x: Value<'g>, values: &[f64], indicated: &[usize]) -> Value<'g> {
    let is_missing = x.map("IsNaN");
    let filled = is_missing.select(values, x);
    if indicated.is_empty() {
        return filled;
    }
    let indicators = is_missing.columns(indicated.iter().copied()).cast(Element::Double);
    x.graph().side_by_side(&[filled, indicators])
}

pub(super) fn zero_as_missing<'g>(x: Value<'g>, schema: &Schema, tolerance: f64) -> Value<'g> {
    // No size is below 0, so the codes of a category stay.
    let limit = |column| schema.levels(column).map_or(tolerance.next_up(), |_| 0.0);
    let limits: Vec<f64> = (0..schema.n_columns()).map(limit).collect();
    x.map("Abs").is_below(&limits[..]).select(f64::NAN, x)
}

pub(super) fn products<'g>(
    x: Value<'g>,
    schema: &Schema,
    terms: Vec<Vec<(usize, usize)>>,
) -> Value<'g> {
    let factors = |term: Vec<(usize, usize)>| {
        term.into_iter().flat_map(|(column, power)| repeat_n(column, power)).collect()
    };
    let terms: Vec<Vec<usize>> = terms.into_iter().map(factors).collect();
    // A column of ones pads each term to the highest degree.
    let ones = schema.n_columns();
    let padded = x.graph().side_by_side(&[x, x.repeat_for_rows(&[1.0])]);
    let factor = |at: usize| padded.columns(terms.iter().map(|t| *t.get(at).unwrap_or(&ones)));
    let last = terms.iter().map(Vec::len).max().unwrap_or(1).max(1) - 1;
    (0..last).rev().fold(factor(last), |product, at| factor(at) * product)
}

pub(super) fn function<'g>(x: Value<'g>, schema: &Schema, function: NamedFunction) -> Value<'g> {
    let mut y = functions::forward(function, x);
    if schema.categories().len() > 0 {
        let n = schema.n_columns();
        let sources = (0..n).map(|at| if schema.levels(at).is_some() { at } else { n + at });
        y = x.graph().side_by_side(&[x, y]).columns(sources);
    }
    let is_undefined = x.is_finite().apply("And", [y.is_finite().map("Not")]);
    y.refusing(is_undefined, "a value is outside the domain of its function")
}
