//! Fits that share work give what separate fits do.

use std::fmt::Debug;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright_core::{Progress, Task};
use fitwright_metrics::prelude::*;
use fitwright_tree::prelude::*;
use itertools::iproduct;

use crate::common::{classes, mixed};

/// Compares every model with that of a separate fit, and gives the number of trees grown.
fn trees_grown<T: Task, E: Fit<T, Model: PartialEq> + Debug>(
    all: &[E],
    data: &Dataset<'_, T>,
) -> usize {
    let (grown, seen) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let count = |_: &Progress| {
        grown.fetch_add(1, Ordering::Relaxed);
        ControlFlow::Continue(())
    };
    let borrowed: Vec<&E> = all.iter().collect();
    E::fit_many(&borrowed, data, &Context::observed_by(&count), &|position, model| {
        assert!(model.ok() == all[position].fit(data).ok(), "{:?}", all[position]);
        seen.lock().unwrap().push(position);
    });
    let mut seen = seen.into_inner().unwrap();
    seen.sort_unstable();
    assert!(seen.into_iter().eq(0..all.len()));
    grown.into_inner()
}

#[test]
fn forests_of_any_size_and_depth_are_cut_from_the_largest() -> Result<()> {
    let grid = iproduct!([0, 3, 12, 7], [None, Some(3)], [0.0, 0.01]);
    let forest = |(n, depth, alpha): (usize, Option<usize>, f64)| {
        let forest = ForestRegressor::new().max_features(2).oob_score(n == 7);
        forest.n_estimators(n).max_depth(depth).ccp_alpha(alpha)
    };
    assert_eq!(trees_grown(&grid.map(forest).collect::<Vec<_>>(), &mixed(150, 6, 0)?), 12);
    Ok(())
}

#[test]
fn only_settings_that_change_splits_need_their_own_tree() -> Result<()> {
    let weights = [ClassWeight::Uniform, ClassWeight::Balanced, ClassWeight::of([(9, 1.0)])];
    let grid = iproduct!(weights, [None, Some(9)], [2, 30], [0.0, 0.005]);
    let tree = |(weight, leaves, split, decrease): (_, Option<usize>, usize, _)| {
        let tree = TreeClassifier::new().class_weight(weight).max_leaves(leaves);
        tree.min_samples_split(split).min_impurity_decrease(decrease)
    };
    let data = classes(&mixed(200, 6, 0)?, 3)?;
    assert_eq!(trees_grown(&grid.map(tree).collect::<Vec<_>>(), &data), 2 * (1 + 4));
    let large = [8, 12].map(|depth| TreeRegressor::new().max_depth(depth));
    assert_eq!(trees_grown(&large, &mixed(7000, 6, 0)?), 1);
    Ok(())
}

#[test]
fn a_search_over_72_trees_scores_each_as_cross_validation_does() -> Result<()> {
    let (train, test) = fitwright_datasets::iris_split();
    let depths = [None, Some(2), Some(3), Some(5)];
    let grid = iproduct!([Criterion::Gini, Criterion::Entropy], depths, [2, 5, 10], [1, 2, 4]);
    let tree = |(criterion, depth, split, leaf): (_, Option<usize>, usize, usize)| {
        let tree = TreeClassifier::new().criterion(criterion).max_depth(depth);
        tree.min_samples_split(split).min_samples_leaf(leaf)
    };
    let folds = || StratifiedKFold::new(5);
    let search = GridSearch::new(grid.clone(), tree).metric(Accuracy).folds(folds());
    let best = search.fit(&train)?;
    assert_eq!(best.results().ranked().len(), 72);
    for candidate in best.results().ranked() {
        let alone = cross_validate(&tree(search.params(candidate)?), &train, folds(), Accuracy)?;
        assert_eq!(candidate.outcome.as_ref().unwrap().mean(), alone.mean());
    }
    assert!(best.score(&test, Accuracy)? > 0.94);
    assert_eq!(trees_grown(&grid.map(tree).collect::<Vec<_>>(), &train), 6);
    Ok(())
}
