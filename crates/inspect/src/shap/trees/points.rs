//! Four numbers in vector registers. The compiler does not keep so few together by itself.

use pulp::{Simd, WithSimd};

pub(super) const WIDTH: usize = 4;

/// A number for each of a few points of the quadrature.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Points(pub(super) [f64; WIDTH]);

impl Points {
    #[inline(always)]
    pub(super) fn from_fn(value: impl Fn(usize) -> f64) -> Self {
        Self([value(0), value(1), value(2), value(3)])
    }

    #[inline(always)]
    pub(super) fn all(value: f64) -> Self {
        Self([value; WIDTH])
    }

    #[inline(always)]
    fn vector<S: Simd>(&self, at: usize) -> S::f64s {
        S::as_simd_f64s(&self.0).0[at]
    }
}

/// Arithmetic on [`Points`], by instructions whose vectors are no wider.
#[derive(Clone, Copy)]
pub(super) struct Arithmetic<S>(pub(super) S);

/// Runs `work` with such instructions.
pub(super) fn dispatch(work: impl WithSimd<Output = ()>) {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(avx2) = pulp::x86::V3::try_new() {
        return Simd::vectorize(avx2, work);
    }
    fitwright_kernel::arch().dispatch(work);
}

impl<S: Simd> Arithmetic<S> {
    #[inline(always)]
    fn collect(self, vector: impl Fn(usize) -> S::f64s) -> Points {
        let mut out = Points::default();
        let (vectors, rest) = S::as_mut_simd_f64s(&mut out.0);
        assert!(rest.is_empty());
        for (at, out) in vectors.iter_mut().enumerate() {
            *out = vector(at);
        }
        out
    }

    #[inline(always)]
    pub(super) fn sub(self, a: Points, b: Points) -> Points {
        self.collect(
            #[inline(always)]
            |at| self.0.sub_f64s(a.vector::<S>(at), b.vector::<S>(at)),
        )
    }

    #[inline(always)]
    pub(super) fn mul(self, a: Points, b: Points) -> Points {
        self.collect(
            #[inline(always)]
            |at| self.0.mul_f64s(a.vector::<S>(at), b.vector::<S>(at)),
        )
    }

    /// `a · b + c`.
    #[inline(always)]
    pub(super) fn mul_add(self, a: Points, b: Points, c: Points) -> Points {
        self.collect(
            #[inline(always)]
            |at| self.0.mul_add_e_f64s(a.vector::<S>(at), b.vector::<S>(at), c.vector::<S>(at)),
        )
    }
}
