//! LightGBM's `zero_as_missing`.

use fitwright_core::view::StepView;
use fitwright_core::{Features, Part, Persist, Result, Schema, Transform, ensure};
use serde::{Deserialize, Serialize};

/// The step that makes zeros missing, before the trees of a model that was fitted with LightGBM's
/// `zero_as_missing`. No threshold could set the zeros apart from the numbers on both sides.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ZeroAsMissing {
    schema: Schema,
    tolerance: f64,
}

fitwright_core::validated!(ZeroAsMissing);

impl ZeroAsMissing {
    #[doc(hidden)]
    pub fn new(schema: Schema, tolerance: f64) -> Self {
        Self { schema, tolerance }
    }
}

impl Transform for ZeroAsMissing {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        let mut cells = x.to_array()?;
        let are_numbers: Vec<bool> =
            (0..x.n_columns()).map(|at| x.schema().levels(at).is_none()).collect();
        for row in cells.rows_mut() {
            for (cell, &is_number) in row.into_iter().zip(&are_numbers) {
                if is_number && cell.abs() <= self.tolerance {
                    *cell = f64::NAN;
                }
            }
        }
        Features::from(cells).with_schema(x.schema().clone())
    }

    fn view(&self) -> StepView<'_> {
        StepView::ZeroAsMissing { tolerance: self.tolerance }
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for ZeroAsMissing {
    const KIND: &'static str = "zero_as_missing";

    fn validate(&self) -> Result<()> {
        ensure!(self.tolerance >= 0.0, Format, "the tolerance is {}", self.tolerance);
        Ok(())
    }
}
