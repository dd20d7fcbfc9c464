//! What the criterion suites and the runners of `cargo xtask peers` share. See the README.

mod runner;
pub mod synthetic;

pub use anyhow::Result;
pub use runner::{Job, Run, serve};
