//! What a linear regression on the crosses chosen so far leaves of the targets.
//!
//! It starts from the [additive model](Additive) of the other columns. Categories of many levels are
//! kept out of that model, which would learn their rows by heart and so hide what their pairs add.

use fitwright_core::{Context, Dataset, Result, Task};
use ndarray::{Array1, Array2};

use crate::steps::additive::{Additive, promising};
use crate::steps::targets::Targets;

pub(super) struct Unexplained {
    /// The root of each row's weight. Every vector here has been multiplied by it.
    roots: Array1<f64>,
    outputs: Vec<Output>,
}

/// The regression of one column of the targets.
struct Output {
    column: usize,
    residuals: Array1<f64>,
    /// The predictors, at right angles to each other and of length 1.
    basis: Vec<Array1<f64>>,
}

impl Output {
    /// The part of a predictor that those in the regression do not hold.
    fn new_part(&self, mut predictor: Array1<f64>) -> Array1<f64> {
        self.basis.iter().for_each(|unit| take_away(unit, &mut predictor));
        predictor
    }

    fn add(&mut self, predictor: Array1<f64>) {
        let part = self.new_part(predictor);
        let length = part.dot(&part).sqrt();
        if length.is_normal() {
            let unit = part / length;
            take_away(&unit, &mut self.residuals);
            self.basis.push(unit);
        }
    }

    /// The t statistic of one more predictor, by a score test, which a few large residuals cannot
    /// sway. It is 0 where it is undefined.
    fn t_statistic(&self, predictor: Array1<f64>) -> f64 {
        let terms = self.new_part(predictor) * &self.residuals;
        Some(terms.sum() / terms.dot(&terms).sqrt()).filter(|t| t.is_finite()).unwrap_or(0.0)
    }
}

impl Unexplained {
    /// What is left by the `required` columns and the most promising others, but for those that are
    /// `barred`. Every row must have weight.
    pub(super) fn new<T: Task>(
        data: &Dataset<'_, T>,
        required: &[usize],
        barred: &[usize],
        cx: &Context<'_>,
    ) -> Result<Self> {
        let mut columns = [&promising(data)?, required].concat();
        columns.retain(|column| !barred.contains(column));
        let (additive, y) = (Additive::fit(data, columns, cx)?.residuals, Targets::new(data));
        let roots = Array1::from(additive.weights).sqrt();
        let output = |(column, residuals): (usize, Vec<f64>)| {
            let predicted = (0..).zip(&residuals).map(|(row, left)| y.value(row, column) - left);
            let predicted = Array1::from_iter(predicted) * &roots;
            let residuals = Array1::from(residuals) * &roots;
            let mut output = Output { column, residuals, basis: Vec::new() };
            output.add(roots.clone());
            output.add(predicted);
            output
        };
        let outputs = additive.outputs.into_iter().zip(additive.by_output).map(output).collect();
        Ok(Self { roots, outputs })
    }

    /// By how many standard errors these `means`, one for each row and column of the targets, predict
    /// what is left. A negative slope counts too.
    pub(super) fn evidence(&self, means: &Array2<f64>) -> f64 {
        let t = |output: &Output| output.t_statistic(&means.column(output.column) * &self.roots);
        self.outputs.iter().map(t).sum::<f64>().abs() / (self.outputs.len() as f64).sqrt()
    }

    /// Takes away what they predict.
    pub(super) fn remove(&mut self, means: &Array2<f64>) {
        for output in &mut self.outputs {
            output.add(&means.column(output.column) * &self.roots);
        }
    }
}

/// Takes from a `vector` its part along a `unit` vector.
fn take_away(unit: &Array1<f64>, vector: &mut Array1<f64>) {
    let length = vector.dot(unit);
    vector.scaled_add(-length, unit);
}
