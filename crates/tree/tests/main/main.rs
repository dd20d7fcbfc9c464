//! The tests of trees, forests and the prediction engine.

mod awkward;
mod common;
mod conformance;
mod engine;
mod export;
mod forest;
mod levels;
mod memory;
mod reference;
mod saving;
mod settings;
mod sharing;
mod splits;
