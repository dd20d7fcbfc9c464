use std::ops::ControlFlow;

use fitwright_core::{Progress, Random};
use fitwright_datasets::Friedman;
use fitwright_metrics::prelude::*;
use fitwright_tree::prelude::*;
use fitwright_tree::{Node, Rule};

use crate::common::{
    assert_close, assert_refused, classes, column, mixed, on_threads, smooth, step,
};

#[test]
fn rows_that_every_tree_drew_have_no_out_of_bag_prediction() -> Result<()> {
    let y: Vec<f64> = step().iter().map(|y| y + 100.0).collect();
    let data = Dataset::new(column(200, |i| i), &y)?;
    for seed in 0..10 {
        let model = ForestRegressor::new().n_estimators(5).oob_score(true).seed(seed).fit(&data)?;
        let oob = model.out_of_bag().unwrap();
        assert!((165..195).contains(&oob.rows().len()));
        assert!(oob.predictions().iter().all(|value| (100.0..=101.0).contains(value)));
        let truth: Vec<f64> = oob.rows().iter().map(|&row| y[row]).collect();
        assert_close(&oob.score(), &[r2(&truth, oob.predictions().column(0))?], 1e-12);
    }
    assert_eq!(ForestRegressor::new().fit(&data)?.out_of_bag(), None);
    Ok(())
}

#[test]
fn out_of_bag_predictions_come_from_the_trees_that_lack_the_row() -> Result<()> {
    // All targets differ, so a fully grown tree gives a row's own exactly if it drew that row.
    let weights: Vec<f64> = (0..5000).map(|i| f64::from(i % 4)).collect();
    let data = mixed(5000, 4, 0)?.with_weights(weights)?;
    let model = ForestRegressor::new().n_estimators(11).oob_score(true).fit(&data)?;
    let (leaves, oob) = (model.leaf_indices(&data)?, model.out_of_bag().unwrap());
    let (mut rows, mut expected) = (Vec::new(), Vec::new());
    for row in (0..5000).filter(|row| row % 4 != 0) {
        let trees = model.ensemble().trees().zip(leaves.row(row));
        let values = trees.map(|((tree, _), &leaf)| tree.node(leaf).unwrap().value()[0]);
        let others: Vec<f64> = values.filter(|&value| value != data.y()[row]).collect();
        if !others.is_empty() {
            rows.push(row);
            expected.push(others.iter().sum::<f64>() / others.len() as f64);
        }
    }
    assert_eq!(oob.rows(), rows);
    assert_close(oob.predictions(), &expected, 0.0);
    let kept = data.take_rows(&rows)?;
    assert_close(
        &oob.score(),
        &[r2(weighted(kept.y(), kept.weights().unwrap()), &expected)?],
        1e-12,
    );
    Ok(())
}

#[test]
fn out_of_bag_accuracy_is_that_of_the_probabilities() -> Result<()> {
    let data = classes(&mixed(300, 4, 0)?, 3)?;
    let model = ForestClassifier::new().n_estimators(40).oob_score(true).fit(&data)?;
    let oob = model.out_of_bag().unwrap();
    let predicted = fitwright_core::most_likely(oob.predictions());
    assert_close(&oob.score(), &[accuracy(data.y(), &predicted)?], 1e-12);
    assert!(oob.score() < Some(model.score(&data, Accuracy)? - 0.2));
    Ok(())
}

#[test]
fn threads_change_no_bit() -> Result<()> {
    let (x, y) = smooth();
    let (small, large) = (Dataset::new(&x, y)?, mixed(11_000, 9, 0)?);
    let fit = || -> Result<_> {
        let forest = ForestRegressor::new().n_estimators(3).oob_score(true);
        let trees = [TreeRegressor::new(), TreeRegressor::new().max_features(4).max_leaves(50)];
        let forests = [forest.fit(&small)?, forest.fit(&large)?];
        Ok((trees[0].fit(&large)?, trees[1].fit(&large)?, forests[1].predict(&large)?, forests))
    };
    let expected = on_threads(1, fit)?;
    assert_eq!(expected.0.predict(&large)?.to_vec(), large.y());
    assert!(on_threads(2, fit)? == expected && on_threads(4, fit)? == expected);
    Ok(())
}

#[test]
fn bins_lose_no_detail() -> Result<()> {
    // A thousand stripes, which fixed bins could not tell apart.
    let x = column(12_000, |i| 1.7e12 + i);
    let y: Vec<f64> = (0..12_000).map(|i| f64::from(i / 12 * 7919 % 13)).collect();
    let model =
        ForestRegressor::new().n_estimators(1).bootstrap(false).fit(&Dataset::new(&x, &y)?)?;
    assert_eq!(model.predict(&x)?.to_vec(), y);
    Ok(())
}

#[test]
fn a_large_forest_is_as_good_in_bins_and_exact_on_request() -> Result<()> {
    let (train, test) = Friedman::new(16_000).generate()?.split(Holdout::new(0.3))?;
    let forest = ForestRegressor::new().n_estimators(4).max_features(4);
    let [binned, exact] =
        [false, true].map(|exact| forest.clone().exact(exact).fit(&train).unwrap());
    assert!(binned != exact);
    assert_close([&binned.score(&test, R2)?], &[exact.score(&test, R2)?], 0.01);
    let one = ForestRegressor::new().n_estimators(1).bootstrap(false).max_depth(4).exact(true);
    let tree = TreeRegressor::new().max_depth(4).fit(&train)?;
    assert_eq!(one.fit(&train)?.predict(&test)?, tree.predict(&test)?);
    Ok(())
}

#[test]
fn extra_trees_draw_thresholds_evenly_by_value() -> Result<()> {
    let data = Dataset::new(column(101, |i| i * i), (0..101).map(f64::from).collect::<Vec<_>>())?;
    let model = ExtraTreesRegressor::new().n_estimators(1000).max_depth(1).fit(&data)?;
    let mut tenths = [0.0; 10];
    for (tree, _) in model.ensemble().trees() {
        let Rule::AtMost(threshold) = tree.root().split().unwrap().rule else { panic!() };
        assert_eq!(tree.node(1).map(Node::rows), Some(threshold.sqrt() as usize + 1));
        tenths[threshold as usize / 1000] += 1.0;
    }
    assert_close(&tenths, &[100.0; 10], 35.0);
    Ok(())
}

#[test]
fn each_split_chooses_among_as_many_columns_as_asked() -> Result<()> {
    let mut random = Random::new(0, 0);
    let x = ndarray::Array2::from_shape_simple_fn((50, 16), || random.uniform());
    let data = Dataset::new(&x, x.column(9))?;
    for (max_features, share) in [
        (MaxFeatures::All, 1.0),
        (MaxFeatures::Sqrt, 0.25),
        (MaxFeatures::Log2, 0.25),
        (2.into(), 0.125),
        (0.5.into(), 0.5),
    ] {
        let stumps = ForestRegressor::new().n_estimators(1000).max_depth(1);
        let counts = stumps.max_features(max_features).fit(&data)?.ensemble().split_counts();
        assert_close([&(counts[9] as f64 / 1000.0)], &[share], 0.05);
    }
    Ok(())
}

#[test]
fn each_tree_draws_as_many_rows_as_asked() -> Result<()> {
    let data = mixed(200, 3, 0)?;
    let forest = ForestRegressor::new().n_estimators(4);
    for (forest, weight) in [
        (forest.clone(), 200.0),
        (forest.clone().max_samples(0.07), 14.0),
        (forest.clone().max_samples(30), 30.0),
    ] {
        assert!(
            forest.fit(&data)?.ensemble().trees().all(|(tree, _)| tree.root().weight() == weight)
        );
    }
    assert!(forest.fit(&data)? != forest.seed(1).fit(&data)?);
    Ok(())
}

#[test]
fn an_observer_counts_trees_and_can_stop_them() -> Result<()> {
    let stop = |progress: &Progress| {
        assert_eq!((progress.stage, progress.total), ("trees", Some(100)));
        if progress.done < 5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let stopped = ForestRegressor::new().fit_with(&mixed(50, 3, 0)?, &Context::observed_by(&stop));
    assert_refused(stopped, ErrorKind::Cancelled, &[]);
    Ok(())
}

#[test]
fn rows_are_drawn_as_their_copies_would_be() -> Result<()> {
    // Nothing parts these rows, so a tree's one leaf is the mean of its sample.
    let weights = Vec::from_iter((0..200).map(|row| if row < 20 { 9.0 } else { 1.0 }));
    let y = Vec::from_iter((0..200).map(|row| f64::from(row < 20)));
    let data = Dataset::new(vec![[0.0]; 200], y)?.with_weights(&weights)?;
    let model = ForestRegressor::new().n_estimators(400).fit(&data)?;
    let roots = Vec::from_iter(model.ensemble().trees().map(|(tree, _)| tree.root()));
    assert!(roots.iter().all(|root| (root.weight() - 360.0).abs() < 1e-9));
    // Half of the 200 draws are of the heavy rows, with the variance of a fair coin.
    let variance = roots.iter().map(|root| (root.value()[0] - 0.5).powi(2)).sum::<f64>() / 400.0;
    assert_close([&(variance * 200.0)], &[0.25], 0.05);
    Ok(())
}

#[test]
fn a_huge_weight_does_not_crowd_the_other_rows_out() -> Result<()> {
    let y = Vec::from_iter((0..200).map(f64::from));
    let weights = Vec::from_iter((0..200).map(|row| if row == 0 { 1e12 } else { 1.0 }));
    let data = Dataset::new(column(200, |i| i), &y)?;
    let model = ForestRegressor::new().fit(&data.clone().with_weights(weights)?)?;
    assert!(model.score(&data, R2)? > 0.99);
    Ok(())
}

#[test]
fn out_of_bag_scores_keep_groups_and_copies_together() -> Result<()> {
    // Each subject has a place and a target of its own, both pure noise.
    let mut random = Random::new(0, 0);
    let subjects = Vec::from_iter((0..150).map(|_| (random.normal(), random.normal())));
    let ids = Vec::from_iter((0..750).map(|row| row % 150));
    let y = Vec::from_iter(ids.iter().map(|&id| subjects[id].1));
    let copies = Dataset::new(Vec::from_iter(ids.iter().map(|&id| [subjects[id].0])), &y)?;
    let near = Vec::from_iter(ids.iter().map(|&id| [subjects[id].0 + 1e-6 * random.normal()]));
    let near = Dataset::new(near, &y)?;
    let forest = ForestRegressor::new().n_estimators(30).oob_score(true);
    let score = |data: &Dataset<'_, Regression>| forest.fit(data).unwrap().out_of_bag()?.score();
    assert!(score(&near) > Some(0.9));
    for data in [near.with_groups(&ids)?, copies] {
        assert!(score(&data).is_some_and(|score| score < 0.1));
    }
    Ok(())
}
