//! The rules that every estimator keeps.

use fitwright_check::{classifier, regressor};

use crate::*;

#[test]
fn every_estimator_passes_the_kit() {
    regressor(Glm::new()).assert();
    regressor(Glm::new().alpha(0.01).l1_ratio(0.5)).assert();
    regressor(poisson()).assert();
    regressor(Glm::new().family(Family::Gamma)).assert();
    regressor(GlmCv::new().family(Family::Tweedie(1.5)).alphas([0.01])).assert();
}

#[test]
fn the_classifiers_pass_the_kit() {
    classifier(GlmClassifier::new().alpha(0.01).link(Link::Probit)).binary_only().assert();
    classifier(GlmCvClassifier::new().alphas([0.01])).binary_only().assert();
}

#[test]
fn a_large_fit_has_the_same_bits_on_any_number_of_threads() -> Result<()> {
    let mut random = fitwright_core::Random::new(0, 0);
    let x = Array2::from_shape_simple_fn((40_000, 3), || (40.0 * random.uniform()).floor());
    let y: Vec<f64> = x
        .column(0)
        .iter()
        .map(|x| (0.1 * x * random.uniform() + 2.0 * random.uniform()).floor())
        .collect();
    let data = Dataset::new(x, y)?.with_categories([1, 2])?;
    let fit =
        || Ok::<_, Error>((poisson().fit(&data)?, poisson().alpha(1e-3).l1_ratio(1.0).fit(&data)?));
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(fit)
    };
    assert!(on(1)? == on(3)?);
    Ok(())
}
