//! The steps against stored scikit-learn values, hand calculations and the conformance kit.

mod categories;
mod composing;
mod conformance;
mod crosses;
mod dates;
mod formula;
mod numbers;
mod partitions;
mod projections;
mod references;
mod selection;
mod text;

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
    let (mut offsets, mut elements) = (vec![0], Vec::new());
    for row in x.outer_iter() {
        elements.extend((0_u32..).zip(row.iter().copied()).filter(|element| element.1 != 0.0));
        offsets.push(elements.len());
    }
    let (columns, values): (Vec<u32>, Vec<f64>) = elements.into_iter().unzip();
    SparseRows::new(x.ncols(), offsets, columns, values).unwrap()
}

fn fit_and_apply<'a, T: fitwright_core::Task>(
    step: &impl FitTransform<T>,
    data: &Dataset<'a, T>,
) -> Result<Features<'a>> {
    step.fit(data)?.transform(data)
}

/// The elements, row by row, are those due.
#[track_caller]
fn assert_elements(x: Result<Features<'_>>, due: impl IntoIterator<Item = f64>) {
    let (elements, due) = (x.unwrap().to_array().unwrap(), Vec::from_iter(due));
    let is_near = |(a, b): (&f64, &f64)| {
        (a - b).abs() <= 1e-11 * b.abs().max(1.0) || (a.is_nan() && b.is_nan())
    };
    assert!(
        elements.len() == due.len() && elements.iter().zip(&due).all(is_near),
        "{elements}\nis not\n{due:?}"
    );
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.err().expect("an error is due");
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let centred =
        |all: &[f64]| ndarray::aview1(all).to_owned() - ndarray::aview1(all).mean().unwrap();
    let (a, b) = (centred(a), centred(b));
    a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt()
}
