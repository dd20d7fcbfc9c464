//! Certified values, and results from textbooks.

use fitwright_metrics::prelude::*;
use serde_json::Value;

use crate::common::*;

/// The columns of a NIST set, or the powers of its one column.
fn nist(name: &str, degree: Option<u64>) -> Data {
    let text = std::fs::read_to_string(format!("tests/data/nist/{name}.csv")).unwrap();
    let line = |line: &str| {
        let cells: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
        let powers = |degree| (1..=degree).map(|power| cells[1].powf(power as f64)).collect();
        (degree.map_or_else(|| cells[1..].to_vec(), powers), cells[0])
    };
    let (x, y): (Vec<Vec<f64>>, Vec<f64>) = text.lines().skip(1).map(line).unzip();
    Dataset::new(x, y).unwrap()
}

#[test]
fn nist_sets_reach_the_digits_that_their_inputs_allow() {
    let certified: Value =
        serde_json::from_str(include_str!("../data/nist/certified.json")).unwrap();
    let sets = certified.as_object().unwrap();
    assert_eq!(sets.len(), 11);
    for (name, set) in sets {
        let number = |value: &Value| value.as_str().unwrap().parse::<f64>().unwrap();
        let numbers =
            |key: &str| set[key].as_array().unwrap().iter().map(number).collect::<Vec<_>>();
        let digits = |actual: &[f64], expected: &[f64]| {
            let error =
                |(a, e): (&f64, &f64)| (a - e).abs() / if *e == 0.0 { 1.0 } else { e.abs() };
            assert!(actual.len() == expected.len() && actual.iter().all(|a| a.is_finite()));
            -actual.iter().zip(expected).map(error).fold(1e-15, f64::max).log10()
        };
        let (data, intercept) =
            (nist(name, set["polynomial_degree"].as_u64()), set["intercept"] == true);
        let ols = Ols::new().fit_intercept(intercept);
        let model = ols.fit(&data).unwrap();
        let fitted: Vec<f64> = intercept
            .then(|| model.intercept())
            .into_iter()
            .chain(model.coefficients().to_vec())
            .collect();
        let summary = ols.summary(&data, StandardErrors::Classical).unwrap();
        let errors: Vec<f64> =
            summary.coefficients().rows().iter().map(|row| row.standard_error).collect();
        let reached = [
            digits(&fitted, &numbers("coef")),
            digits(&errors, &numbers("std_err")),
            digits(
                &[summary.residual_deviation(), summary.r_squared()],
                &[number(&set["residual_sd"]), number(&set["r_squared"])],
            ),
        ];
        println!("{name}: {reached:.1?}");
        let wanted = if name == "Filip" { [7.0; 3] } else { [13.0, 12.0, 12.0] };
        assert!(
            reached.iter().zip(wanted).all(|(&reached, wanted)| reached >= wanted),
            "{name}: {reached:?}"
        );
    }
}

#[test]
fn diabetes_least_squares() {
    let expected = [
        -10.0098663,
        -239.81564367,
        519.84592005,
        324.3846455,
        -792.17563855,
        476.73902101,
        101.04326794,
        177.06323767,
        751.27369956,
        67.62669218,
        152.13348416,
    ];
    assert_near(&fit(Ols::new(), &fitwright_datasets::diabetes()), &expected, 1e-8);
}

#[test]
fn penguin_mass_from_the_other_measurements() {
    let penguins = fitwright_datasets::penguins_measured();
    let x = penguins.features();
    let data = Dataset::new(x.take_columns(&[0, 1, 2]).unwrap(), x.column(3).unwrap()).unwrap();
    assert_near(
        &[Ols::new().fit(&data).unwrap().score(&data, Mse).unwrap()],
        &[152957.1897089],
        1e-6,
    );
}

#[test]
fn hitters_elastic_net() {
    let hitters = fitwright_datasets::hitters();
    let mut table = hitters.features().to_array().unwrap();
    table.push_column(aview1(hitters.y())).unwrap();
    let table = (&table - table.mean_axis(Axis(0)).unwrap()) / table.std_axis(Axis(0), 1.0);
    let data = Dataset::new(table.slice(ndarray::s![.., ..19]), table.column(19)).unwrap();
    let data = data.with_names(hitters.schema().names().unwrap()).unwrap();
    let model = ElasticNet::new().alpha(0.1).fit(&data).unwrap();
    let (names, slopes): (Vec<_>, Vec<_>) =
        model.named_coefficients().filter(|named| named.1 != 0.0).unzip();
    assert_eq!(names, ["Hits", "Walks", "CHits", "CHmRun", "CRuns", "CRBI", "Division", "PutOuts"]);
    let expected =
        [0.174238, 0.105000, 0.079503, 0.062859, 0.127431, 0.169077, -0.098863, 0.124900];
    assert_near(&slopes, &expected, 1e-6);
}

#[test]
fn cherry_trees_left_out_one_by_one() {
    let trees = fitwright_datasets::cherry_trees();
    let left_out = RidgeCv::new().alphas([0.0]).folds(LeaveOneOut).fit(&trees).unwrap();
    assert_near(&[left_out.best().mean_error.sqrt()], &[4.261200], 1e-6);
    let logs = trees.features().to_array().unwrap().mapv(f64::ln);
    let logs = Dataset::new(logs, aview1(trees.y()).mapv(f64::ln)).unwrap();
    assert_near(&fit(Ols::new(), &logs)[..2], &[1.982650, 1.117123], 1e-6);
    let misses =
        cross_predict(&Ols::new(), &logs, LeaveOneOut).unwrap().mapv(f64::exp) - aview1(trees.y());
    assert_near(&[(misses.dot(&misses) / 31.0).sqrt()], &[2.642726], 1e-6);
}

#[test]
fn a_raw_cubic_in_marks() {
    let (marks, salaries) =
        ([34., 51., 64., 88., 95., 99.], [3400., 2900., 4250., 5000., 5100., 5600.]);
    let data = rows(6, |i| ([1, 2, 3].map(|power| f64::powi(marks[i], power)), salaries[i]));
    assert_relative(
        &fit(Ols::new(), &data),
        &[-325.4969994, 5.434498854, -0.02554523277, 9108.888557],
        1e-9,
    );
    assert_relative(
        &fit(Ridge::new(), &data),
        &[-201.7650617, 3.428910766, -0.01542613680, 6763.374382],
        1e-9,
    );
    assert_relative(
        &fit(Lasso::new(), &data),
        &[-321.7586017, 5.373892654, -0.02523940717, 9038.034906],
        1e-8,
    );
}
