//! The tests of `fitwright-glm`, as one program.

mod conformance;
mod cross_validation;
mod hard_data;
mod partitions;
mod references;

use fitwright_glm::prelude::*;
use ndarray::Array2;
use serde_json::Value;

type Data = Dataset<'static, Regression>;

/// What `xtask/references/glm.py` stored.
fn stored() -> Value {
    serde_json::from_str(include_str!("../data/references.json")).unwrap()
}

fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

/// The stored rows, with their weights and brokers.
fn portfolio(target: &str, is_exposed: bool) -> Result<Data> {
    let rows = &stored()["rows"];
    let columns = ["area", "age", "value"].map(|name| numbers(&rows[name]));
    let x = Array2::from_shape_fn((columns[0].len(), 3), |(row, column)| columns[column][row]);
    let brokers: Vec<u32> = numbers(&rows["broker"]).iter().map(|&id| id as u32).collect();
    let data = Dataset::new(x, numbers(&rows[target]))?
        .with_names(["area", "age", "value"])?
        .with_levels("area", ["a", "b", "c", "d"])?
        .with_weights(numbers(&rows["copies"]))?
        .with_groups(brokers)?;
    if is_exposed { data.with_exposure(numbers(&rows["years"])) } else { Ok(data) }
}

fn poisson() -> Glm {
    Glm::new().family(Family::Poisson)
}

/// The intercept, and then the slopes.
fn estimates<T: fitwright_core::Task>(model: &GlmModel<T>) -> Vec<f64> {
    [&[model.intercept()], model.coefficients()].concat()
}

#[track_caller]
fn assert_relative(found: &[f64], expected: &[f64], tolerance: f64, what: &str) {
    let agree = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance * b.abs());
    assert!(agree && found.len() == expected.len(), "{what}: {found:?} is not {expected:?}");
}
