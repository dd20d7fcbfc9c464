//! Tests that join the crates: selection with real estimators, experiments, and loading.

mod decisions;
mod experiment;
mod formats;
mod fuzz;
mod honest_scores;
mod loading;
mod misuse;
mod outside;
mod oversize;
mod raw_tables;
mod refitting;
mod selection;
mod specs;
mod spreading;

use fitwright::prelude::*;

/// Asserts that each value is within `tolerance` of its due, relative to the larger of that and 1.
#[track_caller]
fn assert_close(values: &[f64], due: &[f64], tolerance: f64) {
    let close = |(value, due): (&f64, &f64)| (value - due).abs() <= tolerance * due.abs().max(1.0);
    assert!(
        values.len() == due.len() && values.iter().zip(due).all(close),
        "{values:?} is not {due:?}"
    );
}

/// Asserts that `result` is an error whose message holds every one of `words`.
#[track_caller]
fn assert_refused<T>(result: Result<T>, words: &[&str]) {
    let Err(error) = result else { panic!("expected an error with {words:?}") };
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

fn bundled(name: &str) -> Table {
    Table::read_csv(format!("{}/../datasets/data/{name}.csv", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

const A: [f64; 12] = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0];
const B: [f64; 12] = [0.0, 1.0, 4.0, 2.0, 2.0, 4.0, 1.0, 0.0, 1.0, 4.0, 2.0, 2.0];
const Y: [f64; 12] = [1.0, 4.0, 5.0, 6.0, 10.0, 7.0, 14.0, 19.0, 17.0, 18.0, 19.0, 23.0];
const W: [f64; 12] = [1.0, 3.0, 0.0, 2.0, 1.0, 4.0, 1.0, 0.0, 2.0, 5.0, 1.0, 2.0];

/// Twelve rows whose ridge and lasso fits are known in exact arithmetic. `last` is the last value
/// of column `a`, which is 11 in the plain data.
fn twelve_rows(last: f64) -> Table {
    let a = A.map(|a| if a == 11.0 { last } else { a });
    let columns = [("a", a), ("b", B), ("y", Y), ("w", W), ("fold", A.map(|row| row % 3.0))];
    Table::new(columns.map(|(name, values)| Column::from_numbers(name, values))).unwrap()
}
