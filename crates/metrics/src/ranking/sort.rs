//! Sorting rows by score in two passes: deal them into buckets that fit the cache, then sort each
//! bucket by counting. Every boundary follows from the data, never from the number of threads.

use std::ops::Range;

use fitwright_core::{Result, bail};
use fitwright_kernel::prefetch;
use rayon::prelude::*;

use super::Contest;
use super::entry::{Entry, rank_bits};

/// Rows that one task deals.
const CHUNK: usize = 1 << 18;
/// Rows that a bucket should hold, unless that makes more than `MAX_BUCKETS`.
const BUCKET: usize = 1 << 13;
const MAX_BUCKETS: usize = 1 << 12;
/// Scores that are looked at to plan each bucket.
const SAMPLES: usize = 32;
/// The number of binades: runs of floats with one sign and exponent.
const BINADES: usize = 1 << 12;

/// The results of `visit(entries, whether their scores are negative)` on consecutive runs of the
/// rows in ascending order of score. No tie spans two runs.
pub(super) fn map_sorted<E: Entry, R: Send>(
    contest: &Contest<'_>,
    visit: impl Fn(&[E], bool) -> R + Sync,
) -> Result<Vec<R>> {
    let plan = Plan::new(contest.scores);
    let chunks = contest.rows.map_blocks(CHUNK, |rows| Dealt::<E>::new(contest, rows, &plan));
    let chunks = chunks.into_iter().collect::<Result<Vec<_>>>()?;
    let sort = |sorter: &mut Sorter<E>, bucket: usize| {
        sorter.entries.clear();
        chunks.iter().for_each(|chunk| sorter.entries.extend_from_slice(chunk.bucket(bucket)));
        visit(sorter.sort(), bucket < plan.first_positive)
    };
    let buckets = (0..plan.n_buckets).into_par_iter().with_min_len(4);
    Ok(buckets.map_init(Sorter::default, sort).collect())
}

/// A map from score to bucket that keeps the order. Each binade is cut evenly into as many
/// buckets as its share of a sample calls for, and sparse binades share one.
struct Plan {
    /// The first bucket of each binade, and how many it is cut into.
    binades: Box<[(u16, u16); BINADES]>,
    first_positive: usize,
    n_buckets: usize,
}

impl Plan {
    fn new(scores: &[f64]) -> Self {
        let mut binades = Box::new([(0, 0); BINADES]);
        let n_samples = (scores.len() / BUCKET).min(MAX_BUCKETS) * SAMPLES;
        if n_samples == 0 {
            binades[BINADES / 2..].fill((1, 0));
            return Self { binades, first_positive: 1, n_buckets: 2 };
        }
        let mut counts = vec![0; BINADES];
        // An odd stride does not keep step with classes that alternate.
        for &score in scores.iter().step_by((scores.len() / n_samples) | 1) {
            counts[(rank_bits(score) >> 52) as usize] += 1;
        }
        let (mut bucket, mut filled) = (0, 0);
        for (binade, count) in counts.into_iter().enumerate() {
            let cuts = (count / SAMPLES) as u16;
            if filled >= SAMPLES || cuts > 0 || binade == BINADES / 2 {
                (bucket, filled) = (bucket + 1, 0);
            }
            binades[binade] = (bucket, cuts);
            (bucket, filled) = (bucket + cuts.saturating_sub(1), filled + count);
        }
        let first_positive = binades[BINADES / 2].0.into();
        Self { binades, first_positive, n_buckets: usize::from(bucket) + 1 }
    }

    #[inline]
    fn bucket(&self, score: f64) -> usize {
        let bits = rank_bits(score);
        let (first, cuts) = self.binades[(bits >> 52) as usize];
        usize::from(first) + ((u64::from((bits >> 20) as u32) * u64::from(cuts)) >> 32) as usize
    }
}

/// One chunk of rows, in order of bucket.
struct Dealt<E> {
    entries: Vec<E>,
    starts: Vec<u32>,
}

impl<E: Entry> Dealt<E> {
    fn new(contest: &Contest<'_>, range: Range<usize>, plan: &Plan) -> Result<Self> {
        let (scores, is_positive) =
            (&contest.scores[range.clone()], &contest.is_positive[range.clone()]);
        let weights = contest.rows.weights.map(|weights| &weights[range.clone()]);
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        // Absent rows go to a last bucket that nothing reads.
        let bucket =
            |row, score| if weight(row) > 0.0 { plan.bucket(score) } else { plan.n_buckets };
        let mut starts = vec![0_u32; plan.n_buckets + 2];
        let mut any_nan = false;
        for (row, &score) in scores.iter().enumerate() {
            starts[bucket(row, score) + 1] += 1;
            any_nan |= score.is_nan();
        }
        if any_nan
            && let Some(row) = (0..scores.len()).find(|&r| scores[r].is_nan() && weight(r) > 0.0)
        {
            bail!(Data, "scores cannot be NaN, but the score in row {} is", range.start + row);
        }
        counts_to_starts(&mut starts[1..]);
        let mut entries = vec![E::default(); scores.len()];
        // Weights near their shares have products that neither overflow nor vanish, and a power of
        // two keeps whole weights exact.
        let scale = 0.5_f64.powi(contest.rows.total.log2().clamp(-1000.0, 1000.0) as i32);
        for (row, (&score, &is_positive)) in scores.iter().zip(is_positive).enumerate() {
            let next = &mut starts[bucket(row, score) + 1];
            entries[*next as usize] = E::new(score, is_positive, weight(row) * scale);
            // The processor cannot foresee so many streams of writes.
            prefetch(entries.as_ptr().wrapping_add(*next as usize).wrapping_byte_add(64));
            *next += 1;
        }
        Ok(Self { entries, starts })
    }

    fn bucket(&self, bucket: usize) -> &[E] {
        &self.entries[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
    }
}

/// Replaces each count by the sum of those before it, and gives the largest count.
fn counts_to_starts(counts: &mut [u32]) -> u32 {
    let (mut sum, mut largest) = (0, 0);
    for count in counts {
        largest = largest.max(*count);
        sum += std::mem::replace(count, sum);
    }
    largest
}

/// The entries of one bucket, and scratch space.
#[derive(Default)]
struct Sorter<E> {
    entries: Vec<E>,
    sorted: Vec<E>,
    ends: Vec<u32>,
}

impl<E: Entry> Sorter<E> {
    /// Entries of one cell that are left to insertion.
    const FEW: u32 = 16;

    fn sort(&mut self) -> &[E] {
        let Self { entries, sorted, ends } = self;
        if entries.len() > 64 * BUCKET {
            // The scores crowd into a sliver of one binade, or are mostly ties.
            entries.par_sort_unstable_by_key(|entry| entry.key());
            return entries;
        }
        let span = |(low, high): (u64, u64), e: &E| (low.min(e.key()), high.max(e.key()));
        let (low, high) = entries.iter().fold((u64::MAX, 0), span);
        if low >= high {
            return entries;
        }
        // One or two cells for each entry leave few entries out of order.
        let shift = (high - low).ilog2().saturating_sub(entries.len().ilog2() + 1);
        let cell = |entry: &E| ((entry.key() - low) >> shift) as usize;
        ends.clear();
        ends.resize(((high - low) >> shift) as usize + 1, 0);
        entries.iter().for_each(|entry| ends[cell(entry)] += 1);
        let largest = counts_to_starts(ends);
        sorted.resize(entries.len(), E::default());
        for entry in entries.iter() {
            let end = &mut ends[cell(entry)];
            sorted[*end as usize] = *entry;
            *end += 1;
        }
        if largest > Self::FEW {
            let mut start = 0;
            for &end in ends.iter() {
                if end - start > Self::FEW {
                    sorted[start as usize..end as usize].sort_unstable_by_key(|entry| entry.key());
                }
                start = end;
            }
        }
        insertion_sort(sorted);
        sorted
    }
}

/// Sorts entries that are nearly in order. The commonest repair, a swap of neighbours, takes no
/// branch.
fn insertion_sort<E: Entry>(entries: &mut [E]) {
    use std::hint::select_unpredictable as select;
    let mut largest = entries[0];
    for at in 1..entries.len() {
        let entry = entries[at];
        let is_less = entry.key() < largest.key();
        let less = select(is_less, entry, largest);
        largest = select(is_less, largest, entry);
        let mut slot = at - 1;
        while slot > 0 && entries[slot - 1].key() > less.key() {
            entries[slot] = entries[slot - 1];
            slot -= 1;
        }
        entries[slot] = less;
    }
    entries[entries.len() - 1] = largest;
}
