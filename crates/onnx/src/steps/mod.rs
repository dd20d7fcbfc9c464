//! The preprocessing steps.

mod categories;
mod numbers;

use std::any::Any;

use fitwright_core::ndarray::Array2;
use fitwright_core::{Features, Result, Transform, bail};
use fitwright_preprocess::{Function, FunctionModel, MissingMarkers, PerColumnModel};

use crate::graph::Value;
use crate::rows::Rows;

/// The rows after these steps.
pub(crate) fn apply_all<'g>(stages: &[&dyn Any], rows: Rows<'g>) -> Result<Rows<'g>> {
    stages.iter().try_fold(rows, |rows, &stage| apply(stage, &rows))
}

fn apply<'g>(stage: &dyn Any, rows: &Rows<'g>) -> Result<Rows<'g>> {
    if let Some(step) = stage.downcast_ref() {
        after(step, rows, numbers::scale)
    } else if let Some(step) = stage.downcast_ref() {
        after(step, rows, numbers::impute)
    } else if let Some(step) = stage.downcast_ref() {
        after(step, rows, numbers::polynomial)
    } else if let Some(step) = stage.downcast_ref() {
        after(step, rows, categories::one_hot)
    } else if let Some(step) = stage.downcast_ref() {
        after(step, rows, categories::level_tables)
    } else if let Some(step) = stage.downcast_ref::<FunctionModel>() {
        // IEEE 754 fixes every digit of a square root, but not of a logarithm.
        let rounded_by = step.function().filter(|&f| f != Function::Sqrt).or(rows.rounded_by);
        Ok(Rows { rounded_by, ..after(step, rows, numbers::function)? })
    } else if let Some(step) = stage.downcast_ref() {
        per_column(step, rows)
    } else if stage.is::<MissingMarkers>() {
        bail!(Unsupported, "`missing_markers` must be the first step")
    } else {
        bail!(Unsupported, "a step has no translation")
    }
}

/// The rows after one step, whose cells `translate` computes.
fn after<'g, S: Transform>(
    step: &S,
    rows: &Rows<'g>,
    translate: impl FnOnce(&S, Value<'g>) -> Result<Value<'g>>,
) -> Result<Rows<'g>> {
    let input = rows.cells_for(step.schema())?;
    let no_rows = Features::from(Array2::<f64>::zeros((0, step.schema().n_columns())));
    let schema = step.apply(&no_rows.with_schema(step.schema().clone())?)?.schema().clone();
    Ok(Rows { cells: translate(step, input)?, schema, rounded_by: rows.rounded_by })
}

fn per_column<'g>(step: &PerColumnModel, rows: &Rows<'g>) -> Result<Rows<'g>> {
    let mut rounded_by = rows.rounded_by;
    let joined = after(step, rows, |step, cells| {
        let mut parts = Vec::new();
        for (columns, branch) in step.branches() {
            let schema = step.schema().select(columns)?;
            let own = Rows { cells: cells.columns(columns.iter().copied()), schema, rounded_by };
            own.cells_for(branch.schema())?;
            let part = apply_all(&branch.stages(), own)?;
            rounded_by = part.rounded_by;
            parts.push(part.cells);
        }
        Ok(cells.graph().side_by_side(&parts))
    })?;
    Ok(Rows { rounded_by, ..joined })
}
