//! The names of the columns that steps make.

use fitwright_core::{Result, Schema};
use foldhash::{HashSet, HashSetExt};

/// Whether to name the `width` columns that a step makes from these. Thousands of names made from
/// positions would say nothing, and take longer than the step.
pub(crate) fn are_wanted(input: &Schema, width: usize) -> bool {
    input.names().is_some() || width <= 1 << 12
}

/// Numeric columns with these names. A name that is taken gets a number, as in `a=b (2)`.
pub(crate) fn distinct(names: impl IntoIterator<Item = String>) -> Result<Schema> {
    let mut names: Vec<String> = names.into_iter().collect();
    let mut taken = HashSet::with_capacity(names.len());
    let repeats: Vec<usize> = (0..names.len()).filter(|&at| !taken.insert(&names[at])).collect();
    if !repeats.is_empty() {
        let mut taken: HashSet<String> = names.iter().cloned().collect();
        for at in repeats {
            let mut numbered = (2..).map(|number| format!("{} ({number})", names[at]));
            names[at] = numbered.find(|name| taken.insert(name.clone())).unwrap_or_default();
        }
    }
    Schema::named(names)
}

/// Every column's name, which is `x0`, `x1`, ... where there are none.
pub(crate) fn all(schema: &Schema) -> impl Iterator<Item = String> {
    (0..schema.n_columns()).map(|column| schema.name(column).into_owned())
}
