//! Putting floats in order.

use std::cmp::Ordering;

/// An item that compares by its number alone.
pub(crate) struct Ranked<T>(pub(crate) f64, pub(crate) T);

impl<T> Ord for Ranked<T> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl<T> PartialOrd for Ranked<T> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Ranked<T> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<T> Eq for Ranked<T> {}

/// Bits that compare as the numbers do, and 0 for NaN.
#[inline(always)]
pub(crate) fn ordered(value: f64) -> u64 {
    // Adding zero makes −0 and 0 one value.
    let bits = (value + 0.0).to_bits();
    if value.is_nan() { 0 } else { bits ^ ((bits as i64 >> 63) as u64 | 1 << 63) }
}

/// The threshold that is `share` of the way from `low` to `high`, or else `low`. In either case
/// `low` is at most it, and `high` is above it.
#[inline]
pub(crate) fn between(low: f64, high: f64, share: f64) -> f64 {
    let between = low * (1.0 - share) + high * share;
    // Between neighbouring floats it rounds to one of them, and between infinities it is NaN.
    if (low..high).contains(&between) { between } else { low }
}
