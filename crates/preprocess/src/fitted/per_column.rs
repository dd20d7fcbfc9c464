//! Applying different fitted steps to different columns.

use fitwright_core::view::{StepRef, StepView};
use fitwright_core::{
    AnyTransform, Features, FromPart, Part, Registry, Result, Schema, Transform, ensure,
};

use super::matrix::side_by_side;

/// A fitted [`PerColumn`](crate::PerColumn).
#[derive(Debug, Clone)]
pub struct PerColumnModel {
    pub(crate) schema: Schema,
    pub(crate) output: Schema,
    pub(crate) branches: Vec<(Vec<usize>, AnyTransform)>,
}

impl PerColumnModel {
    /// The columns that come out.
    pub fn output(&self) -> &Schema {
        &self.output
    }

    /// The input columns and the fitted step of each part of the output, in order. Columns that
    /// pass through have a step that does nothing.
    pub fn branches(&self) -> &[(Vec<usize>, AnyTransform)] {
        &self.branches
    }
}

impl Transform for PerColumnModel {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        let parts = self.branches.iter().map(|(columns, step)| step.transform(take(x, columns)?));
        side_by_side(&parts.collect::<Result<Vec<_>>>()?, x.n_rows(), &self.output)
    }

    fn view(&self) -> StepView<'_> {
        let branches = self.branches.iter();
        StepView::ByColumn(branches.map(|(at, step)| (&at[..], StepRef::new(step))).collect())
    }

    fn to_part(&self) -> Result<Part> {
        let columns: Vec<_> = self.branches.iter().map(|(columns, _)| columns).collect();
        let steps = self.branches.iter().map(|(_, step)| step.to_part()).collect::<Result<_>>()?;
        Part::wrapping(Self::KIND, &(&self.schema, &self.output, columns), steps)
    }
}

impl FromPart for PerColumnModel {
    const KIND: &'static str = "per_column";

    // Positions and widths are checked where they are used, so they cannot cause a panic.
    fn from_part(part: &Part, registry: &Registry) -> Result<Self> {
        let (schema, output, columns): (Schema, Schema, Vec<Vec<usize>>) =
            part.content(Self::KIND)?;
        let count = columns.len();
        ensure!(
            part.children().len() == count,
            Format,
            "a `per_column` lacks some of its {count} steps"
        );
        let steps = part.children().iter().map(|step| AnyTransform::from_part(step, registry));
        let branches = columns.into_iter().zip(steps.collect::<Result<Vec<_>>>()?).collect();
        Ok(Self { schema, output, branches })
    }
}

/// These columns, named by their places in the whole if they have no names of their own.
pub(crate) fn take(x: &Features<'_>, columns: &[usize]) -> Result<Features<'static>> {
    let taken = x.take_columns(columns)?;
    match x.schema().names() {
        Some(_) => Ok(taken),
        None => taken.with_names(columns.iter().map(|&column| x.schema().name(column))),
    }
}
