//! Refusing a request that cannot fit in memory, before any work is done.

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
