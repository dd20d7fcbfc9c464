//! Decision trees and forests, and the nodes and prediction engine that boosting shares.

pub mod bins;
mod engine;
mod ensemble;
mod nodes;

pub use ensemble::{Combine, Ensemble};
pub use nodes::{Leaf, Node, Rule, Split, Tree};
