//! Gauss–Legendre quadrature on 0 to 1.

use std::f64::consts::PI;

/// The `n` points and weights that integrate every polynomial of degree below `2n` exactly.
pub(super) fn gauss_legendre(n: usize) -> Vec<(f64, f64)> {
    // The Legendre polynomial of degree n, and its slope.
    let legendre = |x: f64| {
        let (value, before) = (1..=n).fold((1.0, 0.0), |(value, before), k| {
            let k = k as f64;
            (((2.0 * k - 1.0) * x * value - (k - 1.0) * before) / k, value)
        });
        (value, n as f64 * (x * value - before) / (x * x - 1.0))
    };
    let point = |number: usize| {
        // From this estimate of the root, each step of Newton's method doubles the digits.
        let mut x = (PI * (number as f64 + 0.75) / (n as f64 + 0.5)).cos();
        for _ in 0..6 {
            let (value, slope) = legendre(x);
            x -= value / slope;
        }
        ((1.0 - x) / 2.0, 1.0 / ((1.0 - x * x) * legendre(x).1.powi(2)))
    };
    (0..n).map(point).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn powers_are_integrated_exactly() {
        for n in [1, 2, 3, 8, 33, 400] {
            let rule = super::gauss_legendre(n);
            for power in 0..2 * n as i32 {
                let integral: f64 = rule.iter().map(|(t, weight)| weight * t.powi(power)).sum();
                assert!((integral * f64::from(power + 1) - 1.0).abs() < 1e-11, "{n}, {power}");
            }
        }
    }
}
