//! Brute force: bound every cost in single precision, and measure exactly the few that matter.
//!
//! Rows are centred, scaled to about 1 and rounded to `f32`. For Euclidean distance the kernel
//! finds `|r|² − 2 q·r`, one multiply-add for each cell; for Manhattan it sums the differences.
//! Either way its error is below `tolerance × (size of q + size of r)`, where a size is the cost
//! from the centre. So an outlier loosens only its own bounds.

mod pack;
mod search;

use super::aligned::Lines;
use crate::Distance;

/// The rows of a panel, and the queries that meet them together in registers.
const PANEL: usize = 64;
pub(super) const QUERIES: usize = 6;
/// The columns of a panel that stay in the nearest cache while all queries meet them.
const COLUMN_BLOCK: usize = 96;
/// A row of any greater size is too far out for single precision. It is given zeros, and is always
/// measured exactly.
const MAX_SIZE: f64 = 1e30;

/// One column of a panel.
type Line = [f32; PANEL];

pub(super) struct Scan {
    distance: Distance,
    scaling: Scaling,
    tolerance: f64,
    /// Each panel is the value that its rows' sums start from, the width of their bounds, and
    /// then their columns.
    panels: Lines<f32, PANEL>,
}

/// How cells are centred and scaled.
struct Scaling {
    centre: Vec<f64>,
    scale: f64,
}

impl Scaling {
    /// Writes the cells of a row from column `first` on, as the kernel takes them.
    #[inline(always)]
    fn round<F: Copy + Into<f64>>(&self, row: &[F], first: usize, rounded: &mut [f32]) {
        for ((to, &cell), centre) in
            rounded.iter_mut().zip(&row[first..]).zip(&self.centre[first..])
        {
            *to = ((cell.into() - centre) * self.scale) as f32;
        }
    }
}
