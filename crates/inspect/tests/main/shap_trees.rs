//! Tree SHAP against the definition of Shapley values.

use fitwright_core::Random;
use fitwright_tree::{Combine, Ensemble, Node};

use crate::common::*;

/// A tree's value when only the columns whose bits are set are known.
fn expected(node: Node<'_>, value: usize, row: &[f64], known: usize) -> f64 {
    let Some((split, children)) = node.split().zip(node.children()) else {
        return node.value()[value];
    };
    let [left, right] = children.map(|child| expected(child, value, row, known));
    let [a, b] = children.map(Node::weight);
    match known >> split.column & 1 {
        0 => (a * left + b * right) / (a + b),
        _ if split.goes_left(row[split.column]) => left,
        _ => right,
    }
}

/// Sums over every subset of the columns.
fn assert_brute_force(model: &impl Predict, trees: &Ensemble, x: &Features<'_>) {
    let (shap, explainer) = (shap_values(model, x).unwrap(), Explainer::new(model).unwrap());
    let alone = Vec::from_iter((0..x.n_rows()).map(|row| x.take_rows(&[row]).unwrap()));
    let alone = Vec::from_iter(alone.iter().map(|row| explainer.values(row).unwrap()));
    // Of two classes, only the second is explained.
    let first = trees.n_outputs() - shap.outputs().len();
    let (x, p) = (model.schema().align(x).unwrap().to_array().unwrap(), x.n_columns());
    let factorial = |n: usize| (1..=n).product::<usize>() as f64;
    let divisor = if trees.combine() == Combine::Mean { trees.n_trees() as f64 } else { 1.0 };
    for (row, cells) in x.outer_iter().enumerate() {
        let game = |known: usize| {
            let mut sums = trees.base().to_vec();
            for (tree, first) in trees.trees() {
                for value in 0..tree.n_values() {
                    sums[first + value] += expected(tree.root(), value, &cells.to_vec(), known);
                }
            }
            ndarray::Array1::from(sums) / divisor
        };
        let worth = Vec::from_iter((0..1 << p).map(game));
        assert_close(shap.base(), worth[0].iter().skip(first));
        for column in 0..p {
            let mut due = ndarray::Array1::zeros(trees.n_outputs());
            for known in (0..1_usize << p).filter(|known| known >> column & 1 == 0) {
                let size = known.count_ones() as usize;
                let weight = factorial(size) * factorial(p - size - 1) / factorial(p);
                due.scaled_add(weight, &(&worth[known | 1 << column] - &worth[known]));
            }
            let due = due.slice(ndarray::s![first..]);
            assert_close(shap.values().slice(ndarray::s![row, column, ..]), due);
            assert_close(alone[row].values().slice(ndarray::s![0, column, ..]), due);
        }
    }
}

/// Weighted rows with missing values and a category of this many levels.
fn messy(n_rows: usize, n_levels: usize, seed: u64) -> Result<Dataset<'static, Regression>> {
    let mut random = Random::new(seed, 0);
    let x = Array2::from_shape_fn((n_rows, 6), |(_, column)| match (random.below(8), column) {
        (0, 1..) => f64::NAN,
        (_, 5) => random.below(n_levels) as f64,
        _ => random.normal(),
    });
    let signal = |r: ndarray::ArrayView1<'_, f64>| {
        r[0] * r[1].max(-1.0) + r[2].min(1.0) * r[3].max(0.0) + (r[5].max(0.0) % 2.0)
    };
    let y = Vec::from_iter(x.outer_iter().map(signal));
    let weights = Vec::from_iter((0..n_rows).map(|_| 0.5 * random.below(5) as f64));
    Dataset::new(x, y)?.with_categories([5])?.with_weights(weights)
}

#[test]
fn values_are_those_of_brute_force() -> Result<()> {
    for seed in 0..3 {
        // The rows to explain span two blocks, and have levels that training lacks.
        let (data, new) = (messy(200, 5, seed)?, messy(37, 7, seed + 10)?);
        let x = new.features();
        let tree = TreeRegressor::new().fit(&data)?;
        assert_brute_force(&tree, tree.ensemble(), x);
        let booster = BoostRegressor::new().n_estimators(4).min_samples_leaf(5).fit(&data)?;
        assert_brute_force(&booster, booster.ensemble(), x);

        let class = |y: &f64| (y.round() as i32).clamp(0, 1 + seed as i32);
        let data = data.with_targets(Vec::from_iter(data.y().iter().map(class)))?;
        let forest = ForestClassifier::new().n_estimators(3).max_depth(5).fit(&data)?;
        assert_brute_force(&forest, forest.ensemble(), x);
        let booster = BoostClassifier::new().n_estimators(3).min_samples_leaf(5).fit(&data)?;
        assert_brute_force(&booster, booster.ensemble(), x);
    }
    Ok(())
}

#[test]
fn a_path_through_hundreds_of_columns_still_adds_up() -> Result<()> {
    let data = Dataset::new(Array2::<f64>::eye(300), Vec::from_iter((0..300).map(f64::from)))?;
    let model = TreeRegressor::new().fit(&data)?;
    let shap = shap_values(&model, &data)?;
    assert_close(&shap.totals(), data.y());
    let alone = Explainer::new(&model)?.values(&data.take_rows(&[150])?)?;
    assert_close(alone.values(), shap.values().index_axis(Axis(0), 150));
    Ok(())
}

#[test]
fn a_tree_without_splits_and_no_rows_are_explained() -> Result<()> {
    let data = Dataset::new([[1.0], [2.0]], [7.0, 7.0])?;
    let model = TreeRegressor::new().fit(&data)?;
    let shap = shap_values(&model, &data)?;
    assert_eq!((shap.base(), shap.importances()), (&[7.0][..], vec![0.0]));
    assert_eq!(shap_values(&model, Array2::<f64>::zeros((0, 1)))?.values().dim(), (0, 1, 1));
    Ok(())
}

#[test]
fn threads_batches_and_storage_change_no_bit() -> Result<()> {
    let [dense, sparse] = dense_and_sparse();
    let model = ForestRegressor::new().n_estimators(4).fit(&dense)?;
    let due = shap_values(&model, &dense)?;
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| shap_values(&model, &sparse))?, due);
    }
    let alone = shap_values(&model, &dense.take_rows(&[77])?)?;
    assert_eq!(alone.values(), due.values().select(Axis(0), &[77]));
    Ok(())
}

#[test]
fn a_background_replaces_the_training_shares() -> Result<()> {
    let (train, other) = (messy(200, 5, 0)?, messy(20, 5, 1)?);
    let model = TreeRegressor::new().fit(&train)?;
    let own = shap_values_against(&model, &other, &train)?;
    assert_close(own.values(), shap_values(&model, &other)?.values());

    let shap = shap_values_against(&model, &train, &other)?;
    let weights = ndarray::aview1(other.weights().unwrap());
    assert_close(shap.base(), &[model.predict(&other)?.dot(&weights) / weights.sum()]);
    assert_close(&shap.totals(), &model.predict(&train)?);
    Ok(())
}
