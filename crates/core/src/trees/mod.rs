//! Fitted decision trees, and the engine that predicts with them.
//!
//! An [`Ensemble`] holds [`Tree`]s, whose [`Node`]s can be read. Forests, boosters and imported
//! models all keep their trees in this form, so tools that read trees need no learner.

mod engine;
mod ensemble;
mod nodes;

pub use ensemble::{Combine, Ensemble};
pub use nodes::{Leaf, Node, Rule, Split, Tree};
