//! A column's histogram in the form that splits are found in.

use super::quantize::GradientSum;

/// For each bin of one column, the sum of the rows in it and in all bins before it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cumulative<'a> {
    pub(super) g: &'a [u64],
    pub(super) hc: &'a [u64],
}

impl Cumulative<'_> {
    /// The total of all bins before `bin`.
    #[inline(always)]
    pub(super) fn before(self, bin: usize) -> GradientSum {
        bin.checked_sub(1)
            .map_or(GradientSum::default(), |at| GradientSum { g: self.g[at], hc: self.hc[at] })
    }

    #[inline(always)]
    pub(super) fn within(self, bin: usize) -> GradientSum {
        self.before(bin + 1) - self.before(bin)
    }
}
