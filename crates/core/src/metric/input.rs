//! The four things that a metric can ask of a model, each beside the truth.
//!
//! Classes are matched by name. The list is the model's, followed by any class that only the
//! data has, to which the model gives no probability. Rows of weight zero are left out.

use std::collections::HashMap;

use ndarray::{Array2, s};
use serde::{Deserialize, Serialize};

use crate::offset::Shifted;
use crate::{
    Classification, Dataset, DecisionScores, ErrorKind, Features, Label, Predict, PredictProba,
    Regression, Result, Task, check_memory, ensure,
};

/// Predicted numbers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Values {
    /// The true number of each row.
    pub truth: Vec<f64>,
    /// The predicted number of each row.
    pub predicted: Vec<f64>,
    /// The weight of each row, if the rows have weights.
    pub weights: Option<Vec<f64>>,
    /// The exposure of each row, if the rows have one. The predictions include it.
    pub exposure: Option<Vec<f64>>,
}

/// Predicted classes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Labels {
    /// The names of the classes. Some may have no rows.
    pub classes: Vec<String>,
    /// The true class of each row, as a position in `classes`.
    pub truth: Vec<u32>,
    /// The predicted class of each row, as a position in `classes`.
    pub predicted: Vec<u32>,
    /// The weight of each row, if the rows have weights.
    pub weights: Option<Vec<f64>>,
}

/// Scores that rank the rows for each class.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// The names of the classes. Some may have no rows.
    pub classes: Vec<String>,
    /// The true class of each row, as a position in `classes`.
    pub truth: Vec<u32>,
    /// A column for each class, rising with that class. With two classes these are the decision
    /// scores, which do not saturate; with more they are the probabilities if the model has any,
    /// since only those compare across rows. A class unknown to the model scores −∞.
    pub scores: Array2<f64>,
    /// The weight of each row, if the rows have weights.
    pub weights: Option<Vec<f64>>,
}

/// Predicted probabilities.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Probabilities {
    /// The names of the classes. Some may have no rows.
    pub classes: Vec<String>,
    /// The true class of each row, as a position in `classes`.
    pub truth: Vec<u32>,
    /// A column for each class.
    pub probabilities: Array2<f64>,
    /// The weight of each row, if the rows have weights.
    pub weights: Option<Vec<f64>>,
}

/// A model that can give input `I` to a metric. It follows from the model's other traits.
#[diagnostic::on_unimplemented(
    message = "this metric needs `{I}`, which `{Self}` does not give",
    label = "the metric does not suit this model",
    note = "regressors give `Values`, for metrics such as `Rmse`; classifiers give `Labels`, for metrics such as `Accuracy`",
    note = "`RocAuc` needs a classifier with `DecisionScores`, and `LogLoss` one with `PredictProba`"
)]
pub trait Gives<I>: Predict {
    /// Predicts for the rows of `data`, and puts the result beside their targets.
    fn give(&self, data: &Dataset<'_, Self::Task>) -> Result<I>;
}

#[diagnostic::do_not_recommend]
impl<M: Predict<Task = Regression>> Gives<Values> for M {
    fn give(&self, data: &Dataset<'_, Regression>) -> Result<Values> {
        let (data, x, weights) = present_rows(self, data)?;
        let predicted = Shifted::new(self, &data)?.compute(&x)?;
        check_shape((predicted.len(), 1), (data.n_rows(), 1))?;
        Ok(Values {
            truth: data.y().to_vec(),
            predicted,
            weights,
            exposure: data.exposure().map(<[f64]>::to_vec),
        })
    }
}

#[diagnostic::do_not_recommend]
impl<L: Label, M: Predict<Task = Classification<L>>> Gives<Labels> for M {
    fn give(&self, data: &Dataset<'_, Classification<L>>) -> Result<Labels> {
        let (data, x, weights) = present_rows(self, data)?;
        let (classes, truth) = join_classes(self.task(), &data);
        let predicted = Shifted::new(self, &data)?.compute(&x)?;
        check_shape((predicted.len(), 1), (data.n_rows(), 1))?;
        self.task().decode_one(predicted.iter().copied().max().unwrap_or(0))?;
        Ok(Labels { classes, truth, predicted, weights })
    }
}

#[diagnostic::do_not_recommend]
impl<L: Label, M: DecisionScores<Task = Classification<L>>> Gives<Scores> for M {
    fn give(&self, data: &Dataset<'_, Classification<L>>) -> Result<Scores> {
        let (data, x, weights) = present_rows(self, data)?;
        let (classes, truth) = join_classes(self.task(), &data);
        let n_classes = self.task().n_classes();
        let scores = if n_classes == 2 {
            let second = Shifted::new(self, &data)?.compute_scores(&x)?;
            check_shape(second.dim(), (data.n_rows(), 1))?;
            let signs = [-1.0, 1.0];
            Array2::from_shape_fn((data.n_rows(), 2), |(row, k)| signs[k] * second[[row, 0]])
        } else {
            self.compute_proba(&x).or_else(|error| match error.kind() {
                ErrorKind::Unsupported => self.compute_scores(&x),
                _ => Err(error),
            })?
        };
        check_shape(scores.dim(), (data.n_rows(), n_classes))?;
        let scores = widen(scores, classes.len(), f64::NEG_INFINITY)?;
        Ok(Scores { classes, truth, scores, weights })
    }
}

#[diagnostic::do_not_recommend]
impl<L: Label, M: PredictProba<Task = Classification<L>>> Gives<Probabilities> for M {
    fn give(&self, data: &Dataset<'_, Classification<L>>) -> Result<Probabilities> {
        let (data, x, weights) = present_rows(self, data)?;
        let (classes, truth) = join_classes(self.task(), &data);
        let probabilities = Shifted::new(self, &data)?.compute_proba(&x)?;
        check_shape(probabilities.dim(), (data.n_rows(), self.task().n_classes()))?;
        let probabilities = widen(probabilities, classes.len(), 0.0)?;
        Ok(Probabilities { classes, truth, probabilities, weights })
    }
}

type Present<'a, T> = (Dataset<'a, T>, Features<'a>, Option<Vec<f64>>);

/// The rows that have any weight, with their features aligned to the model, and their weights.
fn present_rows<'a, M: Predict>(
    model: &M,
    data: &Dataset<'a, M::Task>,
) -> Result<Present<'a, M::Task>> {
    let data = data.present_rows()?;
    let x = model.schema().align(data.features())?;
    let weights = data.weights().map(<[f64]>::to_vec);
    Ok((data, x, weights))
}

fn join_classes<L: Label>(
    model: &Classification<L>,
    data: &Dataset<'_, Classification<L>>,
) -> (Vec<String>, Vec<u32>) {
    let (known, given) = (model.class_names(), data.task().class_names());
    let mut classes = known.to_vec();
    if known == given {
        return (classes, data.y().to_vec());
    }
    let positions: HashMap<&String, u32> = known.iter().zip(0..).collect();
    let mut recode: Vec<_> = given.iter().map(|name| positions.get(name).copied()).collect();
    let mut code_of = |class: usize| {
        *recode[class].get_or_insert_with(|| {
            classes.push(given[class].clone());
            classes.len() as u32 - 1
        })
    };
    let truth = data.y().iter().map(|&class| code_of(class as usize)).collect();
    (classes, truth)
}

fn widen(by_class: Array2<f64>, n_classes: usize, fill: f64) -> Result<Array2<f64>> {
    if by_class.ncols() == n_classes {
        return Ok(by_class);
    }
    check_memory::<f64>("a table of rows by classes", &[by_class.nrows(), n_classes])?;
    let mut wide = Array2::from_elem((by_class.nrows(), n_classes), fill);
    wide.slice_mut(s![.., ..by_class.ncols()]).assign(&by_class);
    Ok(wide)
}

pub(crate) fn check_shape(given: (usize, usize), due: (usize, usize)) -> Result<()> {
    ensure!(given == due, Shape, "the model's output has shape {given:?}, where {due:?} is due");
    Ok(())
}
