//! What fitwright's inner loops ask of the processor and the system. It makes no public promise.
//!
//! Its hints never change a result, and its functions give the same bits on every processor,
//! except the sums of [`vector`].
//!
//! ```
//! use fitwright_kernel::{prefer_huge_pages, prefetch, vectorized};
//!
//! let mut cells = vec![1_u32; 1 << 22];
//! prefer_huge_pages(&mut cells);
//! prefetch(cells.as_ptr().wrapping_add(cells.len() + 1));
//! let total: u32 = vectorized(
//!     #[inline(always)]
//!     || cells.iter().sum(),
//! );
//! assert_eq!(total, 1 << 22);
//! ```
#![allow(unsafe_code)]

mod exponential;
mod instructions;
mod logarithm;
mod memory;
mod order;
pub mod vector;

pub use exponential::{exp, exp_each};
pub use instructions::{arch, may_use_avx512, vectorized};
pub use logarithm::{ln, ln_1p, unchecked};
pub use memory::{prefer_huge_pages, written_zeros, zeros};
pub use order::{between, ordered};

/// Starts to bring the line at `address`, which need not be valid, into the nearest cache.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    hint::<true, T>(address);
}

/// Starts to bring a whole row into the second cache, where it displaces nothing in use.
#[inline(always)]
pub fn prefetch_row<T>(row: &[T]) {
    // A plain count unrolls where the length is a constant, which a chain of iterators does not.
    let (start, bytes) = (row.as_ptr().cast::<u8>(), size_of_val(row));
    for line in 0..bytes.div_ceil(64) {
        hint::<false, u8>(start.wrapping_add(64 * line));
    }
    if row.len() > 1 {
        hint::<false, u8>(start.wrapping_add(bytes - 1));
    }
}

#[inline(always)]
fn hint<const NEAREST: bool, T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch neither reads nor faults, whatever the address, and all x86-64 has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        if NEAREST {
            _mm_prefetch::<_MM_HINT_T0>(_address.cast());
        } else {
            _mm_prefetch::<_MM_HINT_T1>(_address.cast());
        }
    }
}
