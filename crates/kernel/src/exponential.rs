//! The exponential without branches, which becomes vector code under
//! [`vectorized`](crate::vectorized).

use std::f64::consts::{LN_2, LOG2_E};

/// Adding it rounds a small number to an integer, which the low bits then hold.
const ROUNDER: f64 = (3_u64 << 51) as f64;
/// What `LN_2` lacks of the true value.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
const TAYLOR: [f64; 14] = {
    let (mut terms, mut power) = ([1.0; 14], 1);
    while power < terms.len() {
        terms[power] = terms[power - 1] / power as f64;
        power += 1;
    }
    terms
};

/// `eˣ` for `x ≤ 709`, to within two units in the last place, and 0 below −708.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let rounded = x.mul_add(LOG2_E, ROUNDER);
    let halvings = ROUNDER - rounded;
    let rest = halvings.mul_add(LN_2_REST, halvings.mul_add(LN_2, x));
    // Two chains of terms have half the latency of one.
    let (mut even, mut odd, square) = (TAYLOR[12], TAYLOR[13], rest * rest);
    for pair in (0..6).rev() {
        even = even.mul_add(square, TAYLOR[2 * pair]);
        odd = odd.mul_add(square, TAYLOR[2 * pair + 1]);
    }
    let power = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    if x < -708.0 { 0.0 } else { power * odd.mul_add(rest, even) }
}

/// Replaces each value by its [`exp`].
pub fn exp_each(values: &mut [f64]) {
    crate::vectorized(
        #[inline(always)]
        || {
            for value in values {
                *value = exp(*value);
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_agrees_with_the_standard_library() {
        let small = (-3000..=0).map(|step| -(f64::from(step) / 100.0).exp());
        for x in (-70_800..=70_900).map(|step| f64::from(step) / 100.003).chain(small) {
            assert!((exp(x) / x.exp() - 1.0).abs() <= 2.0 * f64::EPSILON, "{x}");
        }
        assert_eq!([0.0, -800.0, f64::NEG_INFINITY].map(exp), [1.0, 0.0, 0.0]);
        assert!(exp(f64::NAN).is_nan());
    }
}
