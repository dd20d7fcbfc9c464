use fitwright_core::ndarray::{Array2, ArrayView1};
use fitwright_core::{Random, SparseRows};
use fitwright_neighbors::prelude::*;

use crate::exactness::{plain, sparse};

/// The weight of each training row's vote, from a sort of all rows.
fn plain_votes(sorted: &[(f64, usize)], k: usize, by_distance: bool) -> Vec<(usize, f64)> {
    let (nearest, last) = (sorted[0].0, sorted[k - 1].0);
    let is_tied = |distance: f64| (distance - last).abs() <= 1e-12 * last;
    let n_tied = sorted.iter().filter(|row| is_tied(row.0)).count();
    let n_nearer = sorted.iter().take_while(|row| !is_tied(row.0)).count();
    let vote = |(at, &(distance, row)): (usize, &(f64, usize))| {
        let share = if at < n_nearer { 1.0 } else { (k - n_nearer) as f64 / n_tied as f64 };
        (row, share * if by_distance && distance > nearest { nearest / distance } else { 1.0 })
    };
    sorted[..n_nearer + n_tied].iter().enumerate().map(vote).collect()
}

/// Rows of one small whole number, if `numeric`, and of two categories with so many levels each.
fn one_hot(n_rows: usize, levels: [usize; 2], numeric: bool, random: &mut Random) -> Array2<f64> {
    let mut x = Array2::zeros((n_rows, 1 + levels[0] + levels[1]));
    for mut row in x.outer_iter_mut() {
        row[0] = if numeric { 0.3 * random.below(40) as f64 } else { 0.0 };
        // The first level is common, and some rows have none.
        let level = random.below(levels[0]) * usize::from(random.below(8) > 0);
        row[1 + level] = f64::from(random.below(20) > 0);
        row[1 + levels[0] + random.below(levels[1])] = 1.0;
    }
    x
}

#[test]
fn tied_rows_share_the_last_places_as_in_a_plain_loop() -> Result<()> {
    let (mut random, n_rows) = (Random::new(0, 0), 600);
    let shapes = [([3, 2], false), ([9, 4], true), ([300, 2], false), ([300, 200], true)];
    for (levels, numeric) in shapes {
        let (x, queries) = (
            one_hot(n_rows, levels, numeric, &mut random),
            one_hot(25, levels, numeric, &mut random),
        );
        let y = Vec::from_iter((0..n_rows).map(|_| random.normal()));
        let classes = Vec::from_iter(y.iter().map(|y| (y.abs() as usize).min(2)));
        let weights = Vec::from_iter((0..n_rows).map(|_| (4.0 * random.normal()).exp()));
        for (features, k, distance, by) in [
            (Features::new(&x)?, 5, Distance::Euclidean, NeighborWeights::Uniform),
            (Features::new(sparse(&x))?, 1, Distance::Euclidean, NeighborWeights::Uniform),
            (Features::new(sparse(&x))?, 7, Distance::Manhattan, NeighborWeights::Distance),
            (Features::new(sparse(&x))?, 600, Distance::Euclidean, NeighborWeights::Distance),
        ] {
            let data = Dataset::new(features, &y)?.with_weights(&weights)?;
            let regressor = KnnRegressor::new().n_neighbors(k).distance(distance).weights(by);
            let means = regressor.fit(&data)?.predict(&queries)?;
            let classifier = KnnClassifier::new().n_neighbors(k).distance(distance).weights(by);
            let shares = classifier.fit(&data.with_targets(&classes)?)?.predict_proba(&queries)?;
            let check = |(at, query): (usize, ArrayView1<'_, f64>)| {
                let votes =
                    plain_votes(&plain(&x, query, distance), k, by == NeighborWeights::Distance);
                let sum = |value: &dyn Fn(usize) -> f64| -> f64 {
                    votes.iter().map(|&(row, share)| share * weights[row] * value(row)).sum()
                };
                let (total, case) = (sum(&|_| 1.0), (levels, k, at));
                assert!((means[at] - sum(&|row| y[row]) / total).abs() < 1e-9, "{case:?}");
                let due = sum(&|row| f64::from(classes[row] == 1)) / total;
                assert!((shares[[at, 1]] - due).abs() < 1e-9, "{case:?}");
            };
            queries.outer_iter().enumerate().for_each(check);
        }
    }
    Ok(())
}

#[test]
fn a_table_sorted_by_its_class_gives_each_level_its_own_share() -> Result<()> {
    let x = Vec::from_iter((0..1000).map(|row| [f64::from(row % 2)]));
    let is_yes = |row: usize| row >= if row.is_multiple_of(2) { 800 } else { 300 };
    let model =
        KnnClassifier::new().fit(&Dataset::new(x, Vec::from_iter((0..1000).map(is_yes)))?)?;
    let shares = model.predict_proba([[0.0], [1.0]])?;
    assert!((shares[[0, 1]] - 0.2).abs() < 1e-12 && (shares[[1, 1]] - 0.7).abs() < 1e-12);
    Ok(())
}

/// Measuring every pair of these rows would take 4·10¹⁰ steps.
#[test]
fn a_category_of_very_many_levels_is_not_searched_pair_by_pair() -> Result<()> {
    let (n_rows, n_levels) = (200_000, 100_000);
    let columns = Vec::from_iter((0..n_rows).map(|row| (row % n_levels) as u32));
    let y = Vec::from_iter(columns.iter().map(|level| f64::from(level % 2)));
    let x = SparseRows::new(n_levels, Vec::from_iter(0..=n_rows), columns, vec![1.0; n_rows])?;
    let data = Dataset::new(x, &y)?;
    let predicted = KnnRegressor::new().fit(&data)?.predict(&data)?;
    for (found, y) in predicted.iter().zip(&y) {
        let others = (100_000.0 - 2.0 * y) / 199_998.0;
        assert!((found - (2.0 * y + 3.0 * others) / 5.0).abs() < 1e-9);
    }
    Ok(())
}
