//! SHAP values of a linear score: each slope times the distance from the column's mean.

use fitwright_core::view::{Linear, Sources};
use fitwright_core::{Features, Matrix, Result, Schema, bail, ensure};
use ndarray::{Array2, ArrayViewMut3, aview1};
use rayon::prelude::*;

use super::Background;

#[derive(Debug, Clone)]
pub(super) struct LinearShap {
    /// A row for each column, and a column for each output.
    slopes: Array2<f64>,
    means: Vec<f64>,
}

impl LinearShap {
    /// The method, and the scores at the means. A model that does not know its training means is
    /// measured from 0.
    pub(super) fn new(
        linear: &Linear<'_>,
        schema: &Schema,
        background: Option<Background<'_>>,
    ) -> Result<(Self, Vec<f64>)> {
        let means = match (background, linear.means) {
            (Some(usual), _) => usual.x.check_finite("the background").map(|()| means(usual))?,
            (None, Some(means)) => means.to_vec(),
            (None, None) => vec![0.0; schema.n_columns()],
        };
        let (found, due) = (linear.slopes.dim(), (linear.intercepts.len(), schema.n_columns()));
        ensure!(
            found == due && means.len() == due.1,
            Shape,
            "a linear view needs slopes of shape {due:?} and a mean for each column"
        );
        let base = (linear.slopes.dot(&aview1(&means)) + aview1(&linear.intercepts)).to_vec();
        Ok((Self { slopes: linear.slopes.t().as_standard_layout().into_owned(), means }, base))
    }

    /// Writes the values by row, column and output.
    pub(super) fn fill(&self, x: &Features<'_>, mut out: ArrayViewMut3<'_, f64>) {
        let rows = out.outer_iter_mut().into_par_iter().enumerate().with_min_len(256);
        rows.for_each_init(
            || vec![0.0; x.n_columns()],
            |cells, (row, out)| {
                x.copy_row(row, cells);
                self.fill_row(
                    cells,
                    out.into_slice().expect("tables of values are in row-major order"),
                );
            },
        );
    }

    /// Writes one row's values, by column and output.
    pub(super) fn fill_row(&self, cells: &[f64], out: &mut [f64]) {
        let (slopes, width) = (self.slopes.as_slice().unwrap_or_default(), self.slopes.ncols());
        let distances = cells.iter().zip(&self.means).map(|(cell, mean)| cell - mean);
        for ((out, slopes), distance) in
            out.chunks_exact_mut(width).zip(slopes.chunks_exact(width)).zip(distances)
        {
            out.iter_mut().zip(slopes).for_each(|(value, slope)| *value = distance * slope);
        }
    }

    /// Writes the values of sparse rows by row, input column and output, in a time that follows
    /// the stored cells and not the number of levels.
    pub(super) fn fill_sparse(
        &self,
        x: &Features<'_>,
        sources: &Sources,
        mut out: ArrayViewMut3<'_, f64>,
    ) -> Result<()> {
        let Matrix::Sparse(x) = x.matrix() else { bail!(Shape, "the rows are not sparse") };
        for (slopes, mut out) in
            self.slopes.columns().into_iter().zip(out.axis_iter_mut(ndarray::Axis(2)))
        {
            let of_zeros =
                sources.add_up(slopes.iter().zip(&self.means).map(|(s, mean)| -s * mean));
            out.outer_iter_mut().into_par_iter().enumerate().with_min_len(256).for_each(
                |(row, mut out)| {
                    out.assign(&aview1(&of_zeros));
                    let (terms, cells) = x.row(row);
                    for (&term, cell) in terms.iter().zip(cells) {
                        let (list, slope) =
                            (&sources.lists()[term as usize], slopes[term as usize]);
                        list.iter()
                            .for_each(|&column| out[column] += cell * slope / list.len() as f64);
                    }
                },
            );
        }
        Ok(())
    }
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
