//! Gradients and hessians rounded to integers, whose sums are exact in any order.
//!
//! A row's gradient and hessian become whole numbers of *steps*, and are packed with a count of 1,
//! so that one addition updates a histogram bin. There are two packings:
//!
//! - A *wide* sum is a [`GradientSum`]: two words, with about 50 bits for the total of all rows.
//! - A *narrow* sum is one word, with room for [`NARROW_ROWS`] rows. It is faster and coarser, so
//!   it is used only where a typical row still spans many steps.

use std::ops::{Add, Sub};

use crate::reproducible_sum::ROUNDER;

const NARROW_COUNT_BITS: u32 = 12;
/// The rows that a narrow sum can hold.
pub(super) const NARROW_ROWS: usize = (1 << NARROW_COUNT_BITS) - 1;
/// The bits of one row's hessian in a narrow sum, unless all hessians are equal.
const NARROW_HESSIAN_BITS: u32 = 13;
/// A typical row must span 2⁵ steps, where rounding adds under 0.01% to its variance.
const TYPICAL_BITS: f64 = 5.0;

#[inline(always)]
fn to_integer(value: f64) -> u64 {
    (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits())
}

#[inline(always)]
fn to_float(integer: u64) -> f64 {
    f64::from_bits(integer.wrapping_add(ROUNDER.to_bits())) - ROUNDER
}

/// Adds one packed sum to another.
#[inline(always)]
pub(super) fn add<const WORDS: usize>(to: &mut [u64; WORDS], packed: [u64; WORDS]) {
    *to = std::array::from_fn(|word| to[word].wrapping_add(packed[word]));
}

/// The totals of some rows, in the steps of a [`Quantization`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct GradientSum {
    /// The gradient, in two's complement.
    pub(super) g: u64,
    /// The hessian, above the count of rows.
    pub(super) hc: u64,
}

impl GradientSum {
    #[inline(always)]
    pub(super) fn gradient(self) -> f64 {
        to_float(self.g)
    }
}

impl Add for GradientSum {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { g: self.g.wrapping_add(other.g), hc: self.hc.wrapping_add(other.hc) }
    }
}

impl Sub for GradientSum {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { g: self.g.wrapping_sub(other.g), hc: self.hc.wrapping_sub(other.hc) }
    }
}

/// How large some numbers are.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Magnitudes {
    /// The bits of the least and the greatest, which are ordered as the numbers are.
    least: i64,
    greatest: i64,
    /// The sum of the biased exponents of those that are not zero, and how many they are.
    exponents: i64,
    nonzero: i64,
}

impl Magnitudes {
    pub(crate) const NONE: Self = Self { least: i64::MAX, greatest: 0, exponents: 0, nonzero: 0 };

    /// Only [`common`](Self::common) needs the least, which is found if `WITH_LEAST`.
    #[inline(always)]
    pub(crate) fn include<const WITH_LEAST: bool>(&mut self, values: &[f64]) {
        let mut seen = *self;
        for value in values {
            let bits = value.abs().to_bits();
            if WITH_LEAST {
                seen.least = seen.least.min(bits as i64);
            }
            seen.greatest = seen.greatest.max(bits as i64);
            seen.exponents += (bits >> 52) as i64;
            seen.nonzero += i64::from(bits != 0);
        }
        *self = seen;
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.least = self.least.min(other.least);
        self.greatest = self.greatest.max(other.greatest);
        self.exponents += other.exponents;
        self.nonzero += other.nonzero;
    }

    pub(crate) fn to_words(self) -> [u64; 4] {
        [self.least, self.greatest, self.exponents, self.nonzero].map(|number| number as u64)
    }

    pub(crate) fn from_words(words: &[u64]) -> Self {
        let [least, greatest, exponents, nonzero] = [0, 1, 2, 3].map(|at| words[at] as i64);
        Self { least, greatest, exponents, nonzero }
    }

    /// The one size that all have, if that can serve as a step.
    pub(crate) fn common(&self) -> Option<f64> {
        Some(self.greatest()).filter(|size| self.least == self.greatest && size.is_normal())
    }

    #[inline(always)]
    pub(crate) fn greatest(&self) -> f64 {
        f64::from_bits(self.greatest as u64)
    }

    /// Whether the geometric mean spans enough of these steps.
    fn is_resolved_by(&self, step: f64) -> bool {
        self.exponents as f64 / self.nonzero as f64 - 1023.0 >= step.log2() + TYPICAL_BITS
    }
}

/// The least power of two of which `2^bits` steps reach `size`.
fn step_for(size: f64, bits: u32) -> f64 {
    let exponent = (size.to_bits() + ((1 << 52) - 1)) >> 52;
    f64::from_bits(exponent.saturating_sub(bits.into()).max(1) << 52)
}

/// How gradients and hessians are turned into integers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Quantization {
    pub(crate) g_step: f64,
    pub(crate) h_step: f64,
    count_bits: u32,
    /// Where the gradient starts in a narrow sum, if sums are narrow.
    narrow: Option<u32>,
}

impl Quantization {
    /// The spare bit lets a scan count the missing rows twice without overflow.
    fn count_bits(n_rows: usize) -> u32 {
        n_rows.max(1).ilog2() + 2
    }

    /// Narrow sums for `n_rows` with these gradients and hessians, unless they are too coarse.
    pub(crate) fn narrow(g: &Magnitudes, h: &Magnitudes, n_rows: usize) -> Option<Self> {
        let count_bits = Self::count_bits(n_rows);
        let h_bits = if h.common().is_some() { 0 } else { NARROW_HESSIAN_BITS };
        let g_start = 2 * NARROW_COUNT_BITS + h_bits;
        let g_bits = (63 - NARROW_COUNT_BITS - g_start).min(51 - count_bits);
        let g_step = step_for(g.greatest(), g_bits);
        let h_step = h.common().unwrap_or(step_for(h.greatest(), h_bits));
        let is_fine_enough = h_bits + 2 * count_bits <= 65
            && g.is_resolved_by(g_step)
            && (h.common().is_some() || h.is_resolved_by(h_step));
        is_fine_enough.then_some(Self { g_step, h_step, count_bits, narrow: Some(g_start) })
    }

    /// Wide sums for `n_rows`, whose gradients and hessians have these total sizes.
    pub(crate) fn wide([g_total, h_total]: [f64; 2], h: &Magnitudes, n_rows: usize) -> Self {
        let count_bits = Self::count_bits(n_rows);
        let h_step = h.common().unwrap_or(step_for(h_total, (63 - count_bits).min(50)));
        Self { g_step: step_for(g_total, 50), h_step, count_bits, narrow: None }
    }

    /// The words in one packed sum.
    #[inline(always)]
    pub(crate) fn words(self) -> usize {
        if self.narrow.is_some() { 1 } else { 2 }
    }

    /// Packs each row. A hessian is at least one step, so no sum of them is zero.
    #[inline(always)]
    pub(crate) fn encode(self, g: &[f64], h: &[f64], words: &mut [u64]) {
        let (per_g, per_h) = (self.g_step.recip(), self.h_step.recip());
        let steps = |g: f64, h: f64| {
            let h = h * per_h;
            (to_integer(g * per_g), to_integer(if h > 1.0 { h } else { 1.0 }))
        };
        if let Some(g_start) = self.narrow {
            for ((packed, &g), &h) in words.iter_mut().zip(g).zip(h) {
                let (g, h) = steps(g, h);
                *packed = g << g_start | h << NARROW_COUNT_BITS | 1;
            }
        } else {
            for ((packed, &g), &h) in words.as_chunks_mut().0.iter_mut().zip(g).zip(h) {
                let (g, h) = steps(g, h);
                *packed = [g, h << self.count_bits | 1];
            }
        }
    }

    /// Unpacks a sum.
    #[inline(always)]
    pub(super) fn decode<const WORDS: usize>(self, packed: [u64; WORDS]) -> GradientSum {
        if WORDS == 2 {
            return GradientSum { g: packed[0], hc: packed[WORDS - 1] };
        }
        let g_start = self.narrow.unwrap_or_default();
        let hessian = (packed[0] & ((1 << g_start) - 1)) >> NARROW_COUNT_BITS;
        let hc = hessian << self.count_bits | packed[0] & NARROW_ROWS as u64;
        GradientSum { g: (packed[0] as i64 >> g_start) as u64, hc }
    }

    #[inline(always)]
    pub(super) fn hessian(self, sum: GradientSum) -> f64 {
        to_float(sum.hc >> self.count_bits)
    }

    #[inline(always)]
    pub(super) fn rows(self, sum: GradientSum) -> usize {
        (sum.hc & ((1 << self.count_bits) - 1)) as usize
    }

    /// The size of one unit of gain, as growth counts it.
    pub(super) fn gain_step(self) -> f64 {
        self.g_step / self.h_step * self.g_step
    }
}

/// The packed gradient and hessian of every row for one tree.
#[derive(Debug)]
pub(crate) struct QuantizedGradients {
    pub(crate) quantization: Quantization,
    pub(crate) words: Vec<u64>,
    /// The gain that a split at random has on average, in steps: Σg² / Σh. Only splits on
    /// categories need it, so without those it is 0.
    pub(crate) noise: f64,
}

impl QuantizedGradients {
    pub(crate) fn new() -> Self {
        let quantization =
            Quantization { g_step: 1.0, h_step: 1.0, count_bits: 0, narrow: Some(0) };
        Self { quantization, words: Vec::new(), noise: 0.0 }
    }
}
