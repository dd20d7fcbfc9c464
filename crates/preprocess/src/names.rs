//! The names and levels of the columns that steps make.

use std::collections::HashSet;

use fitwright_core::{Result, Schema};

/// Numeric columns with these names. A name that is taken gets a number, as in `a=b (2)`.
pub(crate) fn distinct(names: impl IntoIterator<Item = String>) -> Result<Schema> {
    let mut taken = HashSet::new();
    Schema::named(names.into_iter().map(|name| {
        let (mut free, mut number) = (name.clone(), 1);
        while !taken.insert(free.clone()) {
            number += 1;
            free = format!("{name} ({number})");
        }
        free
    }))
}

/// Every column's name, which is `x0`, `x1`, ... where there are none.
pub(crate) fn all(schema: &Schema) -> impl Iterator<Item = String> {
    (0..schema.n_columns()).map(|column| schema.name(column).into_owned())
}

/// `output` with the levels of `source`, whose columns it holds from position `start` on.
///
/// The levels come from the rows at hand rather than from the fit, since new data may add some.
pub(crate) fn carry_levels(output: Schema, source: &Schema, start: usize) -> Result<Schema> {
    let mut categories = source.categories();
    categories.try_fold(output, |output, (column, levels)| match output.levels(start + column) {
        Some(known) if known == levels => Ok(output),
        _ => output.with_levels(start + column, levels.clone()),
    })
}
