//! Sums of floats that have the same bits however their terms are ordered and grouped.
//!
//! The exponents are cut into fixed bands of 50 bits. Each term is split into whole units of the
//! highest band that any term reaches and of the band below, and those are added as integers
//! (Demmel and Nguyen, 2013). Every term thus keeps at least 50 bits of the largest.

use fitwright_core::Result;
use fitwright_core::partitioned::Workers;
use fitwright_kernel::vectorized;

const BAND_BITS: u64 = 50;
const UNITS_PER_BAND: f64 = (1_u64 << BAND_BITS) as f64;
/// The band of a sum that has a term which is not finite.
const NOT_FINITE: u64 = u64::MAX;
/// The terms that are split in one go, whose units cannot overflow 64 bits.
const BLOCK: usize = 256;
/// Adding it leaves a number under 2⁵¹ as an integer in the low bits, on any processor's vectors.
pub(crate) const ROUNDER: f64 = (3_u64 << 51) as f64;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct ReproducibleSum {
    /// A unit of the band is `2^(50·band − 1023)`.
    band: u64,
    high: i128,
    low: i128,
}

impl ReproducibleSum {
    /// The numbers that it is sent as.
    pub(crate) const WORDS: usize = 5;

    pub(crate) fn of_slice(terms: &[f64]) -> Self {
        let mut sum = Self::default();
        vectorized(
            #[inline(always)]
            || {
                for block in terms.chunks(BLOCK) {
                    sum.add_block(block);
                }
            },
        );
        sum
    }

    /// The sum of each of the `N` terms of all items.
    pub(crate) fn of<const N: usize>(mut items: impl Iterator<Item = [f64; N]>) -> [Self; N] {
        let (mut sums, mut blocks) = ([Self::default(); N], [[0.0; BLOCK]; N]);
        loop {
            let mut count = 0;
            for terms in items.by_ref().take(BLOCK) {
                blocks.iter_mut().zip(terms).for_each(|(block, term)| block[count] = term);
                count += 1;
            }
            for (sum, block) in sums.iter_mut().zip(&blocks) {
                sum.merge(&Self::of_slice(&block[..count]));
            }
            if count < BLOCK {
                return sums;
            }
        }
    }

    /// Adds at most [`BLOCK`] terms.
    #[inline(always)]
    pub(crate) fn add_block(&mut self, terms: &[f64]) {
        // The upper halves have the exponents, and a vector compares twice as many of them.
        let mut upper = 0;
        for term in terms {
            upper = upper.max((term.to_bits() >> 32) as i32 & i32::MAX);
        }
        self.add_bounded(terms, f64::from_bits((upper as u64) << 32), |term| term);
    }

    /// Adds `term` of at most [`BLOCK`] values. `greatest` must have the exponent of one of
    /// the terms of the whole sum, and none of these may have a higher one.
    #[inline(always)]
    pub(crate) fn add_bounded(&mut self, values: &[f64], greatest: f64, term: impl Fn(f64) -> f64) {
        if !greatest.is_finite() {
            return self.merge(&Self { band: NOT_FINITE, high: 0, low: 0 });
        }
        let band = ((greatest.to_bits() >> 52) + 1) / BAND_BITS;
        let (per_unit, mut high, mut low) = (per_unit(band), 0_u64, 0_u64);
        for &value in values {
            let term = term(value);
            let rounded = term.mul_add(per_unit, ROUNDER);
            let rest = term.mul_add(per_unit, ROUNDER - rounded).mul_add(UNITS_PER_BAND, ROUNDER);
            (high, low) = (high.wrapping_add(rounded.to_bits()), low.wrapping_add(rest.to_bits()));
        }
        let rounders = ROUNDER.to_bits().wrapping_mul(values.len() as u64);
        let [high, low] = [high, low].map(|sum| i128::from(sum.wrapping_sub(rounders) as i64));
        self.merge(&Self { band, high, low });
    }

    /// Adds one term so many times.
    #[inline(always)]
    pub(crate) fn add_copies(&mut self, term: f64, count: usize) {
        let mut one = Self::default();
        one.add_block(&[term]);
        self.merge(&Self { high: one.high * count as i128, low: one.low * count as i128, ..one });
    }

    #[inline]
    pub(crate) fn merge(&mut self, other: &Self) {
        let band = self.band.max(other.band);
        let in_band = |sum: &Self| match band - sum.band {
            0 => (sum.high, sum.low),
            1 => (0, sum.high),
            _ => (0, 0),
        };
        let (own, theirs) = (in_band(self), in_band(other));
        *self = Self { band, high: own.0 + theirs.0, low: own.1 + theirs.1 };
    }

    /// The sum, which is NaN if a term was not finite.
    pub(crate) fn value(&self) -> f64 {
        if self.band == NOT_FINITE {
            return f64::NAN;
        }
        let (carry, rest) = (self.low >> BAND_BITS, self.low & ((1 << BAND_BITS) - 1));
        ((self.high + carry) as f64 + rest as f64 / UNITS_PER_BAND) / per_unit(self.band)
    }

    pub(crate) fn to_words(self) -> [u64; Self::WORDS] {
        let Self { band, high, low } = self;
        [band, high as u64, (high >> 64) as u64, low as u64, (low >> 64) as u64]
    }

    pub(crate) fn from_words(words: &[u64]) -> Self {
        let join = |at: usize| i128::from(words[at]) | i128::from(words[at + 1]) << 64;
        Self { band: words[0], high: join(1), low: join(3) }
    }

    /// The value of each of these sums over all workers.
    pub(crate) fn across(workers: Workers<'_>, own: &[Self]) -> Result<Vec<f64>> {
        let words: Vec<u64> = own.iter().flat_map(|sum| sum.to_words()).collect();
        let mut sums = vec![Self::default(); own.len()];
        for (at, words) in workers.gather_numbers(&words)?.chunks(Self::WORDS).enumerate() {
            sums[at % own.len()].merge(&Self::from_words(words));
        }
        Ok(sums.iter().map(Self::value).collect())
    }
}

#[inline(always)]
fn per_unit(band: u64) -> f64 {
    f64::from_bits((2046 - BAND_BITS * band) << 52)
}

#[cfg(test)]
mod tests {
    use fitwright_core::Random;

    use super::*;

    fn sum(terms: &[f64]) -> ReproducibleSum {
        ReproducibleSum::of(terms.iter().map(|&term| [term]))[0]
    }

    #[test]
    fn order_and_grouping_change_no_bit() {
        let mut random = Random::new(0, 0);
        for (scale, spread) in [(1.0, 1.0), (1e-300, 5.0), (6e7, 0.1), (1e100, 60.0)] {
            let mut draw = || scale * random.normal() * (spread * random.normal()).exp();
            let mut terms: Vec<f64> = (0..1000).map(|_| draw()).collect();
            let whole = sum(&terms);
            let size: f64 = terms.iter().map(|term| term.abs()).sum();
            assert!((whole.value() - terms.iter().sum::<f64>()).abs() <= 1e-13 * size);
            random.shuffle(&mut terms);
            let mut merged = ReproducibleSum::default();
            for part in terms.chunks(3) {
                merged.merge(&ReproducibleSum::from_words(&sum(part).to_words()));
            }
            assert_eq!(merged, whole);
        }
    }

    #[test]
    fn copies_add_up_as_they_would_one_by_one() {
        for term in [1.0, 0.1, 3e-200] {
            let mut copies = sum(&[7.3 * term]);
            copies.add_copies(term, 300);
            assert_eq!(copies, sum(&[&[7.3 * term][..], &[term; 300]].concat()));
        }
    }

    #[test]
    fn cancelling_and_extreme_terms_keep_their_value() {
        assert_eq!(sum(&[1e15, 0.25, -1e15]).value(), 0.25);
        assert_eq!(sum(&[-0.1; 10]).value(), -1.0);
        assert_eq!(sum(&[f64::MAX, -1e308]).value(), f64::MAX - 1e308);
        assert_eq!([sum(&[]).value(), sum(&[1e-320; 2]).value()], [0.0, 2e-320]);
        assert!(sum(&[1.0, f64::INFINITY]).value().is_nan() && sum(&[f64::NAN]).value().is_nan());
    }
}
