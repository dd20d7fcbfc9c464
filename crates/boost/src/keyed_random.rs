//! Random bits that do not depend on who computes them, or when.

/// Random bits for item number `item` under a random `key` (SplitMix64), which do not depend on
/// the order in which items are visited.
#[inline(always)]
pub(crate) fn keyed_bits(key: u64, item: usize) -> u64 {
    let bits = key.wrapping_add((item as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}
