//! Filling in missing values.

use fitwright_core::view::StepView;
use fitwright_core::{Features, Matrix, Part, Persist, Result, Schema, Transform, ensure};
use serde::{Deserialize, Serialize};

use super::matrix::{RowReader, dense_rows, map_elements, side_by_side, sparse_rows};

/// A fitted [`Imputer`](crate::Imputer).
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ImputerModel {
    pub(crate) schema: Schema,
    pub(crate) fills: Vec<f64>,
    pub(crate) flagged: Vec<usize>,
    /// The names of the output, if it has indicators.
    pub(crate) output: Option<Schema>,
}

fitwright_core::validated!(ImputerModel);

impl ImputerModel {
    /// What each column is filled with: for a category, the code of a level.
    pub fn fills(&self) -> &[f64] {
        &self.fills
    }

    /// The columns that have indicators, in the order in which those follow the other columns.
    pub fn indicated(&self) -> &[usize] {
        &self.flagged
    }

    fn indicators(&self, x: &Features<'_>) -> Result<Features<'static>> {
        let shape = (x.n_rows(), self.flagged.len());
        if let Matrix::Sparse(x) = x.matrix() {
            return sparse_rows(
                shape,
                |row| x.row(row).1.iter().filter(|value| value.is_nan()).count(),
                || (),
                |(), row, out| {
                    let (columns, values) = x.row(row);
                    let missing = columns.iter().zip(values).filter(|(_, value)| value.is_nan());
                    let flags = missing
                        .filter_map(|(&at, _)| self.flagged.binary_search(&(at as usize)).ok());
                    flags.for_each(|flag| out.push(flag, 1.0));
                    Ok(())
                },
            );
        }
        dense_rows(
            shape,
            true,
            || RowReader::new(x),
            |reader, row, out| {
                let elements = reader.read(row);
                out.iter_mut()
                    .zip(&self.flagged)
                    .for_each(|(to, &at)| *to = elements[at].is_nan().into());
                Ok(())
            },
        )
    }
}

impl Transform for ImputerModel {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        let fill = |&fill: &f64, value: f64| if value.is_nan() { fill } else { value };
        let filled = match x.has_missing() {
            true => map_elements(x, &self.fills, fill)?.features.with_schema(x.schema().clone())?,
            false => x.clone(),
        };
        match &self.output {
            Some(output) => side_by_side(&[filled, self.indicators(x)?], x.n_rows(), output),
            None => Ok(filled),
        }
    }

    fn view(&self) -> StepView<'_> {
        StepView::Fill { values: &self.fills, indicated: &self.flagged }
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for ImputerModel {
    const KIND: &'static str = "imputer";

    fn validate(&self) -> Result<()> {
        let n_columns = self.schema.n_columns();
        ensure!(self.fills.len() == n_columns, Format, "each of {n_columns} columns needs a fill");
        ensure!(
            self.flagged.is_sorted_by(|a, b| a < b)
                && self.flagged.iter().all(|&at| at < n_columns),
            Format,
            "the indicated columns must ascend and be below {n_columns}"
        );
        Ok(())
    }
}
