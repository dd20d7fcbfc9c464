//! A table on a terminal.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use crate::{Column, ColumnKind, Table};

/// How many rows are shown from each end of a long table.
const ENDS: usize = 5;
/// The most characters shown of a cell.
const LONGEST: usize = 32;

impl fmt::Display for ColumnKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Number => "number",
            Self::Text => "text",
            Self::Boolean => "boolean",
            Self::Date => "date",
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
        let columns: Vec<_> = self.columns().iter().map(|column| padded(column, &rows)).collect();
        for line in 0..rows.len() + 2 {
            let cells: Vec<&str> = columns.iter().map(|cells| cells[line].as_str()).collect();
            writeln!(f, "{}", cells.join("  ").trim_end())?;
        }
        write!(f, "{n} × {}", self.n_columns())
    }
}

fn padded(column: &Column, rows: &[Option<usize>]) -> Vec<String> {
    let cell = |row: &Option<usize>| match row {
        Some(row) => shortened(&column.cell(*row).unwrap_or_default()),
        None => "…".to_owned(),
    };
    let heading = [shortened(column.name()), column.kind().to_string()];
    let cells: Vec<String> = heading.into_iter().chain(rows.iter().map(cell)).collect();
    let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
    let pad = |cell: String| {
        let padding = " ".repeat(width - cell.width());
        if column.kind() == ColumnKind::Number { padding + &cell } else { cell + &padding }
    };
    cells.into_iter().map(pad).collect()
}

/// The start of a cell, on one line and with nothing that a terminal would act on.
pub(crate) fn shortened(cell: &str) -> String {
    let letters = cell.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    match cell.chars().nth(LONGEST) {
        Some(_) => letters.take(LONGEST - 1).chain(['…']).collect(),
        None => letters.collect(),
    }
}
