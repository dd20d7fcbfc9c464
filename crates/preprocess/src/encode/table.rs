//! Encoding by looking each level up in a table.

use fitwright_core::view::{LevelTable, StepView};
use fitwright_core::{Features, Part, Persist, Result, Schema, Transform, ensure};
use serde::{Deserialize, Serialize};

use super::{entry, unseen};
use crate::matrix::{RowReader, dense_rows};
use crate::names;

/// A fitted [`Ordinal`](super::Ordinal) or [`TargetEncoder`](super::TargetEncoder).
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct LevelTableModel {
    schema: Schema,
    output: Schema,
    tables: Vec<LevelTable>,
    /// Whether a level whose entry is NaN is an error.
    refuse_unseen: bool,
    /// Whether the entries are exact in single precision.
    fits_single: bool,
}

fitwright_core::validated!(LevelTableModel);

impl LevelTableModel {
    /// Tables of several columns need a suffix for the name of each.
    pub(super) fn new(
        schema: &Schema,
        tables: Vec<LevelTable>,
        suffixes: &[String],
        refuse_unseen: bool,
    ) -> Result<Self> {
        let output = match tables.is_empty() {
            true => schema.clone(),
            false => names::distinct(names::all(schema).enumerate().flat_map(|(column, name)| {
                match schema.levels(column) {
                    Some(_) if suffixes.len() > 1 => {
                        suffixes.iter().map(|s| format!("{name}:{s}")).collect()
                    }
                    _ => vec![name],
                }
            }))?,
        };
        let is_exact = |&value: &f64| value.is_nan() || f64::from(value as f32) == value;
        let fits_single = tables.iter().flat_map(|table| &table.values).all(is_exact);
        Ok(Self { schema: schema.clone(), output, tables, refuse_unseen, fits_single })
    }

    /// The columns that come out.
    pub fn output(&self) -> &Schema {
        &self.output
    }

    /// The table of each category column, in order.
    pub(super) fn tables(&self) -> &[LevelTable] {
        &self.tables
    }

    /// Encodes each row by its own `tables(row)`, which are shaped like this model's.
    pub(super) fn look_up<'a, 't>(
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
        self.look_up(x, self.fits_single && crate::matrix::is_f32(x), |_| &self.tables)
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
