//! The crate's integration tests.

mod common;
mod dependence;
mod limits;
mod permutation;
mod shap_models;
mod shap_trees;
