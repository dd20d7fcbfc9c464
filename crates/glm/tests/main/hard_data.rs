//! Data that strains the solver, has no optimum, or is wrong. One category's rates are known exactly.

use fitwright_core::Random;

use crate::*;

/// Rows of a level, a count and an exposure.
fn by_level(rows: &[[f64; 3]]) -> Result<Data> {
    let [levels, counts, exposure] =
        [0, 1, 2].map(|j| rows.iter().map(|row| row[j]).collect::<Vec<_>>());
    let x = Array2::from_shape_vec((rows.len(), 1), levels).unwrap();
    Dataset::new(x, counts)?.with_names(["zone"])?.with_categories([0])?.with_exposure(exposure)
}

#[test]
fn huge_counts_and_tiny_exposures_converge() -> Result<()> {
    for (count, exposure) in [(1e12, 1.0), (1.0, 1e-12), (1e9, 1e-9), (1e-9, 1e9)] {
        let data = by_level(&[
            [0.0, 2.0, 1.0],
            [0.0, 0.0, 3.0],
            [1.0, count, exposure],
            [1.0, 3.0 * count, exposure],
        ])?;
        for family in [Family::Poisson, Family::Tweedie(1.01)] {
            let rates = Glm::new().family(family).fit(&data)?.predict([[0.0], [1.0]])?;
            let tolerance = if family == Family::Poisson { 1e-4 } else { 0.01 };
            assert_relative(
                &rates.to_vec(),
                &[0.5, 2.0 * count / exposure],
                tolerance,
                &format!("{count} in {exposure}"),
            );
        }
    }
    Ok(())
}

#[test]
fn the_units_of_columns_and_targets_change_only_their_own_coefficients() -> Result<()> {
    let data = portfolio("total", true)?;
    let x = data.features().to_array()? * ndarray::arr1(&[1.0, 1e-9, 1e9])
        + ndarray::arr1(&[0.0, 0.0, 1.7e15]);
    let scaled = data
        .map_features(Features::from(x).with_schema(data.schema().clone())?, |x| Ok(x.clone()))?;
    let scaled = scaled.with_targets(data.y().iter().map(|y| 1e12 * y).collect::<Vec<_>>())?;
    let glm = Glm::new().family(Family::Tweedie(1.5));
    let (plain, model) = (glm.fit(&data)?, glm.fit(&scaled)?);
    let undone: Vec<f64> = model
        .coefficients()
        .iter()
        .zip([1.0, 1.0, 1.0, 1e-9, 1e9])
        .map(|(b, unit)| b * unit)
        .collect();
    assert_relative(&undone, plain.coefficients(), 1e-7, "slopes");
    Ok(())
}

#[test]
fn a_perfect_fit_converges() -> Result<()> {
    let data = by_level(&[[0.0, 7.0, 2.0], [1.0, 1e6, 4.0], [2.0, 1.0, 8.0]])?;
    for family in [Family::Poisson, Family::Gamma, Family::Tweedie(1.5)] {
        let model = Glm::new().family(family).fit(&data)?;
        assert_relative(&model.predict_rows(&data)?.to_vec(), data.y(), 1e-8, "counts");
    }
    Ok(())
}

#[test]
fn a_level_with_no_claims_is_named_and_the_other_estimates_are_those_without_it() -> Result<()> {
    let data = portfolio("count", true)?;
    let areas = data.features().column("area")?;
    for (code, level) in [(2.0, "area=c"), (0.0, "area=a")] {
        let counts: Vec<f64> = data
            .y()
            .iter()
            .zip(&areas)
            .map(|(&y, &area)| if area == code { 0.0 } else { y })
            .collect();
        let (with, others) =
            (data.with_targets(counts)?, (0..areas.len()).filter(|&row| areas[row] != code));
        let without = with.take_rows(&others.collect::<Vec<_>>())?;
        let summary_of =
            |rows: &Data| Summary::of(&poisson().fit(rows)?, rows, StandardErrors::Hc0);
        let (summary, expected) = (summary_of(&with)?, summary_of(&without)?);
        for name in ["age", "value"] {
            let [found, expected] =
                [&summary, &expected].map(|all| all.coefficients().get(name).unwrap());
            assert_relative(
                &[found.estimate, found.standard_error],
                &[expected.estimate, expected.standard_error],
                1e-7,
                name,
            );
        }
        assert!(summary.coefficients().get("area=c").unwrap().standard_error.is_nan());
        assert!(summary.to_string().contains(&format!("in `{level}`")), "{summary}");
        let model = poisson().fit(&with)?;
        assert_eq!(model.diverging_terms(), if code == 0.0 { &[0, 1, 2][..] } else { &[1] });
        assert!(model.diagnostics().cautions[0].contains("`area=c`"));
        assert!(poisson().alpha(0.01).fit(&with)?.diagnostics().cautions.is_empty());
    }
    Ok(())
}

#[test]
fn hundreds_of_levels_stay_sparse_and_give_each_its_own_rate() -> Result<()> {
    let mut random = Random::new(0, 0);
    let rows: Vec<[f64; 3]> = (0..30_600)
        .map(|row| [f64::from(row % 300), (4.0 * random.uniform()).floor(), 0.5 + random.uniform()])
        .collect();
    let (data, mut totals) = (by_level(&rows)?, vec![[0.0; 2]; 300]);
    rows.iter().for_each(|&[level, count, years]| {
        totals[level as usize] =
            [totals[level as usize][0] + count, totals[level as usize][1] + years]
    });
    let model = poisson().fit(&data)?;
    assert!(model.final_input(data.features())?.is_sparse());
    let rates = model.predict(data.features())?.to_vec();
    assert_relative(
        &rates[..300],
        &totals.iter().map(|[count, years]| count / years).collect::<Vec<_>>(),
        1e-9,
        "rates",
    );

    // Under a lasso, each level's error is the penalty itself, or its coefficient is zero.
    let lasso = poisson().alpha(3e-4).l1_ratio(1.0).fit(&data)?;
    let rates = lasso.predict(data.features())?;
    for ((&[count, years], rate), &slope) in totals.iter().zip(rates).zip(lasso.coefficients()) {
        let share = (count - rate * years) / (3e-4 * 30_600.0);
        assert!(if slope == 0.0 {
            share.abs() <= 1.0 + 1e-5
        } else {
            (share - slope.signum()).abs() < 1e-5
        });
    }
    assert!((50..250).contains(&lasso.n_nonzero()));
    Ok(())
}

#[test]
fn a_row_with_no_exposure_and_no_claim_is_absent() -> Result<()> {
    let rows = [[0.0, 2.0, 1.0], [1.0, 3.0, 2.0], [1.0, 1.0, 2.0], [1.0, 0.0, 0.0]];
    let (with, without) = (by_level(&rows)?.with_weights([1.0; 4])?, by_level(&rows[..3])?);
    let model = poisson().fit(&with)?;
    assert_relative(&estimates(&model), &estimates(&poisson().fit(&without)?), 1e-9, "estimates");
    assert_eq!(model.predict_rows(&with)?[3], 0.0);
    assert_eq!(Summary::of(&model, &with, StandardErrors::Classical)?.residual_df(), 1.0);
    Ok(())
}

#[test]
fn wrong_rows_and_settings_are_named() -> Result<()> {
    let fit = |last: [f64; 3]| poisson().fit(&by_level(&[[0.0, 1.0, 1.0], [1.0, 2.0, 1.0], last])?);
    for (last, words) in [
        ([1.0, -1.0, 1.0], "not negative"),
        ([1.0, 1.0, 0.0], "exposure of 0"),
        ([1.0, 0.0, -1.0], "from 0 up"),
        ([1.0, 0.0, f64::NAN], "nothing"),
    ] {
        let error = fit(last).unwrap_err();
        assert!(error.row() == Some(2) && error.to_string().contains(words), "{error}");
    }
    let data = portfolio("count", true)?;
    for (glm, words) in [
        (Glm::new(), "needs a log link"),
        (poisson().link(Link::Logit), "takes the links"),
        (poisson().alpha(-1.0), "alpha must"),
        (poisson().max_iter(1), "raise max_iter"),
        (poisson().references([("area", "z")]), "no level `z`"),
        (Glm::new().family(Family::Gamma), "positive"),
    ] {
        let error = glm.fit(&data).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    let error = poisson().fit(&data.with_targets(vec![0.0; data.n_rows()])?).unwrap_err();
    assert!(error.to_string().contains("every target is 0"));
    let separable = Dataset::new([[0.0], [1.0], [2.0], [3.0]], [false, false, true, true])?;
    assert!(GlmClassifier::new().fit(&separable).unwrap_err().to_string().contains("separable"));
    let ignoring = fitwright_metrics::MeanBaseline::new().fit(&data);
    assert_eq!(ignoring.unwrap_err().kind(), ErrorKind::Unsupported);
    Ok(())
}

#[test]
fn a_summary_is_refused_where_it_would_not_hold() -> Result<()> {
    let data = portfolio("count", true)?;
    let half = data.take_rows(&(0..120).collect::<Vec<_>>())?;
    for (model, words) in [
        (poisson().alpha(0.1).fit(&data)?, "without a penalty"),
        (poisson().fit(&half)?, "other rows"),
    ] {
        let error = Summary::of(&model, &data, StandardErrors::Classical).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    Ok(())
}
