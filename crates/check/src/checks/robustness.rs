//! Learning from good data, and surviving bad data.

use fitwright_core::ndarray::Array2;
use fitwright_core::{Needs, Predict, Random, Result, Schema, ensure};

use super::{Bench, agree};
use crate::problem::Problem;
use crate::subject::{Fitted, Subject};
use crate::suite::guarded;

pub(super) fn learns(bench: &Bench<'_>) -> Result<()> {
    let (test, n) = (&bench.test, bench.test.n_rows() as f64);
    match bench.fitted()? {
        Fitted::Regressor(model) => {
            let (predicted, mean) =
                (model.compute(&test.features()?)?, test.y.iter().sum::<f64>() / n);
            let errors: f64 = predicted.iter().zip(&test.y).map(|(p, y)| (p - y).powi(2)).sum();
            let r2 = 1.0 - errors / test.y.iter().map(|y| (y - mean).powi(2)).sum::<f64>();
            ensure!(r2 >= 0.6, Other, "held-out R² is {r2:.3}");
        }
        Fitted::Classifier(model) => {
            let predicted = model.compute(&test.features()?)?;
            let accuracy =
                predicted.iter().zip(&test.classes).filter(|(p, y)| p == y).count() as f64 / n;
            ensure!(accuracy >= 0.75, Other, "held-out accuracy is {accuracy:.3}");
        }
        Fitted::Step(_) => {}
    }
    Ok(())
}

pub(super) fn clean_errors(bench: &Bench<'_>) -> Result<()> {
    // A step may hand on what it cannot use, for a later one to deal with.
    if matches!(bench.subject, Subject::Step(_)) {
        return Ok(());
    }
    let needs = bench.subject.needs();
    if needs.imputing {
        let incomplete = bench.problem(150, Needs { imputing: false, ..needs }, 1)?;
        let refused = bench.subject.fit(&incomplete).is_err();
        ensure!(refused, Other, "it needs imputing, yet fits missing values without an error");
        let refused = bench.fitted()?.output(&incomplete.features()?).is_err();
        ensure!(
            refused,
            Other,
            "it needs imputing, yet predicts for missing values without an error"
        );
    }
    if needs.encoding {
        // An estimator may encode categories for itself. Their codes then make no difference.
        let coded = bench.problem(150, Needs { encoding: false, ..needs }, 1)?;
        let own_output =
            |problem: &Problem| bench.subject.fit(problem)?.output(&problem.features()?);
        if let Ok(output) = own_output(&coded) {
            let what = "it reads the codes of a category as amounts: exchanging two of them";
            agree(what, &output, &own_output(&coded.with_codes_exchanged())?, 1e-6)?;
        }
    }
    Ok(())
}

pub(super) fn no_panic(bench: &Bench<'_>) -> Result<()> {
    for seed in 0..60 {
        let (problem, what) = awkward(bench, seed)?;
        let (x, no_rows) = (problem.features()?, problem.features()?.take_rows(&[])?);
        let try_it = || {
            if let Ok(fitted) = bench.subject.fit(&problem) {
                _ = fitted.output(&no_rows);
                let output = fitted.output(&x).unwrap_or_default();
                let is_sound =
                    matches!(fitted, Fitted::Step(_)) || !output.iter().any(|v| v.is_nan());
                ensure!(is_sound, Other, "it fits without an error, and then predicts NaN");
            }
            Ok(())
        };
        guarded(try_it).map_err(|error| error.within(what))?;
    }
    Ok(())
}

/// A small problem with odd values, and a description of it.
fn awkward(bench: &Bench<'_>, seed: u64) -> Result<(Problem, String)> {
    type Kind = (&'static str, fn(&mut Random) -> f64);
    const CELLS: [Kind; 10] = [
        ("ordinary", |random| random.normal()),
        ("constant", |_| 0.1),
        ("zero", |_| 0.0),
        ("two-valued", |random| random.below(2) as f64),
        ("tiny", |random| 1e-300 * random.normal()),
        ("huge", |random| 1e300 * random.normal()),
        ("offset", |random| 1e15 + random.normal()),
        ("mixed-scale", |random| random.normal() * 10_f64.powi(random.below(60) as i32 - 30)),
        ("infinite", |random| [f64::INFINITY, f64::NEG_INFINITY, 1.0, 2.0][random.below(4)]),
        ("missing", |random| [f64::NAN, f64::NAN, 1.0, 2.0][random.below(4)]),
    ];
    const WEIGHTS: [Kind; 3] = [
        ("unit", |_| 1.0),
        ("partly zero", |random| random.below(2) as f64),
        ("mixed-scale", |random| 10_f64.powi(random.below(40) as i32 - 20)),
    ];
    let random = &mut Random::new(seed, 1);
    let (n_rows, n_columns) =
        ([1, 2, 3, 7, 40, 40][random.below(6)], [0, 1, 2, 2, 9][random.below(5)]);
    let (x, y) = (CELLS[seed as usize % CELLS.len()], CELLS[random.below(8)]);
    let w = WEIGHTS[random.below(WEIGHTS.len())];
    let mut problem = bench.problem(n_rows, Needs::NUMBERS, seed)?;
    problem.x = Array2::from_shape_simple_fn((n_rows, n_columns), || x.1(random));
    problem.schema = Schema::new(n_columns);
    problem.y = (0..n_rows).map(|_| y.1(random)).collect();
    problem.weights = Some((0..n_rows).map(|_| w.1(random)).collect());
    let what =
        format!("on {n_rows} × {n_columns} {} features, {} targets and {} weights", x.0, y.0, w.0);
    Ok((problem, what))
}
