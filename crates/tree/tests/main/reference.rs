//! Against stored results of scikit-learn (`xtask/references/tree.py`), and a published example.

use fitwright_core::Task;
use fitwright_metrics::prelude::*;
use fitwright_tree::prelude::*;
use fitwright_tree::{PruningPath, RowCount, Rule};
use serde::Deserialize;

use crate::common::assert_close;

#[derive(Deserialize)]
struct Stored {
    x: Vec<[f64; 4]>,
    y: Vec<f64>,
    weights: Vec<f64>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    criterion: Criterion,
    classes: Option<usize>,
    missing: Option<bool>,
    weighted: Option<bool>,
    max_depth: Option<usize>,
    max_leaf_nodes: Option<usize>,
    min_samples_split: Option<usize>,
    min_samples_leaf: Option<f64>,
    min_impurity_decrease: Option<f64>,
    ccp_alpha: Option<f64>,
    nodes: Vec<StoredNode>,
    importances: Vec<f64>,
    path: Option<[Vec<f64>; 2]>,
}

#[derive(Deserialize)]
struct StoredNode {
    rows: usize,
    value: Vec<f64>,
    column: Option<usize>,
    threshold: Option<f64>,
    missing_left: Option<bool>,
}

macro_rules! check {
    ($estimator:ident, $case:expr, $data:expr) => {{
        let min_leaf = match $case.min_samples_leaf.unwrap_or(1.0) {
            fraction if fraction < 1.0 => RowCount::Fraction(fraction),
            count => RowCount::Count(count as usize),
        };
        let estimator = $estimator::new()
            .criterion($case.criterion)
            .max_depth($case.max_depth)
            .max_leaves($case.max_leaf_nodes)
            .min_samples_split($case.min_samples_split.unwrap_or(2))
            .min_samples_leaf(min_leaf)
            .min_impurity_decrease($case.min_impurity_decrease.unwrap_or(0.0))
            .ccp_alpha($case.ccp_alpha.unwrap_or(0.0));
        compare($case, &estimator.fit($data)?, &estimator.pruning_path($data)?);
    }};
}

fn compare<T: Task>(case: &Case, model: &TreeModel<T>, path: &PruningPath) {
    assert_eq!(model.tree().n_nodes(), case.nodes.len());
    let mut stack = vec![model.tree().root()];
    for stored in &case.nodes {
        let node = stack.pop().unwrap();
        assert_eq!((node.rows(), node.split().map(|s| s.column)), (stored.rows, stored.column));
        assert_close(&*node.value(), &stored.value, 1e-12);
        if let Some(split) = node.split() {
            assert_eq!(split.rule, Rule::AtMost(stored.threshold.unwrap_or(f64::INFINITY)));
            // With nothing to learn from, scikit-learn follows the rows and we follow the weight.
            assert!(case.weighted.is_some() || Some(split.missing_left) == stored.missing_left);
        }
        stack.extend(node.children().into_iter().flatten().rev());
    }
    assert_close(&model.importances(), &case.importances, 1e-10);
    if let Some([alphas, impurities]) = &case.path {
        assert_close(&path.alphas, alphas, 1e-10);
        assert_close(&path.impurities, impurities, 1e-10);
    }
}

#[test]
fn trees_and_pruning_paths_equal_those_of_scikit_learn() -> Result<()> {
    let stored: Stored = serde_json::from_str(include_str!("../data/trees.json")).unwrap();
    assert_eq!(stored.cases.len(), 12);
    for case in &stored.cases {
        let mut x = stored.x.clone();
        if case.missing.is_some() {
            x.iter_mut().step_by(7).for_each(|row| row[0] = f64::NAN);
            x.iter_mut().step_by(5).for_each(|row| row[2] = f64::NAN);
        }
        let mut data = Dataset::new(x, &stored.y)?;
        if case.weighted.is_some() {
            data = data.with_weights(&stored.weights)?;
        }
        let Some(n_classes) = case.classes else {
            check!(TreeRegressor, case, &data);
            continue;
        };
        let edges: &[f64] = if n_classes == 2 { &[0.0] } else { &[-0.5, 0.5] };
        let labels = stored.y.iter().map(|y| edges.partition_point(|edge| edge <= y));
        let data = data.with_targets(labels.collect::<Vec<_>>())?;
        check!(TreeClassifier, case, &data);
    }
    Ok(())
}

#[test]
fn a_tree_of_depth_three_misses_one_iris() -> Result<()> {
    let (train, test) = fitwright_datasets::iris_split();
    let model = TreeClassifier::new().criterion(Criterion::Entropy).max_depth(3).fit(&train)?;
    let confusion = ConfusionMatrix::of(&model, &test)?;
    assert_close(confusion.counts(), &[15.0, 0.0, 0.0, 0.0, 10.0, 1.0, 0.0, 0.0, 12.0], 0.0);
    Ok(())
}

#[test]
fn each_penalty_on_the_path_prunes_to_its_tree() -> Result<()> {
    let data = fitwright_datasets::diabetes();
    let estimator = TreeRegressor::new().max_depth(5);
    let path = estimator.pruning_path(&data)?;
    assert_eq!((path.alphas[0], path.n_leaves.last()), (0.0, Some(&1)));
    for ((&alpha, &impurity), &n_leaves) in
        path.alphas.iter().zip(&path.impurities).zip(&path.n_leaves)
    {
        let model = estimator.clone().ccp_alpha(alpha).fit(&data)?;
        assert_eq!(model.tree().n_leaves(), n_leaves);
        assert_close([&model.score(&data, Mse)?], &[impurity], 1e-8);
    }
    Ok(())
}
