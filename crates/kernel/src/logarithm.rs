//! Logarithms without branches, which become vector code under [`vectorized`](crate::vectorized).
//! Each is within two units in the last place, and NaN outside its domain.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG10_2, LOG10_E};

/// The natural logarithm of a positive number.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    let (exponent, excess) = split_any(x);
    if_positive(x, exponent.mul_add(LN_2, near_one(excess)))
}

/// The logarithm to base 10 of a positive number, which is exact for a power of ten.
#[inline(always)]
pub fn log10(x: f64) -> f64 {
    /// What `LOG10_2` lacks of the true value.
    const REST: f64 = -2.803_728_127_785_170_4e-18;
    let (exponent, excess) = split_any(x);
    if_positive(x, exponent.mul_add(LOG10_2, exponent.mul_add(REST, near_one(excess) * LOG10_E)))
}

/// `ln(1 + x)` for `x > −1`, with what the addition rounds away put back.
#[inline(always)]
pub fn ln_1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    let (biased, excess) = split(sum);
    let per_power = 0.5 * f64::from_bits(2047_u64.wrapping_sub(biased) << 52);
    let excess = (x - (sum - 1.0)).mul_add(per_power, excess);
    if_positive(sum, unbiased(biased).mul_add(LN_2, near_one(excess)))
}

/// The inverse hyperbolic sine.
#[inline(always)]
pub fn asinh(x: f64) -> f64 {
    // For a large size the root is the size itself, whose square may overflow.
    let (size, is_large) = (x.abs(), x.abs() > 1e17);
    let beyond_one = size + size * size / (1.0 + size.mul_add(size, 1.0).sqrt());
    let logarithm = ln_1p(if is_large { size } else { beyond_one });
    (logarithm + if is_large { LN_2 } else { 0.0 }).copysign(x)
}

/// A normal number as `2^(biased − 1023) × (1 + excess)`, with the last factor between √½ and √2.
#[inline(always)]
fn split(x: f64) -> (u64, f64) {
    const LOW: u64 = FRAC_1_SQRT_2.to_bits();
    let bits = x.to_bits().wrapping_add(1_f64.to_bits() - LOW);
    (bits >> 52, f64::from_bits((bits & ((1 << 52) - 1)) + LOW) - 1.0)
}

/// The exponent and the excess of a number that may be subnormal.
#[inline(always)]
fn split_any(x: f64) -> (f64, f64) {
    let is_tiny = x < f64::MIN_POSITIVE;
    let (biased, excess) = split(if is_tiny { x * (1_u64 << 60) as f64 } else { x });
    (unbiased(biased) - if is_tiny { 60.0 } else { 0.0 }, excess)
}

/// The exponent as a float, without the conversion that AVX2 lacks.
#[inline(always)]
fn unbiased(biased: u64) -> f64 {
    const TWO_52: f64 = (1_u64 << 52) as f64;
    f64::from_bits(TWO_52.to_bits() | biased) - (TWO_52 + 1023.0)
}

/// `ln(1 + f) = 2 atanh(s) = 2s + s × tail`, where `2s = f − s × f`.
#[inline(always)]
fn near_one(f: f64) -> f64 {
    let s = f / (2.0 + f);
    let (square, fourth) = (s * s, (s * s) * (s * s));
    // Two chains of terms have half the latency of one.
    let (mut low, mut high) = (2.0_f64 / 19.0, 2.0_f64 / 21.0);
    for odd in [15.0, 11.0, 7.0, 3.0] {
        (low, high) = (low.mul_add(fourth, 2.0 / odd), high.mul_add(fourth, 2.0 / (odd + 2.0)));
    }
    high.mul_add(square, low).mul_add(square, -f).mul_add(s, f)
}

#[inline(always)]
fn if_positive(x: f64, logarithm: f64) -> f64 {
    let positive = if x == f64::INFINITY { x } else { logarithm };
    if x > 0.0 { positive } else { f64::NAN }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logarithms_agree_with_the_standard_library() {
        let is_near = |a: f64, b: f64| a == b || (a - b).abs() <= 2.0 * f64::EPSILON * b.abs();
        let mut values = vec![1.0, 5e-324, f64::MAX, f64::INFINITY];
        for step in 0..50_000_u64 {
            let bits = step.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            values.extend([f64::from_bits(bits >> 1), 3.0 * bits as f64 / u64::MAX as f64]);
        }
        for x in values.into_iter().filter(|&x| x > 0.0) {
            assert!(is_near(ln(x), x.ln()) && is_near(log10(x), x.log10()), "{x:e}");
            assert!(is_near(ln_1p(x), x.ln_1p()), "{x:e}");
            assert!(x >= 1.0 || is_near(ln_1p(-x), (-x).ln_1p()), "{x:e}");
            // The standard library's own overflows.
            let expected = if x < 1e300 { x.asinh() } else { x.ln() + LN_2 };
            assert!(x < 1e-300 || is_near(asinh(-x), -expected), "{x:e}");
        }
    }

    #[test]
    fn round_numbers_are_exact_and_others_are_outside_the_domain() {
        for power in -300..=300 {
            assert_eq!(log10(format!("1e{power}").parse().unwrap()), f64::from(power));
        }
        assert_eq!([ln(1.0), ln_1p(0.0), asinh(0.0), asinh(5e-324)], [0.0, 0.0, 0.0, 5e-324]);
        let outside = [ln(0.0), ln(-1.0), log10(0.0), ln_1p(-1.0), ln(f64::NAN), asinh(f64::NAN)];
        assert!(outside.iter().all(|result| result.is_nan()));
    }
}
