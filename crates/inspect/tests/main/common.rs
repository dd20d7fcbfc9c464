//! Data and comparisons that the tests share.

pub(crate) use fitwright_boost::prelude::*;
use fitwright_core::Random;
pub(crate) use fitwright_datasets::*;
pub(crate) use fitwright_inspect::*;
pub(crate) use fitwright_linear::prelude::*;
pub(crate) use fitwright_logistic::prelude::*;
pub(crate) use fitwright_metrics::prelude::*;
pub(crate) use fitwright_preprocess::prelude::*;
pub(crate) use fitwright_tree::prelude::*;
pub(crate) use ndarray::{Array2, Axis};

/// Columns `a`, `b`, `noise` and `kind`, and the exact target 3a − b + 2 (kind is `y`).
pub(crate) fn additive(n_rows: usize) -> Dataset<'static, Regression> {
    let mut random = Random::new(0, 0);
    let mut row = |_| [random.normal(), random.normal(), random.normal(), random.below(3) as f64];
    let x = Vec::from_iter((0..n_rows).map(&mut row));
    let y = Vec::from_iter(x.iter().map(|r| 3.0 * r[0] - r[1] + 2.0 * f64::from(r[3] == 1.0)));
    let data = Dataset::new(x, y).and_then(|data| data.with_names(["a", "b", "noise", "kind"]));
    data.and_then(|data| data.with_levels("kind", ["x", "y", "z"])).unwrap()
}

pub(crate) fn encoded_ols() -> impl Fit<Regression> {
    OneHot::new().drop_first(true).then(StandardScaler::new()).then(Ols::new())
}

/// The same rows, mostly zeros, stored densely and sparsely.
pub(crate) fn dense_and_sparse() -> [Dataset<'static, Regression>; 2] {
    let data = Friedman::new(120).generate().unwrap();
    let x = data.features().to_array().unwrap().mapv(|v| if v < 0.6 { 0.0 } else { v });
    let sparse = fitwright_core::sprs::CsMat::csr_from_dense(x.view(), 0.0);
    [Dataset::new(x, data.targets()).unwrap(), Dataset::new(sparse, data.targets()).unwrap()]
}

#[track_caller]
pub(crate) fn assert_close<'a>(
    found: impl IntoIterator<Item = &'a f64>,
    due: impl IntoIterator<Item = &'a f64>,
) {
    let (found, due) = (Vec::from_iter(found), Vec::from_iter(due));
    assert_eq!(found.len(), due.len());
    for (at, (found, due)) in found.into_iter().zip(due).enumerate() {
        let is_close = found == due || (found - due).abs() <= 1e-10 * due.abs().max(1.0);
        assert!(is_close, "number {at} is {found}, not {due}");
    }
}

#[track_caller]
pub(crate) fn assert_refused<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "{message}");
}
