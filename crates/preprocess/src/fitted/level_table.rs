//! Encoding by looking each level up in a table.

use fitwright_core::view::{LevelTable, StepView};
use fitwright_core::{Features, Part, Persist, Result, Schema, Transform, ensure};
use fitwright_models::steps::{entry, unseen};
use serde::{Deserialize, Serialize};

use super::matrix::{RowReader, dense_rows, is_f32};

/// A fitted [`Ordinal`](crate::Ordinal) or [`TargetEncoder`](crate::TargetEncoder).
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct LevelTableModel {
    pub(crate) schema: Schema,
    pub(crate) output: Schema,
    pub(crate) tables: Vec<LevelTable>,
    /// Whether a level whose entry is NaN is an error.
    pub(crate) refuse_unseen: bool,
    /// Whether the entries are exact in single precision.
    pub(crate) fits_single: bool,
}

fitwright_core::validated!(LevelTableModel);

impl LevelTableModel {
    /// The columns that come out.
    pub fn output(&self) -> &Schema {
        &self.output
    }

    /// Encodes each row by its own `tables(row)`, which are shaped like this model's.
    pub(crate) fn look_up<'a, 't>(
        &self,
        x: &Features<'a>,
        single: bool,
        tables: impl Fn(usize) -> &'t [LevelTable] + Sync,
    ) -> Result<Features<'a>> {
        if self.tables.is_empty() {
            return Ok(x.clone());
        }
        let shape = (x.n_rows(), self.output.n_columns());
        let encoded = dense_rows(
            shape,
            single,
            || RowReader::new(x),
            |reader, row, out| {
                let (mut tables, mut place) = (tables(row).iter().peekable(), 0);
                let mut put = |value: f64| {
                    out[place] = value;
                    place += 1;
                };
                for (column, &value) in reader.read(row).iter().enumerate() {
                    let Some(table) = tables.next_if(|table| table.column == column) else {
                        put(value);
                        continue;
                    };
                    let at = entry(value, table.values.nrows() - 2);
                    if self.refuse_unseen && !value.is_nan() && table.values[[at, 0]].is_nan() {
                        return Err(unseen(x, row, column, value));
                    }
                    (0..table.values.ncols()).for_each(|part| put(table.values[[at, part]]));
                }
                Ok(())
            },
        );
        encoded?.with_schema(self.output.clone())
    }
}

impl Transform for LevelTableModel {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        self.look_up(x, self.fits_single && is_f32(x), |_| &self.tables)
    }

    fn view(&self) -> StepView<'_> {
        StepView::Lookup { tables: &self.tables, refuse_unseen: self.refuse_unseen }
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for LevelTableModel {
    const KIND: &'static str = "level_table";

    fn validate(&self) -> Result<()> {
        let due = self.schema.categories().map(|(column, levels)| (column, levels.len() + 2));
        let added = self.tables.iter().map(|table| table.values.ncols().checked_sub(1));
        let width =
            added.sum::<Option<usize>>().and_then(|n| n.checked_add(self.schema.n_columns()));
        ensure!(
            due.eq(self.tables.iter().map(|table| (table.column, table.values.nrows())))
                && width == Some(self.output.n_columns()),
            Format,
            "the tables do not match the columns and their levels"
        );
        Ok(())
    }
}
