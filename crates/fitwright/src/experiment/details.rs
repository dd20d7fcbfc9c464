//! The importances of a model of trees, ranked.

use std::fmt;

use fitwright_core::text::{TextTable, brief};
use fitwright_core::view::Diagnostics;

/// Each column's share of the gain of a tree, forest or booster, largest first.
#[derive(Debug, Clone, PartialEq)]
pub struct GainImportances(Vec<(String, f64)>);

impl GainImportances {
    pub(super) fn of(diagnostics: &Diagnostics) -> Option<Self> {
        let mut named = diagnostics.importances.clone()?;
        named.sort_by(|a, b| b.1.total_cmp(&a.1));
        Some(Self(named))
    }

    /// Each column's name and share.
    pub fn shares(&self) -> &[(String, f64)] {
        &self.0
    }

    /// A row for each column, as it prints.
    pub fn table(&self) -> TextTable {
        let mut table = TextTable::new(["column", "importance"]);
        self.0.iter().for_each(|(name, share)| table.push([name.clone(), brief(*share)]));
        table
    }
}

impl fmt::Display for GainImportances {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)
    }
}
