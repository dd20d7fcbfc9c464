//! The exponential without branches, so that loops over it vectorise.

use std::f64::consts::{LN_2, LOG2_E};

/// Adding it rounds a small number to an integer, which the low bits then hold.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// The even and the odd powers are summed apart, which halves the chain of dependent steps.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, highest_first: [f64; N]) -> f64 {
    let (mut sums, square) = ([highest_first[0], highest_first[1]], x * x);
    for &coefficient in &highest_first[2..] {
        sums = [sums[1], sums[0] * square + coefficient];
    }
    sums[0] * x + sums[1]
}

/// `eˣ` to 1e-12 relative, with `x` held within ±700.
#[inline(always)]
pub(super) fn exp(x: f64) -> f64 {
    const TAYLOR: [f64; 11] = {
        let (mut terms, mut power) = ([1.0; 11], 1);
        while power <= 10 {
            terms[10 - power] = terms[11 - power] / power as f64;
            power += 1;
        }
        terms
    };
    let x = x.clamp(-700.0, 700.0);
    let rounded = x * LOG2_E + ROUNDER;
    let near_one = polynomial(x - (rounded - ROUNDER) * LN_2, TAYLOR);
    near_one * f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52)
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_matches_the_standard_library() {
        for x in (-69_999..70_000).map(|i| f64::from(i) / 100.003) {
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 1e-12, "exp {x}");
        }
    }
}
