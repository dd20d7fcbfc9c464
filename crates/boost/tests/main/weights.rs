//! Row weights.

use fitwright_boost::prelude::*;
use fitwright_metrics::{Accuracy, BrierScore};

use crate::common::*;

#[test]
fn tiny_weights_do_not_stop_learning() {
    for weight in [1.0 / 200.0, 1e-6, 1e-200] {
        let data = step().with_weights(vec![weight; 200]).unwrap();
        learnt_by_default(&data);
        let data = labelled(&data, 2);
        let model = BoostClassifier::new().fit(&data).unwrap();
        assert_eq!(model.score(&data, Accuracy).unwrap(), 1.0);
        assert!(model.score(&data, BrierScore).unwrap() < 0.005);
    }
}

#[test]
fn one_very_heavy_row_leaves_pure_groups_pure() {
    let weights: Vec<f64> = (0..200).map(|row| if row == 0 { 1e5 } else { 1.0 }).collect();
    let model = learnt_by_default(&step_as(|_, y| (y, y)).with_weights(weights).unwrap());
    assert_close(&model.predict([[0.0], [1.0]]).unwrap().to_vec(), &[0.0, 1.0], 1e-3);
}

#[test]
fn rows_of_weight_zero_are_absent() {
    let weights: Vec<f64> = (0..200).map(|row| f64::from(row % 4 != 0)).collect();
    let kept =
        smooth().take_rows(&(0..200).filter(|row| row % 4 != 0).collect::<Vec<_>>()).unwrap();
    let mut x = array(&smooth());
    x.slice_mut(ndarray::s![..;4, ..]).fill(1000.0);
    let booster = BoostRegressor::new().learning_rate(0.3);
    let due = fitted(&booster, &kept);
    for data in [smooth(), Dataset::new(x, smooth().targets()).unwrap()] {
        let model = booster.fit(&data.with_weights(weights.clone()).unwrap()).unwrap();
        assert_close(&model.predict(&kept).unwrap().to_vec(), &due, 1e-9);
    }
}

#[test]
fn weights_move_the_split() {
    let data = table(5, |i| ([i as f64], [0.0, 2.0, 5.0, 6.0, 10.0][i]));
    let stump = plain(1, 1).learning_rate(1.0);
    assert_close(&fitted(&stump, &data), &[1.0, 1.0, 7.0, 7.0, 7.0], 1e-12);
    let weighted = data.with_weights([1.0, 1.0, 1.0, 1.0, 6.0]).unwrap();
    assert_close(&fitted(&stump, &weighted), &[3.25, 3.25, 3.25, 3.25, 10.0], 1e-12);
    let model = stump.fit(&weighted).unwrap();
    let nodes = model.ensemble().trees().next().unwrap().0.nodes();
    assert_eq!(
        nodes.map(|n| (n.weight(), n.rows())).collect::<Vec<_>>(),
        [(10.0, 5), (4.0, 4), (6.0, 1)]
    );
}

#[test]
fn weights_equal_repeated_rows_under_every_loss() {
    let data =
        smooth().with_targets(smooth().y().iter().map(|y| y + 1.0).collect::<Vec<_>>()).unwrap();
    let rows: Vec<usize> = (0..200).flat_map(|row| std::iter::repeat_n(row, 1 + row % 3)).collect();
    let weights: Vec<f64> = (0..200).map(|row| f64::from(1 + row % 3)).collect();
    let (repeated, weighted) =
        (data.take_rows(&rows).unwrap(), data.with_weights(weights).unwrap());
    for loss in [
        Loss::Squared,
        Loss::Absolute,
        Loss::Huber(0.5),
        Loss::Quantile(0.75),
        Loss::Poisson,
        Loss::Gamma,
    ] {
        let booster = BoostRegressor::new().n_estimators(20).min_samples_leaf(1).loss(loss);
        let found = booster.fit(&weighted).unwrap().predict(&repeated).unwrap();
        assert_close(&found.to_vec(), &fitted(&booster, &repeated), 1e-6);
    }
}

#[test]
fn bad_rows_never_reach_the_trees() {
    let fit = |data: Result<Numbers>| BoostRegressor::new().fit(&data?);
    let with_weight = |w: f64| step().with_weights([vec![1.0; 199], vec![w]].concat());
    assert_refused(fit(with_weight(-1.0)), ErrorKind::Data, "row 199");
    assert_refused(fit(with_weight(f64::NAN)), ErrorKind::Data, "row 199");
    assert_refused(fit(step().with_weights(vec![0.0; 200])), ErrorKind::Data, "weights");
    assert_refused(fit(step().with_targets(vec![0.0; 199])), ErrorKind::Shape, "199");
    assert_refused(fit(step().take_rows(&[])), ErrorKind::Shape, "0 rows");
    let gap = [vec![10.0; 150], vec![f64::NAN; 50]].concat();
    assert_refused(fit(step().with_targets(gap)), ErrorKind::Data, "row 150");
    assert_refused(
        plain(1, 1).fit(&smooth()).unwrap().predict(&step()),
        ErrorKind::Shape,
        "2 columns",
    );
}
