//! The crate's integration tests.

mod calibration;
mod common;
mod conformal;
mod threshold;
mod wrappers;
