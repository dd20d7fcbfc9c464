//! Statistics that need a whole column at once.

use fitwright_core::{Features, Matrix, Result, Sample};
use rayon::prelude::*;

use super::{ELEMENTS_PER_TASK, weight};

/// The values of one column, and their weights. One value stands for all unstored zeros.
pub(crate) struct Column<'a> {
    values: Vec<f64>,
    weights: Option<std::borrow::Cow<'a, [f64]>>,
    /// The least weight of any row.
    lightest: f64,
}

impl Column<'_> {
    pub(crate) fn sample(self) -> Sample {
        Sample::new(self.values, self.weights.as_deref()).with_lightest(self.lightest)
    }

    /// Each value that is there and has weight, with that weight.
    pub(crate) fn present(&self) -> impl Iterator<Item = (f64, f64)> {
        // Adding zero makes −0 and 0 one value.
        let elements = self.values.iter().enumerate();
        let elements =
            elements.map(|(row, value)| (value + 0.0, weight(self.weights.as_deref(), row)));
        elements.filter(|element| element.1 > 0.0 && !element.0.is_nan())
    }

    pub(crate) fn totals(self) -> Vec<(f64, f64)> {
        if self.weights.is_some() {
            return totals_by_value(self.present().collect());
        }
        // Integers sort faster than floats, and any order brings equal values together.
        let mut bits: Vec<u64> = self.values.into_iter().map(|v| (v + 0.0).to_bits()).collect();
        bits.sort_unstable();
        let runs =
            bits.chunk_by(|a, b| a == b).map(|run| (f64::from_bits(run[0]), run.len() as f64));
        totals_by_value(runs.filter(|(value, _)| !value.is_nan()).collect())
    }
}

/// The distinct values in ascending order, each with its total weight.
pub(crate) fn totals_by_value(mut elements: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    elements.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let runs = elements.chunk_by(|a, b| a.0 == b.0);
    runs.map(|run| (run[0].0, run.iter().map(|element| element.1).sum())).collect()
}

/// The first of the values with the most weight, if any has some.
pub(crate) fn heaviest(totals: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let best = totals.reduce(|best, next| if next.1 > best.1 { next } else { best });
    best.filter(|best| best.1 > 0.0).map(|best| best.0)
}

/// The positions of the values, the largest first.
pub(crate) fn descending(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    order
}

/// The positions of at most `most` of the largest values, in ascending order. The first wins a tie.
pub(crate) fn largest(values: &[f64], most: usize) -> Vec<usize> {
    let mut positions = descending(values);
    positions.truncate(most);
    positions.sort_unstable();
    positions
}

/// The result of `job` on each numeric column with its position, and `None` for each category.
pub(crate) fn map_columns<R: Send>(
    x: &Features<'_>,
    weights: Option<&[f64]>,
    job: impl Fn(usize, Column<'_>) -> Option<R> + Sync,
) -> Result<Vec<Option<R>>> {
    let present = || (0..x.n_rows()).map(|row| weight(weights, row)).filter(|&w| w > 0.0);
    let (n_present, total, lightest) =
        (present().count(), present().sum::<f64>(), present().fold(1.0, f64::min));
    let by_column = match x.matrix() {
        Matrix::Sparse(x) => Some(x.transposed()),
        _ => None,
    };
    let read = |column: usize| {
        let Some(by_column) = &by_column else {
            return Ok(Column {
                values: x.column(column)?,
                weights: weights.map(Into::into),
                lightest,
            });
        };
        let (rows, values) = by_column.row(column);
        let mut stored: Vec<f64> = rows.iter().map(|&row| weight(weights, row as usize)).collect();
        let has_zeros = stored.iter().filter(|&&w| w > 0.0).count() < n_present;
        stored.push(if has_zeros {
            (total - stored.iter().sum::<f64>()).max(lightest)
        } else {
            0.0
        });
        Ok(Column { values: [values, &[0.0]].concat(), weights: Some(stored.into()), lightest })
    };
    (0..x.n_columns())
        .into_par_iter()
        .with_min_len(ELEMENTS_PER_TASK.div_ceil(x.n_rows().max(1)))
        .map(|column| match x.schema().levels(column) {
            Some(_) => Ok(None),
            None => read(column).map(|values| job(column, values)),
        })
        .collect()
}
