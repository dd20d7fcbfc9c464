//! Tuned thresholds.

use fitwright_core::Random;
use fitwright_core::metric::{Labels, Metric};

use crate::common::*;

/// Probabilities in steps of 1/40, and classes that are drawn from them.
fn honest(n_rows: usize) -> Result<Dataset<'static, Classes>> {
    let mut random = Random::new(0, 0);
    let p = Vec::from_iter((0..n_rows).map(|_| random.below(41) as f64 / 40.0));
    let truth = Vec::from_iter(p.iter().map(|&p| usize::from(random.uniform() < p)));
    Dataset::new(Vec::from_iter(p.iter().map(|&p| [1.0 - p, p])), truth)
}

fn assert_best(data: &Dataset<'_, Classes>, metric: impl Metric<Input = Labels> + Clone) {
    let tuned = TunedThreshold::new(Echo::Probabilities, metric.clone()).fit(data).unwrap();
    let at = |step: u32| ThresholdModel::new(tuned.inner().clone(), 1, f64::from(step) / 80.0);
    let scores = (0..=80).filter_map(|step| at(step).unwrap().score(data, metric.clone()).ok());
    let best = scores.min_by(|&a, &b| metric.direction().order(a, b)).unwrap();
    assert!((tuned.score(data, metric).unwrap() - best).abs() < 1e-12);
    assert!((tuned.threshold().score().unwrap() - best).abs() < 1e-12);
}

#[test]
fn no_other_threshold_scores_better() -> Result<()> {
    let plain = honest(400)?;
    let weights = Vec::from_iter((0..400).map(|row| 0.3 * f64::from(row % 5)));
    for data in [plain.clone(), plain.with_weights(weights)?] {
        assert_best(&data, F1(Average::positive(1)));
        assert_best(&data, BalancedAccuracy);
        assert_best(&data, Costs::new().cost(0, 1, 4.0).cost(1, 1, -0.5));
        let without_weights = minimize("errors", |rows: &Labels| {
            rows.truth.iter().zip(&rows.predicted).filter(|(a, b)| a != b).count() as f64
        });
        assert_best(&data, without_weights);
    }
    Ok(())
}

#[test]
fn costs_lead_to_the_bayes_threshold() -> Result<()> {
    let (data, costs) = (honest(40_000)?, Costs::new().cost(1, 0, 4.0));
    let tuned = TunedThreshold::new(Echo::Probabilities, costs);
    assert!((tuned.fit(&data)?.threshold().value() - 0.2).abs() < 0.04);
    assert!((tuned.positive(0).fit(&data)?.threshold().value() - 0.8).abs() < 0.04);
    Ok(())
}

#[test]
fn costs_are_a_weighted_mean() -> Result<()> {
    let (classes, weights) = (vec!["no".to_owned(), "yes".to_owned()], Some(vec![1.0, 2.0, 5.0]));
    let rows = Labels { classes, truth: vec![0, 1, 1], predicted: vec![1, 0, 1], weights };
    assert_eq!(Costs::new().cost("yes", "no", 10.0).measure(&rows)?, 21.0 / 8.0);
    assert_refused(Costs::new().cost("yes", "never", 1.0).measure(&rows), "`never`");
    assert_refused(Costs::new().cost("yes", "no", f64::NAN).measure(&rows), "finite");
    Ok(())
}

#[test]
fn scores_are_cut_in_the_middle_of_their_gap() -> Result<()> {
    let data = Dataset::new([[10.0], [20.0], [40.0], [50.0]], [0, 0, 1, 1])?;
    let model = TunedThreshold::new(Echo::Scores, Accuracy).folds(KFold::new(2)).fit(&data)?;
    assert_eq!(model.threshold().value(), 30.0);
    assert_eq!(model.predict([[29.0], [31.0]])?.to_vec(), [0, 1]);
    Ok(())
}

#[test]
fn of_three_classes_one_is_named_and_the_others_compete() -> Result<()> {
    let data = Dataset::new([[0.5, 0.3, 0.2], [0.1, 0.1, 0.8], [0.6, 0.1, 0.3]], [1, 2, 0])?;
    let tuned = TunedThreshold::new(Echo::Probabilities, Accuracy);
    assert_refused(tuned.fit(&data), "set positive");
    assert_refused(tuned.clone().positive(7).fit(&data), "no class `7`");
    assert_eq!(tuned.positive(1).fit(&data)?.predict(&data)?.to_vec(), [1, 2, 0]);
    Ok(())
}
