//! `explain`: what a saved model relies on, on the rows of a file.

use std::path::Path;

use fitwright::core::text::printable;
use fitwright::core::{IntoFeatures, ensure};
use fitwright::experiment::{Explanation, TableTask};
use fitwright::inspect::ShapValues;
use fitwright::prelude::*;

use super::files::check_outputs;
use super::saved::{Saved, markers};
use crate::args::ExplainArgs;
use crate::terminal;

pub(crate) fn explain(args: &ExplainArgs) -> Result<()> {
    check_outputs(&[&args.model, &args.input.data], &[args.output.as_deref()])?;
    match Saved::load(&args.model)? {
        Saved::Regressor(model) => explain_task(args, &model),
        Saved::Classifier(model) => explain_task(args, &model),
    }
}

fn explain_task<T: TableTask>(args: &ExplainArgs, model: &AnyModel<T>) -> Result<()> {
    let table = args.input.read(markers(model))?;
    ensure!(table.n_rows() > 0, Shape, "the table has 0 rows");
    let is_table = |path: &Path| {
        let end = path.extension().unwrap_or_default();
        ["csv", "parquet", "pq"].iter().any(|known| end.eq_ignore_ascii_case(known))
    };
    if let Some(path) = args.output.as_deref().filter(|path| is_table(path)) {
        ensure!(
            args.target.is_none(),
            Setting,
            "SHAP values use no target; leave out --target, or write HTML"
        );
        let shap = terminal::watching(|cx| Explainer::new(model)?.values_with(&table, cx))?;
        let shap = args.class.iter().try_fold(shap, |shap, class| shap.for_class(class))?;
        if let ([class], [_, ..]) = (shap.outputs(), model.task().class_names()) {
            terminal::tell(&printable(&format!(
                "The values add up to the {} of `{class}`.",
                shap.scale()
            )));
        }
        let values = table.keyed(&args.keep, shap_columns(&shap))?;
        return terminal::writing(|_| values.write(path));
    }
    ensure!(
        args.class.is_none() && args.keep.is_empty(),
        Setting,
        "--class and --keep are for a table of SHAP values, so they need --output FILE.csv"
    );
    let explanation = match &args.target {
        Some(target) => {
            let table = table.drop_missing([target])?;
            let x = (&table).into_aligned(model.schema())?;
            let data =
                T::dataset(table.select([target])?, target)?.map_features(x, |x| Ok(x.clone()))?;
            terminal::watching(|cx| Explanation::of_with(model, &data, cx))?
                .with_shap(model, data.features())?
        }
        None => Explanation::of_features(model, &(&table).into_aligned(model.schema())?)?,
    };
    match &args.output {
        Some(path) => {
            terminal::writing(|_| explanation.add_to(Page::new("Explanation"))?.save(path))
        }
        None => terminal::print(explanation),
    }
}

/// For each row and output, the base value and each input column's SHAP value.
fn shap_columns(shap: &ShapValues) -> Vec<Column> {
    let (values, mut columns) = (shap.values(), Vec::new());
    for (k, output) in shap.outputs().iter().enumerate() {
        let suffix = if shap.outputs().len() > 1 { format!("_{output}") } else { String::new() };
        columns.push(Column::from_numbers(
            format!("base{suffix}"),
            vec![shap.base()[k]; values.dim().0],
        ));
        for (column, name) in shap.names().iter().enumerate() {
            let cells = (0..values.dim().0).map(|row| values[[row, column, k]]);
            columns.push(Column::from_numbers(format!("shap{suffix}_{name}"), cells));
        }
    }
    columns
}
