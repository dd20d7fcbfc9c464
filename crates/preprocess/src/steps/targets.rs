//! The targets of either task as numbers, and the folds that keep them out of a row's features.

use fitwright_core::split::Fold;
use fitwright_core::{Dataset, Result, Task, ensure};

use super::statistics::largest;
use crate::fitted::matrix::weight;

/// The targets as one or more numeric columns: the number itself, whether a row is of the second
/// of two classes, or whether it is of each of more classes.
pub(crate) struct Targets<'a> {
    numbers: Option<&'a [f64]>,
    codes: &'a [u32],
    /// The classes, if each has a column.
    pub(crate) classes: &'a [String],
    weights: Option<&'a [f64]>,
}

impl<'a> Targets<'a> {
    pub(crate) fn new<T: Task>(data: &'a Dataset<'_, T>) -> Self {
        Self {
            numbers: T::as_numbers(data.y()),
            codes: T::as_classes(data.y()).unwrap_or_default(),
            classes: Some(data.task().class_names())
                .filter(|names| names.len() > 2)
                .unwrap_or_default(),
            weights: data.weights(),
        }
    }

    /// Whether each value is 0 or 1, for a class.
    pub(crate) fn are_classes(&self) -> bool {
        self.numbers.is_none()
    }

    /// At most `most` columns, those of the commonest classes, in ascending order.
    pub(crate) fn commonest(&self, most: usize) -> Vec<usize> {
        let mut totals = vec![0.0; self.width()];
        (0..self.codes.len()).for_each(|row| totals[self.of(row).0] += self.weight(row));
        largest(&totals, most)
    }

    pub(crate) fn width(&self) -> usize {
        self.classes.len().max(1)
    }

    /// The column in which a row may be other than 0, and its value there.
    #[inline]
    pub(crate) fn of(&self, row: usize) -> (usize, f64) {
        match self.numbers {
            Some(numbers) => (0, numbers[row]),
            None if self.classes.is_empty() => (0, self.codes[row].into()),
            None => (self.codes[row] as usize, 1.0),
        }
    }

    /// A row's value in one column.
    #[inline]
    pub(crate) fn value(&self, row: usize, output: usize) -> f64 {
        let (own, value) = self.of(row);
        if own == output { value } else { 0.0 }
    }

    #[inline]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        weight(self.weights, row)
    }

    /// A name for each column: `stem`, or `stem:class` where each class has one.
    pub(crate) fn names(&self, stem: &str) -> Vec<String> {
        match self.classes {
            [] => vec![stem.to_owned()],
            classes => classes.iter().map(|class| format!("{stem}:{class}")).collect(),
        }
    }
}

/// Checks the weight of the overall mean in a mean of the targets.
pub(crate) fn check_smoothing(smoothing: f64) -> Result<()> {
    ensure!(
        smoothing.is_finite() && smoothing >= 0.0,
        Setting("smoothing"),
        "smoothing must be finite and not negative, but is {smoothing}"
    );
    Ok(())
}

/// Up to `most` folds that test every row once, and keep groups and copies together.
pub(crate) fn partition<T: Task>(data: &Dataset<'_, T>, most: usize) -> Result<Vec<Fold>> {
    let mut rows = data.rows().without_times();
    rows.folds = None;
    rows.default_folds(most, 0)
}

/// For each row, the position of the fold that tests it.
pub(crate) fn fold_of_each_row(folds: &[Fold]) -> Vec<u32> {
    let mut fold_of = vec![0; folds.first().map_or(0, Fold::n_rows)];
    for (number, fold) in (0_u32..).zip(folds) {
        fold.test().iter().for_each(|&row| fold_of[row] = number);
    }
    fold_of
}

/// At most `most` of `n_rows` rows, at random and in ascending order.
pub(crate) fn sample(n_rows: usize, most: usize) -> Vec<usize> {
    let (mut random, mut wanted) = (fitwright_core::Random::new(0, 0), most);
    let is_drawn = |&row: &usize| {
        let is_drawn = n_rows <= most || random.below(n_rows - row) < wanted;
        wanted -= usize::from(is_drawn);
        is_drawn
    };
    (0..n_rows).filter(is_drawn).collect()
}
