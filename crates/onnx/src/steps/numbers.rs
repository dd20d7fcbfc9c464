//! Steps on numbers. Their arithmetic is in the steps' own order, so it rounds the same way.

use std::iter::repeat_n;

use fitwright_core::{Result, Transform};
use fitwright_preprocess::{FunctionModel, ImputerModel, PolynomialModel, ScalerModel};

use crate::functions;
use crate::graph::{Element, Value};

pub(super) fn scale<'g>(step: &ScalerModel, x: Value<'g>) -> Result<Value<'g>> {
    Ok((x - step.offsets()) / step.scales())
}

pub(super) fn impute<'g>(step: &ImputerModel, x: Value<'g>) -> Result<Value<'g>> {
    let is_missing = x.map("IsNaN");
    let filled = is_missing.select(step.fills(), x);
    if step.indicated().is_empty() {
        return Ok(filled);
    }
    let indicators = is_missing.columns(step.indicated().iter().copied()).cast(Element::Double);
    Ok(x.graph().side_by_side(&[filled, indicators]))
}

pub(super) fn polynomial<'g>(step: &PolynomialModel, x: Value<'g>) -> Result<Value<'g>> {
    let factors = |term: Vec<(usize, usize)>| {
        term.into_iter().flat_map(|(column, power)| repeat_n(column, power)).collect()
    };
    let terms: Vec<Vec<usize>> = step.terms().into_iter().map(factors).collect();
    // A column of ones pads each term to the highest degree.
    let ones = step.schema().n_columns();
    let padded = x.graph().side_by_side(&[x, x.repeat_for_rows(&[1.0])]);
    let factor = |at: usize| padded.columns(terms.iter().map(|t| *t.get(at).unwrap_or(&ones)));
    let last = terms.iter().map(Vec::len).max().unwrap_or(1) - 1;
    Ok((0..last).rev().fold(factor(last), |product, at| factor(at) * product))
}

pub(super) fn function<'g>(step: &FunctionModel, x: Value<'g>) -> Result<Value<'g>> {
    let schema = step.schema();
    let mut y = functions::forward(step.function(), x)?;
    if schema.categories().len() > 0 {
        let n = schema.n_columns();
        let sources = (0..n).map(|at| if schema.levels(at).is_some() { at } else { n + at });
        y = x.graph().side_by_side(&[x, y]).columns(sources);
    }
    let is_undefined = x.is_finite().apply("And", [y.is_finite().map("Not")]);
    Ok(y.refusing(is_undefined, "a value is outside the domain of its function"))
}
