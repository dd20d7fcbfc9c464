//! What must not change a model: threads, storage and saving.

use fitwright_boost::BoostRegressorModel;
use fitwright_boost::prelude::*;
use fitwright_core::{Random, SparseRows};
use fitwright_metrics::Mse;
use ndarray::{Array2, ShapeBuilder, s};

use crate::common::*;

fn assert_same_on_any_threads<M: PartialEq + Send>(fit: impl Fn() -> M + Sync) {
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(&fit)
    };
    let alone = on(1);
    assert!(alone == on(2) && alone == on(4));
}

#[test]
fn threads_change_no_bit() {
    assert_same_on_any_threads(|| {
        BoostRegressor::new().learning_rate(0.3).subsample(0.6).fit(&smooth()).unwrap()
    });
    // Enough rows for several shards and narrow cells.
    let data = noisy(70_000, 300, 0).with_categories([2]).unwrap();
    let weights: Vec<f64> = (0..70_000).map(|row| 1.5 + f64::from(row).sin()).collect();
    let weighted = data.clone().with_weights(weights).unwrap();
    let booster = BoostRegressor::new().n_estimators(3).max_leaves(20).max_features(0.6);
    assert_same_on_any_threads(|| booster.clone().subsample(0.8).fit(&data).unwrap());
    assert_same_on_any_threads(|| booster.clone().loss(Loss::Huber(0.3)).fit(&weighted).unwrap());
    assert_same_on_any_threads(|| {
        BoostClassifier::new().n_estimators(2).fit(&labelled(&weighted, 3)).unwrap()
    });
}

#[test]
fn rows_outside_the_sample_get_the_scores_that_the_trees_predict() {
    let data = noisy(70_000, 1000, 0);
    let model = BoostRegressor::new().n_estimators(4).subsample(0.3).fit(&data).unwrap();
    assert_close(&[model.score(&data, Mse).unwrap()], &model.history().training()[4..], 1e-12);
}

#[test]
fn of_two_equal_columns_the_first_is_used() {
    let data = table(200, |i| ([i as f64; 2], f64::from(i >= 100)));
    assert_eq!(plain(5, 1).fit(&data).unwrap().split_counts(), [5, 0]);
}

#[test]
fn memory_layout_changes_no_bit() {
    let (x, y) = (array(&smooth()), smooth().targets());
    let mut by_column = Array2::zeros(x.dim().f());
    by_column.assign(&x);
    let reversed = x.slice(s![..;-1, ..]).as_standard_layout().into_owned();
    let mut padded = Array2::from_elem((400, 6), -7.0);
    padded.slice_mut(s![..;2, ..3;2]).assign(&x);
    let due = fitted(&plain(10, 3), &smooth());
    for view in [by_column.view(), reversed.slice(s![..;-1, ..]), padded.slice(s![..;2, ..3;2])] {
        assert_eq!(fitted(&plain(10, 3), &Dataset::new(view, &y).unwrap()), due);
    }
}

#[test]
fn sparse_features_give_the_trees_of_dense_ones() {
    let mut random = Random::new(0, 0);
    let dense =
        Array2::from_shape_fn((6000, 70), |(_, column)| match random.below(4 + 4 * column) {
            0 if column % 9 == 1 => f64::NAN,
            0..3 => (3.0 * random.normal()).round(),
            _ => 0.0,
        });
    let signal = |row: ndarray::ArrayView1<'_, f64>| row.iter().map(|v| v.max(-1.0)).sum();
    let y: Vec<f64> = dense.outer_iter().map(signal).collect();
    let (mut offsets, mut columns, mut values) = (vec![0], vec![], vec![]);
    for row in dense.outer_iter() {
        for (column, &value) in (0..).zip(row).filter(|&(_, &value)| value != 0.0) {
            columns.push(column);
            values.push(value);
        }
        offsets.push(values.len());
    }
    let sparse = Dataset::new(SparseRows::new(70, offsets, columns, values).unwrap(), &y).unwrap();
    let booster = BoostRegressor::new().n_estimators(5).max_features(0.7).subsample(0.9);
    let model = booster.fit(&sparse).unwrap();
    assert_eq!(model, booster.fit(&Dataset::new(&dense, &y).unwrap()).unwrap());
    assert_close(&[model.score(&sparse, Mse).unwrap()], &model.history().training()[5..], 1e-9);
}

#[test]
fn saving_changes_no_prediction() {
    let gaps = table(200, |i| {
        let (at, is_gap) = (i as f64, i % 5 == 0);
        (
            [(at + 1.0) / 7.0, if is_gap { f64::NAN } else { 1.0 / (at + 3.0) }],
            at / 3.0 + 10.0 * f64::from(is_gap),
        )
    });
    let gaps = gaps.with_names(["mass [kg], \"net\"", "größe:<5"]).unwrap();
    let only_gaps = step_as(|_, y| (if y == 0.0 { 1.0 } else { f64::NAN }, y));
    let folder = tempfile::tempdir().unwrap();
    for (booster, data) in
        [(plain(20, 3), gaps), (plain(5, 1), only_gaps), crate::rounds::overshooting()]
    {
        let (model, path, x) =
            (booster.fit(&data).unwrap(), folder.path().join("model.fw"), array(&data));
        model.save(&path).unwrap();
        let from_json = serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
        let between = (&x.slice(s![1.., ..]) + &x.slice(s![..-1, ..])) / 2.0;
        for loaded in [BoostRegressorModel::load(&path).unwrap(), from_json] {
            assert_eq!(loaded, model);
            for x in [&x, &x.mapv(f64::next_up), &x.mapv(f64::next_down), &between] {
                assert_eq!(loaded.predict(x).unwrap(), model.predict(x).unwrap());
            }
        }
    }
}
