//! Reading a model's outputs as a matrix.

use fitwright_core::{Error, Features, Predict, Result, Task, bail, ensure};
use ndarray::{Array2, Axis, concatenate};
use serde::{Deserialize, Serialize};

/// The finest thing that a model says of a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Output {
    Number,
    Probabilities,
    Scores,
}

impl Output {
    /// One column for a number, and otherwise one for each class, in row-major order. None holds
    /// NaN.
    pub(crate) fn read<M: Predict>(self, model: &M, x: &Features<'_>) -> Result<Array2<f64>> {
        let width = model.task().class_names().len().max(1);
        let values = match self {
            Self::Number => {
                let numbers = M::Task::as_numbers(&model.compute(x)?).unwrap_or_default().to_vec();
                ndarray::Array1::from(numbers).insert_axis(Axis(1))
            }
            Self::Probabilities => model.compute_proba(x)?,
            Self::Scores => match model.compute_scores(x)? {
                second if width == 2 => concatenate(Axis(1), &[(-&second).view(), second.view()])
                    .map_err(Error::other)?,
                scores => scores,
            },
        };
        let (given, due) = (values.dim(), (x.n_rows(), width));
        ensure!(given == due, Shape, "the model's output has shape {given:?}, not {due:?}");
        let values = match values.is_standard_layout() {
            true => values,
            false => values.as_standard_layout().into_owned(),
        };
        // Looking at every value without a branch is faster than stopping at the first.
        if values.fold(false, |any, value| any | value.is_nan()) {
            let at = values.iter().take_while(|value| !value.is_nan()).count();
            bail!(Undefined, "the model predicts NaN for row {}", at / width);
        }
        Ok(values)
    }
}
