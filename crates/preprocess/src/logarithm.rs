//! Logarithms without branches, which the compiler turns into vector code.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

/// The natural logarithm to within two units in the last place, or NaN unless `x` is positive.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    const FRACTION: u64 = (1 << 52) - 1;
    const LOW: u64 = FRAC_1_SQRT_2.to_bits();
    let (normal, bias) =
        if x < f64::MIN_POSITIVE { (x * (1_u64 << 60) as f64, 1083.0) } else { (x, 1023.0) };
    // x is 2^exponent × (1 + f), with 1 + f between √½ and √2.
    let bits = normal.to_bits().wrapping_add(1_f64.to_bits() - LOW);
    let exponent = f64::from((bits >> 52) as i32) - bias;
    let f = f64::from_bits((bits & FRACTION) + LOW) - 1.0;
    // ln(1 + f) = 2 atanh(s) = 2s + s × tail, and 2s = f − s × f.
    let s = f / (2.0 + f);
    let mut tail = 0.0;
    for odd in [21.0, 19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0] {
        tail = (tail + 2.0 / odd) * (s * s);
    }
    let finite = exponent * LN_2 + (f - s * (f - tail));
    let positive = if x == f64::INFINITY { x } else { finite };
    if x > 0.0 { positive } else { f64::NAN }
}

/// `ln(1 + x)`, with what the addition rounds away put back.
#[inline(always)]
pub(crate) fn ln_1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    let lost = (x - (sum - 1.0)) / sum;
    ln(sum) + if x == f64::INFINITY { 0.0 } else { lost }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logarithms_agree_with_the_standard_library() {
        let mut random = fitwright_core::Random::new(0, 0);
        let is_near = |a: f64, b: f64| a == b || (a - b).abs() <= 2.0 * f64::EPSILON * b.abs();
        let mut values = vec![1.0, 5e-324, f64::MAX, f64::INFINITY];
        for _ in 0..50_000 {
            values.extend([f64::from_bits(random.bits() >> 1), 3.0 * random.uniform()]);
        }
        for x in values.into_iter().filter(|&x| x > 0.0) {
            assert!(is_near(ln(x), x.ln()) && is_near(ln_1p(x), x.ln_1p()), "{x:e}");
            assert!(x >= 1.0 || is_near(ln_1p(-x), (-x).ln_1p()), "{x:e}");
        }
        assert!(ln(0.0).is_nan() && ln(-1.0).is_nan() && ln_1p(-1.0).is_nan() && ln_1p(0.0) == 0.0);
    }
}
