//! The drafts of a table's columns.

use std::sync::Arc;

use fitwright_core::Result;
use rayon::prelude::*;

use super::draft::Draft;
use crate::cells::{Conventions, merge_spellings};
use crate::origin::{Origin, Provenance};
use crate::{ReadOptions, Table};

#[derive(Debug, Default)]
pub(super) struct Sheet {
    pub(super) names: Vec<String>,
    pub(super) drafts: Vec<Draft>,
    positions: foldhash::HashMap<String, usize>,
    pub(super) n_rows: usize,
}

impl Sheet {
    /// The position of the column with this name, which is added if it is new.
    pub(super) fn position(&mut self, name: &str) -> usize {
        self.positions.get(name).copied().unwrap_or_else(|| self.add(name))
    }

    /// Adds a column, even if another has its name, and gives its position.
    pub(super) fn add(&mut self, name: &str) -> usize {
        self.positions.insert(name.to_owned(), self.names.len());
        self.names.push(name.to_owned());
        self.drafts.push(Draft::new());
        self.names.len() - 1
    }

    /// The table of the `wanted` columns. One that `is_whole`, and no batch, has its spellings merged.
    pub(super) fn finish(
        self,
        wanted: &[usize],
        options: &ReadOptions,
        source: Provenance,
        is_whole: bool,
    ) -> Result<Table> {
        let conventions = Arc::new(Conventions::new(options)?);
        let mut drafts: Vec<_> = self.drafts.into_iter().map(Some).collect();
        let wanted: Vec<_> =
            wanted.iter().filter_map(|&at| Some((&self.names[at], drafts[at].take()?))).collect();
        let column = |(name, mut draft): (&String, Draft)| {
            draft.pad(self.n_rows);
            let merges = is_whole && !draft.is_category;
            let mut column = draft.finish(name, conventions.of_column(options, name)?);
            column.origin = Origin::new(source.clone());
            if column.conventions.as_text.is_some() {
                column.check()?;
            }
            let notes = if merges { merge_spellings(&mut column) } else { Vec::new() };
            Ok((column, notes))
        };
        let least = (1_usize << 12).div_ceil(self.n_rows.max(1));
        let columns: Vec<Result<_>> =
            wanted.into_par_iter().with_min_len(least).map(column).collect();
        let (columns, notes): (Vec<_>, Vec<_>) = columns.into_iter().collect::<Result<_>>()?;
        Ok(Table::of_rows(self.n_rows, columns)?.with_notes(notes.concat()))
    }

    /// The table of the columns that the options ask for.
    pub(super) fn whole(self, options: &ReadOptions, source: Provenance) -> Result<Table> {
        let wanted =
            options.wanted(&Vec::from_iter(self.names.iter().map(String::as_str)), None)?;
        self.finish(&wanted, options, source, true)
    }
}
