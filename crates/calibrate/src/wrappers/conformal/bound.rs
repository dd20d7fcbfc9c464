//! Finding the bound that gives a coverage, from held-out rows.

use fitwright_core::{Result, Task, bail, ensure};
use rayon::prelude::*;

use crate::Conformity;
use crate::fitted::output::Output;
use crate::wrappers::held_out::HeldOut;

/// The misfit that a new row exceeds with probability at most `1 − coverage`, from the misfit and
/// weight of each held-out row.
pub(super) fn upper_bound(mut rows: Vec<(f64, f64)>, coverage: f64) -> Result<f64> {
    rows.par_sort_by(|a, b| a.0.total_cmp(&b.0));

    // The new row counts as the worst of all. Its weight is that of a row drawn by weight.
    let total: f64 = rows.iter().map(|row| row.1).sum();
    let new_row = rows.iter().map(|row| row.1 * row.1).sum::<f64>() / total;
    // 0.55 × 100 is a little over 55 in floating point, and is meant as 55.
    let mut lacking = coverage * (total + new_row) * (1.0 - 1e-12);
    let reached = rows.iter().find(|row| {
        lacking -= row.1;
        lacking <= 0.0
    });
    let Some(&(bound, _)) = reached else {
        bail!(
            Data,
            "a coverage of {coverage} needs {} held-out rows of equal weight, but has the worth \
                 of {:.1}; lower it, give more rows, or hold more out with `folds`",
            (coverage / (1.0 - coverage) * (1.0 - 1e-9)).ceil(),
            total / new_row
        );
    };
    ensure!(bound.is_finite(), Undefined, "the model's held-out errors are infinite");
    Ok(bound)
}

impl Conformity {
    pub(super) fn fit<T: Task>(held_out: &HeldOut<T::Code>, coverage: f64) -> Result<Self> {
        let HeldOut { output, values, truth, .. } = held_out;
        ensure!(*output != Output::Scores, Unsupported, "prediction sets need probabilities");
        let classes = T::as_classes(truth);
        let misfit = |row: usize| match (classes, T::as_numbers(truth)) {
            (Some(classes), _) => -values[[row, classes[row] as usize]],
            (None, numbers) => (numbers.unwrap_or_default()[row] - values[[row, 0]]).abs(),
        };
        let (weights, _) = held_out.relative_weights();
        let bound = upper_bound((0..truth.len()).map(misfit).zip(weights).collect(), coverage)?;
        Ok(Self { coverage, bound: bound.abs(), n_stages: None })
    }
}
