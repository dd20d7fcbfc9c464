use fitwright_check::{Check, classifier, regressor};
use fitwright_core::ndarray::array;
use fitwright_core::prelude::*;
use fitwright_metrics::*;

use crate::assert_near;

const BLIND: &str = "a baseline does not look at the features";

#[test]
fn baselines_pass_the_conformance_kit() {
    regressor(MeanBaseline::new()).exempt(Check::Learns, BLIND).assert();
    regressor(MedianBaseline::new()).exempt(Check::Learns, BLIND).assert();
    classifier(PriorBaseline::new()).exempt(Check::Learns, BLIND).assert();
    classifier(MajorityBaseline::new()).exempt(Check::Learns, BLIND).assert();
}

#[test]
fn regression_baselines_predict_the_weighted_mean_and_median() -> Result<()> {
    let data = Dataset::new([[0.0]; 3], [1.0, 2.0, 9.0])?.with_weights([2.0, 2.0, 1.0])?;
    assert_eq!(MeanBaseline::new().fit(&data)?.predict_one(&[5.0])?, 3.0);
    assert_eq!(MedianBaseline::new().fit(&data)?.predict_one(&[5.0])?, 2.0);
    assert_near(MeanBaseline::new().fit(&data)?.score(&data, R2), 0.0);
    Ok(())
}

#[test]
fn class_baselines_follow_the_weights() -> Result<()> {
    let data = Dataset::new([[0.0]; 3], [3, 3, 7])?.with_weights([0.5, 0.5, 3.0])?;
    let (prior, majority) = (PriorBaseline::new().fit(&data)?, MajorityBaseline::new().fit(&data)?);
    assert_eq!(prior.predict_proba([[1.0]])?, array![[0.25, 0.75]]);
    assert_eq!(majority.predict_proba([[1.0]])?, array![[0.0, 1.0]]);
    assert_eq!(ConfusionMatrix::of(&prior, &data)?.counts(), array![[0.0, 1.0], [0.0, 3.0]]);
    assert_near(prior.score(&data, RocAuc), 0.5);
    assert_eq!(RocCurve::of(&prior, &data, 3)?.area(), 0.5);
    Ok(())
}

#[test]
fn a_class_that_the_model_never_saw_has_a_finite_cost() -> Result<()> {
    let model = PriorBaseline::new().fit(&Dataset::new([[0.0]; 2], ["a", "b"])?)?;
    let test = Dataset::new([[0.0]; 2], ["b", "c"])?;
    assert_near(model.score(&test, LogLoss), 53.0 * 2_f64.ln() / 2.0);
    assert_near(model.score(&test, RocAuc), 0.5);
    Ok(())
}
