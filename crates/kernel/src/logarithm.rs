//! Logarithms without branches, which become vector code under [`vectorized`](crate::vectorized).
//! Each is within two units in the last place.

/// The natural logarithm, which is NaN unless `x` is positive.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    if_positive(x, unchecked::ln(x))
}

/// `ln(1 + x)`, which is NaN unless `x > −1`.
#[inline(always)]
pub fn ln_1p(x: f64) -> f64 {
    if_positive(1.0 + x, unchecked::ln_1p(x))
}

#[inline(always)]
fn if_positive(x: f64, logarithm: f64) -> f64 {
    let positive = if x == f64::INFINITY { x } else { logarithm };
    if x > 0.0 { positive } else { f64::NAN }
}

/// The functions for one type, given every other odd number of the series from its end, and what
/// `LOG10_2` lacks of the true value.
macro_rules! logarithms {
    ($float:ident, $bits:ident, $odds:expr, $log10_rest:expr) => {
        use std::$float::consts::{FRAC_1_SQRT_2, LN_2, LOG10_2, LOG10_E};

        const FRACTION: u32 = $float::MANTISSA_DIGITS - 1;
        const BIAS: $bits = $float::MAX_EXP as $bits - 1;
        const ODDS: &[$float] = &$odds;

        /// The natural logarithm of a positive number.
        #[inline(always)]
        pub fn ln(x: $float) -> $float {
            let (exponent, excess) = split_any(x);
            exponent.mul_add(LN_2, near_one(excess))
        }

        /// The logarithm to base 10 of a positive number, which is exact for a power of ten.
        #[inline(always)]
        pub fn log10(x: $float) -> $float {
            let (exponent, excess) = split_any(x);
            let small = exponent.mul_add($log10_rest, near_one(excess) * LOG10_E);
            exponent.mul_add(LOG10_2, small)
        }

        /// `ln(1 + x)` for `x > −1`, with what the addition rounds away put back.
        #[inline(always)]
        pub fn ln_1p(x: $float) -> $float {
            let sum = 1.0 + x;
            let (biased, excess) = split(sum);
            let per_power =
                0.5 * $float::from_bits((2 * BIAS + 1).wrapping_sub(biased) << FRACTION);
            let excess = (x - (sum - 1.0)).mul_add(per_power, excess);
            unbiased(biased).mul_add(LN_2, near_one(excess))
        }

        /// The inverse hyperbolic sine.
        #[inline(always)]
        pub fn asinh(x: $float) -> $float {
            // For a large size the root is the size itself, whose square may overflow.
            let (size, is_large) = (x.abs(), x.abs() > 1.0 / $float::EPSILON);
            let beyond_one = size + size * size / (1.0 + size.mul_add(size, 1.0).sqrt());
            let logarithm = ln_1p(if is_large { size } else { beyond_one });
            (logarithm + if is_large { LN_2 } else { 0.0 }).copysign(x)
        }

        /// A normal number as `2^(biased − BIAS) × (1 + excess)`, the last from √½ to √2.
        #[inline(always)]
        fn split(x: $float) -> ($bits, $float) {
            const LOW: $bits = FRAC_1_SQRT_2.to_bits();
            let bits = x.to_bits().wrapping_add((BIAS << FRACTION) - LOW);
            (bits >> FRACTION, $float::from_bits((bits & ((1 << FRACTION) - 1)) + LOW) - 1.0)
        }

        /// The exponent and the excess of a number that may be subnormal.
        #[inline(always)]
        fn split_any(x: $float) -> ($float, $float) {
            let is_tiny = x < $float::MIN_POSITIVE;
            let (biased, excess) = split(if is_tiny { x * (1_u64 << 60) as $float } else { x });
            (unbiased(biased) - if is_tiny { 60.0 } else { 0.0 }, excess)
        }

        /// The exponent as a float, without the conversion that AVX2 lacks.
        #[inline(always)]
        fn unbiased(biased: $bits) -> $float {
            const LARGE: $float = (1_u64 << FRACTION) as $float;
            $float::from_bits(LARGE.to_bits() | biased) - (LARGE + BIAS as $float)
        }

        /// `ln(1 + f) = 2 atanh(s) = 2s + s × tail`, where `2s = f − s × f`.
        #[inline(always)]
        fn near_one(f: $float) -> $float {
            let s = f / (2.0 + f);
            let (square, fourth) = (s * s, (s * s) * (s * s));
            // Two chains of terms have half the latency of one.
            let (mut low, mut high) = (2.0 / ODDS[0], 2.0 / (ODDS[0] + 2.0));
            for &odd in &ODDS[1..] {
                low = low.mul_add(fourth, 2.0 / odd);
                high = high.mul_add(fourth, 2.0 / (odd + 2.0));
            }
            high.mul_add(square, low).mul_add(square, -f).mul_add(s, f)
        }
    };
}

/// The logarithms for a caller that checks the domain itself. Outside it, and for a number that is
/// not finite, the result means nothing.
pub mod unchecked {
    logarithms!(f64, u64, [19.0, 15.0, 11.0, 7.0, 3.0], -2.803_728_127_785_170_4e-18);

    /// The same in single precision, which fits twice as many in a vector.
    pub mod single {
        logarithms!(f32, u32, [7.0, 3.0], -1.432_098_9e-8);
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::LN_2;

    use super::unchecked::{asinh, log10, single};
    use super::*;

    #[test]
    fn logarithms_agree_with_the_standard_library() {
        let is_near = |a: f64, b: f64| a == b || (a - b).abs() <= 2.0 * f64::EPSILON * b.abs();
        let mut values = vec![1.0, 5e-324, f64::MAX];
        for step in 0..50_000_u64 {
            let bits = step.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            values.extend([f64::from_bits(bits >> 1), 3.0 * bits as f64 / u64::MAX as f64]);
        }
        for x in values.into_iter().filter(|&x| x > 0.0 && x.is_finite()) {
            assert!(is_near(ln(x), x.ln()) && is_near(log10(x), x.log10()), "{x:e}");
            assert!(is_near(ln_1p(x), x.ln_1p()), "{x:e}");
            assert!(x >= 1.0 || is_near(ln_1p(-x), (-x).ln_1p()), "{x:e}");
            // The standard library's own overflows.
            let expected = if x < 1e300 { x.asinh() } else { x.ln() + LN_2 };
            assert!(x < 1e-300 || is_near(asinh(-x), -expected), "{x:e}");
        }
    }

    #[test]
    fn single_precision_agrees_with_double() {
        let is_near = |a: f32, b: f64| (f64::from(a) - b).abs() <= 2.4e-7 * b.abs() + 3e-45;
        for x in (1..f32::INFINITY.to_bits()).step_by(20_011).map(f32::from_bits) {
            let wide = f64::from(x);
            assert!(is_near(single::ln(x), wide.ln()), "{x:e}");
            assert!(is_near(single::log10(x), wide.log10()), "{x:e}");
            assert!(is_near(single::ln_1p(x), wide.ln_1p()), "{x:e}");
            assert!(x >= 1.0 || is_near(single::ln_1p(-x), (-wide).ln_1p()), "{x:e}");
            assert!(is_near(single::asinh(x), wide.asinh()), "{x:e}");
        }
        assert_eq!([0.01, 10.0, 1e3, 1e9].map(single::log10), [-2.0, 1.0, 3.0, 9.0]);
    }

    #[test]
    fn round_numbers_are_exact_and_others_are_outside_the_domain() {
        for power in -300..=300 {
            assert_eq!(log10(format!("1e{power}").parse().unwrap()), f64::from(power));
        }
        assert_eq!([ln(1.0), ln_1p(0.0), asinh(0.0), asinh(5e-324)], [0.0, 0.0, 0.0, 5e-324]);
        assert_eq!([ln(f64::INFINITY), ln_1p(f64::INFINITY)], [f64::INFINITY; 2]);
        let outside = [ln(0.0), ln(-1.0), ln_1p(-1.0), ln(f64::NAN), ln_1p(f64::NAN)];
        assert!(outside.iter().all(|result| result.is_nan()));
    }
}
