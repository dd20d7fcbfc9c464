//! The arguments of `fit` as a dataset.

use fitwright::core::partitioned::MergeTask;
use fitwright::core::{IntoFeatures, Schema};
use fitwright::experiment::Classes;
use fitwright::prelude::*;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::input::{Input, Rows};

type Column<'py, V> = Option<PyReadonlyArray1<'py, V>>;

/// The arguments of `fit`, as `_inputs.Data` holds them. One of `numbers` and `codes` is given.
#[derive(FromPyObject)]
pub(crate) struct Data<'py> {
    x: Input<'py>,
    numbers: Column<'py, f64>,
    codes: Column<'py, u32>,
    classes: Vec<String>,
    pub(crate) classes_are_text: bool,
    pub(crate) target: Option<String>,
    weights: Column<'py, f64>,
    groups: Column<'py, u32>,
    times: Column<'py, f64>,
    offsets: Column<'py, f64>,
    exposure: Column<'py, f64>,
}

/// [`Data`] that other threads can read.
pub(crate) struct Parts<'a> {
    x: Rows<'a>,
    numbers: Option<&'a [f64]>,
    pub(crate) codes: Option<&'a [u32]>,
    classes: &'a [String],
    weights: Option<&'a [f64]>,
    groups: Option<&'a [u32]>,
    times: Option<&'a [f64]>,
    offsets: Option<&'a [f64]>,
    exposure: Option<&'a [f64]>,
}

impl Data<'_> {
    pub(crate) fn is_table(&self) -> bool {
        matches!(self.x, Input::Arrow(..))
    }

    pub(crate) fn parts(&self) -> PyResult<Parts<'_>> {
        fn slice<'a, V: numpy::Element>(column: &'a Column<'_, V>) -> PyResult<Option<&'a [V]>> {
            Ok(column.as_ref().map(|column| column.as_slice()).transpose()?)
        }
        Ok(Parts {
            x: self.x.rows()?,
            numbers: slice(&self.numbers)?,
            codes: slice(&self.codes)?,
            classes: &self.classes,
            weights: slice(&self.weights)?,
            groups: slice(&self.groups)?,
            times: slice(&self.times)?,
            offsets: slice(&self.offsets)?,
            exposure: slice(&self.exposure)?,
        })
    }
}

/// A task whose targets [`Parts`] can hold.
pub(crate) trait Targets: MergeTask {
    fn dataset<'a>(x: Features<'a>, parts: &Parts<'a>) -> Result<Dataset<'a, Self>>;
}

impl Targets for Regression {
    /// With no targets, as for most steps, they are all zero.
    fn dataset<'a>(x: Features<'a>, parts: &Parts<'a>) -> Result<Dataset<'a, Self>> {
        match parts.numbers {
            Some(y) => Dataset::new(x, y),
            None => Dataset::new(&x, vec![0.0; x.n_rows()]),
        }
    }
}

impl Targets for Classes {
    fn dataset<'a>(x: Features<'a>, parts: &Parts<'a>) -> Result<Dataset<'a, Self>> {
        Dataset::from_codes(
            x,
            Classes::new(parts.classes.to_vec())?,
            parts.codes.unwrap_or_default(),
        )
    }
}

impl<'a> Parts<'a> {
    /// Validation rows and partitions are read as a `schema` says.
    pub(crate) fn dataset<T: Targets>(mut self, schema: Option<&Schema>) -> Result<Dataset<'a, T>> {
        let x = std::mem::replace(&mut self.x, Rows::Arrow(&[], &[]));
        let x = match schema {
            Some(schema) => x.into_aligned(schema)?,
            None => x.into_features()?,
        };
        let data = T::dataset(x, &self)?;
        let data = self.weights.into_iter().try_fold(data, Dataset::with_weights)?;
        let data = self.groups.into_iter().try_fold(data, Dataset::with_groups)?;
        let data = self.offsets.into_iter().try_fold(data, Dataset::with_offsets)?;
        let data = self.exposure.into_iter().try_fold(data, Dataset::with_exposure)?;
        self.times.into_iter().try_fold(data, Dataset::with_times)
    }
}
