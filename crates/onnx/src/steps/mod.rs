//! The preprocessing steps.

mod categories;
mod dates;
mod expressions;
mod numbers;

pub(crate) use categories::entries;
use fitwright_core::view::{Derivation, NamedFunction, StepRef, StepView};
use fitwright_core::{Result, bail, ensure};

use crate::rows::Rows;

/// The rows after a step.
pub(crate) fn apply<'g>(step: StepRef<'_>, rows: &Rows<'g>) -> Result<Rows<'g>> {
    let (schema, mut rounded_by) = (step.schema(), rows.rounded_by);
    let x = rows.cells_for(schema)?;
    let cells = match step.view() {
        StepView::Opaque => bail!(Unsupported, "the step `{}` offers no view", step.name()),
        StepView::Other { name, .. } => bail!(Unsupported, "there is no translation of `{name}`"),
        StepView::Identity => return Ok(rows.clone()),
        StepView::Chain(steps) => {
            return steps.into_iter().try_fold(rows.clone(), |rows, step| apply(step, &rows));
        }
        StepView::MarkMissing(markers) => {
            let are_applied = rows.markers.as_deref() == Some(markers);
            ensure!(are_applied, Unsupported, "`{}` must be the first step", step.name());
            return Ok(rows.clone());
        }
        StepView::ByColumn(branches) => {
            let mut parts = Vec::new();
            for (columns, branch) in branches {
                let part = apply(branch, &rows.take(columns)?)?;
                rounded_by = rounded_by.or(part.rounded_by);
                parts.push(part.cells);
            }
            x.graph().side_by_side(&parts)
        }
        StepView::Derive { kept, added } => {
            let added = added.into_iter().map(|derivation| match derivation {
                Derivation::DatePart { column, part, offset } => {
                    dates::part(x.columns([column]), part) - offset
                }
                Derivation::Difference { from, to } => x.columns([to]) - x.columns([from]),
                Derivation::Arithmetic(expression) => {
                    let value = expressions::value(x, expression, &mut rounded_by);
                    value.is_finite().select(value, f64::NAN)
                }
                Derivation::Combination { columns, keys, values } => {
                    categories::combination(x, schema, columns, keys, values)
                }
            });
            let kept = (!kept.is_empty()).then(|| x.columns(kept.iter().copied()));
            x.graph().side_by_side(&Vec::from_iter(kept.into_iter().chain(added)))
        }
        StepView::Affine { offsets, scales } => (x - offsets) / scales,
        StepView::Fill { values, indicated } => numbers::fill(x, values, indicated),
        StepView::ZeroAsMissing { tolerance } => numbers::zero_as_missing(x, schema, tolerance),
        StepView::Products(terms) => numbers::products(x, schema, terms),
        StepView::Function(function) => {
            // IEEE 754 fixes every digit of a square root, but not of a logarithm.
            rounded_by = Some(function).filter(|&f| f != NamedFunction::Sqrt).or(rounded_by);
            numbers::function(x, schema, function)
        }
        StepView::Computed(outputs) => {
            let columns =
                outputs.iter().map(|output| expressions::value(x, output, &mut rounded_by));
            x.graph().side_by_side(&columns.collect::<Vec<_>>())
        }
        StepView::OneHot(plans) => {
            categories::one_hot(x, schema, plans, step.output()?.n_columns())?
        }
        StepView::Lookup { tables, refuse_unseen } => {
            categories::look_up(x, schema, tables, refuse_unseen)
        }
    };
    Ok(Rows { cells, schema: step.output()?, rounded_by, markers: None })
}
