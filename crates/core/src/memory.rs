//! Large allocations: refusing those that cannot fit, and mapping the others well.

use crate::{Result, ensure};

/// Checks that an array with these dimensions, of `T`s, can be allocated.
///
/// Call it before any allocation that grows faster than the input, such as a Gram matrix or a
/// dense one-hot encoding. `what` names the array in the error.
///
/// # Errors
/// [`TooLarge`](crate::ErrorKind::TooLarge), with the size, if the system refuses that much.
pub fn check_memory<T>(what: &str, dimensions: &[usize]) -> Result<()> {
    let cells = dimensions.iter().try_fold(1_usize, |cells, &d| cells.checked_mul(d));
    let fits = cells.is_some_and(|cells| {
        let mut trial = Vec::<T>::new();
        let granted = trial.try_reserve_exact(cells).is_ok();
        // An allocation that nothing observes may be optimised into a success.
        std::hint::black_box(&mut trial);
        granted
    });
    ensure!(
        fits,
        TooLarge,
        "{what} of {} would need {:.1} GB, which is more memory than can be had",
        dimensions.iter().map(usize::to_string).collect::<Vec<_>>().join(" × "),
        dimensions.iter().map(|&d| d as f64).product::<f64>() * size_of::<T>() as f64 / 1e9
    );
    Ok(())
}

/// Asks for large untouched memory to be mapped in huge pages. Small ones are slow to fault in,
/// and slow to read at scattered places.
pub fn prefer_huge_pages<T>(memory: &mut [T]) {
    const HUGE_PAGE: usize = 1 << 21;
    if size_of_val(memory) < 4 * HUGE_PAGE {
        return;
    }
    #[cfg(target_os = "linux")]
    {
        let start = memory.as_mut_ptr().cast::<u8>();
        let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
        let length = (size_of_val(memory) - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range is whole pages inside `memory`, and this advice never changes what they
        // hold. If it is refused, the pages stay small.
        #[allow(unsafe_code)]
        unsafe {
            libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE);
        }
    }
}
