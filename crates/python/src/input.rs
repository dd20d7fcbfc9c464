//! Python's arrays and data frames as features.

use std::sync::Arc;

use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::types::Int32Type;
use arrow_array::{
    ArrayRef, BooleanArray, DictionaryArray, DurationMicrosecondArray, Float32Array, Float64Array,
    Int64Array, LargeStringArray, RecordBatch, RecordBatchReader, TimestampMicrosecondArray,
};
use fitwright::core::{IntoFeatures, Schema, SparseRows};
use fitwright::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::errors::exception;

/// The rows of `X`, as `_inputs.rows` hands them over: a tag, and what goes with it.
pub(crate) enum Input<'py> {
    F32(PyReadonlyArray2<'py, f32>, Names),
    F64(PyReadonlyArray2<'py, f64>, Names),
    /// The width, offsets, columns and values of compressed rows.
    Sparse(
        usize,
        PyReadonlyArray1<'py, usize>,
        PyReadonlyArray1<'py, u32>,
        PyReadonlyArray1<'py, f64>,
    ),
    /// A table, and the columns that a model is to take even if they are recoded as a whole.
    Arrow(Vec<RecordBatch>, Vec<String>),
}

type Names = Option<Vec<String>>;

impl<'py> FromPyObject<'_, 'py> for Input<'py> {
    type Error = PyErr;

    fn extract(rows: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (tag, content): (String, Bound<'py, PyAny>) = rows.extract()?;
        match &*tag {
            "float32" => content.extract().map(|(x, names)| Self::F32(x, names)),
            "float64" => content.extract().map(|(x, names)| Self::F64(x, names)),
            "sparse" => content
                .extract()
                .map(|(n, offsets, columns, values)| Self::Sparse(n, offsets, columns, values)),
            "stream" => {
                read_stream(content.cast()?).map(|batches| Self::Arrow(batches, Vec::new()))
            }
            "changed" => content.extract().map(|(rows, allowed)| match rows {
                Self::Arrow(batches, _) => Self::Arrow(batches, allowed),
                other => other,
            }),
            _ => {
                let columns: Vec<(String, String, Bound<'py, PyAny>)> = content.extract()?;
                let arrays =
                    columns.iter().map(|(name, kind, values)| Ok((name, column(kind, values)?)));
                let batch = RecordBatch::try_from_iter(arrays.collect::<PyResult<Vec<_>>>()?);
                Ok(Self::Arrow(vec![batch.map_err(invalid)?], Vec::new()))
            }
        }
    }
}

/// An [`Input`] that other threads can read.
pub(crate) enum Rows<'a> {
    Matrix(Features<'a>),
    Sparse(usize, &'a [usize], &'a [u32], &'a [f64]),
    Arrow(&'a [RecordBatch], &'a [String]),
}

impl Input<'_> {
    pub(crate) fn rows(&self) -> PyResult<Rows<'_>> {
        let (x, names) = match self {
            Self::F32(x, names) => (Features::from(x.as_array()), names),
            Self::F64(x, names) => (Features::from(x.as_array()), names),
            Self::Sparse(n, offsets, columns, values) => {
                return Ok(Rows::Sparse(
                    *n,
                    offsets.as_slice()?,
                    columns.as_slice()?,
                    values.as_slice()?,
                ));
            }
            Self::Arrow(batches, allowed) => return Ok(Rows::Arrow(batches, allowed)),
        };
        names.iter().try_fold(x, Features::with_names).map(Rows::Matrix).map_err(exception)
    }
}

impl Rows<'_> {
    /// About how many values there are.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Matrix(x) => x.n_rows() * x.n_columns(),
            Self::Sparse(_, offsets, _, values) => offsets.len() + values.len(),
            Self::Arrow(batches, _) => batches.iter().map(|b| b.num_rows() * b.num_columns()).sum(),
        }
    }
}

impl<'a> IntoFeatures<'a> for Rows<'a> {
    fn into_features(self) -> Result<Features<'a>> {
        match self {
            Self::Matrix(x) => Ok(x),
            Self::Sparse(n, offsets, columns, values) => {
                Ok(SparseRows::new(n, offsets, columns, values)?.into())
            }
            Self::Arrow(batches, _) => Features::new(&Table::from_arrow(batches)?),
        }
    }

    fn into_aligned(self, schema: &Schema) -> Result<Features<'a>> {
        match self {
            Self::Arrow(batches, allowed) => {
                (&Table::from_arrow(batches)?.allow_changed(allowed)?).into_aligned(schema)
            }
            other => other.into_features()?.into_aligned(schema),
        }
    }
}

fn invalid(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

#[allow(unsafe_code)]
fn read_stream(capsule: &Bound<'_, PyCapsule>) -> PyResult<Vec<RecordBatch>> {
    let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: by the Arrow PyCapsule interface, a capsule of this name holds a valid
    // `ArrowArrayStream`. `from_raw` moves it out and leaves a released one for the capsule to free.
    let reader =
        unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) }.map_err(invalid)?;
    // An empty batch keeps the columns of a frame with no rows.
    let no_rows = RecordBatch::new_empty(reader.schema());
    let batches: Vec<_> = reader.collect::<Result<_, _>>().map_err(invalid)?;
    Ok(if batches.is_empty() { vec![no_rows] } else { batches })
}

/// A pandas column, which has no Arrow form of its own unless pyarrow is installed.
fn column(kind: &str, values: &Bound<'_, PyAny>) -> PyResult<ArrayRef> {
    fn copied<T: numpy::Element + Copy>(values: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
        Ok(values.extract::<PyReadonlyArray1<'_, T>>()?.as_array().to_vec())
    }
    // NumPy's "not a time", which stands for a missing integer too.
    let present = |value: i64| (value != i64::MIN).then_some(value);
    Ok(match kind {
        "float32" => Arc::new(Float32Array::from(copied::<f32>(values)?)),
        "float64" => Arc::new(Float64Array::from(copied::<f64>(values)?)),
        "integers" => Arc::new(copied(values)?.into_iter().map(present).collect::<Int64Array>()),
        "booleans" => Arc::new(
            copied(values)?
                .into_iter()
                .map(|v| present(v).map(|v| v != 0))
                .collect::<BooleanArray>(),
        ),
        "times" => Arc::new(
            copied(values)?.into_iter().map(present).collect::<TimestampMicrosecondArray>(),
        ),
        "durations" => {
            Arc::new(copied(values)?.into_iter().map(present).collect::<DurationMicrosecondArray>())
        }
        _ => {
            let (codes, levels): (PyReadonlyArray1<'_, i32>, Vec<String>) = values.extract()?;
            let codes = codes.as_array().into_iter().map(|&code| (code >= 0).then_some(code));
            match kind {
                "text" => Arc::new(
                    codes.map(|code| levels.get(code? as usize)).collect::<LargeStringArray>(),
                ),
                _ => {
                    let levels = Arc::new(LargeStringArray::from(levels));
                    Arc::new(
                        DictionaryArray::<Int32Type>::try_new(codes.collect(), levels)
                            .map_err(invalid)?,
                    )
                }
            }
        }
    })
}
