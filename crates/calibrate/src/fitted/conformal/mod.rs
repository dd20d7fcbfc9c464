//! Intervals and sets that hold the truth at a chosen rate.

pub(crate) mod adaptive;
pub(crate) mod bound;
pub(crate) mod model;
pub(crate) mod regions;
pub(crate) mod widths;
