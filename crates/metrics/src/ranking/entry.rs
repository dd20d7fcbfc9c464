//! A row as it is sorted.
//!
//! A score becomes an integer of the same order, its *rank bits*. Rows are first dealt into
//! buckets that each hold one sign, so the key can drop the sign to make room for the class in
//! its lowest bit, and an unweighted row sorts as one bare word.

const SIGN: u64 = 1 << 63;

#[inline]
pub(super) fn rank_bits(score: f64) -> u64 {
    // Adding zero makes −0 tie with 0.
    let bits = (score + 0.0).to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | SIGN)
}

pub(super) fn score_of(key: u64, is_negative: bool) -> f64 {
    f64::from_bits(if is_negative { !(key >> 1) } else { key >> 1 })
}

pub(super) trait Entry: Copy + Default + Send + Sync {
    fn with_key(key: u64, weight: f64) -> Self;
    fn key(self) -> u64;
    fn weight(self) -> f64;

    #[inline]
    fn new(score: f64, is_positive: bool, weight: f64) -> Self {
        Self::with_key(rank_bits(score) << 1 | u64::from(is_positive), weight)
    }
}

impl Entry for u64 {
    #[inline]
    fn with_key(key: u64, _: f64) -> Self {
        key
    }

    #[inline]
    fn key(self) -> u64 {
        self
    }

    #[inline]
    fn weight(self) -> f64 {
        1.0
    }
}

impl Entry for (u64, f64) {
    #[inline]
    fn with_key(key: u64, weight: f64) -> Self {
        (key, weight)
    }

    #[inline]
    fn key(self) -> u64 {
        self.0
    }

    #[inline]
    fn weight(self) -> f64 {
        self.1
    }
}
