//! Refusing allocations that cannot fit.

use std::sync::LazyLock;

use crate::{Result, ensure};

/// The bytes that a Linux container may hold. It is granted more, and killed on touching them.
static CONTAINER_LIMIT: LazyLock<Option<usize>> = LazyLock::new(|| {
    std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok()?.trim().parse().ok()
});

/// Checks that an array with these dimensions, of `T`s, can be allocated.
///
/// Call it before any allocation that grows faster than the input, such as a Gram matrix or a
/// dense one-hot encoding. `what` names the array in the error.
///
/// # Errors
/// [`TooLarge`](crate::ErrorKind::TooLarge), with the size, if the system refuses that much or it
/// is over the container's limit.
pub fn check_memory<T>(what: &str, dimensions: &[usize]) -> Result<()> {
    check_within::<T>(*CONTAINER_LIMIT, what, dimensions)
}

fn check_within<T>(limit: Option<usize>, what: &str, dimensions: &[usize]) -> Result<()> {
    let cells = dimensions.iter().try_fold(1_usize, |cells, &d| cells.checked_mul(d));
    let fits = cells.is_some_and(|cells| {
        let mut trial = Vec::<T>::new();
        let granted = trial.try_reserve_exact(cells).is_ok();
        // An allocation that nothing observes may be optimised into a success.
        std::hint::black_box(&mut trial);
        granted && limit.is_none_or(|limit| cells * size_of::<T>() <= limit)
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

#[cfg(test)]
mod tests {
    use super::check_within;

    #[test]
    fn a_containers_limit_refuses_what_the_system_would_grant() {
        assert!(check_within::<f64>(Some(8_000_000), "a table", &[1000, 1000]).is_ok());
        assert!(check_within::<f64>(Some(8_000_000), "a table", &[1000, 1001]).is_err());
        assert!(check_within::<f64>(None, "a table", &[1000, 1001]).is_ok());
    }
}
