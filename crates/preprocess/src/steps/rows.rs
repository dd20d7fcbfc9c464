//! New columns from a closure over each row.

use std::fmt;
use std::sync::Arc;

use fitwright_core::{Features, Learns, Needs, Result, Schema, Transform};

use super::training::TrainingRows;
use super::{closure_spec, step};
use crate::fitted::matrix::{RowReader, dense_rows};

type RowMap = dyn Fn(&[f64], &mut [f64]) + Send + Sync;

/// Replaces the columns by those that a closure makes from each row. The output is dense `f64`,
/// and the fitted step cannot be saved.
///
/// ```
/// # use fitwright_core::prelude::*;
/// # use fitwright_preprocess::MapRows;
/// let data = Dataset::new([[80.0, 2.0]], [1.0])?;
/// let step = MapRows::new(["bmi"], |row| [row[0] / (row[1] * row[1])]);
/// assert_eq!(step.fit(&data)?.transform(&data)?.column("bmi")?, [20.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct MapRows {
    names: Vec<String>,
    map: Arc<RowMap>,
}

impl MapRows {
    /// The step that makes columns with these names. The closure gets a row as it is stored, with
    /// NaN for a missing value and a code for a level.
    pub fn new<const N: usize>(
        names: [impl Into<String>; N],
        map: impl Fn(&[f64]) -> [f64; N] + Send + Sync + 'static,
    ) -> Self {
        let map = Arc::new(move |row: &[f64], out: &mut [f64]| out.copy_from_slice(&map(row)));
        Self { names: names.map(Into::into).to_vec(), map }
    }

    fn learn(&self, rows: &TrainingRows<'_>) -> Result<MapRowsModel> {
        let output = Schema::named(&self.names)?;
        Ok(MapRowsModel { step: self.clone(), schema: rows.schema().clone(), output })
    }
}

impl PartialEq for MapRows {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.map, &other.map)
    }
}

impl fmt::Debug for MapRows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MapRows").field("names", &self.names).finish_non_exhaustive()
    }
}

// The closure counts on the columns as they are.
step!(MapRows => MapRowsModel, |_, next| Needs { imputing: next.imputing, ..Needs::AS_GIVEN }, |_| Learns::Nothing; spec: closure_spec);

/// A fitted [`MapRows`].
#[derive(Debug, Clone)]
pub struct MapRowsModel {
    step: MapRows,
    schema: Schema,
    output: Schema,
}

impl Transform for MapRowsModel {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        let shape = (x.n_rows(), self.output.n_columns());
        let made = dense_rows(
            shape,
            false,
            || RowReader::new(x),
            |reader, row, out| {
                (self.step.map)(reader.read(row), out);
                Ok(())
            },
        );
        made?.with_schema(self.output.clone())
    }
}
