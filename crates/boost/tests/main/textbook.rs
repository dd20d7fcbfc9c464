//! Agreement with the algorithm written plainly, and with published results.

use fitwright_boost::prelude::*;
use fitwright_metrics::Accuracy;
use ndarray::Array2;

use crate::common::*;

/// Best-first growth by trying every threshold, with exact sums of `(gradient, hessian)`.
struct Slow<'a> {
    x: &'a Array2<f64>,
    leaves: usize,
    min_rows: usize,
    l1: f64,
    l2: f64,
}

impl Slow<'_> {
    /// The value and the score of a leaf.
    fn leaf(&self, rows: &[usize], slopes: &[(f64, f64)]) -> (f64, f64) {
        let g: f64 = rows.iter().map(|&row| slopes[row].0).sum();
        let h: f64 = rows.iter().map(|&row| slopes[row].1).sum::<f64>() + self.l2;
        let g = g.signum() * (g.abs() - self.l1).max(0.0);
        (-g / h, g * g / h)
    }

    fn best_split(&self, rows: &[usize], slopes: &[(f64, f64)]) -> (f64, [Vec<usize>; 2]) {
        let mut best = (0.0, [vec![], vec![]]);
        for column in self.x.columns() {
            let mut values: Vec<f64> = rows.iter().map(|&row| column[row]).collect();
            values.sort_by(f64::total_cmp);
            values.dedup();
            for (&value, missing_left) in values.iter().flat_map(|v| [(v, false), (v, true)]) {
                let goes_left =
                    |&&row: &&usize| column[row] <= value || missing_left && column[row].is_nan();
                let (left, right): (Vec<usize>, Vec<usize>) = rows.iter().partition(goes_left);
                let score = |rows: &[usize]| self.leaf(rows, slopes).1;
                let gain = score(&left) + score(&right) - score(rows);
                if left.len().min(right.len()) >= self.min_rows && gain > best.0 + 1e-9 {
                    best = (gain, [left, right]);
                }
            }
        }
        best
    }

    fn add_tree(&self, slopes: &[(f64, f64)], scores: &mut [f64]) {
        let mut leaves = vec![(0..scores.len()).collect::<Vec<_>>()];
        while leaves.len() < self.leaves {
            let splits = leaves.iter().map(|rows| self.best_split(rows, slopes)).enumerate();
            let (at, (gain, children)) = splits.max_by(|a, b| a.1.0.total_cmp(&b.1.0)).unwrap();
            if gain == 0.0 {
                break;
            }
            leaves.remove(at);
            leaves.extend(children);
        }
        for rows in &leaves {
            let value = self.leaf(rows, slopes).0;
            rows.iter().for_each(|&row| scores[row] += 0.1 * value);
        }
    }
}

fn with_gaps(data: &Numbers) -> Array2<f64> {
    let mut x = array(data);
    x.column_mut(1).iter_mut().step_by(5).for_each(|cell| *cell = f64::NAN);
    x
}

#[test]
fn squared_loss_matches_an_exhaustive_search() {
    for (seed, min_rows, l1, l2) in [(0, 1, 0.0, 0.0), (1, 7, 0.0, 3.0), (2, 3, 0.8, 1.0)] {
        let data = noisy(150, 20, seed);
        let (x, y) = (with_gaps(&data), data.y());
        let w: Vec<f64> = (0..150).map(|row| 0.5 + f64::from(row % 4)).collect();
        let mean = y.iter().zip(&w).map(|(y, w)| y * w).sum::<f64>() / w.iter().sum::<f64>();
        let mut due = vec![mean; 150];
        for _ in 0..5 {
            let slopes: Vec<_> = (0..150).map(|i| (w[i] * (due[i] - y[i]), w[i])).collect();
            Slow { x: &x, leaves: 7, min_rows, l1, l2 }.add_tree(&slopes, &mut due);
        }
        let booster = BoostRegressor::new().n_estimators(5).max_leaves(7).l1(l1).l2(l2);
        let data = Dataset::new(&x, y).unwrap().with_weights(&w).unwrap();
        assert_close(&fitted(&booster.min_samples_leaf(min_rows), &data), &due, 1e-10);
    }
}

#[test]
fn log_loss_matches_an_exhaustive_search() {
    for n_classes in [2, 3] {
        let data = labelled(&noisy(150, 20, 3), n_classes);
        let (x, y) = (data.features().to_array().unwrap(), data.y());
        let w: Vec<f64> = (0..150).map(|row| 1.0 + f64::from(row).sin() / 2.0).collect();
        let data = data.clone().with_weights(w.clone()).unwrap();
        let mut scores: Vec<_> = data.class_totals().iter().map(|t| vec![t.ln(); 150]).collect();
        let proba = |scores: &[Vec<f64>]| {
            Array2::from_shape_fn((150, scores.len()), |(row, class)| {
                scores[class][row].exp() / scores.iter().map(|s| s[row].exp()).sum::<f64>()
            })
        };
        let (first, factor) = if n_classes == 2 { (1, 1.0) } else { (0, 1.5) };
        for _ in 0..4 {
            let p = proba(&scores);
            for (class, scores) in scores.iter_mut().enumerate().skip(first) {
                let slope = |(i, &p): (usize, &f64)| {
                    (w[i] * (p - f64::from(y[i] == class as u32)), w[i] * factor * p * (1.0 - p))
                };
                let slopes: Vec<_> = p.column(class).iter().enumerate().map(slope).collect();
                Slow { x: &x, leaves: 4, min_rows: 5, l1: 0.0, l2: 1.0 }.add_tree(&slopes, scores);
            }
        }
        let booster = BoostClassifier::new().n_estimators(4).max_leaves(4).min_samples_leaf(5);
        let found = booster.l2(1.0).fit(&data).unwrap().predict_proba(&data).unwrap();
        assert_close(found.as_slice().unwrap(), proba(&scores).as_slice().unwrap(), 1e-10);
    }
}

#[test]
fn more_bins_than_a_byte_holds_lose_nothing() {
    let data = noisy(400, 100_000, 4);
    let (x, mean) = (array(&data), data.y().iter().sum::<f64>() / 400.0);
    let slopes: Vec<_> = data.y().iter().map(|y| (mean - y, 1.0)).collect();
    let mut due = vec![mean; 400];
    Slow { x: &x, leaves: 5, min_rows: 1, l1: 0.0, l2: 0.0 }.add_tree(&slopes, &mut due);
    assert_close(&fitted(&plain(1, 9).max_leaves(5).max_bins(400), &data), &due, 1e-10);
}

#[test]
fn a_threshold_lies_midway_between_the_values_of_its_node() {
    let rows = [([0.0, 0.0], 0.0), ([0.0, 10.0], 1.0), ([1.0, 1.0], 9.0), ([1.0, 2.0], 9.0)];
    let model = plain(1, 2).learning_rate(1.0).fit(&table(4, |i| rows[i])).unwrap();
    assert_close(&model.predict([[0.0, 5.0], [0.0, 5.001]]).unwrap().to_vec(), &[0.0, 1.0], 1e-12);
}

#[test]
fn two_bill_measurements_tell_all_training_penguins_apart() {
    let penguins = fitwright_datasets::penguins_complete();
    let bills =
        ["bill_length_mm", "bill_depth_mm"].map(|name| penguins.schema().position(name).unwrap());
    let data = Dataset::new(penguins.features().take_columns(&bills).unwrap(), penguins.targets());
    let (data, booster) = (data.unwrap(), BoostClassifier::new().n_estimators(100).max_depth(3));
    let model = booster.min_samples_leaf(1).l2(0.0).fit(&data).unwrap();
    assert_eq!(model.score(&data, Accuracy).unwrap(), 1.0);
}

#[test]
fn gains_add_up_to_the_fall_in_squared_error() {
    let data = noisy(300, 30, 5);
    let model = plain(1, 3).learning_rate(1.0).fit(&data).unwrap();
    let losses = model.history().training();
    assert_close(
        &[model.ensemble().gains().iter().sum()],
        &[300.0 * (losses[0] - losses[1])],
        1e-6,
    );
    assert_eq!(model.split_counts().iter().sum::<usize>(), 7);
    assert!(model.importances()[0] > 0.5 && model.importances()[2] < 0.05);
}
