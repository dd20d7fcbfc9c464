use fitwright_core::ErrorKind::*;
use fitwright_core::Random;
use fitwright_metrics::*;

use crate::{assert_near, assert_refused};

#[test]
fn ties_and_weights_count_exactly_in_any_row_order() {
    let mut y = [1, 0, 1, 1, 0, 0, 1, 0];
    let mut scores = [0.9, 0.9, 0.6, 0.6, 0.6, 0.3, 0.3, 0.1];
    let mut cases = [
        ([1.0; 8], 5.0 / 8.0, 159.0 / 280.0),
        ([2.0, 1.0, 0.0, 3.0, 1.0, 2.0, 1.0, 4.0], 79.0 / 96.0, 214.0 / 315.0),
        ([0.0, 0.0, 0.0, 3.0, 1.0, 2.0, 1.0, 4.0], 7.0 / 8.0, 79.0 / 112.0),
    ];
    for _ in 0..8 {
        assert_near(roc_auc(y, scores, 1), cases[0].1);
        assert_near(average_precision(y, scores, 1), cases[0].2);
        for (weights, auc, precision) in &mut cases {
            for unit in [1.0, 1e-200, 1e200] {
                let truth = || weighted(y, weights.map(|weight| weight * unit));
                assert_near(roc_auc(truth(), scores, 1), *auc);
                assert_near(average_precision(truth(), scores, 1), *precision);
            }
            weights.rotate_left(3);
        }
        y.rotate_left(3);
        scores.rotate_left(3);
    }
    assert_near(roc_auc([1, 0, 0, 0, 0], [0.4; 5], 1), 0.5);
    assert_near(average_precision([1, 0, 0, 0, 0], [0.4; 5], 1), 0.2);
}

#[test]
fn one_class_is_undefined_and_nan_is_an_error() {
    assert_refused(roc_auc([0; 3], [0.2, 0.5, 0.7], 1), Undefined, "no row is of class 1");
    assert_refused(roc_curve([1; 3], [0.2, 0.5, 0.7], 1), Undefined, "every row");
    assert_refused(average_precision([0; 3], [0.2, 0.5, 0.7], 1), Undefined, "no row");
    assert_refused(roc_auc([0, 1], [0.2, f64::NAN], 1), Data, "row 1");
    assert_refused(roc_auc_ovo([0, 1], [[0.2, 0.8], [f64::NAN; 2]], [0, 1]), Data, "row 1");
}

#[test]
fn a_class_without_rows_is_left_out_of_the_mean() {
    let scores = [[0.9, 0.0, 0.1], [0.4, 0.3, 0.3], [0.5, 0.0, 0.5]];
    assert_near(roc_auc_ovr([0, 0, 2], scores, [0, 1, 2], Average::Macro), 0.75);
    assert_near(roc_auc_ovo([0, 0, 2], scores, [0, 1, 2]), 0.75);
}

/// The area, and the distinct scores from the highest down, by a comparison sort.
fn plain_auc(y: &[bool], scores: &[f64], weights: &[f64]) -> (f64, Vec<f64>) {
    let mut rows = Vec::from_iter((0..y.len()).filter(|&row| weights[row] > 0.0));
    rows.sort_by(|&a, &b| scores[b].partial_cmp(&scores[a]).unwrap());
    let (mut positive, mut negative, mut wins, mut distinct) = (0.0, 0.0, 0.0, Vec::new());
    for tied in rows.chunk_by(|&a, &b| scores[a] == scores[b]) {
        let mass =
            |class| tied.iter().filter(|&&r| y[r] == class).map(|&r| weights[r]).sum::<f64>();
        wins += mass(false) * (positive + mass(true) / 2.0);
        (positive, negative) = (positive + mass(true), negative + mass(false));
        distinct.push(scores[tied[0]]);
    }
    (wins / (positive * negative), distinct)
}

#[test]
fn the_bucket_sort_agrees_with_a_plain_one_on_any_distribution() {
    let shapes: [fn(f64) -> f64; 7] = [
        |z| z,
        |z| 1.0 / (1.0 + (-20.0 * z).exp()),
        |z| z.round(),
        |z| 1e9 + z * 1e-4,
        |z| (z * 300.0).sinh(),
        |z| if z > 2.5 { 1e300 } else { z * 1e-310 },
        |z| -0.75 + z * 1e-9,
    ];
    let mut random = Random::new(3, 0);
    for (at, shape) in shapes.into_iter().enumerate() {
        for n in [40, 3000, if at == 3 { 540_000 } else { 50_000 }] {
            let y = Vec::from_iter((0..n).map(|_| random.uniform() < 0.4));
            let scores = Vec::from_iter(y.iter().map(|&y| shape(random.normal() + f64::from(y))));
            let weights = Vec::from_iter((0..n).map(|_| random.below(4) as f64));
            assert_near(roc_auc(&y, &scores, true), plain_auc(&y, &scores, &vec![1.0; n]).0);
            let (area, distinct) = plain_auc(&y, &scores, &weights);
            assert_near(roc_auc(weighted(&y, &weights), &scores, true), area);
            let curve = roc_curve(weighted(&y, &weights), &scores, true).unwrap();
            assert!(curve.thresholds[1..] == distinct, "shape {at}, {n} rows");
        }
    }
}

#[test]
fn the_area_under_a_curve_is_the_same_in_either_direction() {
    assert_near(area_under([0.0, 1.0, 3.0], [0.0, 2.0, 2.0]), 5.0);
    assert_near(area_under([3.0, 1.0, 0.0], [2.0, 2.0, 0.0]), 5.0);
    assert_refused(area_under([0.0, 2.0, 1.0], [1.0; 3]), Data, "only rise");
}

#[test]
fn lift_shares_out_the_rows_that_tie_at_the_edge() -> fitwright_core::Result<()> {
    use fitwright_core::metric::{Metric, Scores};
    let second = [0.9, 0.5, 0.5, 0.2, 0.1];
    let rows = Scores {
        classes: vec!["no".into(), "yes".into()],
        truth: vec![1, 1, 0, 0, 0],
        scores: ndarray::Array2::from_shape_fn((5, 2), |(row, k)| second[row] * [-1.0, 1.0][k]),
        weights: None,
    };
    // The top two rows hold 1.5 of the 2 positives, where chance would give 0.8.
    for (share, due) in [(0.2, 2.5), (0.4, 1.5 / 0.8), (1.0, 1.0)] {
        assert!((Lift(share).measure(&rows)? - due).abs() < 1e-12);
    }
    Ok(())
}
