//! Sharing jobs of a few microseconds among the threads of the caller's pool.
//!
//! Waking a thread takes longer than such a job, so threads that will soon be needed are kept
//! awake. Each also starts on the same items every time, which its cache then already holds.
//! Nothing spins while other fits share the pool.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use fitwright_core::{Stopwatch, may_spin, thread_budget};

/// The least work, in histogram updates, that repays sharing it with another thread.
pub(crate) const SHARED_WORK: usize = 5_000;
/// How long a thread with nothing to do stays awake.
const SPIN_TIME: Duration = Duration::from_micros(300);
/// How many other workers one helps once its own items are done.
const NEIGHBOURS: usize = 7;

/// A lock with cache lines to itself.
#[derive(Debug, Default)]
#[repr(align(128))]
pub(crate) struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    pub(crate) fn open(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The number of threads that this much work keeps busy.
pub(crate) fn workers_for(work: usize) -> usize {
    if work < SHARED_WORK { 1 } else { (work / (SHARED_WORK / 2)).min(thread_budget()) }
}

/// `job` of each item, in order, on as many threads as `work` is enough for.
pub(crate) fn map<T: Send, R: Send>(
    work: usize,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    job: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let items = items.into_iter();
    let workers = workers_for(work).min(items.len());
    if workers <= 1 {
        return items.map(job).collect();
    }
    let mut places: Vec<_> = items.map(|item| (Some(item), None)).collect();
    fold(
        workers,
        &mut places,
        || (),
        |(), (item, done)| *done = item.take().map(&job),
        |(), ()| (),
    );
    places.into_iter().filter_map(|(_, done)| done).collect()
}

/// Shows each item to `job` once, with the state of the worker that took it, and merges the states.
///
/// Which worker takes which item is left to chance. Only one that gets an item calls `start`.
pub(crate) fn fold<T: Send, S: Send>(
    workers: usize,
    items: &mut [T],
    start: impl Fn() -> S + Sync,
    job: impl Fn(&mut S, &mut T) + Sync,
    merge: impl Fn(S, S) -> S + Sync,
) -> Option<S> {
    let run = |items: &mut dyn Iterator<Item = &mut T>| {
        let mut state = None;
        items.for_each(|item| job(state.get_or_insert_with(&start), item));
        state
    };
    if workers <= 1 || items.len() <= 1 {
        return run(&mut items.iter_mut());
    }
    let parts = items.chunks_mut(items.len().div_ceil(workers));
    let queues: Vec<_> = parts.map(|part| Lock(Mutex::new(part.iter_mut()))).collect();
    let work = |worker: usize| {
        let own = std::iter::from_fn(|| queues[worker].open().next());
        let others = queues.iter().cycle().skip(worker + 1).take(NEIGHBOURS.min(queues.len() - 1));
        run(&mut own
            .chain(others.flat_map(|queue| std::iter::from_fn(|| queue.open().next_back()))))
    };
    let spin_time = if may_spin() { SPIN_TIME } else { Duration::ZERO };
    fan_out(0..queues.len(), spin_time, &work, &merge)
}

fn fan_out<S: Send>(
    workers: Range<usize>,
    spin_time: Duration,
    work: &(dyn Fn(usize) -> Option<S> + Sync),
    merge: &(dyn Fn(S, S) -> S + Sync),
) -> Option<S> {
    if workers.len() == 1 {
        return work(workers.start);
    }
    let (middle, is_running) = (workers.start.midpoint(workers.end), AtomicBool::new(false));
    let (front, back) = rayon::join(
        || {
            let state = fan_out(workers.start..middle, spin_time, work, merge);
            let since = Stopwatch::start();
            while is_running.load(Ordering::Relaxed) && since.elapsed() < spin_time {
                std::hint::spin_loop();
            }
            state
        },
        || {
            is_running.store(true, Ordering::Relaxed);
            let state = fan_out(middle..workers.end, spin_time, work, merge);
            is_running.store(false, Ordering::Relaxed);
            state
        },
    );
    front.into_iter().chain(back).reduce(merge)
}

/// Runs `work` while enough other threads to make up `workers` keep looking for jobs.
///
/// Each stops looking after [`SPIN_TIME`] with nothing to do. So a thread that starts looking while
/// it waits for other work is not held for long.
pub(crate) fn keep_workers_awake<R>(workers: usize, work: impl FnOnce() -> R) -> R {
    let working = Arc::new(());
    for _ in 1..if may_spin() { workers } else { 1 } {
        let working = Arc::downgrade(&working);
        rayon::spawn(move || {
            let mut last_job = Stopwatch::start();
            while working.strong_count() > 0 && last_job.elapsed() < SPIN_TIME {
                if rayon::yield_now() == Some(rayon::Yield::Executed) {
                    last_job = Stopwatch::start();
                }
            }
        });
    }
    work()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_item_is_taken_once_by_any_number_of_workers() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        for (workers, count) in [(1, 5), (2, 1), (2, 9), (3, 4), (20, 7), (20, 1000)] {
            let mut items: Vec<usize> = (1..=count).collect();
            let take = |total: &mut usize, item: &mut usize| *total += std::mem::take(item);
            let total = pool.install(|| super::fold(workers, &mut items, || 0, take, |a, b| a + b));
            assert_eq!(total, Some(count * (count + 1) / 2));
        }
    }
}
