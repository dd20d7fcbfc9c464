//! What an experiment does differently for numbers and for classes.

use std::sync::Arc;

use fitwright_calibrate::{Reliability, ReliabilityCurve};
use fitwright_core::metric::Metrics;
use fitwright_core::{AnyModel, Classification, Dataset, Fit, Regression, Result, ensure};
use fitwright_inspect::{Importances, PermutationImportance};
use fitwright_metrics::prelude::*;
use fitwright_table::{Column, ColumnKind, Table};

/// The task of predicting a table's column of labels.
pub type Classes = Classification<String>;

/// A task that a table's column can be the target of: [`Regression`] or [`Classes`].
pub trait TableTask: fitwright_core::Task {
    /// The word for the task.
    const NAME: &'static str;

    /// The dataset for predicting `target` from the table's other columns.
    fn dataset(table: &Table, target: &str) -> Result<Dataset<'static, Self>>;

    /// The data with its positive class second, if it has two classes. The default is the class
    /// that says yes, and otherwise the rarer.
    fn with_positive<'a>(data: Dataset<'a, Self>, class: Option<&str>)
    -> Result<Dataset<'a, Self>>;

    /// The model that ignores the features: the mean, or the shares of the classes.
    fn baseline(data: &Dataset<'_, Self>) -> Result<AnyModel<Self>>;

    /// The metrics that every run reports.
    fn metrics() -> Vec<Arc<dyn Metrics<AnyModel<Self>>>>;

    /// Permutation importances by RMSE, or by log loss.
    fn permutation_importances(
        model: &AnyModel<Self>,
        data: &Dataset<'_, Self>,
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

    fn dataset(table: &Table, target: &str) -> Result<Dataset<'static, Self>> {
        table.regression(target)
    }

    fn with_positive<'a>(
        data: Dataset<'a, Self>,
        class: Option<&str>,
    ) -> Result<Dataset<'a, Self>> {
        ensure!(class.is_none(), Setting, "a positive class is for classification, not regression");
        Ok(data)
    }

    fn baseline(data: &Dataset<'_, Self>) -> Result<AnyModel<Self>> {
        MeanBaseline::new().fit(data).map(AnyModel::new)
    }

    fn metrics() -> Vec<Arc<dyn Metrics<AnyModel<Self>>>> {
        vec![Arc::new(Rmse), Arc::new(Mae), Arc::new(R2)]
    }

    fn permutation_importances(
        model: &AnyModel<Self>,
        data: &Dataset<'_, Self>,
    ) -> Result<Importances> {
        PermutationImportance::new(Rmse).of(model, data)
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

    fn dataset(table: &Table, target: &str) -> Result<Dataset<'static, Self>> {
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
        table.classification(target)
    }

    fn with_positive<'a>(
        data: Dataset<'a, Self>,
        class: Option<&str>,
    ) -> Result<Dataset<'a, Self>> {
        const YES: [&str; 6] = ["1", "+1", "1.0", "true", "yes", "y"];
        let classes = data.task().clone();
        let names = classes.classes();
        let find = |text: &str| names.iter().find(|name| name.eq_ignore_ascii_case(text));
        let class = match (class, names) {
            (Some(class), _) if names.iter().any(|name| name == class) => class,
            (Some(class), _) => find(class).map_or(class, String::as_str),
            (None, [_, _]) => {
                let totals = data.class_totals();
                let rarer = &names[usize::from(totals[1] <= totals[0])];
                YES.into_iter().find_map(find).unwrap_or(rarer)
            }
            (None, _) => return Ok(data),
        };
        data.with_positive(class).map_err(|error| error.within("positive"))
    }

    fn baseline(data: &Dataset<'_, Self>) -> Result<AnyModel<Self>> {
        PriorBaseline::new().fit(data).map(AnyModel::new)
    }

    fn metrics() -> Vec<Arc<dyn Metrics<AnyModel<Self>>>> {
        vec![Arc::new(Accuracy), Arc::new(F1(Average::Macro)), Arc::new(LogLoss), Arc::new(RocAuc)]
    }

    fn permutation_importances(
        model: &AnyModel<Self>,
        data: &Dataset<'_, Self>,
    ) -> Result<Importances> {
        PermutationImportance::new(LogLoss).of(model, data)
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
