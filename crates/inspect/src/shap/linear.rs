//! SHAP values of a linear score: each slope times the distance from the column's mean.

use fitwright_core::view::Linear;
use fitwright_core::{Features, Matrix, Result, ensure};
use ndarray::{Array3, aview1};
use rayon::prelude::*;

use super::Background;

/// The scores at the means, and the values by row, column and output.
pub(super) fn explain(
    linear: &Linear<'_>,
    x: &Features<'_>,
    background: Option<Background<'_>>,
) -> Result<(Vec<f64>, Array3<f64>)> {
    ensure!(
        background.is_some() || x.n_rows() >= 2,
        Undefined,
        "a linear model explains a row by how it differs from others, so give at least 2 rows, \
         or a background with `shap_values_against`"
    );
    background.iter().try_for_each(|usual| usual.x.check_finite("the background"))?;
    let means = means(background.unwrap_or(Background { x, weights: None }));
    let slopes = linear.slopes;
    let base = (slopes.dot(&aview1(&means)) + aview1(&linear.intercepts)).to_vec();
    let mut values = Array3::zeros((x.n_rows(), x.n_columns(), slopes.nrows()));
    let rows = values.outer_iter_mut().into_par_iter().enumerate().with_min_len(256);
    let buffer = || vec![0.0; x.n_columns()];
    rows.for_each_init(buffer, |cells, (row, mut out)| {
        x.copy_row(row, cells);
        for (mut out, slopes) in out.columns_mut().into_iter().zip(slopes.rows()) {
            let distances = cells.iter().zip(&means).map(|(cell, mean)| cell - mean);
            let terms = distances.zip(slopes).map(|(distance, slope)| distance * slope);
            out.iter_mut().zip(terms).for_each(|(value, term)| *value = term);
        }
    });
    Ok((base, values))
}

fn means(background: Background<'_>) -> Vec<f64> {
    let x = background.x;
    let total: f64 = (0..x.n_rows()).map(|row| background.weight(row)).sum();
    let (mut means, mut cells) = (vec![0.0; x.n_columns()], vec![0.0; x.n_columns()]);
    for row in 0..x.n_rows() {
        let share = background.weight(row) / total;
        if let Matrix::Sparse(x) = x.matrix() {
            let (columns, stored) = x.row(row);
            columns.iter().zip(stored).for_each(|(&at, cell)| means[at as usize] += share * cell);
        } else {
            x.copy_row(row, &mut cells);
            means.iter_mut().zip(&cells).for_each(|(mean, cell)| *mean += share * cell);
        }
    }
    means
}
