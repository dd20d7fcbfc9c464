//! Every way of predicting, against walking each row down each tree.

use fitwright_core::prelude::*;
use fitwright_core::{Random, SparseRows};
use fitwright_tree::{Combine, Ensemble, ExtraTreesRegressor, Leaf, Rule, Split, Tree};
use ndarray::{Array2, ShapeBuilder};

use crate::common::{assert_refused, to_sparse};

const COLUMNS: usize = 4;

#[derive(Clone, Copy, Debug)]
struct Shape {
    n_trees: usize,
    max_leaves: usize,
    /// The number of thresholds and values to draw from.
    n_numbers: usize,
    /// Of column 0, which has numeric splits too.
    n_levels: usize,
}

/// Few enough numbers that values often equal thresholds, or lie right beside them.
fn number(random: &mut Random, shape: Shape) -> f64 {
    let plain = (random.below(shape.n_numbers) as f64 - shape.n_numbers as f64 / 2.0) / 10.0;
    match random.below(40) {
        0 => [f64::INFINITY, f64::NEG_INFINITY, -0.0, 1e300][random.below(4)],
        1 => plain.next_up(),
        2..10 => f64::from(plain as f32),
        10..14 => 0.0,
        _ => plain,
    }
}

fn tree(random: &mut Random, shape: Shape, n_values: usize) -> Result<Tree> {
    let draw = |random: &mut Random| Vec::from_iter((0..n_values).map(|_| random.normal()));
    let leaf = Leaf { value: &draw(random), weight: 1.0, rows: 1 };
    let (mut tree, mut leaves) = (Tree::new(leaf), vec![0]);
    for _ in 1..[shape.max_leaves, 1 + random.below(shape.max_leaves)][random.below(2)] {
        let column = random.below(COLUMNS);
        let levels: Vec<u32> =
            (0..shape.n_levels as u32).filter(|_| random.below(3) == 0).collect();
        let rule = match column == 0 && shape.n_levels > 0 && random.below(4) > 0 {
            true => Rule::OneOf(&levels),
            false => Rule::AtMost(number(random, shape)),
        };
        let split = Split { column, rule, missing_left: random.below(2) == 0, gain: 1.0 };
        let node = leaves.swap_remove(random.below(leaves.len()));
        let values = [draw(random), draw(random)];
        leaves.extend(tree.split(
            node,
            split,
            values.each_ref().map(|value| Leaf { value, ..leaf }),
        )?);
    }
    Ok(tree)
}

fn plain(ensemble: &Ensemble, x: &Array2<f64>, trees: std::ops::Range<usize>) -> Array2<f64> {
    let mut sums = Array2::from_shape_fn((x.nrows(), 3), |(_, output)| ensemble.base()[output]);
    for (tree, first) in ensemble.trees().take(trees.end).skip(trees.start) {
        for row in 0..x.nrows() {
            let value = tree.leaf(|column| x[[row, column]]).value();
            value.iter().enumerate().for_each(|(at, value)| sums[[row, first + at]] += value);
        }
    }
    sums
}

#[test]
fn every_path_gives_the_bits_of_a_plain_walk() -> Result<()> {
    let shapes = [
        (30, 2, 5),
        (21, 40, 30),
        (40, 60, 900),
        (17, 256, 200),
        (9, 700, 99),
        (140, 30, 900),
        (12, 300, 99),
    ];
    for (seed, ((n_trees, max_leaves, n_numbers), n_levels)) in
        (0..).zip(itertools::iproduct!(shapes, [0, 7, 300]))
    {
        let shape = Shape { n_trees, max_leaves, n_numbers, n_levels };
        let random = &mut Random::new(seed, 0);
        let mut ensemble = Ensemble::new(COLUMNS, Combine::Sum, vec![0.1, 0.2, 0.3]);
        for _ in 0..shape.n_trees {
            let n_values = 1 + random.below(3);
            ensemble.push(tree(random, shape, n_values)?, random.below(4 - n_values))?;
        }
        // One output takes a path of its own for single rows.
        let mut lone = Ensemble::new(COLUMNS, Combine::Sum, vec![0.1]);
        for (tree, _) in ensemble.trees().filter(|(tree, _)| tree.n_values() == 1) {
            lone.push(tree.clone(), 0)?;
        }
        // The first batch is too small for the layout of small trees, and the second builds it.
        for (n_rows, has_gaps) in [(300, true), (1100, true), (270, false), (1, true)] {
            let x = Array2::from_shape_fn((n_rows, COLUMNS), |(_, column)| match random.below(9) {
                0 if has_gaps => f64::NAN,
                _ if column == 0 && n_levels > 0 => random.below(n_levels + 70) as f64,
                _ => number(random, shape),
            });
            let expected = plain(&ensemble, &x, 0..n_trees);
            let mut by_column = Array2::zeros(x.dim().f());
            by_column.assign(&x);
            for features in [x.view().into(), by_column.into(), Features::from(to_sparse(&x)?)] {
                assert_eq!(ensemble.predict(&features)?, expected, "{shape:?}");
            }
            let single = x.mapv(|value| value as f32);
            let (widened, trees) = (single.mapv(f64::from), 2..n_trees - 1);
            let some = ensemble.predict_range(&single.into(), trees.clone())?;
            assert_eq!(some, plain(&ensemble, &widened, trees), "{shape:?}");
            for (row, expected) in x.outer_iter().zip(expected.outer_iter()).take(100) {
                assert_eq!(
                    ensemble.with_outputs(&row.to_vec(), <[f64]>::to_vec)?,
                    expected.to_vec()
                );
                let due = lone
                    .trees()
                    .fold(0.1, |sum, (tree, _)| sum + tree.leaf(|at| row[at]).value_at(0));
                assert_eq!(lone.with_outputs(&row.to_vec(), |sums| sums[0])?, due);
            }
        }
    }
    Ok(())
}

#[test]
fn wide_sparse_rows_reach_the_leaves_of_a_plain_walk() -> Result<()> {
    let (random, n_columns) = (&mut Random::new(0, 0), 30_000);
    let (mut offsets, mut columns, mut values) = (vec![0], vec![], vec![]);
    for _ in 0..600 {
        // Columns that differ by a power of two share their sets of rows.
        let stored = (0..28).filter(|_| random.below(14) == 0).map(|at| at * 1024 + at % 2);
        columns.extend(stored);
        values.resize_with(columns.len(), || random.normal());
        offsets.push(columns.len());
    }
    let x = SparseRows::new(n_columns, offsets, columns, values)?;
    let y = Vec::from_iter((0..600).map(|_| random.normal()));
    let forest = ExtraTreesRegressor::new().n_estimators(2).max_depth(30);
    let model = forest.fit(&Dataset::new(x.clone(), y)?)?;
    for (row, leaves) in model.leaf_indices(x.clone())?.outer_iter().enumerate() {
        let (columns, values) = x.row(row);
        let cell = |c| columns.iter().position(|&at| at as usize == c).map_or(0.0, |k| values[k]);
        let trees = model.ensemble().trees();
        assert_eq!(leaves.to_vec(), Vec::from_iter(trees.map(|(tree, _)| tree.leaf(cell).index())));
    }
    Ok(())
}

#[test]
fn a_layout_does_not_outlive_a_change_of_trees() -> Result<()> {
    let shape = Shape { n_trees: 20, max_leaves: 9, n_numbers: 20, n_levels: 0 };
    let random = &mut Random::new(0, 0);
    let x = Array2::from_shape_simple_fn((2000, COLUMNS), || number(random, shape));
    let mut ensemble = Ensemble::new(COLUMNS, Combine::Sum, vec![0.0; 3]);
    for n_trees in 1..=shape.n_trees {
        let before = (n_trees % 2 == 0).then(|| ensemble.clone());
        ensemble.push(tree(random, shape, 3)?, 0)?;
        assert_eq!(ensemble.predict(&x.view().into())?, plain(&ensemble, &x, 0..n_trees));
        assert!(before.is_none_or(|before| before == ensemble.truncated(n_trees - 1)));
    }
    assert_eq!(ensemble.truncated(7).predict(&x.view().into())?, plain(&ensemble, &x, 0..7));
    Ok(())
}

#[test]
fn trees_and_rows_that_do_not_fit_are_refused() -> Result<()> {
    let leaf = Leaf { value: &[1.0], weight: 1.0, rows: 1 };
    let split = Split { column: 2, rule: Rule::AtMost(0.0), missing_left: true, gain: 0.0 };
    let mut tree = Tree::new(leaf);
    for rule in [Rule::AtMost(f64::NAN), Rule::OneOf(&[2, 1])] {
        assert_refused(tree.split(0, Split { rule, ..split }, [leaf; 2]), ErrorKind::Data, &[]);
    }
    tree.split(0, split, [leaf; 2])?;
    assert_refused(tree.split(0, split, [leaf; 2]), ErrorKind::Shape, &["not a leaf"]);
    let narrow = Ensemble::new(2, Combine::Sum, vec![0.0]).push(tree.clone(), 0);
    assert_refused(narrow, ErrorKind::Shape, &["3 columns"]);
    let mut ensemble = Ensemble::new(3, Combine::Sum, vec![0.0]);
    assert_refused(ensemble.push(tree, 1), ErrorKind::Shape, &["output 1"]);
    let row = Features::from_row(&[0.0; 3]);
    assert_refused(ensemble.predict_range(&row, 0..1), ErrorKind::Shape, &["0..1"]);
    assert_refused(ensemble.predict_row(&[0.0; 3], &mut []), ErrorKind::Shape, &["room for 0"]);
    Ok(())
}
