//! Fitted steps, and the reading and writing of matrices that they share.

mod build;
mod levels;
mod one_hot;
mod read;
mod zeros;

pub use build::{SparseBuilder, dense_rows, elements_per_task, shaped, sparse_rows};
pub use fitwright_core::view::level_entry as entry;
pub use levels::unseen;
pub use one_hot::OneHotModel;
pub use read::{RowReader, is_f32};
pub use zeros::ZeroAsMissing;

/// Elements that one task handles, enough to hide the cost of handing it to a thread.
pub const ELEMENTS_PER_TASK: usize = 1 << 16;
