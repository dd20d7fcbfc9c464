//! Rows of serde structs.

use std::fmt;

use fitwright_core::{Error, ErrorKind, Result, bail};
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Column, Table};

impl Table {
    /// A table with a column for each field of these structs, or each key of these maps.
    ///
    /// Numbers and `bool` keep their kind; strings, `char` and plain enums are text; `None` and a
    /// skipped field are missing.
    ///
    /// ```
    /// #[derive(serde::Serialize)]
    /// struct Tree {
    ///     kind: &'static str,
    ///     height: Option<f64>,
    /// }
    ///
    /// let rows = [Tree { kind: "ash", height: Some(21.0) }, Tree { kind: "elm", height: None }];
    /// let table = fitwright_table::Table::from_rows(&rows)?;
    /// assert_eq!(table.names(), ["kind", "height"]);
    /// # Ok::<(), fitwright_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a row is not a struct or map, or a field holds a list, a struct, or values of two kinds.
    pub fn from_rows(rows: impl IntoIterator<Item = impl Serialize>) -> Result<Self> {
        let mut columns = Columns::default();
        let mut packed = Vec::new();
        for row in rows {
            // MessagePack keeps every float's bits and the order of the fields.
            packed.clear();
            rmp_serde::encode::write_named(&mut packed, &row)
                .map_err(|error| Error::wrap(ErrorKind::Data, error))?;
            columns.push(&packed)?;
        }
        let n_rows = columns.n_rows;
        let columns = columns.cells.into_iter().map(|(name, cells)| column(name, cells, n_rows));
        Self::new(columns.collect::<Result<Vec<_>>>()?)
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Cell {
    Number(f64),
    Boolean(bool),
    Text(String),
    Missing,
    Nested(IgnoredAny),
}

#[derive(Default)]
struct Columns {
    cells: Vec<(String, Vec<Cell>)>,
    positions: foldhash::HashMap<String, usize>,
    n_rows: usize,
}

impl Columns {
    fn push(&mut self, packed: &[u8]) -> Result<()> {
        if rmp_serde::Deserializer::from_read_ref(packed).deserialize_map(&mut *self).is_err() {
            bail!(Data, "row {} is not a struct, or a map with strings as keys", self.n_rows);
        }
        self.n_rows += 1;
        Ok(())
    }
}

impl<'de> Visitor<'de> for &mut Columns {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a struct or map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some((name, cell)) = fields.next_entry::<&str, Cell>()? {
            let position = self.positions.get(name).copied().unwrap_or_else(|| {
                self.positions.insert(name.to_owned(), self.cells.len());
                self.cells.push((name.to_owned(), Vec::new()));
                self.cells.len() - 1
            });
            let cells = &mut self.cells[position].1;
            cells.resize_with(self.n_rows, || Cell::Missing);
            cells.push(cell);
        }
        Ok(())
    }
}

fn column(name: String, mut cells: Vec<Cell>, n_rows: usize) -> Result<Column> {
    cells.resize_with(n_rows, || Cell::Missing);
    let first = cells.iter().find(|cell| !matches!(cell, Cell::Missing));
    let kind = first.map(std::mem::discriminant);
    let is_odd = |cell: &Cell| match cell {
        Cell::Missing => false,
        Cell::Nested(_) => true,
        _ => Some(std::mem::discriminant(cell)) != kind,
    };
    if let Some(row) = cells.iter().position(is_odd) {
        bail!(
            Data,
            "field `{name}`, row {row}: a column holds only numbers, only text or only booleans"
        );
    }
    let cells = cells.iter();
    Ok(match first {
        Some(Cell::Text(_)) => Column::from_optional_text(
            name,
            cells.map(|cell| if let Cell::Text(text) = cell { Some(text) } else { None }),
        ),
        Some(Cell::Boolean(_)) => Column::from_booleans(
            name,
            cells.map(|cell| if let Cell::Boolean(truth) = cell { Some(*truth) } else { None }),
        ),
        _ => Column::from_numbers(
            name,
            cells.map(|cell| if let Cell::Number(value) = cell { *value } else { f64::NAN }),
        ),
    })
}
