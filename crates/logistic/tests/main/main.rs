//! Logistic regression through its public interface.

mod conformance;
mod cv;
mod errors;
mod optimality;
mod outliers;
mod partitions;
mod reference_values;
mod studies;
mod summary;

use fitwright_core::{Label, SparseRows};
use fitwright_logistic::prelude::*;
use ndarray::Array2;

const SOLVERS: [Solver; 4] = [Solver::Auto, Solver::Newton, Solver::Lbfgs, Solver::Saga];

/// The solvers that take this `l1_ratio`.
fn solvers_for(l1_ratio: f64) -> impl Iterator<Item = Solver> {
    SOLVERS.into_iter().filter(move |&solver| l1_ratio == 0.0 || solver != Solver::Lbfgs)
}

/// Sixty rows of two columns that need no random numbers, with two and with three classes.
fn grid() -> (Array2<f64>, Vec<u32>, Vec<u32>) {
    let parts = |i: i32| [7 * i % 20, 11 * i % 13];
    let x = (0..60).map(parts).map(|[u, v]| [f64::from(u - 10) / 4.0, f64::from(v - 6) / 4.0]);
    let scores = (0..60).map(|i| 2 * parts(i)[0] - parts(i)[1] + 2 * (5 * i % 17));
    let two = scores.clone().map(|score| u32::from(score > 29)).collect();
    let three = scores.map(|score| u32::from(score >= 22) + u32::from(score >= 37)).collect();
    (Array2::from(x.collect::<Vec<_>>()), two, three)
}

fn sparse(x: &Array2<f64>) -> SparseRows<'static> {
    let (mut offsets, mut columns, mut values) = (vec![0], vec![], vec![]);
    for row in x.rows() {
        for (column, &value) in (0..).zip(row).filter(|(_, value)| **value != 0.0) {
            columns.push(column);
            values.push(value);
        }
        offsets.push(values.len());
    }
    SparseRows::new(x.ncols(), offsets, columns, values).unwrap()
}

/// The slopes, row by row, and then the intercepts.
fn parameters<L: Label>(model: &LogisticModel<L>) -> Vec<f64> {
    model.coefficients().iter().chain(model.intercepts()).copied().collect()
}

fn references() -> serde_json::Value {
    serde_json::from_str(include_str!("../data/references.json")).unwrap()
}

fn numbers(list: &serde_json::Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance;
    let agree = actual.len() == expected.len() && actual.iter().zip(expected).all(is_close);
    assert!(agree, "{actual:?} is not within {tolerance} of {expected:?}");
}

#[track_caller]
fn assert_relative(actual: &[f64], expected: &[f64], tolerance: f64) {
    let ratios: Vec<f64> = actual.iter().zip(expected).map(|(a, b)| a / b).collect();
    assert_close(&ratios, &vec![1.0; expected.len()], tolerance);
}

#[track_caller]
fn assert_error<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.err().expect("an error");
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}
