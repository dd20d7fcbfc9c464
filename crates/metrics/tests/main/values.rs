use fitwright_core::ErrorKind::*;
use fitwright_core::{Random, Sample};
use fitwright_metrics::*;

use crate::{assert_near, assert_refused};

#[test]
fn one_large_error_moves_rmse_more_than_mae() {
    let truth = [3.2, 2.8, 3.6, 3.0, 2.5];
    for (last, due_mae, due_mse) in [(2.9, 0.22, 0.062_f64), (3.5, 0.34, 0.23)] {
        assert_near(mae(truth, [3.0, 2.9, 3.3, 3.1, last]), due_mae);
        assert_near(rmse(truth, [3.0, 2.9, 3.3, 3.1, last]), due_mse.sqrt());
    }
}

#[test]
fn r2_of_any_constant_truth_is_undefined() {
    assert_refused(r2([0.1; 3], [0.2; 3]), Undefined, "constant");
    assert_refused(r2([0.5; 3], [0.6; 3]), Undefined, "constant");
    assert_refused(r2(weighted([9.0, 0.1, 0.1], [0.0, 0.3, 0.7]), [0.2; 3]), Undefined, "constant");
    assert_refused(explained_variance([0.1; 3], [0.1; 3]), Undefined, "constant");
}

#[test]
fn r2_survives_a_large_offset() {
    assert_near(
        r2([1.0, 2.0, 3.0, 4.0].map(|y| y + 1e9), [1.0, 2.0, 3.0, 5.0].map(|p| p + 1e9)),
        0.8,
    );
}

#[test]
fn values_outside_a_domain_are_named() {
    assert_refused(mape([1.0, 0.0], [1.0, 1.0]), Undefined, "row 1");
    assert_refused(poisson_deviance([1.0, 0.0], [1.0, -1.0]), Undefined, "row 1");
    assert_refused(poisson_deviance([1.0, -1.0], [1.0, 1.0]), Undefined, "row 1");
    assert_refused(gamma_deviance([1.0, -1.0], [1.0, -1.0]), Undefined, "row 1");
    assert_refused(gamma_deviance([1.0, 0.0], [1.0, 1.0]), Undefined, "row 1");
    assert_refused(pinball_loss([1.0], [1.0], 1.5), Setting, "1.5");
    assert_near(poisson_deviance([0.0], [2.0]), 4.0);
}

#[test]
fn nan_is_an_error_unless_its_row_is_absent() {
    let predicted = [1.0, 2.0, f64::NAN];
    assert_refused(mse([1.0, 3.0, 2.0], predicted), Data, "row 2");
    assert_refused(median_absolute_error([1.0, 3.0, 2.0], predicted), Data, "row 2");
    assert_refused(explained_variance([1.0, 3.0, 2.0], predicted), Data, "row 2");
    assert_near(mse(weighted([1.0, 3.0, 2.0], [1.0, 1.0, 0.0]), predicted), 0.5);
}

#[test]
fn invalid_weights_are_refused_by_every_kind_of_metric() {
    for (weights, words) in [([2.0, -1.0], "row 1"), ([f64::NAN, 1.0], "row 0"), ([0.0; 2], "zero")]
    {
        assert_refused(mse(weighted([0.0, 0.0], weights), [1.0, 3.0]), Data, words);
        assert_refused(accuracy(weighted([0, 1], weights), [1, 1]), Data, words);
        assert_refused(confusion_matrix(weighted([0, 1], weights), [1, 1]), Data, words);
        assert_refused(roc_auc(weighted([0, 1], weights), [0.1, 0.2], 1), Data, words);
        assert_refused(log_loss(weighted([0, 1], weights), [[0.5; 2]; 2], [0, 1]), Data, words);
    }
}

#[test]
fn unequal_lengths_and_no_rows_state_the_sizes() {
    assert_refused(mse([0.0; 200], [0.0; 199]), Shape, "200 true values but 199");
    assert_refused(mse(weighted([0.0; 2], [1.0]), [0.0; 2]), Shape, "2 rows but 1 weights");
    assert_refused(mse([0.0; 0], [0.0; 0]), Shape, "0 rows");
    assert_refused(accuracy([0; 0], [0; 0]), Shape, "0 rows");
    assert_refused(roc_auc([0; 3], [0.0; 2], 0), Shape, "3 true values but 2");
    assert_refused(log_loss([0, 1], [[1.0]; 2], [0, 1]), Shape, "2 classes but 1 columns");
}

#[test]
fn large_inputs_give_the_same_bits_on_any_thread_count() {
    let mut random = Random::new(1, 0);
    let [y, p, w] = [(); 3].map(|()| Vec::from_iter((0..300_001).map(|_| random.uniform())));
    let labels: Vec<bool> = y.iter().map(|&y| y > 0.5).collect();
    let scores = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let auc = || roc_auc(weighted(&labels, &w), &p, true).unwrap();
        pool.install(|| (mae(weighted(&y, &w), &p).unwrap(), auc()))
    };
    assert_eq!(scores(1), scores(3));
    let errors: f64 = (0..y.len()).map(|row| w[row] * (y[row] - p[row]).abs()).sum();
    assert_near(Ok(scores(2).0), errors / w.iter().sum::<f64>());
}

#[test]
fn weighted_quantiles_are_those_of_repeated_values() {
    let mut random = Random::new(2, 0);
    for n in 1..60 {
        let values = Vec::from_iter((0..n).map(|_| random.below(20) as f64));
        let counts = Vec::from_iter((0..n).map(|row| random.below(4).max(usize::from(row == 0))));
        let mut copies = Vec::from_iter((0..n).flat_map(|row| vec![values[row]; counts[row]]));
        copies.sort_by(f64::total_cmp);
        let due = |level: f64| {
            let at = level * (copies.len() - 1) as f64;
            copies[at as usize] + at.fract() * (copies[at.ceil() as usize] - copies[at as usize])
        };
        let weights = |unit: f64| Vec::from_iter(counts.iter().map(|&count| count as f64 * unit));
        for mut sample in
            [Sample::new(values.clone(), Some(&weights(1.0))), Sample::new(copies.clone(), None)]
        {
            for level in [0.0, 0.1, 0.25, 0.5, 0.9, 1.0] {
                assert_near(Ok(sample.quantile(level).unwrap()), due(level));
            }
        }
        assert_eq!(Sample::new(values, Some(&weights(0.1))).median(), Some(due(0.5)));
    }
}

/// The index is also the mean over all pairs of rows of how far the higher prediction's truth exceeds
/// the other's, over the mean truth.
#[test]
fn the_gini_index_matches_a_sum_over_pairs() {
    use fitwright_core::metric::{Metric, Values};
    let mut random = Random::new(0, 0);
    let mut draw = |f: fn(f64) -> f64| Vec::from_iter((0..60).map(|_| f(random.uniform())));
    let (rates, exposure) = (draw(|u| 0.1 + (5.0 * u).floor() / 7.0), draw(|u| 0.1 + u));
    let (truth, weights) = (draw(|u| (4.0 * u * u).floor()), draw(|u| (3.0 * u).floor()));
    let by_pairs = |exposure: &[f64]| {
        let pair = |(i, j): (usize, usize)| {
            let sign = f64::from(rates[i].total_cmp(&rates[j]) as i8);
            sign * weights[i] * truth[i] * weights[j] * exposure[j]
        };
        let total = |of: &[f64]| of.iter().zip(&weights).map(|(v, w)| v * w).sum::<f64>();
        (0..3600).map(|at| pair((at / 60, at % 60))).sum::<f64>() / total(&truth) / total(exposure)
    };
    assert_near(gini(weighted(&truth, &weights), &rates), by_pairs(&[1.0; 60]));
    let predicted =
        rates.iter().zip(&exposure).map(|(rate, e)| (rate.ln() + e.ln()).exp()).collect();
    let rows = Values {
        truth: truth.clone(),
        predicted,
        weights: Some(weights.clone()),
        exposure: Some(exposure.clone()),
    };
    assert_near(Gini.measure(&rows), by_pairs(&exposure));
    assert_refused(gini([0.0, 0.0], [1.0, 2.0]), Undefined, "every truth is 0");
    assert_refused(gini([1.0, -1.0], [1.0, 2.0]), Undefined, "row 1");
}

#[test]
fn the_tweedie_deviance_has_its_closed_form() {
    // With a power of 1.5 the unit deviance is 4·(√y − √p)² / √p.
    assert_near(deviance([0.0, 9.0], [4.0, 1.0], Family::Tweedie(1.5)), 12.0);
    assert_refused(deviance([0.0], [1.0], Family::Tweedie(2.5)), Undefined, "row 0");
    assert_refused(deviance([1.0], [1.0], Family::Tweedie(0.5)), Setting, "0.5");
}
