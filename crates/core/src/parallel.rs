//! Running jobs in parallel when each holds much memory.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

/// The results of `job(0)` to `job(count - 1)`, with at most one job a thread under way.
///
/// Under a plain parallel iterator, a thread that waits inside one job steals and starts
/// another, so any number of folds could be in memory at once.
pub fn map_bounded<R: Send>(count: usize, job: impl Fn(usize) -> R + Sync) -> Vec<R> {
    map_at_most(usize::MAX, count, job)
}

/// [`map_bounded`] with no more than `most` jobs under way, though always one.
pub(crate) fn map_at_most<R: Send>(
    most: usize,
    count: usize,
    job: impl Fn(usize) -> R + Sync,
) -> Vec<R> {
    let workers = count.min(rayon::current_num_threads()).min(most);
    if workers <= 1 {
        return (0..count).map(job).collect();
    }
    let next = AtomicUsize::new(0);
    let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&i| i < count);
    let mut done: Vec<(usize, R)> = (0..workers)
        .into_par_iter()
        .flat_map_iter(|_| std::iter::from_fn(claim).map(|i| (i, job(i))))
        .collect();
    done.sort_unstable_by_key(|&(i, _)| i);
    done.into_iter().map(|(_, result)| result).collect()
}
