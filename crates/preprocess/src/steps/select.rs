//! Keeping the columns that say most about the target.

use fitwright_core::{
    Context, Dataset, FitTransform, Learns, Matrix, Needs, Result, Spec, Step, Subset, Task,
    ensure, settings,
};
use ndarray::Array1;
use rayon::prelude::*;

use super::encode::entry;
use super::statistics::{Summary, band_width, for_each_row, largest, moments, summaries};
use super::targets::Targets;
use crate::SelectionModel;
use crate::fitted::layout::Layout;

/// The fewest dense rows in a run, and the most runs that threads share.
const LEAST_ROWS: usize = 256;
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

    /// What is taken from each target. A number is centred row by row, which keeps a large mean
    /// from cancelling.
    #[inline(always)]
    fn centre(&self) -> f64 {
        if let [mean] = self.means[..] { mean } else { 0.0 }
    }

    /// A row's column of the targets, and its centred target there times its share of the weight.
    #[inline(always)]
    fn term(&self, row: usize) -> (usize, f64) {
        let (output, target) = self.y.of(row);
        (output, self.y.weight(row) / self.weight * (target - self.centre()))
    }

    /// The share that is explained by a column of variance 1 with these covariances.
    fn share(&self, covariances: impl Iterator<Item = f64>) -> f64 {
        covariances.zip(&self.divisors).filter(|(_, d)| **d > 0.0).map(|(c, d)| c * c / d).sum()
    }

    /// The [`share`](Self::share) of a column with these values in these rows, and 0 elsewhere.
    fn share_of_sparse(&self, values: impl Iterator<Item = (usize, f64)>) -> f64 {
        let (mut products, mut mean) = (vec![0.0; self.means.len()], 0.0);
        for (row, value) in values.filter(|&(row, _)| self.y.weight(row) > 0.0) {
            let (output, term) = self.term(row);
            products[output] += term * value;
            mean += self.y.weight(row) / self.weight * value;
        }
        let pairs = products.iter().zip(&self.means);
        self.share(pairs.map(|(product, of_y)| product - mean * (of_y - self.centre())))
    }

    /// The share of each of these dense `columns`, standardized by its mean and deviation.
    fn shares_of_dense(
        &self,
        all: Subset<'_>,
        columns: &[usize],
        moments: &[(f64, f64)],
    ) -> Vec<f64> {
        let (band, width) = (Subset { columns: Some(columns), ..all }, columns.len());
        let (means, factors): (Vec<f64>, Vec<f64>) =
            columns.iter().map(|&column| (moments[column].0, moments[column].1.recip())).unzip();
        let (n_rows, length) = (all.n_rows(), all.n_rows().div_ceil(MOST_RUNS).max(LEAST_ROWS));
        let of_run = |run: usize| {
            let mut products = vec![0.0; self.means.len() * width];
            for_each_row(
                &band,
                run * length..n_rows.min((run + 1) * length),
                #[inline(always)]
                |row, values| {
                    let (output, term) = self.term(row);
                    let products = &mut products[output * width..][..width];
                    let (values, means, factors) =
                        (&values[..width], &means[..width], &factors[..width]);
                    for at in 0..width {
                        let standard = (values[at] - means[at]) * factors[at];
                        products[at] += if standard.is_nan() { 0.0 } else { term * standard };
                    }
                },
            );
            Array1::from(products)
        };
        let runs: Vec<_> = (0..n_rows.div_ceil(length)).into_par_iter().map(of_run).collect();
        let covariances = runs.into_iter().reduce(|sum, more| sum + more).unwrap_or_default();
        (0..width)
            .map(|at| self.share(covariances.iter().skip(at).step_by(width).copied()))
            .collect()
    }

    fn score_of_category(&self, codes: &[f64], n_levels: usize) -> f64 {
        let mut rows_by_level = vec![Vec::new(); n_levels + 2];
        let present = codes.iter().enumerate().filter(|&(row, _)| self.y.weight(row) > 0.0);
        present.for_each(|(row, &code)| rows_by_level[entry(code, n_levels)].push(row));
        rows_by_level.retain(|rows| !rows.is_empty());
        let of_level = |rows: &Vec<usize>| {
            let share = rows.iter().map(|&row| self.y.weight(row)).sum::<f64>() / self.weight;
            self.share_of_sparse(rows.iter().map(|&row| (row, 1.0))) / share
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
    let plain: Option<Vec<_>> = summaries.iter().map(Summary::plain_moments).collect();
    let moments = plain.unwrap_or_else(|| moments(x, weights, &summaries));
    let y = Spread::new(Targets::new(data), x.n_rows());
    let by_column = match x.matrix() {
        Matrix::Sparse(x) => Some(x.transposed()),
        _ => None,
    };
    let is_dense_number = |&column: &usize| !x.is_sparse() && x.schema().levels(column).is_none();
    let dense: Vec<usize> = (0..x.n_columns()).filter(is_dense_number).collect();
    let of_dense: Vec<f64> = (dense.par_chunks(band_width(x)))
        .flat_map_iter(|band| {
            y.shares_of_dense(Subset { weights, ..Subset::new(x) }, band, &moments)
        })
        .collect();
    let score = |column: usize| {
        let ((mean, deviation), summary) = (moments[column], &summaries[column]);
        let explained = match (x.schema().levels(column), &by_column) {
            (Some(levels), _) => return Ok(y.score_of_category(&x.column(column)?, levels.len())),
            _ if summary.min == summary.max => return Ok(f64::NEG_INFINITY),
            (None, Some(by_column)) => {
                let (rows, values) = by_column.row(column);
                let filled = values.iter().map(|&value| if value.is_nan() { mean } else { value });
                y.share_of_sparse(
                    rows.iter().zip(filled).map(|(&row, value)| (row as usize, value / deviation)),
                )
            }
            (None, None) => of_dense[dense.partition_point(|&other| other < column)],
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
