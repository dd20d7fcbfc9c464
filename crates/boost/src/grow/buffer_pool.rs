//! Buffers that are reused, since fresh memory has to be faulted in.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

use crate::threads::Lock;

/// The words in a cache line.
const LINE: usize = 8;

/// Zeros for a large table that is read at scattered places.
pub(crate) fn zeros<T: Clone + Default>(len: usize) -> Vec<T> {
    let mut table = vec![T::default(); len];
    fitwright_kernel::prefer_huge_pages(&mut table);
    table
}

/// Spare buffers, by length.
#[derive(Debug, Default)]
pub(super) struct Pool(Lock<BTreeMap<usize, Vec<Vec<u64>>>>);

/// Words with no particular content that start on a cache line, and go back to their pool.
#[derive(Debug)]
pub(super) struct Buffer<'p> {
    words: Vec<u64>,
    start: usize,
    pool: &'p Pool,
}

impl Pool {
    /// At least `len` words.
    pub(super) fn take(&self, len: usize) -> Buffer<'_> {
        // Lengths within an eighth of each other share their buffers.
        let len = len.next_multiple_of(len.next_power_of_two().div_ceil(16)) + LINE;
        let spare = self.0.open().get_mut(&len).and_then(Vec::pop);
        let words = spare.unwrap_or_else(|| vec![0; len]);
        Buffer { start: words.as_ptr().align_offset(8 * LINE) % LINE, words, pool: self }
    }
}

impl Deref for Buffer<'_> {
    type Target = [u64];

    #[inline(always)]
    fn deref(&self) -> &[u64] {
        &self.words[self.start..]
    }
}

impl DerefMut for Buffer<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u64] {
        &mut self.words[self.start..]
    }
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        let words = std::mem::take(&mut self.words);
        self.pool.0.open().entry(words.len()).or_default().push(words);
    }
}

/// The memory that histograms are built in, which any number of growers can share.
#[derive(Debug)]
pub(crate) struct Workspace {
    /// For the histograms that nodes keep.
    pub(super) kept: Pool,
    by_thread: Vec<Pool>,
}

impl Workspace {
    pub(crate) fn new() -> Self {
        let by_thread = (0..rayon::current_num_threads()).map(|_| Pool::default()).collect();
        Self { kept: Pool::default(), by_thread }
    }

    /// A buffer for brief use, which this thread's cache is likely to hold.
    pub(super) fn scratch(&self, len: usize) -> Buffer<'_> {
        self.by_thread[rayon::current_thread_index().unwrap_or(0) % self.by_thread.len()].take(len)
    }
}
