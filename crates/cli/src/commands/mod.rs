//! The subcommands.

mod compare;
mod experiment;
mod files;
mod fit;
mod predict;

pub(crate) use compare::compare;
pub(crate) use fit::fit;
pub(crate) use predict::predict;
