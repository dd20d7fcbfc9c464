//! Adding columns that are arithmetic on pairs of others.

use std::sync::Arc;

use fitwright_core::view::{Derivation, Expression, StepView};
use fitwright_core::{Features, Part, Persist, Result, Schema, Transform};
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::matrix::{RowReader, dense_rows};

/// A fitted [`Arithmetic`](crate::Arithmetic).
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ArithmeticModel {
    pub(crate) layout: Layout,
    pub(crate) expressions: Arc<[Expression]>,
}

fitwright_core::validated!(ArithmeticModel);

impl Transform for ArithmeticModel {
    fn schema(&self) -> &Schema {
        &self.layout.input
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        if self.expressions.is_empty() {
            return Ok(x.clone());
        }
        let compute = |reader: &mut RowReader<'_>, row, out: &mut [f64]| {
            let values = reader.read(row);
            for (out, expression) in out.iter_mut().zip(self.expressions.iter()) {
                *out =
                    Some(expression.evaluate(values)).filter(|v| v.is_finite()).unwrap_or(f64::NAN);
            }
            Ok(())
        };
        let shape = (x.n_rows(), self.expressions.len());
        self.layout.join(x, vec![dense_rows(shape, false, || RowReader::new(x), compute)?])
    }

    fn view(&self) -> StepView<'_> {
        let added = self.expressions.iter().map(Derivation::Arithmetic).collect();
        match self.expressions.is_empty() {
            true => StepView::Identity,
            false => StepView::Derive { kept: &self.layout.kept, added },
        }
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for ArithmeticModel {
    const KIND: &'static str = "arithmetic";

    fn validate(&self) -> Result<()> {
        let read = self.expressions.iter().flat_map(Expression::columns);
        self.layout.validate(read, self.expressions.len())
    }
}
