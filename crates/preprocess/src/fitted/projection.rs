//! Projecting rows on a few directions. It takes no linear-algebra library.

use std::sync::OnceLock;

use fitwright_core::view::StepView;
use fitwright_core::{Features, Matrix, Part, Persist, Result, Schema, Transform, ensure};
use fitwright_kernel::vector::dot_each;
use fitwright_kernel::vectorized;
use ndarray::{Array2, ArrayView2, aview1};
use serde::{Deserialize, Serialize};

use super::matrix::{RowReader, dense_rows};

/// A fitted `Pca` or `TruncatedSvd`. It replaces each row by `components · (row − means)`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ProjectionModel {
    pub(crate) schema: Schema,
    pub(crate) output: Schema,
    pub(crate) means: Vec<f64>,
    /// A row for each input column, in row-major order.
    pub(crate) loadings: Array2<f64>,
    pub(crate) variances: Vec<f64>,
    /// The loadings with a row for each component, once dense rows have needed them.
    #[serde(skip)]
    pub(crate) by_component: OnceLock<Array2<f64>>,
}

fitwright_core::validated!(ProjectionModel);

impl ProjectionModel {
    /// A row of length 1 for each component, whose largest entry is positive. Beyond the rank of
    /// the training rows, the rows are zero.
    pub fn components(&self) -> ArrayView2<'_, f64> {
        self.loadings.t()
    }

    /// What is subtracted from each column: its weighted mean, or 0 for `TruncatedSvd`.
    pub fn means(&self) -> &[f64] {
        &self.means
    }

    /// The weighted mean square of each output over the training rows. For `Pca` that is the
    /// population variance.
    pub fn variances(&self) -> &[f64] {
        &self.variances
    }

    #[inline(always)]
    fn add(&self, out: &mut [f64], entries: impl Iterator<Item = (usize, f64)>) {
        let loadings = self.loadings.as_slice().unwrap_or_default();
        vectorized(
            #[inline(always)]
            || {
                for (column, value) in entries {
                    let loadings = &loadings[column * out.len()..][..out.len()];
                    out.iter_mut().zip(loadings).for_each(|(sum, loading)| *sum += value * loading);
                }
            },
        );
    }
}

impl Transform for ProjectionModel {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        x.check_finite("a projection")?;
        let shape = (x.n_rows(), self.output.n_columns());
        let projected = if let Matrix::Sparse(x) = x.matrix() {
            let of_zeros = (-aview1(&self.means).dot(&self.loadings)).to_vec();
            dense_rows(
                shape,
                false,
                || (),
                |(), row, out| {
                    let (columns, values) = x.row(row);
                    out.copy_from_slice(&of_zeros);
                    self.add(
                        out,
                        columns.iter().zip(values).map(|(&at, &value)| (at as usize, value)),
                    );
                    Ok(())
                },
            )
        } else {
            let components = self
                .by_component
                .get_or_init(|| self.components().as_standard_layout().into_owned());
            let components: Vec<&[f64]> =
                components.outer_iter().filter_map(|c| c.to_slice()).collect();
            dense_rows(
                shape,
                false,
                || (RowReader::new(x), Vec::new()),
                |(reader, centred), row, out| {
                    centred.clear();
                    centred
                        .extend(reader.read(row).iter().zip(&self.means).map(|(v, mean)| v - mean));
                    dot_each(centred, &components, out);
                    Ok(())
                },
            )
        };
        projected?.with_schema(self.output.clone())
    }

    fn view(&self) -> StepView<'_> {
        let all: Vec<usize> = (0..self.schema.n_columns()).collect();
        StepView::Other { name: "a projection", sources: vec![all; self.output.n_columns()] }
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for ProjectionModel {
    const KIND: &'static str = "projection";

    fn validate(&self) -> Result<()> {
        let shape = (self.schema.n_columns(), self.output.n_columns());
        ensure!(
            self.loadings.dim() == shape
                && self.loadings.is_standard_layout()
                && (self.means.len(), self.variances.len()) == shape,
            Format,
            "the components do not match the columns"
        );
        Ok(())
    }
}
