//! Statistics of each column of one matrix, in parallel and in an order fixed by its shape.

mod bands;
mod order_statistics;
mod summary;

pub(crate) use bands::{band_width, for_each_row};
use fitwright_models::steps::ELEMENTS_PER_TASK;
pub(crate) use order_statistics::{descending, heaviest, largest, map_columns, totals_by_value};
pub(crate) use summary::{Summary, moments, summaries};

use crate::fitted::matrix::weight;
