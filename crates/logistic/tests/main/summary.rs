//! Standard errors, tests and odds ratios.

use crate::*;

#[test]
fn the_summary_is_that_of_statsmodels_with_weights_as_copies() {
    let penguins = fitwright_datasets::penguins_complete();
    let position = |name| penguins.schema().position(name).unwrap();
    let measures = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"];
    let x = penguins.features().take_columns(&measures.map(position)).unwrap();
    let sexes = penguins.schema().levels(position("sex")).unwrap().names();
    let codes = penguins.features().column("sex").unwrap();
    let y: Vec<String> = codes.iter().map(|&code| sexes[code as usize].clone()).collect();
    let weights: Vec<f64> = (0..333).map(|row| f64::from(1 + row % 3)).collect();
    let data = Dataset::new(x, y).unwrap().with_weights(weights).unwrap();
    let summary = Logistic::unpenalized().summary(&data).unwrap();

    let (rows, stored) = (summary.coefficients().rows().iter(), &references()["summary"]);
    let table =
        rows.flat_map(|r| [r.estimate, r.standard_error, r.statistic, r.p_value, r.lower, r.upper]);
    let expected = numbers(&stored["table"]);
    assert_relative(&table.collect::<Vec<_>>(), &expected, 1e-6);
    let totals = [
        summary.deviance(),
        summary.null_deviance(),
        summary.pseudo_r_squared(),
        summary.likelihood_ratio_p_value(),
        summary.aic(),
        summary.bic(),
    ];
    assert_relative(&totals, &numbers(&stored["totals"]), 1e-6);
    let depth = &summary.odds_ratios()[1];
    assert_eq!(depth.name, "bill_depth_mm");
    assert_relative(
        &[depth.ratio, depth.lower, depth.upper],
        &[12, 16, 17].map(|at| expected[at].exp()),
        1e-6,
    );
    assert!(summary.to_string().starts_with("log odds of male against female"));
}

#[test]
fn a_two_by_two_table_gives_the_textbook_odds_ratio() {
    let data = Dataset::new([[0.0], [0.0], [1.0], [1.0]], [0, 1, 0, 1]).unwrap();
    let summary =
        Logistic::unpenalized().summary(&data.with_weights([30., 10., 15., 25.]).unwrap()).unwrap();
    assert_relative(&[summary.odds_ratios()[0].ratio], &[5.0], 1e-9);
    let woolf = (1.0_f64 / 30.0 + 1.0 / 10.0 + 1.0 / 15.0 + 1.0 / 25.0).sqrt();
    assert_relative(&[summary.coefficients().rows()[1].standard_error], &[woolf], 1e-8);
    // With one degree of freedom, χ² is the square of a normal.
    let z = (summary.null_deviance() - summary.deviance()).sqrt();
    assert_relative(
        &[summary.likelihood_ratio_p_value()],
        &[fitwright_numeric::Reference::Normal.p_value(z)],
        1e-9,
    );
}

#[test]
fn only_the_coefficients_that_the_data_determines_have_errors() {
    let (x, y, _) = grid();
    let summary = |x| Logistic::unpenalized().summary(&Dataset::new(x, &y).unwrap()).unwrap();
    let (plain, repeated) = (summary(x.clone()), summary(x.select(ndarray::Axis(1), &[0, 1, 1])));
    let [expected, errors] = [&plain, &repeated].map(|summary| {
        summary.coefficients().rows().iter().map(|row| row.standard_error).collect::<Vec<_>>()
    });
    assert_relative(
        &[errors[0], errors[1], repeated.aic()],
        &[expected[0], expected[1], plain.aic()],
        1e-6,
    );
    assert!(errors[2].is_nan() && errors[3].is_nan());
}

#[test]
fn a_summary_that_would_not_hold_is_refused() {
    let (x, two, three) = grid();
    let (two, three) = (Dataset::new(&x, two).unwrap(), Dataset::new(&x, three).unwrap());
    assert_error(Logistic::new().summary(&two), ErrorKind::Setting, "without a penalty");
    let balanced = Logistic::unpenalized().class_weight(ClassWeight::Balanced);
    assert_error(balanced.summary(&two), ErrorKind::Setting, "class_weight");
    assert_error(Logistic::unpenalized().summary(&three), ErrorKind::Unsupported, "2 classes");
}

#[test]
fn a_level_of_one_class_is_named_and_the_other_estimates_are_given() {
    let x = [[0.0, 0.0], [0.0, 0.0], [1.0, 0.0], [1.0, 0.0], [0.0, 1.0]];
    let data =
        Dataset::new(x, [0, 1, 0, 1, 1]).unwrap().with_names(["dose=high", "dose=none"]).unwrap();
    let data = data.with_weights([30., 10., 15., 25., 4.]).unwrap();
    assert_error(Logistic::unpenalized().fit(&data), ErrorKind::Convergence, "column `dose=none`");
    let summary = Logistic::unpenalized().summary(&data).unwrap();
    let [_, high, none] = summary.coefficients().rows() else { panic!("not three lines") };
    let woolf = (1.0_f64 / 30.0 + 1.0 / 10.0 + 1.0 / 15.0 + 1.0 / 25.0).sqrt();
    assert_relative(&[high.estimate, high.standard_error], &[5_f64.ln(), woolf], 1e-7);
    assert!(none.standard_error.is_nan());
    assert!(summary.to_string().contains("No estimate exists for `dose=none`"));
}

#[test]
fn an_offset_moves_a_coefficient_by_its_own_slope_under_every_solver() {
    let (x, y, _) = grid();
    let data = Dataset::new(&x, &y).unwrap();
    let shifted =
        data.clone().with_offsets(x.column(0).mapv(|value| 0.5 * value + 1.0).to_vec()).unwrap();
    let plain = Logistic::unpenalized().fit(&data).unwrap();
    for solver in SOLVERS {
        let model = Logistic::unpenalized().solver(solver).tol(1e-13).fit(&shifted).unwrap();
        let of = |model: &LogisticModel<u32>| [model.coefficients()[(0, 0)], model.intercepts()[0]];
        assert_close(&of(&model), &[of(&plain)[0] - 0.5, of(&plain)[1] - 1.0], 1e-5);
        let losses = [
            model.score(&shifted, fitwright_metrics::LogLoss),
            plain.score(&data, fitwright_metrics::LogLoss),
        ];
        assert_close(&[losses[0].clone().unwrap()], &[losses[1].clone().unwrap()], 1e-9);
    }
}
