//! Choosing the penalty, and offsets in folds.

use fitwright_metrics::PoissonDeviance;

use crate::*;

#[test]
fn the_curve_is_that_of_separate_fits_with_each_folds_own_exposure() -> Result<()> {
    let data = portfolio("count", true)?;
    let model = GlmCv::new()
        .family(Family::Poisson)
        .alphas([1.0, 0.01, 0.1])
        .l1_ratios([0.0, 1.0])
        .fit(&data)?;
    assert_eq!(model.curve().len(), 6);
    for point in model.curve() {
        let alone = poisson().alpha(point.alpha).l1_ratio(point.l1_ratio.unwrap());
        let scores = cross_validate(&alone, &data, DefaultFolds, PoissonDeviance)?;
        assert_relative(&point.fold_errors, scores.test().values(), 1e-6, "folds");
        assert!(model.best().mean_error <= point.mean_error);
    }
    let refitted = poisson().alpha(model.alpha()).l1_ratio(model.l1_ratio()).fit(&data)?;
    assert_relative(
        &model.predict_rows(&data)?.to_vec(),
        &refitted.predict_rows(&data)?.to_vec(),
        1e-6,
        "refit",
    );
    Ok(())
}

#[test]
fn a_lasso_grid_starts_where_the_first_slope_enters() -> Result<()> {
    let data = portfolio("total", true)?;
    let family = Family::Tweedie(1.5);
    let top = GlmCv::new().family(family).l1_ratio(1.0).n_alphas(2).fit(&data)?.path().alphas()[0];
    let n_nonzero = |alpha| {
        Ok::<_, Error>(Glm::new().family(family).alpha(alpha).l1_ratio(1.0).fit(&data)?.n_nonzero())
    };
    assert_eq!((n_nonzero(1.001 * top)?, n_nonzero(0.999 * top)?), (0, 1));
    Ok(())
}

#[test]
fn a_column_of_exposure_is_read_again_for_new_rows() -> Result<()> {
    let data = portfolio("count", true)?;
    let (x, years) = (data.features().to_array()?, data.exposure().unwrap());
    let with_years = |factor: f64| {
        let all = Array2::from_shape_fn((x.nrows(), 4), |(row, j)| {
            if j == 0 { factor * years[row] } else { x[(row, j - 1)] }
        });
        Features::from(all)
            .with_names(["years", "area", "age", "value"])?
            .with_levels("area", ["a", "b", "c", "d"])
    };
    let table = data.without_offsets().map_features(with_years(1.0)?, |x| Ok(x.clone()))?;
    let model = WithOffsets::new(poisson()).exposure("years").fit(&table)?;
    let expected = poisson().fit(&data)?.predict_rows(&data)?;
    assert_relative(
        &model.predict(with_years(3.0)?)?.to_vec(),
        &(3.0 * expected).to_vec(),
        1e-12,
        "three times as long",
    );
    let summary = Summary::of(&model, &table, StandardErrors::Hc1)?;
    assert_eq!(summary, Summary::of(model.model(), &data, StandardErrors::Hc1)?);
    assert!(model.predict(with_years(-1.0)?).unwrap_err().to_string().contains("column `years`"));
    Ok(())
}
