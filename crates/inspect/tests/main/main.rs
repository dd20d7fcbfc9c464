//! The crate's integration tests.

mod common;
mod dependence;
mod explainer;
mod limits;
mod permutation;
mod shap_models;
mod shap_trees;
mod views;
