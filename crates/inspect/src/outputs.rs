//! What any model says of a row, as numbers.

use fitwright_core::text::{TextTable, rounded};
use fitwright_core::{ErrorKind, Features, Predict, Result, Schema, Task, ensure};
use ndarray::Array2;

/// `prediction`, or the name of each class.
pub(crate) fn output_names(task: &impl Task) -> Vec<String> {
    match task.class_names() {
        [] => vec!["prediction".to_owned()],
        classes => classes.to_vec(),
    }
}

pub(crate) fn column_names(schema: &Schema) -> Vec<String> {
    (0..schema.n_columns()).map(|column| schema.name(column).into_owned()).collect()
}

/// For each row the number, the probabilities, or failing those 1 for the class predicted.
pub(crate) fn outputs<M: Predict>(model: &M, x: &Features<'_>) -> Result<Array2<f64>> {
    let n_classes = model.task().class_names().len();
    let proba = (n_classes > 0).then(|| model.compute_proba(x));
    let values = match proba {
        Some(Ok(proba)) => proba,
        Some(Err(error)) if error.kind() != ErrorKind::Unsupported => return Err(error),
        _ => {
            let codes = model.compute(x)?;
            let (numbers, classes) = (M::Task::as_numbers(&codes), M::Task::as_classes(&codes));
            Array2::from_shape_fn((codes.len(), n_classes.max(1)), |(row, class)| match numbers {
                Some(numbers) => numbers[row],
                None => f64::from(classes.is_some_and(|classes| classes[row] == class as u32)),
            })
        }
    };
    let (given, due) = (values.dim(), (x.n_rows(), n_classes.max(1)));
    ensure!(given == due, Shape, "the model's output has shape {given:?}, not {due:?}");
    Ok(values)
}

/// A row for each name, with the largest of the first figure on top.
pub(crate) fn ranking(names: &[String], figures: &[(&str, &[f64])]) -> TextTable {
    let mut order: Vec<usize> = (0..names.len()).collect();
    order.sort_by(|&a, &b| figures[0].1[b].total_cmp(&figures[0].1[a]));
    let mut table = TextTable::new(["column"].into_iter().chain(figures.iter().map(|f| f.0)));
    for at in order {
        let cells = figures.iter().map(|(_, values)| rounded(values[at]));
        table.push([names[at].clone()].into_iter().chain(cells));
    }
    table
}
