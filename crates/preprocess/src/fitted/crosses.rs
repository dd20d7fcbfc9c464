//! Looking up the statistics of each row's combinations of levels.

use std::sync::Arc;

use fitwright_core::view::{Derivation, StepView};
use fitwright_core::{Features, Levels, Part, Persist, Result, Schema, Transform, ensure};
use fitwright_models::steps::entry;
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::layout::Layout;

/// The statistics of one category, or of two or three together.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Cross {
    pub(crate) columns: Vec<usize>,
    /// The combinations that had training rows, in ascending order.
    pub(crate) keys: Vec<u64>,
    /// A row for each key, and then one for any other.
    pub(crate) values: Array2<f64>,
}

/// A fitted [`Crosses`](crate::Crosses).
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct CrossesModel {
    pub(crate) layout: Layout,
    pub(crate) crosses: Arc<[Cross]>,
}

fitwright_core::validated!(CrossesModel);

impl CrossesModel {
    /// The positions of the one to three columns of each cross that was chosen.
    pub fn crosses(&self) -> impl ExactSizeIterator<Item = &[usize]> {
        self.crosses.iter().map(|cross| &cross.columns[..])
    }
}

impl Transform for CrossesModel {
    fn schema(&self) -> &Schema {
        &self.layout.input
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        let look_up = |Cross { columns, keys: known, values }: &Cross| {
            let position = |key: &u64| known.binary_search(key).unwrap_or(known.len());
            let rows: Vec<usize> = keys(x, self.schema(), columns)?.iter().map(position).collect();
            let shape = (rows.len(), values.ncols());
            Ok(Array2::from_shape_fn(shape, |(row, at)| values[[rows[row], at]]).into())
        };
        let crosses = self.crosses.par_iter().with_min_len(4096_usize.div_ceil(x.n_rows().max(1)));
        self.layout.join(x, crosses.map(look_up).collect::<Result<_>>()?)
    }

    fn view(&self) -> StepView<'_> {
        let added = self.crosses.iter().map(|Cross { columns, keys, values }| {
            Derivation::Combination { columns, keys, values }
        });
        match self.crosses.is_empty() {
            true => StepView::Identity,
            false => StepView::Derive { kept: &self.layout.kept, added: added.collect() },
        }
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for CrossesModel {
    const KIND: &'static str = "crosses";

    fn validate(&self) -> Result<()> {
        let is_whole = |cross: &Cross| cross.values.nrows() == cross.keys.len() + 1;
        ensure!(self.crosses.iter().all(is_whole), Format, "each combination needs its statistics");
        let n_added = self.crosses.iter().map(|cross| cross.values.ncols()).sum();
        self.layout.validate(self.crosses().flatten().copied(), n_added)?;
        let n_levels = |column: usize| self.schema().levels(column).map_or(0, Levels::len);
        let has_keys = |columns: &[usize]| {
            columns.iter().all(|&column| Derivation::key_holds(columns.len(), n_levels(column)))
        };
        ensure!(self.crosses().all(has_keys), Format, "a cross has too many columns or levels");
        Ok(())
    }
}

/// For each row, one number for its levels in these columns. `schema` has the fitted levels.
pub(crate) fn keys(x: &Features<'_>, schema: &Schema, columns: &[usize]) -> Result<Vec<u64>> {
    let (mut keys, bits) = (vec![0_u64; x.n_rows()], Derivation::key_bits(columns.len()));
    for &column in columns {
        let n_levels = schema.levels(column).map_or(0, Levels::len);
        for (key, code) in keys.iter_mut().zip(x.column(column)?) {
            *key = *key << bits | entry(code, n_levels) as u64;
        }
    }
    Ok(keys)
}
