//! Choosing the crosses that tell something new on held-out rows.

use fitwright_core::{Context, Dataset, Result, Schema, Task};
use ndarray::ArrayView1;
use rayon::prelude::*;

use super::Crosses;
use super::statistics::{Combinations, Order, Statistics};
use crate::steps::additive::Additive;
use crate::steps::statistics::descending;
use crate::steps::targets::{Targets, sample};

/// Only this many categories are paired, those with the most levels.
const MOST_PAIRED: usize = 14;
/// The most rows that judge the candidates.
const MOST_ROWS: usize = 50_000;
/// The t statistic that a cross must reach.
const LEAST_T: f64 = 4.0;

/// The single categories and the pairs that could have `min_levels` combinations.
pub(super) fn candidates(schema: &Schema, min_levels: usize) -> Vec<Vec<usize>> {
    let mut categories: Vec<_> =
        schema.categories().map(|(at, levels)| (at, levels.len())).collect();
    let mut all: Vec<_> =
        categories.iter().filter(|c| c.1 >= min_levels).map(|c| vec![c.0]).collect();
    categories.sort_by_key(|&(_, n_levels)| std::cmp::Reverse(n_levels));
    categories.truncate(MOST_PAIRED);
    categories.sort_unstable();
    for (position, a) in categories.iter().enumerate() {
        let others =
            categories[position + 1..].iter().filter(|b| a.1.saturating_mul(b.1) >= min_levels);
        all.extend(others.map(|b| vec![a.0, b.0]));
    }
    all
}

impl Crosses {
    /// The best of the candidates that pass the test, in their own order.
    ///
    /// A single category must predict the target. A pair must predict what all the columns leave
    /// over when each acts alone, or it would only give the trees more noise to split on.
    pub(super) fn choose<T: Task>(
        &self,
        candidates: Vec<Vec<usize>>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<Vec<Vec<usize>>> {
        let mut data = data.without_validation().present_rows()?;
        if data.n_rows() > MOST_ROWS {
            data = data.take_rows(&sample(data.n_rows(), MOST_ROWS))?;
        }
        let (x, y, order) = (data.features(), Targets::new(&data), Order::new(&data)?);
        let mut paired: Vec<usize> =
            candidates.iter().filter(|c| c.len() > 1).flatten().copied().collect();
        paired.sort_unstable();
        paired.dedup();
        let count = |&column: &usize| Ok(Combinations::of(x, &[column])?.keys.len());
        let counts = paired.par_iter().map(count).collect::<Result<Vec<_>>>()?;
        let residuals = match paired.is_empty() {
            true => Vec::new(),
            false => Additive::fit(&data, &paired, cx)?.residuals.by_output,
        };

        let judge = |columns: &Vec<usize>| {
            cx.check()?;
            let combinations = Combinations::of(x, columns)?;
            let count = combinations.keys.len();
            // Where one column all but decides the other, the pair is that column again.
            let is_as_fine =
                |column: &usize| 10 * count < 11 * counts[paired.partition_point(|c| c < column)];
            if count < self.min_levels || (columns.len() > 1 && columns.iter().any(is_as_fine)) {
                return Ok(0.0);
            }
            let targets = match columns.len() {
                1 => vec![Targets::new(&data)],
                _ => residuals.iter().map(|own| y.replaced(own)).collect(),
            };
            let mut ts = Vec::new();
            for y in &targets {
                let means = Statistics::new(&combinations, y, &order, self.smoothing)?.of_rows;
                ts.extend(
                    (0..y.width()).map(|output| t_statistic(y, output, means.column(output))),
                );
            }
            Ok(ts.iter().sum::<f64>() / (ts.len() as f64).sqrt())
        };
        let ts = candidates.par_iter().map(judge).collect::<Result<Vec<f64>>>()?;
        let passed = descending(&ts).into_iter().filter(|&at| ts[at] >= LEAST_T);
        let mut chosen: Vec<usize> = passed.take(self.max_crosses).collect();
        chosen.sort_unstable();
        Ok(chosen.into_iter().map(|at| candidates[at].clone()).collect())
    }
}

/// The t statistic of the weighted correlation of `means` with one column of the targets. It is 0
/// where it is undefined.
fn t_statistic(y: &Targets<'_>, output: usize, means: ArrayView1<'_, f64>) -> f64 {
    let sum = |term: &dyn Fn(usize) -> f64| {
        (0..means.len()).map(|row| y.weight(row) * term(row)).sum::<f64>()
    };
    let total = sum(&|_| 1.0);
    let centres = (sum(&|row| means[row]) / total, sum(&|row| y.value(row, output)) / total);
    let (a, b) = (|row| means[row] - centres.0, |row| y.value(row, output) - centres.1);
    let norms = sum(&|row| a(row) * a(row)).sqrt() * sum(&|row| b(row) * b(row)).sqrt();
    // Kish's effective number of rows.
    let n_rows = total / sum(&|row| y.weight(row) / total);
    Some(sum(&|row| a(row) * b(row)) / norms * n_rows.sqrt())
        .filter(|t| t.is_finite())
        .unwrap_or(0.0)
}
