//! Fitting from batches of rows.

use fitwright_core::{Context, Dataset, Error, Regression, Result, Schema, ensure};
use fitwright_numeric::Moments;
use serde::{Deserialize, Serialize};

use crate::problem::{checked_moments, less_offsets, subset_of};

/// All that a linear fit needs to know of some rows: their means and centred cross-products.
///
/// Its size grows with the square of the columns and not with the rows. Add batches one by one,
/// or gather moments on several machines, send them with serde, and merge them. Then call an
/// estimator's `fit_moments`.
///
/// ```
/// # use fitwright_core::prelude::*;
/// # use fitwright_linear::prelude::*;
/// let mut moments = LinearMoments::of(&Dataset::new([[0.0], [1.0]], [1.0, 3.0])?)?;
/// moments.add(&Dataset::new([[2.0], [3.0]], [5.0, 7.0])?)?;
/// let model = Ols::new().fit_moments(&moments)?;
/// assert!((model.coefficients()[0] - 2.0).abs() < 1e-12);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct LinearMoments {
    pub(crate) schema: Schema,
    pub(crate) moments: Moments,
}

impl LinearMoments {
    /// The moments of a first batch.
    pub fn of(batch: &Dataset<'_, Regression>) -> Result<Self> {
        Ok(Self {
            schema: batch.schema().clone(),
            moments: checked_moments(&subset_of(&less_offsets(batch)?), &Context::new())?,
        })
    }

    /// Takes in another batch, whose columns are matched by name if they have names.
    pub fn add(&mut self, batch: &Dataset<'_, Regression>) -> Result<()> {
        let batch = &less_offsets(batch)?;
        let aligned = self.schema.align(batch.features())?;
        let subset = fitwright_numeric::Subset { x: &aligned, ..subset_of(batch) };
        self.moments.merge(&checked_moments(&subset, &Context::new())?);
        Ok(())
    }

    /// Takes in the rows of `other`, which must have the same columns in the same order.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let (ours, theirs) = (self.schema.n_columns(), other.schema.n_columns());
        ensure!(ours == theirs, Shape, "cannot merge moments of {theirs} columns into {ours}");
        for (ours, theirs) in (0..ours).map(|j| (self.schema.name(j), other.schema.name(j))) {
            ensure!(ours == theirs, Column, "cannot merge column `{theirs}` into column `{ours}`");
        }
        self.moments.merge(&other.moments);
        Ok(())
    }

    /// The columns.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The number of rows so far that have any weight.
    pub fn n_rows(&self) -> usize {
        self.moments.n_rows
    }
}

#[derive(Deserialize)]
struct Unchecked {
    schema: Schema,
    moments: Moments,
}

impl TryFrom<Unchecked> for LinearMoments {
    type Error = Error;

    fn try_from(Unchecked { schema, moments }: Unchecked) -> Result<Self> {
        let width = moments.width();
        let sound = width.checked_sub(1) == Some(schema.n_columns())
            && moments.offset.len() == width
            && moments.products.dim() == (width, width)
            && (1..=usize::MAX / 2).contains(&moments.n_rows)
            && moments.weight > 0.0;
        ensure!(sound, Format, "the moments do not match their columns, or have no rows");
        schema.check_numeric(fitwright_models::linear::WHO)?;
        Ok(Self { schema, moments })
    }
}
