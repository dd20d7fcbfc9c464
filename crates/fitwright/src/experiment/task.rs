//! What an experiment does differently for numbers and for classes.

use fitwright_calibrate::{Reliability, ReliabilityCurve};
use fitwright_core::{AnyModel, Classification, Dataset, Regression, Result, ensure};
use fitwright_inspect::{Importances, PermutationImportance};
use fitwright_metrics::prelude::*;
use fitwright_table::{Column, ColumnKind, Table};

use super::defaults::Defaults;

/// The task of predicting a table's column of labels.
pub type Classes = Classification<String>;

/// A task that a table's column can be the target of: [`Regression`] or [`Classes`].
pub trait TableTask: Defaults {
    /// The word for the task.
    const NAME: &'static str;

    /// The dataset for predicting `target` from the table's other columns.
    fn dataset(table: Table, target: &str) -> Result<Dataset<'static, Self>>;

    /// Permutation importances by RMSE, or by log loss.
    fn permutation_importances(
        model: &AnyModel<Self>,
        data: &Dataset<'_, Self>,
        columns: Vec<usize>,
        cx: &fitwright_core::Context<'_>,
    ) -> Result<Importances>;

    /// How well the probabilities hold, in a task that has them.
    fn reliability(
        model: &AnyModel<Self>,
        data: &Dataset<'_, Self>,
    ) -> Result<Option<ReliabilityCurve>>;

    /// Targets or predictions as a column.
    fn column(name: &str, values: Vec<Self::Value>) -> Column;
}

impl TableTask for Regression {
    const NAME: &'static str = "regression";

    fn dataset(table: Table, target: &str) -> Result<Dataset<'static, Self>> {
        table.into_regression(target)
    }

    fn permutation_importances(
        model: &AnyModel<Self>,
        data: &Dataset<'_, Self>,
        columns: Vec<usize>,
        cx: &fitwright_core::Context<'_>,
    ) -> Result<Importances> {
        PermutationImportance::new(Rmse).columns(columns).of_with(model, data, cx)
    }

    fn reliability(_: &AnyModel<Self>, _: &Dataset<'_, Self>) -> Result<Option<ReliabilityCurve>> {
        Ok(None)
    }

    fn column(name: &str, values: Vec<f64>) -> Column {
        Column::from_numbers(name, values)
    }
}

impl TableTask for Classes {
    const NAME: &'static str = "classification";

    fn dataset(table: Table, target: &str) -> Result<Dataset<'static, Self>> {
        // Up to this many values may be grades on a scale, whatever they look like.
        const FEW: usize = 20;
        let column = table.column(target)?;
        let (n_classes, n_rows) = (column.n_distinct(), column.n_rows());
        let is_measured = column.kind() == ColumnKind::Number && !column.is_whole();
        ensure!(
            n_classes <= FEW || (!is_measured && 2 * n_classes <= n_rows),
            Data,
            "the target `{target}` has {n_classes} different values in {n_rows} rows, which are \
             not classes; if it is an amount, use regression"
        );
        table.into_classification(target)
    }

    fn permutation_importances(
        model: &AnyModel<Self>,
        data: &Dataset<'_, Self>,
        columns: Vec<usize>,
        cx: &fitwright_core::Context<'_>,
    ) -> Result<Importances> {
        PermutationImportance::new(LogLoss).columns(columns).of_with(model, data, cx)
    }

    fn reliability(
        model: &AnyModel<Self>,
        data: &Dataset<'_, Self>,
    ) -> Result<Option<ReliabilityCurve>> {
        Reliability::new().of(model, data).map(Some)
    }

    fn column(name: &str, values: Vec<String>) -> Column {
        Column::from_text(name, values)
    }
}
