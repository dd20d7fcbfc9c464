//! The tests of trees, forests and the prediction engine.

mod awkward;
mod common;
mod conformance;
mod engine;
mod export;
mod forest;
mod levels;
mod reference;
mod room;
mod saving;
mod settings;
mod sharing;
mod splits;
