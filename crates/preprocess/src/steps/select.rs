//! Keeping the columns that say most about the target.

use fitwright_core::{
    Context, Dataset, Features, FitTransform, Learns, Matrix, Needs, Result, Spec, Step, Subset,
    Task, ensure, settings,
};
use fitwright_kernel::vectorized;
use ndarray::Array1;
use rayon::prelude::*;

use super::encode::entry;
use super::statistics::{largest, moments, summaries};
use super::targets::Targets;
use crate::SelectionModel;
use crate::fitted::layout::Layout;

/// The dense columns that are read together, the rows that are read at a time, and the most runs of
/// rows that threads share.
const BAND: usize = 256;
const BLOCK: usize = 256;
const MOST_RUNS: usize = 16;

/// Keeps the `k` columns that say most about the target, each taken alone, in their own order.
///
/// A column's score is the share of variance that it explains, less the share that chance would
/// give it. Numbers are thus ranked as by an F test, and categories on the same scale. For classes
/// against a category the share is `χ² / n`. A missing number counts as its column's mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SelectBest {
    k: usize,
}

impl SelectBest {
    /// The step that keeps `k` columns, or all if there are no more.
    pub fn new(k: usize) -> Self {
        Self { k }
    }
}

impl Default for SelectBest {
    fn default() -> Self {
        Self::new(10)
    }
}

settings! {
    impl SelectBest as "select-best", "Keeps the columns that say most about the target" {
        /// The most columns to keep. In a spec the default is 10.
        k: usize => k;
    }
}

/// The targets, with what makes their covariances into shares of variance.
struct Spread<'a> {
    y: Targets<'a>,
    weight: f64,
    /// The weighted mean of each column of the targets.
    means: Vec<f64>,
    /// What the square of a covariance with each is divided by.
    divisors: Vec<f64>,
    /// The share that chance gives one degree of freedom.
    chance: f64,
}

impl<'a> Spread<'a> {
    fn new(y: Targets<'a>, n_rows: usize) -> Self {
        let weight: f64 = (0..n_rows).map(|row| y.weight(row)).sum();
        let mut means = vec![0.0; y.width()];
        (0..n_rows).for_each(|row| means[y.of(row).0] += y.weight(row) / weight * y.of(row).1);
        let square = |row: usize| y.weight(row) / weight * (y.of(row).1 - means[0]).powi(2);
        let divisors =
            if y.width() > 1 { means.clone() } else { vec![(0..n_rows).map(square).sum()] };
        let n_present = (0..n_rows).filter(|&row| y.weight(row) > 0.0).count();
        let chance = (y.width() - 1).max(1) as f64 / weight.max(n_present as f64);
        Self { y, weight, means, divisors, chance }
    }

    /// The share that is explained by a column with these values in these rows, and 0 elsewhere,
    /// if its variance were 1.
    fn explained(&self, values: impl Iterator<Item = (usize, f64)>) -> f64 {
        let (mut products, mut sum) = (vec![0.0; self.means.len()], 0.0);
        // One column of numbers is centred row by row, which keeps a large mean from cancelling.
        let centre = if products.len() == 1 { self.means[0] } else { 0.0 };
        for (row, value) in
            values.filter(|&(row, value)| self.y.weight(row) > 0.0 && !value.is_nan())
        {
            let (term, (output, target)) =
                (self.y.weight(row) / self.weight * value, self.y.of(row));
            products[output] += term * (target - centre);
            sum += term;
        }
        let covariances =
            products.iter().zip(&self.means).map(|(product, mean)| product - sum * (mean - centre));
        covariances.zip(&self.divisors).filter(|(_, d)| **d > 0.0).map(|(c, d)| c * c / d).sum()
    }

    /// The share that is explained by each of these dense `columns`, once it is standardized by its
    /// mean and deviation. They are read together, row by row.
    fn explained_by_each(
        &self,
        x: &Features<'_>,
        columns: &[usize],
        moments: &[(f64, f64)],
    ) -> Vec<f64> {
        let (n_rows, width) = (x.n_rows(), columns.len());
        let subset = Subset { columns: Some(columns), ..Subset::new(x) };
        let (means, factors): (Vec<f64>, Vec<f64>) =
            columns.iter().map(|&column| (moments[column].0, moments[column].1.recip())).unzip();
        let centre = if self.means.len() == 1 { self.means[0] } else { 0.0 };
        let of_run = |rows: &[usize]| {
            let (mut products, mut buffer) = (vec![0.0; self.means.len() * width], Vec::new());
            for block in rows.chunks(BLOCK) {
                let rows = block.iter().zip(subset.read_rows(block, &mut buffer));
                vectorized(
                    #[inline(always)]
                    || {
                        for (&row, values) in rows {
                            let (output, target) = self.y.of(row);
                            let share = self.y.weight(row) / self.weight * (target - centre);
                            let products = &mut products[output * width..][..width];
                            let (values, means, factors) =
                                (&values[..width], &means[..width], &factors[..width]);
                            for at in 0..width {
                                let standard = (values[at] - means[at]) * factors[at];
                                products[at] +=
                                    if standard.is_nan() { 0.0 } else { share * standard };
                            }
                        }
                    },
                );
            }
            Array1::from(products)
        };
        let present: Vec<usize> = (0..n_rows).filter(|&row| self.y.weight(row) > 0.0).collect();
        let runs: Vec<_> =
            present.par_chunks(n_rows.div_ceil(MOST_RUNS).max(BLOCK)).map(of_run).collect();
        let covariances = runs.into_iter().reduce(|sum, more| sum + more).unwrap_or_default();
        let explained = |at: usize| {
            let of_outputs = covariances.iter().skip(at).step_by(width).zip(&self.divisors);
            of_outputs.filter(|(_, d)| **d > 0.0).map(|(c, d)| c * c / d).sum()
        };
        (0..width).map(explained).collect()
    }

    fn score_of_category(&self, codes: &[f64], n_levels: usize) -> f64 {
        let mut rows_by_level = vec![Vec::new(); n_levels + 2];
        let present = codes.iter().enumerate().filter(|&(row, _)| self.y.weight(row) > 0.0);
        present.for_each(|(row, &code)| rows_by_level[entry(code, n_levels)].push(row));
        rows_by_level.retain(|rows| !rows.is_empty());
        let of_level = |rows: &Vec<usize>| {
            let share = rows.iter().map(|&row| self.y.weight(row)).sum::<f64>() / self.weight;
            self.explained(rows.iter().map(|&row| (row, 1.0))) / share
        };
        match rows_by_level.len() - 1 {
            0 => f64::NEG_INFINITY,
            freedom => {
                rows_by_level.iter().map(of_level).sum::<f64>() - freedom as f64 * self.chance
            }
        }
    }
}

fn scores<T: Task>(data: &Dataset<'_, T>) -> Result<Vec<f64>> {
    let (x, weights) = (data.features(), data.weights());
    let summaries = summaries(x, weights, "SelectBest")?;
    let (moments, y) =
        (moments(x, weights, &summaries), Spread::new(Targets::new(data), x.n_rows()));
    let by_column = match x.matrix() {
        Matrix::Sparse(x) => Some(x.transposed()),
        _ => None,
    };
    let dense: Vec<usize> = (0..x.n_columns()).filter(|_| by_column.is_none()).collect();
    let of_dense: Vec<f64> = dense
        .par_chunks(BAND)
        .flat_map_iter(|band| y.explained_by_each(x, band, &moments))
        .collect();
    let score = |column: usize| {
        let ((mean, deviation), summary) = (moments[column], &summaries[column]);
        let explained = match (x.schema().levels(column), &by_column) {
            (Some(levels), _) => return Ok(y.score_of_category(&x.column(column)?, levels.len())),
            _ if summary.min == summary.max => return Ok(f64::NEG_INFINITY),
            (None, Some(by_column)) => {
                let (rows, values) = by_column.row(column);
                let filled = values.iter().map(|&value| if value.is_nan() { mean } else { value });
                y.explained(
                    rows.iter().zip(filled).map(|(&row, value)| (row as usize, value / deviation)),
                )
            }
            (None, None) => of_dense[column],
        };
        // The deviation is that of the values present, and the filled column has less.
        Ok(explained / summary.share - y.chance)
    };
    (0..x.n_columns()).into_par_iter().map(score).collect()
}

impl Step for SelectBest {
    type Fitted = SelectionModel;

    fn same_as(&self, other: &Self) -> bool {
        self == other
    }

    fn needs(&self, next: Needs) -> Needs {
        next
    }

    fn learns(&self) -> Learns {
        Learns::Targets
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

impl<T: Task> FitTransform<T> for SelectBest {
    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<SelectionModel> {
        cx.check()?;
        ensure!(self.k > 0, Setting("k"), "k must be at least 1, but is 0");
        let scores = scores(data)?;
        let kept = largest(&scores, self.k);
        let (input, output) = (data.schema().clone(), data.schema().select(&kept)?);
        Ok(SelectionModel { layout: Layout { input, output, kept }, scores })
    }
}
