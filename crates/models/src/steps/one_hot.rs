//! A fitted one-hot encoding.

use fitwright_core::view::{OneHotColumn, StepView};
use fitwright_core::{Features, Part, Persist, Result, Schema, Transform, ensure};
use serde::{Deserialize, Serialize};

use super::{RowReader, dense_rows, entry, is_f32, sparse_rows, unseen};

/// A fitted `OneHot`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct OneHotModel {
    schema: Schema,
    output: Schema,
    columns: Vec<OneHotColumn>,
    sparse: bool,
}

fitwright_core::validated!(OneHotModel);

impl OneHotModel {
    #[doc(hidden)]
    pub fn new(schema: Schema, output: Schema, columns: Vec<OneHotColumn>, sparse: bool) -> Self {
        Self { schema, output, columns, sparse }
    }

    /// The columns that come out.
    pub fn output(&self) -> &Schema {
        &self.output
    }

    /// What becomes of each input column.
    #[doc(hidden)]
    pub fn columns(&self) -> &[OneHotColumn] {
        &self.columns
    }

    /// Calls `put(output column, value)` for the elements of a row, in ascending order.
    #[inline]
    fn encode(
        &self,
        x: &Features<'_>,
        row: usize,
        elements: &[f64],
        mut put: impl FnMut(usize, f64),
    ) -> Result<()> {
        for (column, (plan, &value)) in self.columns.iter().zip(elements).enumerate() {
            match plan {
                OneHotColumn::Kept(place) => put(*place, value),
                OneHotColumn::Encoded { ones, refused } => {
                    let at = entry(value, ones.len() - 2);
                    if refused[at] {
                        return Err(unseen(x, row, column, value));
                    }
                    ones[at].into_iter().for_each(|place| put(place, 1.0));
                }
            }
        }
        Ok(())
    }
}

impl Transform for OneHotModel {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        if self.columns.is_empty() {
            return Ok(x.clone());
        }
        let (shape, reader) = ((x.n_rows(), self.output.n_columns()), || RowReader::new(x));
        let encoded = if self.sparse {
            sparse_rows(
                shape,
                |_| x.n_columns(),
                reader,
                |reader, row, out| {
                    self.encode(x, row, reader.read(row), |place, value| out.push(place, value))
                },
            )
        } else {
            dense_rows(shape, is_f32(x), reader, |reader, row, out| {
                self.encode(x, row, reader.read(row), |place, value| out[place] = value)
            })
        };
        encoded?.with_schema(self.output.clone())
    }

    fn view(&self) -> StepView<'_> {
        if self.columns.is_empty() { StepView::Identity } else { StepView::OneHot(&self.columns) }
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for OneHotModel {
    const KIND: &'static str = "one_hot";

    fn validate(&self) -> Result<()> {
        let (width, n_plans) = (self.output.n_columns(), self.columns.len());
        let fits = |(column, plan): (usize, &OneHotColumn)| match (plan, self.schema.levels(column))
        {
            (OneHotColumn::Kept(place), None) => *place < width,
            (OneHotColumn::Encoded { ones, refused }, Some(levels)) => {
                [ones.len(), refused.len()] == [levels.len() + 2; 2]
                    && ones.iter().flatten().all(|&place| place < width)
            }
            _ => false,
        };
        // Names bound the width by the size of the file.
        let is_whole =
            n_plans == 0 || (n_plans == self.schema.n_columns() && self.output.names().is_some());
        ensure!(
            is_whole && self.columns.iter().enumerate().all(fits),
            Format,
            "the encoding does not match the columns and their levels"
        );
        Ok(())
    }
}
