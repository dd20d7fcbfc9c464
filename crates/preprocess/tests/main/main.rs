//! The steps against stored scikit-learn values, hand calculations and the conformance kit.

mod categories;
mod composing;
mod conformance;
mod numbers;
mod references;

use fitwright_core::SparseRows;
use fitwright_core::ndarray::Array2;
use fitwright_core::prelude::*;

const NAN: f64 = f64::NAN;

/// These features, with a target that does not matter.
fn rows<'a>(x: impl fitwright_core::IntoFeatures<'a>) -> Dataset<'a, Regression> {
    let x = Features::new(x).unwrap();
    Dataset::new(&x, vec![0.0; x.n_rows()]).unwrap()
}

fn sparse(x: &Array2<f64>) -> SparseRows<'static> {
    let (mut offsets, mut cells) = (vec![0], Vec::new());
    for row in x.outer_iter() {
        cells.extend((0_u32..).zip(row.iter().copied()).filter(|cell| cell.1 != 0.0));
        offsets.push(cells.len());
    }
    let (columns, values): (Vec<u32>, Vec<f64>) = cells.into_iter().unzip();
    SparseRows::new(x.ncols(), offsets, columns, values).unwrap()
}

fn fit_and_apply<'a, T: fitwright_core::Task>(
    step: &impl FitTransform<T>,
    data: &Dataset<'a, T>,
) -> Result<Features<'a>> {
    step.fit(data)?.transform(data)
}

/// The cells, row by row, are those due.
#[track_caller]
fn assert_cells(x: Result<Features<'_>>, due: impl IntoIterator<Item = f64>) {
    let (cells, due) = (x.unwrap().to_array().unwrap(), Vec::from_iter(due));
    let is_near = |(a, b): (&f64, &f64)| {
        (a - b).abs() <= 1e-11 * b.abs().max(1.0) || (a.is_nan() && b.is_nan())
    };
    assert!(
        cells.len() == due.len() && cells.iter().zip(&due).all(is_near),
        "{cells}\nis not\n{due:?}"
    );
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.err().expect("an error is due");
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}
