//! The linear models against exact values, certified values, and their optimality conditions.

mod batches;
mod common;
mod conformance;
mod cross_validation;
mod errors;
mod exact;
mod faults;
mod least_squares;
mod optimality;
mod partitions;
mod published;
mod quantile;
mod summary;
