//! The features on their way through the graph.

use fitwright_core::{Result, Schema, ensure};
use fitwright_preprocess::Function;

use crate::graph::Value;

/// A matrix of doubles, and what its columns are.
///
/// NaN is a missing value. A category of `n` levels holds their codes, or `n + 1` for a new level.
pub(crate) struct Rows<'g> {
    pub(crate) cells: Value<'g>,
    pub(crate) schema: Schema,
    /// A function that has been applied, and whose last digit differs among runtimes.
    pub(crate) rounded_by: Option<Function>,
}

impl<'g> Rows<'g> {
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
