//! The order of floats.

/// Bits that compare as the numbers do, and 0 for NaN.
#[inline(always)]
pub fn ordered(value: f64) -> u64 {
    // Adding zero makes −0 and 0 one value.
    let bits = (value + 0.0).to_bits();
    if value.is_nan() { 0 } else { bits ^ ((bits as i64 >> 63) as u64 | 1 << 63) }
}

/// The threshold that is `share` of the way from `low` to `high`, or else `low`. In either case
/// `low` is at most it, and `high` is above it.
#[inline]
pub fn between(low: f64, high: f64, share: f64) -> f64 {
    let between = low * (1.0 - share) + high * share;
    // Between neighbouring floats it rounds to one of them, and between infinities it is NaN.
    if (low..high).contains(&between) { between } else { low }
}
