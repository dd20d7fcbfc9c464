//! Vector code, chosen at run time.

/// Runs `work` compiled for the widest vectors that this processor has. That reaches only as far
/// as `work` and what it calls are `#[inline(always)]`.
///
/// The `FnOnce` bound matters: a closure of any other kind is called through a shim that is not
/// inlined, and so gets no more than the baseline instructions.
#[inline(always)]
pub(crate) fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}
