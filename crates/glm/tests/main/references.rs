//! Fits against those of statsmodels and glum.

use crate::*;

#[test]
fn every_family_and_link_has_the_estimates_and_errors_of_statsmodels() -> Result<()> {
    for case in stored()["statsmodels"].as_array().unwrap() {
        let (family, link): (Family, Link) =
            serde_json::from_value([case["family"].clone(), case["link"].clone()].into()).unwrap();
        let name = format!("{family}, {link:?}");
        let data = portfolio(case["target"].as_str().unwrap(), case["is_exposed"] == true)?;
        let model = Glm::new().family(family).link(link).fit(&data)?;
        assert_relative(&estimates(&model), &numbers(&case["coefficients"]), 1e-7, &name);
        for kind in [StandardErrors::Classical, StandardErrors::Hc0, StandardErrors::Cluster] {
            let summary = Summary::of(&model, &data, kind)?;
            let errors: Vec<f64> =
                summary.coefficients().rows().iter().map(|row| row.standard_error).collect();
            assert_relative(
                &errors,
                &numbers(&case[kind.to_string()]),
                1e-6,
                &format!("{name}, {kind}"),
            );
        }
        let summary = Summary::of(&model, &data, StandardErrors::Classical)?;
        let totals = [summary.deviance(), summary.null_deviance(), summary.dispersion()];
        assert_relative(&totals, &numbers(&case["totals"]), 1e-7, &name);
        let [area] = summary.joint_tests() else { panic!("one category has one test") };
        let wald = area.statistic * if family.has_unit_dispersion() { 1.0 } else { 3.0 };
        assert_eq!((&*area.name, area.df), ("area", 3));
        assert_relative(&[wald], &[case["area_wald"].as_f64().unwrap()], 1e-6, &name);
        // Under another link statsmodels takes the Gaussian variance from Pearson's χ², and it has
        // only an approximation for Tweedie powers above 2.
        if !matches!((family, link), (Family::Gaussian, Link::Log) | (Family::Tweedie(3.0), _)) {
            assert_relative(&[summary.aic()], &[case["aic"].as_f64().unwrap()], 1e-7, &name);
        }
    }
    Ok(())
}

#[test]
fn penalised_objectives_are_no_worse_than_those_of_glum() -> Result<()> {
    for case in stored()["glum"].as_array().unwrap() {
        let family: Family = case["family"].as_str().unwrap().parse()?;
        let [alpha, l1_ratio] = ["alpha", "l1_ratio"].map(|key| case[key].as_f64().unwrap());
        let data = portfolio(case["target"].as_str().unwrap(), true)?;
        let x = data.features().to_array()?;
        let objective = |b: &[f64]| {
            let of_row = |row: usize| {
                let score =
                    b[0] + b[1 + x[(row, 0)] as usize] + b[5] * x[(row, 1)] + b[6] * x[(row, 2)];
                data.weight(row)
                    * family.deviance(data.y()[row], data.exposure().unwrap()[row] * score.exp())
            };
            let loss = (0..data.n_rows()).map(of_row).sum::<f64>()
                / data.weights().unwrap().iter().sum::<f64>();
            let penalty: f64 =
                b[1..].iter().map(|b| l1_ratio * b.abs() + (1.0 - l1_ratio) * b * b / 2.0).sum();
            loss / 2.0 + alpha * penalty
        };
        let model = Glm::new().family(family).alpha(alpha).l1_ratio(l1_ratio).fit(&data)?;
        let (ours, theirs) =
            (objective(&estimates(&model)), objective(&numbers(&case["coefficients"])));
        assert!(
            ours <= theirs * (1.0 + 1e-11) && ours > theirs * (1.0 - 1e-6),
            "{case}: {ours} {theirs}"
        );
    }
    Ok(())
}

#[test]
fn classes_get_the_fit_of_their_zeros_and_ones() -> Result<()> {
    let numbers = portfolio("claimed", true)?;
    let classes =
        numbers.with_targets(numbers.y().iter().map(|&y| y == 1.0).collect::<Vec<_>>())?;
    let of_numbers = Glm::new().family(Family::Binomial).link(Link::Cloglog).fit(&numbers)?;
    let of_classes = GlmClassifier::new().link(Link::Cloglog).fit(&classes)?;
    assert_eq!(estimates(&of_classes), estimates(&of_numbers));
    let summary = Summary::of(&of_numbers, &numbers, StandardErrors::Classical)?;
    let deviance =
        summary.deviance() / (0..numbers.n_rows()).map(|row| numbers.weight(row)).sum::<f64>();
    assert_relative(
        &[2.0 * of_classes.score(&classes, fitwright_metrics::LogLoss)?],
        &[deviance],
        1e-10,
        "log loss",
    );
    Ok(())
}

#[test]
fn another_reference_level_shifts_the_coefficients_and_keeps_the_predictions() -> Result<()> {
    let data = portfolio("count", true)?;
    let (first, third) = (poisson().fit(&data)?, poisson().references([("area", "c")]).fit(&data)?);
    assert_relative(
        &[third.coefficient("area=a")?],
        &[-first.coefficient("area=c")?],
        1e-9,
        "a against c",
    );
    assert_relative(
        &third.predict_rows(&data)?.to_vec(),
        &first.predict_rows(&data)?.to_vec(),
        1e-9,
        "rows",
    );
    let without = poisson().fit_intercept(false).fit(&data)?;
    assert_relative(&[without.coefficient("area=a")?], &[first.intercept()], 1e-9, "no intercept");
    Ok(())
}
