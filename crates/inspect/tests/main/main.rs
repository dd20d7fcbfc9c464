//! The crate's integration tests.
#![cfg(all(feature = "linear", feature = "logistic"))]

mod common;
mod dependence;
mod limits;
mod permutation;
mod shap_models;
mod shap_trees;
