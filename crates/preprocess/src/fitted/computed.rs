//! The fitted step that computes a formula's numeric variables.

use fitwright_core::view::{Expression, StepView};
use fitwright_core::{Features, Part, Persist, Result, Schema, Transform, ensure};
use serde::{Deserialize, Serialize};

use super::matrix::{RowReader, dense_rows};

/// Computes each output column from the input columns, as `log(x)` or a column of a spline is.
/// Missing values stay missing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ComputedModel {
    pub(crate) schema: Schema,
    pub(crate) output: Schema,
    pub(crate) expressions: Vec<Expression>,
}

fitwright_core::validated!(ComputedModel);

impl Transform for ComputedModel {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        let shape = (x.n_rows(), self.expressions.len());
        let computed = dense_rows(
            shape,
            false,
            || RowReader::new(x),
            |reader, row, out| {
                let values = reader.read(row);
                for (column, (out, expression)) in out.iter_mut().zip(&self.expressions).enumerate()
                {
                    *out = expression.evaluate(values);
                    if !out.is_finite() {
                        self.check_is_missing(column, row, values)?;
                    }
                }
                Ok(())
            },
        );
        computed?.with_schema(self.output.clone())
    }

    fn view(&self) -> StepView<'_> {
        StepView::Computed(&self.expressions)
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl ComputedModel {
    /// Refuses an output that is not finite, unless that is because an input is missing.
    #[cold]
    fn check_is_missing(&self, column: usize, row: usize, values: &[f64]) -> Result<()> {
        let inputs = self.expressions[column].columns();
        let given = |&input: &usize| format!("`{}` is {}", self.schema.name(input), values[input]);
        ensure!(
            inputs.iter().any(|&input| values[input].is_nan()),
            Data { row: row },
            "`{}` has no finite value in row {row}, where {}",
            self.output.name(column),
            inputs.iter().map(given).collect::<Vec<_>>().join(" and ")
        );
        Ok(())
    }
}

impl Persist for ComputedModel {
    const KIND: &'static str = "computed";

    fn validate(&self) -> Result<()> {
        let mut inputs = self.expressions.iter().flat_map(Expression::columns);
        let fits = self.expressions.len() == self.output.n_columns()
            && self.output.categories().len() == 0
            && inputs.all(|column| column < self.schema.n_columns());
        ensure!(fits, Format, "the expressions do not match the columns");
        self.schema.check_numeric("a formula")
    }
}
