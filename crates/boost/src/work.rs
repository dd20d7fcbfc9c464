//! Threads, vector instructions and large pages.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;

/// The least work, in histogram updates, that repays handing it to another thread.
pub(crate) const SHARED_WORK: usize = 5_000;

/// `job` of each item, in order, on several threads if `work` is enough for them.
pub(crate) fn map<T: Send, R: Send>(
    work: usize,
    items: Vec<T>,
    job: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    if work >= SHARED_WORK && items.len() > 1 {
        items.into_par_iter().map(job).collect()
    } else {
        items.into_iter().map(job).collect()
    }
}

/// Runs `work` while the pool's other threads keep looking for jobs.
///
/// Between the shared parts of a small tree they would fall asleep, and waking one takes longer
/// than the part that it is woken for. A lookout gives up after a while with nothing to do, so a
/// thread that takes up that job while it waits for another cannot be held for long.
pub(crate) fn with_lookouts<R>(work: impl FnOnce() -> R) -> R {
    const PATIENCE: Duration = Duration::from_micros(300);
    let working = Arc::new(());
    for _ in 1..rayon::current_num_threads() {
        let working = Arc::downgrade(&working);
        rayon::spawn(move || {
            let mut last_job = Instant::now();
            while working.strong_count() > 0 && last_job.elapsed() < PATIENCE {
                if rayon::yield_now() == Some(rayon::Yield::Executed) {
                    last_job = Instant::now();
                }
            }
        });
    }
    work()
}

/// Zeros for a large table that is read at scattered places.
pub(crate) fn zeros<T: Clone + Default>(len: usize) -> Vec<T> {
    let mut table = vec![T::default(); len];
    fitwright_kernel::prefer_huge_pages(&mut table);
    table
}

/// The sum of `term` over the positions of two slices, in a fixed order that vectorises.
#[inline(always)]
pub(crate) fn sum_by(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b[..a.len()].as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..8 {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum();
    // Hiding the lanes keeps the compiler from regrouping them to suit this last sum.
    std::hint::black_box(lanes).iter().sum::<f64>() + rest
}

/// Random bits for item number `item` under a random `key` (SplitMix64), which do not depend on
/// the order in which items are visited.
#[inline(always)]
pub(crate) fn keyed_bits(key: u64, item: usize) -> u64 {
    let bits = key.wrapping_add((item as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}
