//! A table on a terminal.

use std::fmt;

use fitwright_cells::shortened;
use fitwright_core::text::TextTable;

use crate::{ColumnKind, Table};

/// How many rows are shown from each end of a long table.
const ENDS: usize = 5;

impl fmt::Display for ColumnKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Number => "number",
            Self::Text => "text",
            Self::Boolean => "boolean",
            Self::Date => "date",
            Self::Time => "time",
            Self::Unclear => "unclear",
        })
    }
}

/// The names, the kinds, and the first and last rows. `{:#}` shows every row.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let n = self.n_rows();
        let rows: Vec<Option<usize>> = if f.alternate() || n <= 2 * ENDS + 1 {
            (0..n).map(Some).collect()
        } else {
            (0..ENDS).map(Some).chain([None]).chain((n - ENDS..n).map(Some)).collect()
        };
        let mut table = TextTable::new(self.names().into_iter().map(shortened));
        table.push(self.columns().iter().map(|column| column.kind().to_string()));
        for row in rows {
            table.push(self.columns().iter().map(|column| match row {
                Some(row) => shortened(&column.cell(row).unwrap_or_default()),
                None => "…".to_owned(),
            }));
        }
        write!(f, "{table}\n{n} × {}", self.n_columns())
    }
}
