//! Predictions as a table to hand on.

use fitwright_core::{AnyModel, Features, IntoFeatures, Predict, Result, ensure};
use fitwright_inspect::{Explainer, Reason};
use fitwright_table::{Column, Table};

use super::{TableTask, predictions};

/// Makes tables of [`predictions`] with the rows' keys before them and their reasons after them. It
/// is made once, for any number of tables or batches.
///
/// ```
/// use fitwright::experiment::Predictor;
/// use fitwright::prelude::*;
///
/// let table = Table::read_csv("../datasets/data/penguins.csv")?;
/// let run = Experiment::classification(&table, "sex").fit(Logistic::new())?;
/// let results = Predictor::new(run.model()).keep(["year"]).reasons(1)?.predict(&table)?;
/// let names = ["year", "prediction", "reason_1", "reason_1_value", "reason_1_effect"];
/// assert_eq!(results.names(), names);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Predictor<'m, T: TableTask> {
    model: &'m AnyModel<T>,
    keep: Vec<String>,
    proba: bool,
    reasons: Option<(Explainer, usize)>,
}

impl<'m, T: TableTask> Predictor<'m, T> {
    /// Gives a `prediction`, with `lower` and `upper` if the model has intervals.
    pub fn new(model: &'m AnyModel<T>) -> Self {
        Self { model, keep: Vec::new(), proba: false, reasons: None }
    }

    /// Puts these columns first, [as they are written](Table::as_written).
    #[must_use]
    pub fn keep(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { keep: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Whether to add a `proba_<class>` for each class.
    #[must_use]
    pub fn proba(self, proba: bool) -> Self {
        Self { proba, ..self }
    }

    /// Adds `reason_1`, `reason_1_value`, `reason_1_effect` and so on: the input columns that push the
    /// prediction or the positive class up most, their values, and their SHAP values. There are no
    /// more reasons than columns.
    ///
    /// # Errors
    /// If `count` is 0, or the model has no SHAP values.
    pub fn reasons(self, count: usize) -> Result<Self> {
        ensure!(count > 0, Setting("reasons"), "the number of reasons must be at least 1");
        let count = count.min(self.model.schema().n_columns());
        Ok(Self { reasons: Some((Explainer::new(self.model)?, count)), ..self })
    }

    /// A row of results for each row of the table.
    pub fn predict(&self, table: &Table) -> Result<Table> {
        let x = table.into_aligned(self.model.schema())?;
        let results = self.results(&x).map_err(|error| match error.row() {
            Some(row) => error.with_row_called(table.describe_row(row)),
            None => error,
        })?;
        table.keyed(&self.keep, results)
    }

    fn results(&self, x: &Features<'_>) -> Result<Vec<Column>> {
        let mut columns = predictions(self.model, x, self.proba)?.columns().to_vec();
        let Some((explainer, count)) = &self.reasons else { return Ok(columns) };
        let (rows, schema) = (explainer.reasons(x, *count)?, self.model.schema());
        let value = |reason: &Reason<'_>| {
            let spelled = || fitwright_table::spell(schema.kind(reason.column), reason.value);
            (!reason.value.is_nan()).then(|| reason.level.clone().unwrap_or_else(spelled))
        };
        for rank in 0..*count {
            let (name, reasons) =
                (format!("reason_{}", rank + 1), rows.iter().map(|row| &row[rank]));
            columns.extend([
                Column::from_text(&name, reasons.clone().map(|reason| reason.name)),
                Column::from_optional_text(format!("{name}_value"), reasons.clone().map(value)),
                Column::from_numbers(format!("{name}_effect"), reasons.map(|reason| reason.effect)),
            ]);
        }
        Ok(columns)
    }
}
