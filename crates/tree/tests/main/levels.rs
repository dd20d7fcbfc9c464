//! Categories of many levels, against the same rows without them.

use fitwright_core::Random;
use fitwright_metrics::prelude::*;
use fitwright_tree::prelude::*;
use ndarray::Array2;

use crate::common::{Values, column};

/// Training and test rows of three numbers and then a category, whose levels have effects of this
/// size. If it is `None`, the category is left out.
fn rows(n_rows: usize, n_levels: usize, effect: Option<f64>) -> Result<[Values; 2]> {
    let mut random = Random::new(0, 0);
    let effects = Vec::from_iter((0..n_levels).map(|_| random.normal() * effect.unwrap_or(0.0)));
    let mut x = Array2::from_shape_fn((n_rows + 2000, 4), |(_, column)| match column {
        3 => random.below(n_levels) as f64,
        _ => random.normal(),
    });
    let target = |r: ndarray::ArrayView1<'_, f64>| {
        r[0] + (2.0 * r[1]).sin() + r[2].abs() + effects[r[3] as usize] + 0.4 * random.normal()
    };
    let y = Vec::from_iter(x.outer_iter().map(target));
    let data = if effect.is_some() {
        Dataset::new(x, y)?.with_categories([3])?
    } else {
        x.remove_index(ndarray::Axis(1), 3);
        Dataset::new(x, y)?
    };
    let take = |rows: std::ops::Range<usize>| data.take_rows(&Vec::from_iter(rows));
    Ok([take(0..n_rows)?, take(n_rows..n_rows + 2000)?])
}

/// The test error of each estimator: RMSE, and then the share of mistakes among 2 and 3 classes.
fn errors([train, test]: &[Values; 2], n_trees: usize) -> Result<Vec<f64>> {
    let mut errors = Vec::new();
    for estimator in [
        TreeRegressor::new().boxed(),
        TreeRegressor::new().criterion(Criterion::AbsoluteError).max_depth(8).boxed(),
        ForestRegressor::new().n_estimators(n_trees).boxed(),
        ExtraTreesRegressor::new().n_estimators(n_trees).boxed(),
    ] {
        errors.push(estimator.fit(train)?.score(test, Rmse)?);
    }
    for edges in [[0.8, f64::MAX], [0.0, 1.5]] {
        let class = |y: &f64| edges.iter().filter(|&edge| y > edge).count();
        let classes = |data: &Values| data.with_targets(Vec::from_iter(data.y().iter().map(class)));
        for estimator in [
            TreeClassifier::new().boxed(),
            TreeClassifier::new().criterion(Criterion::Entropy).boxed(),
            ForestClassifier::new().n_estimators(n_trees).boxed(),
            ExtraTreesClassifier::new().n_estimators(n_trees).boxed(),
        ] {
            errors.push(1.0 - estimator.fit(&classes(train)?)?.score(&classes(test)?, Accuracy)?);
        }
    }
    Ok(errors)
}

#[test]
fn identifiers_and_levels_that_mean_nothing_do_little_harm() -> Result<()> {
    // The last is large enough for a forest to search in bins.
    let shapes =
        [(400, 100_000, 20), (400, 300, 20), (1000, 50, 20), (1000, 200, 20), (11_000, 200, 4)];
    for (n_rows, n_levels, n_trees) in shapes {
        let with = errors(&rows(n_rows, n_levels, Some(0.0))?, n_trees)?;
        let without = errors(&rows(n_rows, n_levels, None)?, n_trees)?;
        let ratios = Vec::from_iter(with.iter().zip(without).map(|(with, without)| with / without));
        assert!(ratios.iter().all(|&ratio| ratio < 1.15), "{n_rows}, {n_levels}: {ratios:.2?}");
    }
    Ok(())
}

#[test]
fn levels_that_mean_something_are_learnt() -> Result<()> {
    for (n_rows, n_levels) in [(1000, 20), (2000, 100)] {
        let data = rows(n_rows, n_levels, Some(1.5))?;
        let numbers = data.clone().map(|data| {
            Dataset::new(data.features().take_columns(&[0, 1, 2]).unwrap(), data.y().to_vec())
                .unwrap()
        });
        let (with, without) = (errors(&data, 20)?, errors(&numbers, 20)?);
        let ratios = Vec::from_iter(with.iter().zip(without).map(|(with, without)| with / without));
        assert!(ratios.iter().all(|&ratio| ratio < 0.95), "{n_rows}, {n_levels}: {ratios:.2?}");
    }
    Ok(())
}

#[test]
fn identifiers_alone_give_the_mean() -> Result<()> {
    let y = Vec::from_iter((0..50).map(|row| f64::from(row % 2)));
    let data = Dataset::new(column(50, |i| i), y)?.with_categories([0])?;
    assert_eq!(TreeRegressor::new().fit(&data)?.predict(&data)?.to_vec(), [0.5; 50]);
    Ok(())
}
