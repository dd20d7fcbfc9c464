//! Has no code. Cargo builds a dependency again, with all that lies above it, whenever a selection of
//! crates asks for other features of it. The checks add this crate to each selection, so that a few
//! low-level dependencies always have the features that the command gives them, and are built once.
//!
//! List only features that our own code does not use, or a missing one would go unnoticed.
