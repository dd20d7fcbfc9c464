//! Data and assertions that several modules use.

use fitwright_core::{Random, SparseRows};
use fitwright_tree::prelude::*;
use ndarray::{Array1, Array2};

pub(crate) type Values = Dataset<'static, Regression>;
pub(crate) type Classes = Dataset<'static, Classification<u32>>;

pub(crate) fn column(n_rows: u32, value: impl Fn(f64) -> f64) -> Vec<[f64; 1]> {
    (0..n_rows).map(|i| [value(f64::from(i))]).collect()
}

/// 0 for the first 100 of 200 rows, and 1 for the others.
pub(crate) fn step() -> Vec<f64> {
    (0..200).map(|i| f64::from(i >= 100)).collect()
}

/// 200 rows of a plane.
pub(crate) fn smooth() -> (Array2<f64>, Vec<f64>) {
    let x = Array2::from_shape_fn((200, 2), |(i, column)| [i, 7 * i % 23][column] as f64);
    let y = x.outer_iter().map(|row| row[0] / 20.0 + row[1] / 4.0).collect();
    (x, y)
}

/// Noisy rows: a category of `n_levels`, a column with gaps, one with few values, and two plain.
pub(crate) fn mixed(n_rows: usize, n_levels: usize, seed: u64) -> Result<Values> {
    let mut random = Random::new(seed, 0);
    let x = Array2::from_shape_fn((n_rows, 5), |(_, column)| match column {
        0 | 1 if random.below(8) == 0 => f64::NAN,
        0 => random.below(n_levels) as f64,
        2 => random.below(4) as f64,
        _ => random.normal(),
    });
    let target = |row: ndarray::ArrayView1<'_, f64>| {
        let [level, gappy] = [row[0], row[1]].map(|v| if v.is_nan() { 0.7 } else { v });
        (level * 2.0).sin() + gappy + 0.3 * row[2] * row[3] + 0.5 * random.normal()
    };
    let y: Vec<f64> = x.outer_iter().map(target).collect();
    Dataset::new(x, y)?.with_levels(0, (0..n_levels).map(|level| format!("l{level}")))
}

pub(crate) fn classes(data: &Values, n_classes: u32) -> Result<Classes> {
    let class = |y: &f64| (y.floor() as i64).rem_euclid(n_classes.into()) as u32;
    data.with_targets(data.y().iter().map(class).collect::<Vec<_>>())
}

pub(crate) fn to_sparse(x: &Array2<f64>) -> Result<SparseRows<'static>> {
    let (mut offsets, mut columns, mut values) = (vec![0], vec![], vec![]);
    for row in x.outer_iter() {
        for (column, &value) in (0..).zip(row).filter(|&(_, &value)| value != 0.0) {
            columns.push(column);
            values.push(value);
        }
        offsets.push(values.len());
    }
    SparseRows::new(x.ncols(), offsets, columns, values)
}

/// The three regressors with default settings, the single tree first.
pub(crate) fn regressors() -> [AnyEstimator<Regression>; 3] {
    [
        TreeRegressor::new().boxed(),
        ForestRegressor::new().boxed(),
        ExtraTreesRegressor::new().boxed(),
    ]
}

pub(crate) fn on_threads<R: Send>(n_threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap().install(work)
}

pub(crate) fn bits(values: &Array1<f64>) -> Array1<u64> {
    values.mapv(f64::to_bits)
}

#[track_caller]
pub(crate) fn assert_close<'a>(
    found: impl IntoIterator<Item = &'a f64>,
    expected: &[f64],
    tolerance: f64,
) {
    let found: Vec<f64> = found.into_iter().copied().collect();
    assert_eq!(found.len(), expected.len(), "{found:?} against {expected:?}");
    for (at, (a, b)) in found.iter().zip(expected).enumerate() {
        assert!((a - b).abs() <= tolerance, "{a} is not {b}, at {at}");
    }
}

#[track_caller]
pub(crate) fn assert_refused<T>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.err().expect("it should be refused");
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error} lacks {words:?}");
}
