//! A file as a series of tables.

use std::fmt;
use std::path::Path;

use fitwright_core::{Result, Schema};

use crate::Table;
use crate::align::Aligner;

/// The rows of a file in order, a table at a time, from [`ReadOptions::batches`](crate::ReadOptions::batches).
/// It ends after the first error.
pub struct Batches<'a> {
    tables: Option<Box<dyn Iterator<Item = Result<Table>> + Send + 'a>>,
}

impl<'a> Batches<'a> {
    /// From tables that each say whether they are the last. Each is read for the model here, so that
    /// all are read in one way, and the last brings the notes on them all.
    pub(crate) fn new(
        tables: impl Iterator<Item = Result<(Table, bool)>> + Send + 'a,
        schema: &Schema,
    ) -> Self {
        let (mut aligner, schema) = (schema.names().map(|_| Aligner::new(schema)), schema.clone());
        let align = move |next: Result<(Table, bool)>| {
            let (table, is_last) = next?;
            let Some(aligner) = &mut aligner else { return Ok(table) };
            let x = aligner.read(&table)?;
            let notes = if is_last { aligner.judge()? } else { Vec::new() };
            Ok(table.with_notes(notes).with_aligned(&schema, x))
        };
        Self { tables: Some(Box::new(tables.map(align))) }
    }

    pub(crate) fn within(self, path: &Path) -> Self {
        let path = path.to_owned();
        let tables = self.map(move |table| table.map_err(|error| error.within(path.display())));
        Self { tables: Some(Box::new(tables)) }
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<Table>;

    fn next(&mut self) -> Option<Result<Table>> {
        let next = self.tables.as_mut()?.next();
        if !matches!(next, Some(Ok(_))) {
            self.tables = None;
        }
        next
    }
}

impl fmt::Debug for Batches<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches").finish_non_exhaustive()
    }
}
