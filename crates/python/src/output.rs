//! Transformed features as Python's arrays.

use fitwright::core::{FeatureKind, Matrix};
use fitwright::prelude::*;
use numpy::{PyArray2, ToPyArray};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

/// Keeps alive the values that a NumPy array points to.
#[pyclass(frozen)]
struct Owner(Features<'static>);

/// A NumPy array or the parts of compressed rows, and the columns that are not plain numbers.
pub(crate) type Output = (Py<PyAny>, Vec<(usize, Option<Vec<String>>)>);

/// Each special column comes with its levels, or with none if it is a date.
#[allow(unsafe_code)]
pub(crate) fn output(py: Python<'_>, x: Features<'static>) -> PyResult<Output> {
    let schema = x.schema();
    let special = (0..schema.n_columns()).filter_map(|column| {
        let levels = schema.levels(column).map(|levels| levels.names().into_owned());
        (levels.is_some() || schema.kind(column) == FeatureKind::Date).then_some((column, levels))
    });
    let special = special.collect();
    let owner = Bound::new(py, Owner(x))?;
    let values = match owner.get().0.matrix() {
        Matrix::F32(x) => {
            // SAFETY: the owner never reads or moves the values again, and the array keeps it alive.
            unsafe { PyArray2::borrow_from_array(&x, owner.clone().into_any()) }.into_py_any(py)
        }
        Matrix::F64(x) => {
            // SAFETY: as above.
            unsafe { PyArray2::borrow_from_array(&x, owner.clone().into_any()) }.into_py_any(py)
        }
        Matrix::Sparse(x) => {
            let parts =
                (x.values().to_pyarray(py), x.columns().to_pyarray(py), x.offsets().to_pyarray(py));
            (parts, (x.n_rows(), x.n_columns())).into_py_any(py)
        }
    };
    Ok((values?, special))
}
