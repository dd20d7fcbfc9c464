//! Choosing the crosses that tell something new on held-out rows.

use fitwright_core::{Context, Dataset, Result, Schema, Task};
use ndarray::{Array1, Array2};
use rayon::prelude::*;

use super::Crosses;
use super::statistics::{Combinations, Statistics};
use crate::targets::{Targets, sample};

/// Only this many categories are paired, those with the most levels.
const MOST_PAIRED: usize = 14;
/// The most rows that judge the candidates.
const MOST_ROWS: usize = 50_000;
/// The t statistic that a cross must reach. Held-out means of pure noise give about half of it.
const LEAST_T: f64 = 4.5;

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
    pub(super) fn choose<T: Task>(
        &self,
        candidates: Vec<Vec<usize>>,
        data: &Dataset<'_, T>,
        folds: &[u32],
        cx: &Context<'_>,
    ) -> Result<Vec<Vec<usize>>> {
        let rows = sample(data.n_rows(), MOST_ROWS);
        let folds: Vec<u32> = rows.iter().map(|&row| folds[row]).collect();
        let data = if rows.len() < data.n_rows() { data.take_rows(&rows)? } else { data.clone() };
        let y = Targets::new(&data);
        let held_out = |columns: &[usize]| -> Result<(usize, Array2<f64>)> {
            cx.check()?;
            let combinations = Combinations::of(data.features(), columns)?;
            let statistics = Statistics::new(&combinations, &y, &folds, self.smoothing)?;
            Ok((combinations.keys.len(), statistics.held_out()))
        };
        let mut paired: Vec<usize> =
            candidates.iter().filter(|c| c.len() > 1).flatten().copied().collect();
        paired.sort_unstable();
        paired.dedup();
        let singles =
            paired.par_iter().map(|&column| held_out(&[column])).collect::<Result<Vec<_>>>()?;

        let judge = |columns: &Vec<usize>| {
            let (count, means) = held_out(columns)?;
            let parts = columns.iter().filter(|_| columns.len() > 1);
            let parts: Vec<_> =
                parts.map(|column| &singles[paired.partition_point(|c| c < column)]).collect();
            // Where one column all but decides the other, the pair is that column again.
            if count < self.min_levels || parts.iter().any(|part| 10 * count < 11 * part.0) {
                return Ok(0.0);
            }
            let t = |output| partial_t(&y, output, &means, parts.iter().map(|part| &part.1));
            Ok((0..y.width()).map(t).sum::<f64>() / (y.width() as f64).sqrt())
        };
        let ts = candidates.par_iter().map(judge).collect::<Result<Vec<f64>>>()?;
        let mut chosen: Vec<usize> = (0..ts.len()).filter(|&at| ts[at] >= LEAST_T).collect();
        chosen.sort_by(|&a, &b| ts[b].total_cmp(&ts[a]));
        chosen.truncate(self.max_crosses);
        chosen.sort_unstable();
        Ok(chosen.into_iter().map(|at| candidates[at].clone()).collect())
    }
}

/// The t statistic of `means` in a weighted regression of one column of the targets on them and on
/// the `known` means. It is 0 where it is undefined.
fn partial_t<'a>(
    y: &Targets<'_>,
    output: usize,
    means: &Array2<f64>,
    known: impl Iterator<Item = &'a Array2<f64>>,
) -> f64 {
    let roots = Array1::from_shape_fn(means.nrows(), |row| y.weight(row).sqrt());
    let mut basis: Vec<Array1<f64>> = Vec::new();
    let unit_residual = |basis: &[Array1<f64>], mut column: Array1<f64>| {
        let before = column.dot(&column);
        for unit in basis {
            let along = column.dot(unit);
            column.scaled_add(-along, unit);
        }
        let after = column.dot(&column);
        column * if after > 1e-20 * before { after.sqrt().recip() } else { 0.0 }
    };
    for column in
        [roots.clone()].into_iter().chain(known.map(|means| &roots * &means.column(output)))
    {
        basis.push(unit_residual(&basis, column));
    }
    let targets = Array1::from_shape_fn(roots.len(), |row| roots[row] * y.value(row, output));
    let correlation =
        unit_residual(&basis, targets).dot(&unit_residual(&basis, &roots * &means.column(output)));
    // Kish's effective number of rows.
    let n_rows = roots.dot(&roots).powi(2) / roots.iter().map(|root| root.powi(4)).sum::<f64>();
    Some(correlation * n_rows.sqrt()).filter(|t| t.is_finite()).unwrap_or(0.0)
}
