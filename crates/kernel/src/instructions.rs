//! Choosing the vector instructions, once for the process.

use std::sync::LazyLock;

use pulp::Arch;

static ARCH: LazyLock<Arch> = LazyLock::new(|| match Arch::new() {
    #[cfg(target_arch = "x86_64")]
    Arch::V4(avx512) if std::env::var_os("FITWRIGHT_NO_AVX512").is_some() => Arch::V3(*avx512),
    widest => widest,
});

/// The widest vector instructions that this processor has. With the environment variable
/// `FITWRIGHT_NO_AVX512` set they are at most AVX2, so that one machine can time both.
#[inline(always)]
pub fn arch() -> Arch {
    *ARCH
}

/// Whether [`arch`] is AVX-512.
#[inline(always)]
pub fn may_use_avx512() -> bool {
    match arch() {
        #[cfg(target_arch = "x86_64")]
        Arch::V4(_) => true,
        _ => false,
    }
}

/// Runs `work` compiled for [`arch`]. That reaches only as far as `work` and what it calls are
/// `#[inline(always)]`.
///
/// The `FnOnce` bound matters: a closure of any other kind is called through a shim that is not
/// inlined, and so gets no more than the baseline instructions.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    arch().dispatch(work)
}
