//! Every split of a tree, against trying them all.

use fitwright_core::{Random, Task};
use fitwright_tree::prelude::*;
use fitwright_tree::{Rule, Split};
use ndarray::Array2;

use crate::common::{assert_close, classes, mixed, to_sparse};

/// The weighted loss of some targets with their weights, from its definition.
fn loss(criterion: Criterion, rows: &[(f64, f64)]) -> f64 {
    let total = |of: &dyn Fn(f64) -> f64| rows.iter().map(|&(y, w)| w * of(y)).sum::<f64>();
    let weight = total(&|_| 1.0);
    let shares = (0..4).map(|class| total(&|y| f64::from(y == f64::from(class))) / weight);
    match criterion {
        Criterion::Gini => weight * (1.0 - shares.map(|p| p * p).sum::<f64>()),
        Criterion::Entropy => {
            -weight * shares.filter(|&p| p > 0.0).map(|p| p * p.log2()).sum::<f64>()
        }
        Criterion::SquaredError => {
            let mean = total(&|y| y) / weight;
            total(&|y| (y - mean).powi(2))
        }
        _ => rows.iter().map(|&(at, _)| total(&|y| (y - at).abs())).fold(f64::MAX, f64::min),
    }
}

/// `sets_are_exact` says whether category splits are promised to be the best.
fn assert_best<T: Task>(
    model: &TreeModel<T>,
    data: &Dataset<'_, T>,
    y: &[f64],
    (criterion, min_leaf, sets_are_exact): (Criterion, usize, bool),
) -> Result<()> {
    let (x, paths) = (data.features().to_array()?, model.decision_paths(data)?);
    for node in model.tree().nodes() {
        let rows: Vec<usize> = (0..y.len()).filter(|&r| paths[r].contains(&node.index())).collect();
        assert_eq!(node.rows(), rows.len());
        let loss_of = |rows: &[usize]| {
            loss(criterion, &rows.iter().map(|&r| (y[r], data.weight(r))).collect::<Vec<_>>())
        };
        let whole = loss_of(&rows);
        let gain = |split: Split<'_>| {
            let goes_left = |&&row: &&usize| split.goes_left(x[[row, split.column]]);
            let (left, right): (Vec<usize>, Vec<usize>) = rows.iter().partition(goes_left);
            let is_allowed = left.len().min(right.len()) >= min_leaf;
            is_allowed.then(|| whole - loss_of(&left) - loss_of(&right))
        };
        let mut gains = Vec::new();
        for (column, missing_left) in itertools::iproduct!(0..x.ncols(), [false, true]) {
            let of = |rule: Rule<'_>| gain(Split { column, rule, missing_left, gain: 0.0 });
            if column > 0 {
                let thresholds = rows.iter().map(|&row| x[[row, column]]).filter(|t| !t.is_nan());
                gains.extend(thresholds.filter_map(|threshold| of(Rule::AtMost(threshold))));
            } else if sets_are_exact {
                let set = |bits: u32| (0..5).filter(|l| bits >> l & 1 == 1).collect::<Vec<_>>();
                gains.extend((0..32).filter_map(|bits| of(Rule::OneOf(&set(bits)))));
            }
        }
        match node.split() {
            Some(split) => {
                assert_close([&gain(split).unwrap()], &[split.gain], 1e-9);
                assert!(gains.iter().all(|&other| other <= split.gain + 1e-9), "{node:?}");
            }
            None => assert!(gains.is_empty() || whole < 1e-12, "{node:?} could be split"),
        }
    }
    Ok(())
}

#[test]
fn no_split_is_better_than_the_one_made() -> Result<()> {
    for seed in 0..24 {
        let mut random = Random::new(seed, 1);
        let mut data = mixed(4 + random.below(if seed % 6 == 0 { 150 } else { 40 }), 5, seed)?;
        if seed % 2 == 1 {
            let weights: Vec<_> = data.y().iter().map(|_| 0.1 + 3.0 * random.uniform()).collect();
            data = data.with_weights(weights)?;
        }
        let min_leaf = [1, 1, 3][random.below(3)];
        for criterion in [Criterion::SquaredError, Criterion::AbsoluteError] {
            let estimator = TreeRegressor::new().criterion(criterion).min_samples_leaf(min_leaf);
            let is_exact = min_leaf == 1 && criterion == Criterion::SquaredError;
            assert_best(&estimator.fit(&data)?, &data, data.y(), (criterion, min_leaf, is_exact))?;
        }
        for (criterion, k) in itertools::iproduct!([Criterion::Gini, Criterion::Entropy], [2, 4]) {
            let data = classes(&data, k)?;
            let y: Vec<f64> = data.y().iter().map(|&class| class.into()).collect();
            let estimator = TreeClassifier::new().criterion(criterion).min_samples_leaf(min_leaf);
            let promise = (criterion, min_leaf, min_leaf == 1 && k == 2);
            assert_best(&estimator.fit(&data)?, &data, &y, promise)?;
        }
    }
    Ok(())
}

#[test]
fn sparse_columns_split_as_their_dense_copies_do() -> Result<()> {
    let mut random = Random::new(0, 0);
    let x = Array2::from_shape_fn((400, 70), |(_, column)| match random.below(2 + column) {
        0 if random.below(10) == 0 => f64::NAN,
        0 => (4.0 * random.normal()).round(),
        _ => 0.0,
    });
    let y: Vec<f64> = x.outer_iter().map(|r| r[0].max(r[3]).max(-1.0) + random.normal()).collect();
    let weights: Vec<f64> = y.iter().map(|_| 0.5 + random.uniform()).collect();
    let dense = Dataset::new(x.clone(), y)?.with_weights(weights)?;
    let sparse = dense.map_features(to_sparse(&x)?.into(), |x| Ok(x.clone()))?;
    for estimator in [
        TreeRegressor::new().min_samples_leaf(2).boxed(),
        TreeRegressor::new().criterion(Criterion::AbsoluteError).max_depth(6).boxed(),
        ForestRegressor::new().n_estimators(3).max_features(5).boxed(),
        ExtraTreesRegressor::new().n_estimators(3).boxed(),
    ] {
        assert_eq!(estimator.fit(&sparse)?.predict(&sparse)?, estimator.fit(&dense)?.predict(&x)?);
    }
    let (dense, sparse) = (classes(&dense, 3)?, classes(&sparse, 3)?);
    for criterion in [Criterion::Gini, Criterion::Entropy] {
        let estimator = TreeClassifier::new().criterion(criterion).min_samples_leaf(3);
        let expected = estimator.fit(&dense)?.predict_proba(&x)?;
        assert_eq!(estimator.fit(&sparse)?.predict_proba(&sparse)?, expected);
    }
    Ok(())
}

#[test]
fn a_split_that_gains_nothing_by_itself_is_still_made() -> Result<()> {
    let data = Dataset::new([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]], [0, 1, 1, 0])?;
    assert_eq!(TreeClassifier::new().fit(&data)?.predict(&data)?.to_vec(), [0, 1, 1, 0]);
    Ok(())
}

#[test]
fn no_leaf_is_lighter_than_its_least_share() -> Result<()> {
    let x = Vec::from_iter((0..10).map(|row| [f64::from(row)]));
    let weights = [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 11.0];
    let numbers = Dataset::new(x, Vec::from_iter((0..10).map(|row| f64::from(row == 0))))?;
    let numbers = numbers.with_weights(weights)?;
    let classes = numbers.with_targets(Vec::from_iter((0..10).map(|row| row == 0)))?;
    // The first row alone would be best, but a leaf needs a weight of 4.
    let tree = TreeRegressor::new().min_weight_fraction_leaf(0.2).fit(&numbers)?;
    assert_eq!((tree.tree().n_leaves(), tree.predict_one(&[3.0])?), (2, 0.25));
    let tree = TreeClassifier::new().criterion(Criterion::Entropy).min_weight_fraction_leaf(0.2);
    assert_eq!(tree.fit(&classes)?.predict_proba([[3.0]])?[[0, 1]], 0.25);
    assert!(TreeRegressor::new().min_weight_fraction_leaf(0.6).fit(&numbers).is_err());
    Ok(())
}
