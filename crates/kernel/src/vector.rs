//! Kernels over one or two vectors.

use pulp::{Simd, WithSimd};

use crate::arch;

/// The sum of `a[i] * b[i]`.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    struct Dot<'a>(&'a [f64], &'a [f64]);

    impl WithSimd for Dot<'_> {
        type Output = f64;

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> f64 {
            dot_with(simd, self.0, self.1)
        }
    }

    assert_eq!(a.len(), b.len());
    arch().dispatch(Dot(a, b))
}

/// [`dot`], for a kernel that has chosen its instructions already.
#[inline(always)]
pub fn dot_with<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_tail), (b, b_tail)) = (S::as_simd_f64s(a), S::as_simd_f64s(&b[..a.len()]));
    let ((a_fours, a_rest), (b_fours, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [simd.splat_f64s(0.0); 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        for k in 0..4 {
            sums[k] = simd.mul_add_e_f64s(a[k], b[k], sums[k]);
        }
    }
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        sums[0] = simd.mul_add_e_f64s(a, b, sums[0]);
    }
    let halves = (simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3]));
    simd.reduce_sum_f64s(simd.add_f64s(halves.0, halves.1)) + tail_dot(a_tail, b_tail)
}

/// For the values that do not fill a vector, where a masked load would cost a call.
#[inline(always)]
fn tail_dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b)
}

/// Writes the dot product of `a` with each of `others`, reading `a` once for every four.
pub fn dot_each(a: &[f64], others: &[&[f64]], out: &mut [f64]) {
    struct DotFour<'a>(&'a [f64], [&'a [f64]; 4]);

    impl WithSimd for DotFour<'_> {
        type Output = [f64; 4];

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> [f64; 4] {
            let (a, a_tail) = S::as_simd_f64s(self.0);
            let (mut sums, mut others) = ([simd.splat_f64s(0.0); 4], [a; 4]);
            let mut totals = [0.0; 4];
            for k in 0..4 {
                let (other, tail) = S::as_simd_f64s(&self.1[k][..self.0.len()]);
                (others[k], totals[k]) = (other, tail_dot(a_tail, tail));
            }
            for (i, &a) in a.iter().enumerate() {
                for k in 0..4 {
                    sums[k] = simd.mul_add_e_f64s(a, others[k][i], sums[k]);
                }
            }
            for k in 0..4 {
                totals[k] += simd.reduce_sum_f64s(sums[k]);
            }
            totals
        }
    }

    assert_eq!(others.len(), out.len());
    let ((fours, rest), (out_fours, out_rest)) = (others.as_chunks(), out.as_chunks_mut());
    for (&four, out) in fours.iter().zip(out_fours) {
        *out = arch().dispatch(DotFour(a, four));
    }
    rest.iter().zip(out_rest).for_each(|(other, out)| *out = dot(a, other));
}

/// Adds `scale * x[i]` to each `to[i]`.
pub fn add_scaled(to: &mut [f64], scale: f64, x: &[f64]) {
    struct AddScaled<'a>(&'a mut [f64], f64, &'a [f64]);

    impl WithSimd for AddScaled<'_> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let ((to, to_tail), (x, x_tail)) =
                (S::as_mut_simd_f64s(self.0), S::as_simd_f64s(self.2));
            let scale = simd.splat_f64s(self.1);
            for (to, &x) in to.iter_mut().zip(x) {
                *to = simd.mul_add_e_f64s(scale, x, *to);
            }
            for (to, &x) in to_tail.iter_mut().zip(x_tail) {
                *to += self.1 * x;
            }
        }
    }

    assert_eq!(to.len(), x.len());
    arch().dispatch(AddScaled(to, scale, x));
}

/// The dot product of a sparse vector, as its positions and values, with a dense one.
#[inline]
pub fn sparse_dot((positions, values): (&[u32], &[f64]), dense: &[f64]) -> f64 {
    positions.iter().zip(values).fold(0.0, |sum, (&at, value)| sum + value * dense[at as usize])
}

/// Turns each pair `(a[i], b[i])` by the angle with this cosine and sine.
pub fn rotate(a: &mut [f64], b: &mut [f64], cos: f64, sin: f64) {
    struct Rotate<'a>(&'a mut [f64], &'a mut [f64], f64, f64);

    impl WithSimd for Rotate<'_> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) {
            let Self(a, b, cos, sin) = self;
            for (a, b) in a.iter_mut().zip(b) {
                (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a);
            }
        }
    }

    arch().dispatch(Rotate(a, b, cos, sin));
}
