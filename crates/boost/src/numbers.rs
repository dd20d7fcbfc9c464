//! Sums and random bits that do not depend on who computes them, or when.

/// The sum of `term` over the positions of two slices, in a fixed order that vectorises.
#[inline(always)]
pub(crate) fn sum_by(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b[..a.len()].as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..8 {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum();
    // Hiding the lanes keeps the compiler from regrouping them to suit this last sum.
    std::hint::black_box(lanes).iter().sum::<f64>() + rest
}

/// Random bits for item number `item` under a random `key` (SplitMix64), which do not depend on
/// the order in which items are visited.
#[inline(always)]
pub(crate) fn keyed_bits(key: u64, item: usize) -> u64 {
    let bits = key.wrapping_add((item as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}
