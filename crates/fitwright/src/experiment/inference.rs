//! A run's standard errors and tests.

use fitwright_core::view::{ModelRef, View};
use fitwright_core::{AnyModel, Context, Dataset, ErrorKind, Result};
use fitwright_linear::{StandardErrors, Summary};
use fitwright_plot::Page;
use serde_json::{Value, json};

use super::{Run, TableTask, TrainTest};

/// Beyond this many columns a summary takes longer than its fit, so it has to be asked for.
const MAX_UNASKED_COLUMNS: usize = 2000;
/// The most coefficients that are printed, or put on a page.
pub(super) const MAX_SHOWN: usize = 100;

impl<T: TableTask> TrainTest<T> {
    /// The summary of a model that was fitted on `rows`. Unless a kind of standard errors was asked
    /// for, a model that can have none gets none.
    pub(super) fn summary(
        &self,
        model: &AnyModel<T>,
        rows: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<Option<Summary>> {
        if let Some(errors) = self.options.errors {
            return Summary::of_with(model, rows, errors, cx).map(Some);
        }
        let View::Linear(linear) = ModelRef::new(model).final_model().view() else {
            return Ok(None);
        };
        if linear.likelihood.is_none() || linear.slopes.len() > MAX_UNASKED_COLUMNS {
            return Ok(None);
        }
        let errors = if self.options.groups.is_some() {
            StandardErrors::Cluster
        } else {
            StandardErrors::Classical
        };
        match Summary::of_with(model, rows, errors, cx) {
            Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
            outcome => Ok(outcome.ok()),
        }
    }
}

impl<T: TableTask> Run<T> {
    /// The standard errors, tests and measures of fit, if the model is least squares, a logistic
    /// regression of two classes or a GLM, and has no penalty.
    pub fn summary(&self) -> Option<&Summary> {
        self.summary.as_ref()
    }

    /// Adds the keys `standard_errors`, `intercept_standard_error` and `summary`.
    pub(super) fn add_summary_to_json(&self, object: &mut Value) {
        let Some(summary) = self.summary() else { return };
        let (rows, slopes) = (summary.coefficients().rows(), self.coefficients().slopes());
        let (intercept, of_slopes) = rows.split_at(rows.len() - slopes.len());
        // A scaler before the model is undone here, as it is in the coefficients.
        let errors = slopes.iter().zip(of_slopes).map(|(term, row)| {
            let unit = if row.estimate == 0.0 { 1.0 } else { term.original[0] / row.estimate };
            (&term.name, row.standard_error * unit)
        });
        object["standard_errors"] = errors.collect();
        if let ([row], Some(term)) = (intercept, self.coefficients().intercept())
            && term.original[0] == row.estimate
        {
            object["intercept_standard_error"] = json!(row.standard_error);
        }
        object["summary"] = json!(summary);
    }

    pub(super) fn summary_section(&self, page: Page) -> Page {
        let Some(summary) = self.summary() else { return page };
        let tables = [
            Some(summary.coefficients().table()),
            summary.ratio_table(),
            summary.joint_test_table(),
        ];
        let tables = tables.into_iter().flatten();
        tables
            .fold(page.heading("Standard errors and tests"), |page, table| {
                page.table(&table.truncated(MAX_SHOWN))
            })
            .list(summary.remarks())
    }
}
