//! A k-d tree that is measured a vector at a time.
//!
//! Halving the rows again and again orders them into leaves. Each run of [`FANOUT`] leaves is a node,
//! each run of as many nodes is a node above them, and so on, so the tree needs no pointers. A
//! node holds the tightest box around each of its children.

mod build;
mod search;

use super::aligned::Lines;
use crate::Distance;

/// The rows in each leaf but the last.
const LEAF_SIZE: usize = 32;
/// The children of each node but the last on its level.
const FANOUT: usize = 16;

pub(super) struct KdTree {
    distance: Distance,
    n_columns: usize,
    /// The rows, leaf by leaf.
    rows: Vec<u32>,
    /// Each column of each leaf. The lanes beyond the last row are infinitely far away.
    cells: Lines<f64, LEAF_SIZE>,
    /// From the parents of the leaves up to the root.
    levels: Vec<Level>,
}

struct Level {
    /// For each node and column, the least and then the greatest value of each child. The lanes
    /// beyond the last child are infinitely far away.
    boxes: Lines<f64, FANOUT>,
    /// The earliest row below each child. It rules out the many copies of a row, which tie.
    first_rows: Vec<u32>,
}
