//! Choosing the columns that a step reads, and laying out those that it adds.

use fitwright_core::{ColumnRef, FeatureKind, Result, Schema};

use super::names;
use crate::fitted::layout::Layout;

impl Layout {
    /// The columns of `input` that are not `dropped`, and then those with the `added` names.
    pub(crate) fn new(input: Schema, dropped: &[usize], added: Vec<String>) -> Result<Self> {
        let kept: Vec<usize> = (0..input.n_columns()).filter(|at| !dropped.contains(at)).collect();
        let output = match added.is_empty() {
            true => input.select(&kept)?,
            false => {
                names::distinct(kept.iter().map(|&at| input.name(at).into_owned()).chain(added))?
            }
        };
        Ok(Self { input, output, kept })
    }
}

/// The positions of the `listed` columns, or with no list of all that have one of these `kinds`.
pub(crate) fn chosen(
    schema: &Schema,
    listed: Option<&[ColumnRef]>,
    kinds: &[FeatureKind],
) -> Result<Vec<usize>> {
    let Some(listed) = listed else {
        return Ok((0..schema.n_columns())
            .filter(|&at| kinds.contains(&schema.kind(at)))
            .collect());
    };
    listed.iter().map(|column| schema.position(column.clone())).collect()
}
