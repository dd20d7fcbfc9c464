//! The one operation that workers do together, and those that are built from it.

use std::fmt;
use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, ErrorKind, Result, check_memory, ensure};

/// Replaces bytes, which are little-endian 64-bit integers, by their sums over all workers. The
/// sums wrap around, so they may be added in any order.
///
/// All workers call it equally often and with equal lengths, each on the thread that started its
/// fit. Once any worker's fit has ended, it must fail on the others instead of waiting.
pub type AllReduce<'a> = dyn Fn(&mut [u8]) -> Result<()> + Sync + 'a;

/// All who fit one model together, as one of them sees them.
///
/// ```
/// use fitwright_core::partitioned::Workers;
///
/// let totals = Workers::on_threads(3, |workers| {
///     let mut numbers = [1, workers.index() as u64];
///     workers.sum(&mut numbers).map(|()| numbers)
/// })?;
/// assert_eq!(totals, [[3, 3]; 3]);
/// # Ok::<(), fitwright_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Workers<'a> {
    index: usize,
    count: usize,
    all_reduce: &'a AllReduce<'a>,
}

impl<'a> Workers<'a> {
    /// One worker, which holds all partitions.
    pub const ALONE: Workers<'static> = Workers { index: 0, count: 1, all_reduce: &|_| Ok(()) };

    /// Worker number `index` of `count`, from 0.
    pub fn new(index: usize, count: usize, all_reduce: &'a AllReduce<'a>) -> Result<Self> {
        ensure!(index < count, Setting, "there is no worker {index} among {count}");
        Ok(Self { index, count, all_reduce })
    }

    /// This worker's number.
    pub fn index(self) -> usize {
        self.index
    }

    /// How many workers there are.
    pub fn count(self) -> usize {
        self.count
    }

    /// This worker's run of so many jobs. The runs of all workers follow each other in order.
    pub fn share_of(self, n_jobs: usize) -> Range<usize> {
        let start = |index: usize| (n_jobs as u128 * index as u128).div_ceil(self.count as u128);
        start(self.index) as usize..start(self.index + 1) as usize
    }

    /// Whether there is no other worker.
    #[inline]
    pub fn is_alone(self) -> bool {
        self.count == 1
    }

    /// Replaces each number by its wrapping sum over all workers.
    #[inline]
    pub fn sum(self, numbers: &mut [u64]) -> Result<()> {
        if self.is_alone() || numbers.is_empty() {
            return Ok(());
        }
        numbers.iter_mut().for_each(|number| *number = number.to_le());
        (self.all_reduce)(bytemuck::cast_slice_mut(numbers))?;
        numbers.iter_mut().for_each(|number| *number = u64::from_le(*number));
        Ok(())
    }

    /// Replaces each number by its sum over all workers. Every worker adds the same terms in the
    /// same order, so all get the same bits. Each sends 8 bytes a number for every worker.
    pub fn sum_f64(self, numbers: &mut [f64]) -> Result<()> {
        const MOST_GATHERED: usize = 1 << 20;
        if self.is_alone() {
            return Ok(());
        }
        for numbers in numbers.chunks_mut(MOST_GATHERED.div_ceil(self.count)) {
            let all = self.gather_numbers(bytemuck::cast_slice(numbers))?;
            numbers.fill(0.0);
            for theirs in all.chunks(numbers.len()) {
                numbers
                    .iter_mut()
                    .zip(theirs)
                    .for_each(|(sum, &term)| *sum += f64::from_bits(term));
            }
        }
        Ok(())
    }

    /// Replaces each number by its greatest value on any worker.
    pub fn max(self, numbers: &mut [u64]) -> Result<()> {
        for theirs in self.gather_numbers(numbers)?.chunks(numbers.len().max(1)) {
            numbers.iter_mut().zip(theirs).for_each(|(own, &other)| *own = other.max(*own));
        }
        Ok(())
    }

    /// The lists of all workers, which are equally long, end to end.
    pub fn gather_numbers(self, own: &[u64]) -> Result<Vec<u64>> {
        let mut all = vec![0; own.len() * self.count];
        all[self.index * own.len()..][..own.len()].copy_from_slice(own);
        self.sum(&mut all).map(|()| all)
    }

    /// The message of each worker, in their order.
    pub fn gather<M: Serialize + DeserializeOwned>(self, own: M) -> Result<Vec<M>> {
        if self.is_alone() {
            return Ok(vec![own]);
        }
        let bytes = rmp_serde::to_vec_named(&own).map_err(|e| Error::wrap(ErrorKind::Format, e))?;
        let lengths = self.gather_numbers(&[bytes.len() as u64])?;
        let total = |lengths: &[u64]| lengths.iter().fold(0, |sum: u64, &n| sum.saturating_add(n));
        let (start, end) = (total(&lengths[..self.index]) as usize, total(&lengths) as usize);
        check_memory::<u8>("the messages of all workers", &[end])?;
        let mut all = vec![0; end.next_multiple_of(8)];
        all[start..][..bytes.len()].copy_from_slice(&bytes);
        (self.all_reduce)(&mut all)?;
        let mut rest = &all[..];
        let read = |&length: &u64| {
            let message = rest.split_off(..length as usize).unwrap_or_default();
            rmp_serde::from_slice(message).map_err(|e| Error::wrap(ErrorKind::Format, e))
        };
        lengths.iter().map(read).collect()
    }
}

impl fmt::Debug for Workers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "worker {} of {}", self.index, self.count)
    }
}
