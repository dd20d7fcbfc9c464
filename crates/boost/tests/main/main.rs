//! Boosting, through its public interface.

mod categories;
mod classes;
mod common;
mod conformance;
mod hold_outs;
mod layouts;
mod losses;
mod offsets;
mod partitions;
mod precision;
mod rounds;
mod sameness;
mod settings;
mod textbook;
mod weights;
