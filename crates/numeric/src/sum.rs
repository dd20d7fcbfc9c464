//! Parallel sums whose order does not depend on the threads.

use std::ops::Range;

/// Halves `range` until no piece is longer than `leaf`, maps the pieces in parallel, and merges
/// the results pairwise, each left one with its right one.
pub fn reduce_ranges<R: Send>(
    range: Range<usize>,
    leaf: usize,
    map: &(impl Fn(Range<usize>) -> R + Sync),
    merge: &(impl Fn(R, R) -> R + Sync),
) -> R {
    if range.len() <= leaf.max(1) {
        return map(range);
    }
    let middle = range.start + range.len() / 2;
    let (left, right) = rayon::join(
        || reduce_ranges(range.start..middle, leaf, map, merge),
        || reduce_ranges(middle..range.end, leaf, map, merge),
    );
    merge(left, right)
}

/// The sum of `term(0)` to `term(count - 1)`.
pub fn sum(count: usize, term: impl Fn(usize) -> f64 + Sync) -> f64 {
    let piece = |range: Range<usize>| {
        let mut sums = [0.0; 4];
        range.for_each(|i| sums[i % 4] += term(i));
        (sums[0] + sums[1]) + (sums[2] + sums[3])
    };
    reduce_ranges(0..count, 1 << 14, &piece, &|a, b| a + b)
}
