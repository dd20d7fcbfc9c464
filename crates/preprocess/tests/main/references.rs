use fitwright_core::ndarray::Array2;
use fitwright_core::{AnyStep, Task};
use fitwright_preprocess::prelude::*;
use serde_json::Value;

use crate::{NAN, assert_elements, fit_and_apply, rows, sparse};

fn elements(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(all) => all.iter().flat_map(elements).collect(),
        value => vec![value.as_f64().unwrap_or(NAN)],
    }
}

fn matrix(value: &Value) -> Array2<f64> {
    let shape = (value.as_array().unwrap().len(), value[0].as_array().unwrap().len());
    Array2::from_shape_vec(shape, elements(value)).unwrap()
}

fn for_each_case(test: impl Fn(&Value, &Value)) {
    let stored: Value = serde_json::from_str(include_str!("../data/scikit_learn.json")).unwrap();
    (0..2).for_each(|case| test(&stored, &stored["cases"][case]));
}

fn weigh<'a, T: Task>(data: Dataset<'a, T>, case: &Value) -> Dataset<'a, T> {
    match &case["weights"] {
        Value::Null => data,
        weights => data.with_weights(elements(weights)).unwrap(),
    }
}

fn check(case: &Value, data: Dataset<'_, Regression>, steps: &[(&str, AnyStep<Regression>)]) {
    let data = weigh(data, case);
    for (name, step) in steps {
        println!("{name}");
        let made = fit_and_apply(step, &data).unwrap();
        assert_eq!(made.is_sparse(), data.features().is_sparse());
        assert_elements(Ok(made), elements(&case["outputs"][name]));
    }
}

#[test]
fn dense_scalers_match_scikit_learn() {
    let steps = [
        ("standard", StandardScaler::new().boxed()),
        ("uncentred", StandardScaler::new().center(false).boxed()),
        ("centred", StandardScaler::new().scale(false).boxed()),
        ("min_max", MinMaxScaler::new().range(-1.0, 3.0).boxed()),
        ("robust", RobustScaler::new().boxed()),
    ];
    for_each_case(|stored, case| check(case, rows(matrix(&stored["holed"])), &steps));
}

#[test]
fn sparse_rows_are_scaled_as_scikit_learn_does_without_centring() {
    let steps = [
        ("uncentred", StandardScaler::new().boxed()),
        ("robust_uncentred", RobustScaler::new().quantiles(0.1, 0.8).boxed()),
    ];
    for_each_case(|stored, case| check(case, rows(sparse(&matrix(&stored["holed"]))), &steps));
}

#[test]
fn steps_that_keep_zeros_match_scikit_learn_dense_and_sparse() {
    let on_holed = [
        ("max_abs", MaxAbsScaler::new().boxed()),
        ("mean", Imputer::mean().indicators(true).boxed()),
        ("median", Imputer::median().boxed()),
        ("most_frequent", Imputer::most_frequent().boxed()),
        ("constant", Imputer::constant(-1.0).boxed()),
        ("log1p", Function::Log1p.boxed()),
    ];
    let on_complete = [
        ("cubic", Polynomial::new(3).boxed()),
        ("interactions", Polynomial::new(3).interactions_only(true).boxed()),
    ];
    for_each_case(|stored, case| {
        for (input, steps) in [("holed", &on_holed[..]), ("complete", &on_complete)] {
            check(case, rows(matrix(&stored[input])), steps);
            check(case, rows(sparse(&matrix(&stored[input]))), steps);
        }
    });
}

#[test]
fn encoders_match_scikit_learn() {
    let steps = [
        ("one_hot", OneHot::new().boxed()),
        ("drop_first", OneHot::new().drop_first(true).boxed()),
        ("rare", OneHot::new().min_count(5).boxed()),
        ("ordinal", Ordinal::new().boxed()),
    ];
    for_each_case(|stored, case| {
        check(case, rows(matrix(&stored["codes"])).with_categories([0, 1]).unwrap(), &steps);
    });
}

#[test]
fn target_encoding_matches_scikit_learn_in_and_out_of_fold() {
    fn check_target<T: Task>(stored: &Value, case: &Value, name: &str, data: Dataset<'_, T>) {
        let folds = Vec::from_iter(elements(&stored["folds"]).into_iter().map(|fold| fold as u8));
        let data = weigh(data, case).with_folds(folds).unwrap();
        let encoder = TargetEncoder::new().folds(DefaultFolds);
        let (model, crossed) = encoder.fit_transform(&data, &Context::new()).unwrap();
        assert_elements(Ok(crossed), elements(&case["outputs"][format!("crossed_{name}")]));
        assert_elements(
            model.transform(&data),
            elements(&case["outputs"][format!("target_{name}")]),
        );
    }
    for_each_case(|stored, case| {
        let x = Features::from(matrix(&stored["codes"])).with_categories([0, 1]).unwrap();
        check_target(
            stored,
            case,
            "values",
            Dataset::new(&x, elements(&stored["values"])).unwrap(),
        );
        for name in ["two", "three"] {
            let y = Vec::from_iter(elements(&stored[name]).into_iter().map(|class| class as u8));
            check_target(stored, case, name, Dataset::new(&x, y).unwrap());
        }
    });
}
