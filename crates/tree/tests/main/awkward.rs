//! Inputs on which trees are known to go wrong.

use fitwright_metrics::prelude::*;
use fitwright_tree::Rule;
use fitwright_tree::prelude::*;
use ndarray::{Array2, ShapeBuilder, s};

use crate::common::{assert_close, assert_refused, bits, column, regressors, smooth, step};

/// Fits every regressor on `y` under `map`, and checks the predictions once it is undone.
#[track_caller]
fn assert_learnt(
    x: &[[f64; 1]],
    y: &[f64],
    weight: f64,
    (factor, offset): (f64, f64),
) -> Result<()> {
    let mapped: Vec<f64> = y.iter().map(|y| y * factor + offset).collect();
    let data = Dataset::new(x, mapped)?.with_weights(vec![weight; y.len()])?;
    let predicted = regressors().map(|one| one.fit(&data).unwrap().predict(x).unwrap());
    let [tree, forest, extra] = predicted.map(|predicted| (predicted - offset) / factor);
    assert_close(&tree, y, 1e-9);
    assert!(r2(y, &forest)? >= 0.98 && r2(y, &extra)? >= 0.98);
    Ok(())
}

const PLAIN: (f64, f64) = (1.0, 0.0);

#[test]
fn only_the_order_of_a_column_matters() -> Result<()> {
    let either = |low: f64, high: f64| column(200, move |i| if i < 100.0 { low } else { high });
    for x in [
        column(200, |i| 1.7e9 + i),
        column(200, |i| 1.7e12 + i),
        either(20_270_103.0, 20_270_104.0),
        column(200, |i| i * 1e-10),
        column(200, |i| i * 1e-40),
        either(1.0 + f64::EPSILON, 1.0 + 2.0 * f64::EPSILON),
        either(1.6e308, 1.7e308),
        either(-1.7e308, 1.7e308),
        either(0.0, f64::INFINITY),
    ] {
        assert_learnt(&x, &step(), 1.0, PLAIN)?;
        let stump = TreeRegressor::new().fit(&Dataset::new(&x, step())?)?;
        let rule = stump.tree().root().split().map(|split| split.rule);
        assert!(matches!(rule, Some(Rule::AtMost(threshold)) if threshold.is_finite()));
    }
    assert_learnt(&either(f64::NEG_INFINITY, f64::INFINITY), &step(), 1.0, PLAIN)
}

#[test]
fn a_value_at_the_threshold_goes_left() -> Result<()> {
    let model = TreeRegressor::new().fit(&Dataset::new([[0.1], [0.2]], [0.0, 1.0])?)?;
    let Rule::AtMost(threshold) = model.tree().root().split().unwrap().rule else { panic!() };
    assert_eq!(model.predict([[threshold], [threshold.next_up()]])?.to_vec(), [0.0, 1.0]);
    Ok(())
}

#[test]
fn the_units_of_targets_and_weights_do_not_matter() -> Result<()> {
    let x = column(200, |i| i);
    for map in [(1e-4, 0.0), (1e-9, 0.0), (1e30, 0.0), (1e300, 0.0), (1e-300, 0.0), (1.0, 1e9)] {
        assert_learnt(&x, &step(), 1.0, map)?;
    }
    for weight in [1.0 / 200.0, 1e-6, 1e-300, 1e300] {
        assert_learnt(&x, &step(), weight, PLAIN)?;
        let labels: Vec<bool> = step().iter().map(|&y| y > 0.0).collect();
        let data = Dataset::new(&x, labels)?.with_weights(vec![weight; 200])?;
        let tree = TreeClassifier::new().criterion(Criterion::Entropy).fit(&data)?;
        assert_eq!((tree.tree().n_leaves(), tree.score(&data, Accuracy)?), (2, 1.0));
        assert!(ForestClassifier::new().fit(&data)?.score(&data, Accuracy)? >= 0.99);
    }
    Ok(())
}

#[test]
fn one_very_heavy_row_hides_no_others() -> Result<()> {
    for heavy in [1e5, 1e30] {
        let weights: Vec<f64> = (0..200).map(|i| if i == 0 { heavy } else { 1.0 }).collect();
        let data = Dataset::new(column(200, |i| f64::from(i >= 100.0)), step())?;
        for estimator in regressors() {
            let model = estimator.fit(&data.clone().with_weights(&weights)?)?;
            assert_close(&model.predict([[0.0], [1.0]])?, &[0.0, 1.0], 1e-12);
        }
    }
    Ok(())
}

#[test]
fn zero_weight_rows_do_not_move_thresholds() -> Result<()> {
    let (x, y) = smooth();
    let weights: Vec<f64> = (0..200).map(|i| f64::from(i % 4 != 0)).collect();
    let kept: Vec<usize> = (0..200).filter(|i| i % 4 != 0).collect();
    let mut moved = x.clone();
    moved.slice_mut(s![..;4, ..]).fill(1000.0);
    let dropped = Dataset::new(&x, &y)?.take_rows(&kept)?;
    for estimator in
        regressors().into_iter().chain([TreeRegressor::new().min_samples_leaf(0.1).boxed()])
    {
        let expected = estimator.fit(&dropped)?.predict(&x)?;
        for features in [&x, &moved] {
            let data = Dataset::new(features, &y)?.with_weights(&weights)?;
            assert_eq!(estimator.fit(&data)?.predict(&x)?, expected);
        }
    }
    Ok(())
}

#[test]
fn weights_count_as_repeated_rows() -> Result<()> {
    let stump = TreeRegressor::new().max_depth(1);
    let data = Dataset::new(column(5, |i| i), [0.0, 2.0, 5.0, 6.0, 10.0])?;
    assert_close(&stump.fit(&data)?.predict(&data)?, &[1.0, 1.0, 7.0, 7.0, 7.0], 1e-12);
    let data = data.with_weights([1.0, 1.0, 1.0, 1.0, 6.0])?;
    assert_close(&stump.fit(&data)?.predict(&data)?, &[3.25, 3.25, 3.25, 3.25, 10.0], 1e-12);

    let data = Dataset::new(column(6, |i| i), [4.0, 0.0, 7.0, 2.0, 9.0, 3.0])?;
    let data = data.with_weights([2.0, 5.0, 1.0, 4.0, 1.0, 3.0])?;
    let model = stump.criterion(Criterion::AbsoluteError).fit(&data)?;
    assert_eq!(model.tree().root().split().unwrap().rule, Rule::AtMost(1.5));
    assert_eq!(16.0 * model.score(&data, Mae)?, 22.0);

    let (x, y) = smooth();
    let data = Dataset::new(&x, y)?;
    let repeated: Vec<usize> = (0..200).flat_map(|i| vec![i; 1 + i % 3]).collect();
    let weights: Vec<f64> = (0..200).map(|i| f64::from(1 + i % 3)).collect();
    let tree = TreeRegressor::new().max_depth(5);
    let expected = tree.fit(&data.take_rows(&repeated)?)?.predict(&x)?;
    assert_close(&tree.fit(&data.with_weights(weights)?)?.predict(&x)?, &expected.to_vec(), 1e-12);
    Ok(())
}

#[test]
fn a_value_first_missing_in_prediction_follows_the_heavier_child() -> Result<()> {
    let x = column(200, |i| i + 1.0);
    for (edge, expected) in [(50.0, 1.0), (150.0, 0.0)] {
        let data = Dataset::new(&x, x.iter().map(|[x]| f64::from(*x > edge)).collect::<Vec<_>>())?;
        for estimator in &regressors()[..2] {
            assert_eq!(estimator.fit(&data)?.predict_one(&[f64::NAN])?, expected);
        }
    }
    Ok(())
}

#[test]
fn being_missing_is_learnt_from() -> Result<()> {
    assert_learnt(&column(200, |i| if i < 100.0 { 1.0 } else { f64::NAN }), &step(), 1.0, PLAIN)?;
    let y: Vec<f64> = (0..200).map(|i| f64::from((50..150).contains(&i))).collect();
    assert_learnt(&column(200, |i| if i < 150.0 { i } else { f64::NAN }), &y, 1.0, PLAIN)?;
    let y: Vec<f64> = (0..200).map(|i| if i < 150 { 10.0 } else { f64::NAN }).collect();
    assert_refused(Dataset::new(column(200, |i| i), y), ErrorKind::Data, &["target", "row 150"]);
    Ok(())
}

#[test]
fn levels_are_matched_by_name_and_unseen_ones_are_all_alike() -> Result<()> {
    let y: Vec<f64> = (0..300).map(|i| f64::from(10 + i % 3 * 10)).collect();
    let data = Dataset::new(column(300, |i| i % 3.0), y)?.with_levels(0, ["ash", "elm", "oak"])?;
    let known = Features::new([[0.0], [1.0]])?.with_levels(0, ["oak", "elm"])?;
    let unseen =
        Features::new(column(4, |i| i))?.with_levels(0, ["alder", "birch", "fir", "yew"])?;
    for estimator in regressors() {
        let model = estimator.fit(&data)?;
        assert_close(&model.predict(&known)?, &[30.0, 20.0], 1e-12);
        assert_close(&model.predict(&unseen)?, &[model.predict_one(&[f64::NAN])?; 4], 0.0);
    }
    let weights: Vec<f64> = (0..300).map(|i| if i % 3 == 1 { 5.0 } else { 1.0 }).collect();
    let model = TreeRegressor::new().fit(&data.with_weights(weights)?)?;
    assert_close(&model.predict(&unseen)?, &[20.0; 4], 0.0);
    Ok(())
}

#[test]
fn the_layout_in_memory_changes_no_bit() -> Result<()> {
    let (x, y) = smooth();
    let mut by_column = Array2::zeros((200, 2).f());
    by_column.assign(&x);
    let reversed = x.slice(s![..;-1, ..]).as_standard_layout().into_owned();
    let mut wide = Array2::from_elem((400, 6), -7.0);
    wide.slice_mut(s![..;2, ..3;2]).assign(&x);
    wide.slice_mut(s![..;2, 5]).assign(&ndarray::aview1(&y));
    for estimator in regressors() {
        let expected = bits(&estimator.fit(&Dataset::new(&x, &y)?)?.predict(&x)?);
        for view in [by_column.view(), reversed.slice(s![..;-1, ..]), wide.slice(s![..;2, ..3;2])] {
            let model = estimator.fit(&Dataset::new(view, wide.slice(s![..;2, 5]))?)?;
            assert_eq!(bits(&model.predict(view)?), expected);
        }
    }
    Ok(())
}

#[test]
fn balancing_takes_account_of_row_weights() -> Result<()> {
    let data = Dataset::new([[0.0]; 4], [0, 0, 0, 1])?.with_weights([1.0, 1.0, 1.0, 9.0])?;
    let x = column(60, |i| i);
    let weights: Vec<f64> = (0..60).map(|i| f64::from(i % 3 != 1)).collect();
    let lacking =
        Dataset::new(&x, (0..60).map(|i| i % 3).collect::<Vec<_>>())?.with_weights(weights)?;
    for class_weight in [ClassWeight::Uniform, ClassWeight::Balanced] {
        for estimator in [
            TreeClassifier::new().class_weight(class_weight.clone()).boxed(),
            ForestClassifier::new().class_weight(class_weight.clone()).boxed(),
            ExtraTreesClassifier::new().class_weight(class_weight.clone()).boxed(),
        ] {
            assert_close(estimator.fit(&lacking)?.predict_proba(&x)?.column(1), &[0.0; 60], 0.0);
            if class_weight == ClassWeight::Balanced {
                assert_close(&estimator.fit(&data)?.predict_proba([[0.0]])?, &[0.5, 0.5], 1e-12);
            }
        }
    }
    Ok(())
}

#[test]
fn a_class_absent_from_a_fold_keeps_its_column() -> Result<()> {
    let data = Dataset::new([[0.0]; 8], [0, 1, 2, 2, 0, 0, 2, 2])?;
    let (tree, folds) = (TreeClassifier::new(), || ContiguousKFold::new(2));
    let expected = [[0.5, 0.0, 0.5].repeat(4), [0.25, 0.25, 0.5].repeat(4)].concat();
    assert_close(&cross_predict_proba(&tree, &data, folds())?, &expected, 0.0);
    let losses = cross_validate(&tree, &data, folds(), LogLoss)?.test();
    assert!(losses.values()[0] > 5.0);
    assert_close(&losses.values()[1..], &[1.039_720_770_840], 1e-11);
    Ok(())
}

#[test]
fn ties_go_to_the_first_class_and_the_first_column() -> Result<()> {
    for labels in [["b", "a", "b", "a"], ["a", "b", "a", "b"]] {
        let model = TreeClassifier::new().fit(&Dataset::new([[0.0]; 4], labels)?)?;
        assert_eq!((model.predict_one(&[0.0])?, model.predict([[0.0]])?[0]), ("a", "a"));
    }
    let twice = Dataset::new(Array2::from_shape_fn((200, 2), |(i, _)| i as f64), step())?;
    assert_eq!(TreeRegressor::new().fit(&twice)?.importances(), [1.0, 0.0]);
    let shares = ForestRegressor::new().fit(&twice)?.importances();
    assert_close(&shares, &[0.5, 0.5], 0.2);
    assert_eq!(ForestRegressor::new().fit(&twice)?.importances(), shares);
    Ok(())
}

#[test]
fn bad_weights_and_shapes_are_refused() -> Result<()> {
    let data = Dataset::new(column(200, |i| i), step())?;
    for (row, weight) in [(2, -1.0), (7, f64::NAN)] {
        let mut weights = vec![1.0; 200];
        weights[row] = weight;
        let words = ["weights", &format!("row {row}")];
        assert_refused(data.clone().with_weights(weights), ErrorKind::Data, &words);
    }
    let nothing = TreeClassifier::new().class_weight(ClassWeight::of([(1, 0.0)]));
    assert_refused(
        nothing.fit(&Dataset::new([[0.0]], [1])?),
        ErrorKind::Data,
        &["weights", "zero"],
    );
    assert_refused(
        Dataset::new(column(200, |i| i), &step()[1..]),
        ErrorKind::Shape,
        &["200", "199"],
    );
    assert_refused(data.take_rows(&[]), ErrorKind::Shape, &["0 rows"]);
    let (x, y) = smooth();
    for estimator in regressors() {
        let model = estimator.fit(&Dataset::new(&x, &y)?)?;
        assert_refused(model.predict([[1.0]]), ErrorKind::Shape, &["2 columns", "has 1"]);
        assert_refused(model.predict_one(&[1.0]), ErrorKind::Shape, &["2 columns", "has 1"]);
        assert!(model.predict(Array2::<f64>::zeros((0, 2)))?.is_empty());
        let no_columns = Dataset::new(Array2::<f64>::zeros((4, 0)), [3.0; 4])?;
        let model = estimator.fit(&no_columns)?;
        assert_eq!((model.predict(&no_columns)?[0], model.predict_one(&[])?), (3.0, 3.0));
    }
    for seed in 0..100 {
        let model = ForestRegressor::new().n_estimators(5).seed(seed).fit(&data)?;
        assert_eq!(model.predict_one(&[199.0])?, 1.0);
    }
    Ok(())
}

#[test]
fn any_labels_will_do() -> Result<()> {
    let x = column(200, |i| i);
    let labels: Vec<u8> = step().iter().map(|&y| if y > 0.0 { 7 } else { 3 }).collect();
    for estimator in [TreeClassifier::new().boxed(), ForestClassifier::new().boxed()] {
        let model = estimator.fit(&Dataset::new(&x, &labels)?)?;
        assert_eq!(model.predict([[0.0], [199.0]])?.to_vec(), [3, 7]);
        let model = estimator.fit(&Dataset::new(&x, vec![1; 200])?)?;
        assert_close(&model.predict_proba([[5.0]])?, &[1.0], 0.0);
    }
    Ok(())
}
