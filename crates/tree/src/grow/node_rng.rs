//! Random numbers that belong to one node.

/// A node's own source of chance. It follows from the tree's seed and the path to the node, so a
/// subtree is the same whenever, and on whichever thread, it is grown.
#[derive(Debug, Clone, Copy)]
pub(super) struct NodeRng(pub(super) u64);

impl NodeRng {
    /// The independent generator with this number, by the SplitMix64 mixing function.
    #[inline(always)]
    pub(super) fn derive(self, number: usize) -> Self {
        let mut bits = self.0.wrapping_add((number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(bits ^ bits >> 31)
    }

    /// An integer in `0..end`.
    #[inline(always)]
    pub(super) fn below(self, end: usize) -> usize {
        ((u128::from(self.0) * end as u128) >> 64) as usize
    }

    /// A number in `[0, 1)`.
    #[inline(always)]
    pub(super) fn uniform(self) -> f64 {
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }
}
