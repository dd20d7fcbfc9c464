//! How the bins are stored and added up must not show in the trees.

use fitwright_boost::prelude::*;
use fitwright_core::Random;
use fitwright_core::trees::{Node, Rule};
use ndarray::Array2;

use crate::common::*;

/// Columns of so many values, the low ones the commonest, and a target of whole numbers.
fn counts(n_rows: usize, distinct: &[usize]) -> Numbers {
    let mut random = Random::new(0, 0);
    let x = Array2::from_shape_fn((n_rows, distinct.len()), |(_, column)| {
        (random.uniform().powi(2) * distinct[column] as f64).floor()
    });
    let term =
        |(column, &value): (usize, &f64)| ((7.0 * value + column as f64).sin() * 9.0).round();
    let y: Vec<f64> = x.outer_iter().map(|row| row.iter().enumerate().map(term).sum()).collect();
    Dataset::new(x, y).unwrap()
}

/// Checks each node of one tree against the rows that reach it, and each split against all others.
fn assert_every_split_is_the_best(data: &Numbers, leaves: usize) {
    let booster = BoostRegressor::new().n_estimators(1).max_leaves(leaves).min_samples_leaf(1);
    let model = booster.l2(0.0).fit(data).unwrap();
    let (x, y, tree) = (array(data), data.y(), model.ensemble().trees().next().unwrap().0);
    assert_eq!(tree.n_nodes(), 2 * leaves - 1);
    let mut open: Vec<(Node<'_>, Vec<usize>)> = vec![(tree.root(), (0..y.len()).collect())];
    while let Some((node, rows)) = open.pop() {
        assert_eq!(node.rows(), rows.len());
        let Some((split, children)) = node.split().zip(node.children()) else { continue };
        let (n, total) = (rows.len() as f64, rows.iter().map(|&row| y[row]).sum::<f64>());
        let mut best = 0.0_f64;
        for column in x.columns() {
            let (mut bins, mut count, mut sum) = ([[0.0; 2]; 300], 0.0, 0.0);
            for &row in &rows {
                let bin = &mut bins[column[row] as usize];
                *bin = [bin[0] + 1.0, bin[1] + y[row]];
            }
            for bin in bins {
                (count, sum) = (count + bin[0], sum + bin[1]);
                if count > 0.0 && count < n {
                    best = best.max((sum - count * total / n).powi(2) * n / count / (n - count));
                }
            }
        }
        assert_close(&[split.gain / best], &[1.0], 1e-5);
        let Rule::AtMost(threshold) = split.rule else { panic!("{:?}", split.rule) };
        let (left, right) = rows.iter().partition(|&&row| x[[row, split.column]] <= threshold);
        open.extend(children.into_iter().zip([left, right]));
    }
}

#[test]
fn columns_that_share_a_byte_are_split_exactly() {
    for n_rows in [3_000, 40_000] {
        assert_every_split_is_the_best(&counts(n_rows, &[2, 200, 3, 5, 2, 16, 40, 7, 2]), 30);
    }
}

#[test]
fn a_wide_table_that_keeps_few_histograms_is_split_exactly() {
    assert_every_split_is_the_best(&counts(2_000, &[250, 240, 2, 255, 3].repeat(120)), 12);
}

#[test]
fn a_million_sparse_columns_are_never_made_dense() {
    let (n_rows, n_columns) = (20_000, 1_000_000);
    let columns: Vec<u32> = (0..n_rows as u32).flat_map(|row| [row % 2, 2 + 49 * row]).collect();
    let offsets: Vec<usize> = (0..=n_rows).map(|row| 2 * row).collect();
    let x = fitwright_core::SparseRows::new(n_columns, offsets, columns, vec![1.0; 2 * n_rows]);
    let y: Vec<f64> = (0..n_rows).map(|row| (row % 2) as f64).collect();
    let data = Dataset::new(x.unwrap(), y).unwrap();
    assert_close(&fitted(&plain(1, 2).learning_rate(1.0), &data), data.y(), 1e-9);
}
