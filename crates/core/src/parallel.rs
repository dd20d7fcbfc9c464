//! Running large jobs side by side, and sharing the threads among them.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;

/// The processors that this process may use. Asking reads several files.
static N_CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(usize::MAX, usize::from));

thread_local! {
    /// The loop whose job this thread is running.
    static CURRENT: RefCell<Option<Arc<Loop>>> = const { RefCell::new(None) };
}

/// One call of [`map_bounded`].
struct Loop {
    /// The threads that have not yet run out of its jobs.
    n_busy: AtomicUsize,
    outer: Option<Arc<Loop>>,
}

/// How many jobs run side by side in the loops around the caller.
fn n_sharing() -> usize {
    CURRENT.with_borrow(|current| {
        let loops = std::iter::successors(current.as_deref(), |inner| inner.outer.as_deref());
        loops.map(|each| each.n_busy.load(Ordering::Relaxed).max(1)).fold(1, usize::saturating_mul)
    })
}

/// How many threads the caller should divide its work among: the pool's, or the machine's cores if
/// those are fewer, shared equally with the other jobs of any [`map_bounded`] that it runs in.
///
/// It grows as those jobs finish, so no result may depend on it.
pub fn thread_budget() -> usize {
    (rayon::current_num_threads().min(*N_CORES) / n_sharing()).max(1)
}

/// Whether a thread that waits for the caller's next job may spin: no other job of a
/// [`map_bounded`] could use it, and every thread of the pool has a core.
pub fn may_spin() -> bool {
    n_sharing() == 1 && rayon::current_num_threads() <= *N_CORES
}

/// Runs `work` on a thread of the pool if it `is_large`, and otherwise on the caller's.
///
/// It is for a fit of many short parallel loops. From outside the pool each loop wakes one thread,
/// which wakes the next, and the system often puts both on one core until the loop is over.
pub fn in_pool<R: Send>(is_large: bool, work: impl FnOnce() -> R + Send) -> R {
    if is_large { rayon::scope(|_| work()) } else { work() }
}

/// Counts this thread among a loop's until it is dropped. It holds the loop that was current before.
struct Membership(Option<Arc<Loop>>);

impl Drop for Membership {
    fn drop(&mut self) {
        if let Some(left) = CURRENT.replace(self.0.take()) {
            left.n_busy.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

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
    let this = Arc::new(Loop { n_busy: workers.into(), outer: CURRENT.with_borrow(Clone::clone) });
    let next = AtomicUsize::new(0);
    let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&i| i < count);
    let work = |_| {
        let _member = Membership(CURRENT.replace(Some(this.clone())));
        std::iter::from_fn(claim).map(|i| (i, job(i))).collect::<Vec<_>>()
    };
    let mut done: Vec<(usize, R)> = (0..workers).into_par_iter().flat_map_iter(work).collect();
    done.sort_unstable_by_key(|&(i, _)| i);
    done.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn only_large_work_moves_into_the_pool() {
        let is_in_pool = || rayon::current_thread_index().is_some();
        assert!(in_pool(true, is_in_pool) && !in_pool(false, is_in_pool));
    }

    #[test]
    fn jobs_side_by_side_share_the_pool_and_then_give_it_back() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
        let all_started = Barrier::new(4);
        let inner = |_| {
            all_started.wait();
            let seen = (n_sharing(), thread_budget(), may_spin());
            all_started.wait();
            seen
        };
        pool.install(|| {
            assert_eq!(map_bounded(2, |_| map_bounded(2, inner)), [[(4, 1, false); 2]; 2]);
            assert_eq!(thread_budget(), N_CORES.min(4));
        });
        assert_eq!(pool.broadcast(|_| n_sharing()), [1; 4]);
    }
}
