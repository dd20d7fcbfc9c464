//! The subcommands.

mod compare;
mod experiment;
mod explain;
mod export;
mod files;
mod fit;
mod import;
mod info;
mod predict;
mod saved;
mod score;

pub(crate) use compare::compare;
pub(crate) use explain::explain;
pub(crate) use export::export;
pub(crate) use fit::fit;
pub(crate) use import::{ImportArgs, import};
pub(crate) use info::info;
pub(crate) use predict::predict;
pub(crate) use score::score;
