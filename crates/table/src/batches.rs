//! A file as a series of tables.

use std::fmt;
use std::path::Path;

use fitwright_core::Result;

use crate::Table;

/// The rows of a file in order, a table at a time, from [`ReadOptions::batches`](crate::ReadOptions::batches).
/// It ends after the first error.
pub struct Batches<'a> {
    tables: Option<Box<dyn Iterator<Item = Result<Table>> + Send + 'a>>,
}

impl<'a> Batches<'a> {
    pub(crate) fn new(tables: impl Iterator<Item = Result<Table>> + Send + 'a) -> Self {
        Self { tables: Some(Box::new(tables)) }
    }

    pub(crate) fn within(self, path: &Path) -> Self {
        let path = path.to_owned();
        Self::new(self.map(move |table| table.map_err(|error| error.within(path.display()))))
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
