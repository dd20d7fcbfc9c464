//! Boosting, through its public interface.

mod categories;
mod classes;
mod common;
mod conformance;
mod layouts;
mod losses;
mod precision;
mod rounds;
mod sameness;
mod settings;
mod textbook;
mod weights;
