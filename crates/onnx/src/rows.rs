//! The features on their way through the graph.

use fitwright_core::view::NamedFunction;
use fitwright_core::{Result, Schema, ensure};

use crate::graph::Value;

/// A matrix of doubles, and what its columns are.
///
/// NaN is a missing value. A category of `n` levels holds their codes, or `n + 1` for a new level.
#[derive(Clone)]
pub(crate) struct Rows<'g> {
    pub(crate) cells: Value<'g>,
    pub(crate) schema: Schema,
    /// A function that has been applied, and whose last digit differs among runtimes.
    pub(crate) rounded_by: Option<NamedFunction>,
    /// The missing markers that the inputs have applied, until any other step changes the rows.
    pub(crate) markers: Option<Vec<String>>,
}

impl<'g> Rows<'g> {
    /// The columns at these positions.
    pub(crate) fn take(&self, columns: &[usize]) -> Result<Self> {
        let (cells, schema) =
            (self.cells.columns(columns.iter().copied()), self.schema.select(columns)?);
        Ok(Self { cells, schema, ..self.clone() })
    }

    /// The columns that `schema` names, as a member of a blend takes them.
    pub(crate) fn take_for(&self, schema: &Schema) -> Result<Self> {
        match self.schema.names().zip(schema.names()) {
            Some((given, wanted)) if given != wanted => {
                let columns = wanted.iter().map(|name| self.schema.position(name.as_str()));
                self.take(&columns.collect::<Result<Vec<_>>>()?)
            }
            _ => Ok(self.clone()),
        }
    }

    /// The cells, for a stage that was fitted on `schema`.
    ///
    /// Prediction matches columns and levels by name before each stage. The graph does so only at
    /// its inputs, so it refuses a stage that would need it again.
    pub(crate) fn cells_for(&self, schema: &Schema) -> Result<Value<'g>> {
        let (given, wanted) = (self.schema.n_columns(), schema.n_columns());
        ensure!(given == wanted, Shape, "a stage takes {wanted} columns, but is given {given}");
        ensure!(given > 0, Unsupported, "a stage has no columns");
        let names = self.schema.names().zip(schema.names());
        for column in 0..wanted {
            ensure!(
                names.is_none_or(|(given, wanted)| given[column] == wanted[column])
                    && self.schema.levels(column) == schema.levels(column),
                Unsupported,
                "a stage takes {} in another place, or with other levels, than it is given",
                schema.describe(column)
            );
        }
        Ok(self.cells)
    }
}
