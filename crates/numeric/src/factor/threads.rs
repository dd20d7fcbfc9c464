//! Sharing a large factorisation among threads, with the same bits whatever their number.

use faer::Par;

/// The product of these sizes, as a count of arithmetic operations.
pub(super) fn operations(sizes: [usize; 3]) -> f64 {
    sizes.iter().map(|&size| size as f64).product()
}

/// Runs `work`, which takes about so many `operations`, on at most so many `threads`.
///
/// faer divides its sums by the number of parts, so that number follows from the size alone. Its
/// workers spin while they wait, so they get a pool of their own.
#[cfg_attr(target_family = "wasm", expect(unused_variables, reason = "it has one thread"))]
pub(super) fn in_parallel<R: Send>(
    operations: f64,
    threads: usize,
    work: impl FnOnce(Par) -> R + Send,
) -> R {
    /// The fewest operations that repay a part of their own.
    const PART: f64 = 1.5e8;
    const MOST_PARTS: usize = 16;
    match ((operations / PART) as usize).min(MOST_PARTS) {
        #[cfg(not(target_family = "wasm"))]
        parts @ 2.. => {
            match rayon::ThreadPoolBuilder::new().num_threads(threads.min(parts)).build() {
                Ok(pool) => pool.install(|| work(Par::rayon(parts))),
                Err(_) => work(Par::rayon(parts)),
            }
        }
        _ => work(Par::Seq),
    }
}
