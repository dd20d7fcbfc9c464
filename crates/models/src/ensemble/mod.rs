//! Models that are made of others.

mod auto;
mod blend;
mod residual;
mod stack;

pub use auto::{AutoModel, Choice};
pub use blend::BlendModel;
use fitwright_core::{Features, Predict, Result, Task, ensure};
use ndarray::{Array1, Array2, Axis};
pub use residual::ResidualModel;
pub use stack::{Members, StackModel, as_columns};

/// One column of predictions, or a column of probabilities for each class.
pub fn outputs<M: Predict>(model: &M, x: &Features<'_>) -> Result<Array2<f64>> {
    let (x, width) = (model.schema().align(x)?, model.task().class_names().len());
    let outputs = match width {
        0 => {
            let numbers = M::Task::as_numbers(&model.compute(&x)?).unwrap_or_default().to_vec();
            Array1::from(numbers).insert_axis(Axis(1))
        }
        _ => model.compute_proba(&x)?,
    };
    let (given, due) = (outputs.dim(), (x.n_rows(), width.max(1)));
    ensure!(given == due, Shape, "a member's output has shape {given:?}, not {due:?}");
    Ok(outputs)
}
