//! Data and assertions that the tests share.

pub(crate) use fitwright_core::prelude::*;
use fitwright_core::{Random, SparseRows};
pub(crate) use fitwright_linear::prelude::*;
pub(crate) use ndarray::{Array1, Array2, Axis, aview1};

pub(crate) type Data = Dataset<'static, Regression>;

pub(crate) const B: [f64; 12] = [0., 1., 4., 2., 2., 4., 1., 0., 1., 4., 2., 2.];
pub(crate) const Y: [f64; 12] = [1., 4., 5., 6., 10., 7., 14., 19., 17., 18., 19., 23.];
pub(crate) const W: [f64; 12] = [1., 3., 0., 2., 1., 4., 1., 0., 2., 5., 1., 2.];
/// The exact least-squares slopes and intercept of [`small`].
pub(crate) const SMALL_OLS: [f64; 3] = [5493. / 2747., -2407. / 2747., 7137. / 2747.];

/// The rows that `row` makes of the numbers from 0 up to `count`.
pub(crate) fn rows<const P: usize>(count: usize, row: impl Fn(usize) -> ([f64; P], f64)) -> Data {
    let (x, y): (Vec<_>, Vec<_>) = (0..count).map(row).unzip();
    Dataset::new(x, y).unwrap()
}

/// Twelve rows, whose fits are known exactly.
pub(crate) fn small() -> Data {
    rows(12, |i| ([i as f64, B[i]], Y[i]))
}

/// Tests row `i` in fold `i mod 3`.
pub(crate) fn in_thirds(data: Data) -> Data {
    let folds: Vec<usize> = (0..data.n_rows()).map(|i| i % 3).collect();
    data.with_folds(folds).unwrap()
}

/// Correlated columns with this share of their cells filled, of which the first five matter.
pub(crate) fn generated(seed: u64, n: usize, p: usize, filled: f64) -> (Array2<f64>, Vec<f64>) {
    let (mut random, mut previous) = (Random::new(seed, 0), 0.0);
    let x = Array2::from_shape_fn((n, p), |(_, j)| {
        previous = 0.7 * previous + random.normal();
        let is_filled = j == 1 || random.uniform() < filled;
        if is_filled { (previous + 1.0) * (1 + j % 3) as f64 } else { 0.0 }
    });
    let signal = |row: ndarray::ArrayView1<'_, f64>| {
        row.iter().zip([2., -1., 1., -2., 1.]).map(|(x, b)| x * b).sum::<f64>()
    };
    let y = x.outer_iter().map(|row| signal(row) + 3.0 + random.normal()).collect();
    (x, y)
}

/// Weights from 0 to 3.
pub(crate) fn uneven(count: usize) -> Vec<f64> {
    (0..count).map(|i| ((i + 1) % 4) as f64).collect()
}

pub(crate) fn stored(x: &Array2<f64>, sparse: bool) -> Features<'static> {
    if !sparse {
        return x.clone().into();
    }
    let cells: Vec<_> = x.indexed_iter().filter(|(_, value)| **value != 0.0).collect();
    let offsets: Vec<_> =
        (0..=x.nrows()).map(|i| cells.partition_point(|cell| cell.0.0 < i)).collect();
    let (columns, values): (Vec<_>, Vec<_>) =
        cells.iter().map(|&((_, j), &v)| (j as u32, v)).unzip();
    SparseRows::new(x.ncols(), offsets, columns, values).unwrap().into()
}

/// The slopes, then the intercept.
pub(crate) fn terms(model: &LinearModel) -> Vec<f64> {
    model.coefficients().iter().copied().chain([model.intercept()]).collect()
}

#[track_caller]
pub(crate) fn fit(estimator: impl Fit<Regression>, data: &Dataset<'_, Regression>) -> Vec<f64> {
    terms(estimator.fit(data).unwrap().find().unwrap())
}

#[track_caller]
pub(crate) fn assert_near(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_within(actual, expected, |_| tolerance);
}

#[track_caller]
pub(crate) fn assert_relative(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_within(actual, expected, |expected| tolerance * expected.abs());
}

#[track_caller]
fn assert_within(actual: &[f64], expected: &[f64], allowed: impl Fn(f64) -> f64) {
    assert_eq!(actual.len(), expected.len());
    for (k, (a, e)) in actual.iter().zip(expected).enumerate() {
        assert!((a - e).abs() <= allowed(*e), "value {k} is {a:e}, not {e:e}");
    }
}
