//! Random files, data and settings give a result or an error: never a panic or a hang.
//!
//! A long run: `PROPTEST_CASES=100000 cargo test -p fitwright --test main fuzz`.

mod data;
mod estimators;
mod files;
mod fits;

use fitwright::core::Random;
use fitwright::experiment::{TableTask, predictions};
use fitwright::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Each case grows from one seed, which a failure prints and which has no smaller form.
fn config(cases: u32) -> Config {
    let rng_seed = RngSeed::Fixed(1);
    Config { cases, rng_seed, max_shrink_iters: 0, failure_persistence: None, ..Config::default() }
}

fn pick<T: Clone>(random: &mut Random, choices: &[T]) -> T {
    choices[random.below(choices.len())].clone()
}

/// Does all that can be done with a model, whatever comes of it.
fn exercise<T: TableTask>(model: &AnyModel<T>, x: &Features<'_>) {
    let mut row = vec![0.0; x.n_columns()];
    x.copy_row(0, &mut row);
    _ = (model.predict_one(&row), model.to_onnx(), model.to_part(), shap_values(model, x));
    _ = (predictions(model, x, false), predictions(model, x, true));
    _ = model.schema().align(x).and_then(|x| model.compute_scores(&x));
    _ = x.take_rows(&[]).and_then(|none| model.predict(none));
}
