//! Reading and writing the elements of any storage, in parallel and in an order fixed by the shape.

mod join;
mod map;

use fitwright_models::steps::{ELEMENTS_PER_TASK, elements_per_task};
pub(crate) use fitwright_models::steps::{RowReader, dense_rows, is_f32, shaped, sparse_rows};
pub(crate) use join::{carry_levels, side_by_side};
pub(crate) use map::{Mapped, map_dense, map_elements, map_sparse};

/// The weight of a row.
#[inline]
pub(crate) fn weight(weights: Option<&[f64]>, row: usize) -> f64 {
    weights.map_or(1.0, |weights| weights[row])
}
