//! However the rows are partitioned, the estimates are those of one machine.

use fitwright_check::fit_dealt;
use fitwright_core::Random;

use crate::*;

#[test]
fn every_family_and_penalty_has_the_estimates_of_one_machine() -> Result<()> {
    let random = &mut Random::new(0, 0);
    for (target, family) in [
        ("count", Family::Poisson),
        ("total", Family::Tweedie(1.5)),
        ("cost", Family::Gamma),
        ("cost", Family::Gaussian),
    ] {
        let data = portfolio(target, family != Family::Gaussian)?;
        for (alpha, l1_ratio) in [(0.0, 0.0), (0.01, 0.0), (0.01, 0.7)] {
            let glm = Glm::new().family(family).alpha(alpha).l1_ratio(l1_ratio).tol(1e-14);
            let (whole, dealt) = (glm.fit(&data)?, fit_dealt(&glm, &data, random)?);
            assert_eq!(dealt.terms(), whole.terms());
            assert_relative(&estimates(&dealt), &estimates(&whole), 1e-6, &format!("{glm:?}"));
        }
    }
    Ok(())
}

#[test]
fn cross_validation_chooses_as_on_one_machine() -> Result<()> {
    let data = portfolio("count", true)?;
    let search = GlmCv::new().family(Family::Poisson).n_alphas(4).l1_ratio(0.5);
    let (whole, dealt) = (search.fit(&data)?, fit_dealt(&search, &data, &mut Random::new(0, 0))?);
    let [a, b] = [&whole, &dealt].map(|model| [model.best().alpha, model.best().mean_error]);
    assert_relative(&a, &b, 1e-6, "the best penalty and its deviance");
    Ok(())
}

#[test]
fn a_level_without_events_is_named_and_a_negative_count_has_its_row() -> Result<()> {
    let x = Array2::from_shape_fn((90, 1), |(row, _)| (row / 30) as f64);
    let rows = |y: Vec<f64>| Dataset::new(x.clone(), y)?.with_levels(0, ["a", "b", "c"]);
    let mut y = Vec::from_iter((0..90).map(|row| f64::from(row % 3 * u32::from(row < 60))));
    let model = fit_dealt(&poisson(), &rows(y.clone())?, &mut Random::new(0, 0))?;
    assert_eq!(model.diverging_terms(), [1]);
    y[77] = -1.0;
    let error = fit_dealt(&poisson(), &rows(y)?, &mut Random::new(0, 0)).unwrap_err();
    assert_eq!(error.row(), Some(77), "{error}");
    Ok(())
}
