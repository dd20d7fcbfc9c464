//! Predicting each training row from the trees that never saw it.

use fitwright_core::{Dataset, Task};
use fitwright_models::tree::{OutOfBag, likeliest};
use ndarray::Array2;
use rayon::prelude::*;

use crate::{Ensemble, Tree};

const ROWS_PER_TASK: usize = 1 << 12;

/// `bag` says how often a tree drew each of the `present` rows.
pub(crate) fn out_of_bag<T: Task>(
    ensemble: &Ensemble,
    data: &Dataset<'_, T>,
    present: &[usize],
    bag: &(dyn Fn(usize) -> Vec<u32> + Sync),
) -> OutOfBag {
    let (k, x) = (ensemble.n_outputs(), data.features());
    let (mut sums, mut votes) = (vec![0.0; data.n_rows() * k], vec![0_u32; data.n_rows()]);
    let route = |&(position, tree): &(usize, &Tree)| {
        let drawn = present.iter().zip(bag(position));
        let rows: Vec<_> = drawn.filter(|&(_, copies)| copies == 0).map(|(&r, _)| r).collect();
        (tree.leaves_of(x, &rows), rows)
    };
    let trees: Vec<_> = ensemble.trees().map(|(tree, _)| tree).enumerate().collect();
    // Trees are routed a few at a time, and added in order, so threads change no bits.
    for trees in trees.chunks(4 * rayon::current_num_threads()) {
        let routed: Vec<_> = trees.par_iter().map(route).collect();
        let parts = sums.par_chunks_mut(ROWS_PER_TASK * k).zip(votes.par_chunks_mut(ROWS_PER_TASK));
        parts.enumerate().for_each(|(part, (sums, votes))| {
            let first = part * ROWS_PER_TASK;
            for ((_, tree), (leaves, rows)) in trees.iter().zip(&routed) {
                let start = rows.partition_point(|&row| row < first);
                let places = rows[start..].iter().map(|row| row - first);
                for (at, &leaf) in places.take_while(|&at| at < ROWS_PER_TASK).zip(&leaves[start..])
                {
                    tree.at(leaf as usize).add_value_to(&mut sums[at * k..]);
                    votes[at] += 1;
                }
            }
        });
    }
    for (sums, &votes) in sums.chunks_exact_mut(k).zip(&votes) {
        sums.iter_mut().for_each(|sum| *sum /= f64::from(votes));
    }
    let rows: Vec<usize> = (0..data.n_rows()).filter(|&row| votes[row] > 0).collect();
    let score = score(data, &rows, |row| &sums[row * k..][..k]);
    let predictions = Array2::from_shape_fn((rows.len(), k), |(at, c)| sums[rows[at] * k + c]);
    OutOfBag::new(rows, predictions, score)
}

fn score<'p, T: Task>(
    data: &Dataset<'_, T>,
    rows: &[usize],
    predicted: impl Fn(usize) -> &'p [f64],
) -> Option<f64> {
    let total: f64 = rows.iter().map(|&row| data.weight(row)).sum();
    let mean = |of: &dyn Fn(usize) -> f64| {
        rows.iter().map(|&row| data.weight(row) * of(row)).sum::<f64>() / total
    };
    let score = match T::as_classes(data.y()) {
        Some(classes) => mean(&|row| f64::from(likeliest(predicted(row)) == classes[row] as usize)),
        None => {
            let y = T::as_numbers(data.y())?;
            // Measured from one of the targets, equal targets have a variance of exactly 0.
            let pivot = y[*rows.first()?];
            let centre = mean(&|row| y[row] - pivot);
            let variance = mean(&|row| (y[row] - pivot - centre).powi(2));
            1.0 - mean(&|row| (y[row] - predicted(row)[0]).powi(2)) / variance
        }
    };
    score.is_finite().then_some(score)
}
