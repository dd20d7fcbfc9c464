//! A block of rows as lanes of bytes, on which every split is one comparison.
//!
//! A number becomes its rank among the thresholds on its column. A level becomes a bit for each
//! of eight category splits.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::{Features, Float, Matrix, SparseRows};
use ndarray::{ArrayView2, s};

use super::sweep::BLOCK;
use crate::trees::{Rule, Split};
use fitwright_kernel::ordered;

/// One byte for each row of a block.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lane(pub(super) [u8; BLOCK]);

/// A row goes right if its byte in `lane`, under `mask`, is greater than `above`.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Test {
    pub(super) lane: u32,
    pub(super) mask: u8,
    pub(super) above: u8,
}

/// Ranks go up to this many thresholds, and the byte after them marks a missing value.
const PER_RANKER: usize = 254;
const MISSING: u8 = u8::MAX;
/// The most bytes of tables that an encoder may have.
const MAX_TABLES: usize = 1 << 26;

/// Fills two lanes: missing values are above every rank in the first, and 0 in the second.
#[derive(Debug)]
struct Ranker {
    column: usize,
    depth: u32,
    /// A search tree of [`ordered`] thresholds, in which the children of `i` are `2i` and `2i + 1`.
    thresholds: [u64; 256],
}

/// Fills a lane for each eight splits on a category.
#[derive(Debug)]
struct Lookup {
    column: usize,
    /// The entries in each table: missing, each level up to the last one listed, and all others.
    n_entries: usize,
    tables: Vec<u8>,
}

#[derive(Debug, Default)]
pub(super) struct Encoder {
    rankers: Vec<Ranker>,
    /// For each column, the first of its rankers; and then their number.
    first_ranker: Vec<u32>,
    lookups: Vec<Lookup>,
    n_lanes: usize,
}

impl Encoder {
    /// The encoder for these splits and the test for each, unless its tables would be too large.
    pub(super) fn new(splits: &[Split<'_>]) -> Option<(Self, Vec<Test>)> {
        let (mut numeric, mut categories) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for (at, split) in splits.iter().enumerate() {
            match split.rule {
                Rule::AtMost(threshold) => numeric.push((split.column, ordered(threshold), at)),
                Rule::OneOf(levels) => {
                    categories.entry(split.column).or_default().push((at, levels))
                }
            }
        }
        let (mut encoder, mut tests) = (Self::default(), vec![Test::default(); splits.len()]);
        numeric.sort_unstable();
        let mut n_bytes = numeric.last().map_or(0, |last| 4 * last.0);
        for of_column in numeric.chunk_by(|a, b| a.0 == b.0) {
            let distinct: Vec<_> = of_column.chunk_by(|a, b| a.1 == b.1).collect();
            for chunk in distinct.chunks(PER_RANKER) {
                n_bytes = Some(n_bytes + size_of::<Ranker>()).filter(|&n| n <= MAX_TABLES)?;
                for (rank, &(.., at)) in
                    (0..).zip(chunk).flat_map(|(r, s)| s.iter().map(move |s| (r, s)))
                {
                    let lane = (encoder.n_lanes + usize::from(splits[at].missing_left)) as u32;
                    tests[at] = Test { lane, mask: u8::MAX, above: rank };
                }
                encoder.add_ranker(of_column[0].0, chunk.iter().map(|same| same[0].1));
            }
        }
        encoder.first_ranker.push(encoder.rankers.len() as u32);
        for (column, of_column) in categories {
            let listed = of_column.iter().filter_map(|(_, levels)| levels.last());
            let n_entries = listed.max().map_or(0, |&last| last as usize + 1) + 2;
            let n_tables = of_column.len().div_ceil(8);
            n_bytes = Some(n_bytes + n_tables * n_entries).filter(|&n| n <= MAX_TABLES)?;
            let mut tables = vec![u8::MAX; n_tables * n_entries];
            for (number, (at, levels)) in of_column.into_iter().enumerate() {
                let (table, mask) = (&mut tables[number / 8 * n_entries..], 1 << (number % 8));
                let left = levels.iter().map(|&level| level as usize + 1);
                left.chain(splits[at].missing_left.then_some(0)).for_each(|e| table[e] &= !mask);
                tests[at] = Test { lane: (encoder.n_lanes + number / 8) as u32, mask, above: 0 };
            }
            encoder.n_lanes += n_tables;
            encoder.lookups.push(Lookup { column, n_entries, tables });
        }
        Some((encoder, tests))
    }

    fn add_ranker(&mut self, column: usize, sorted: impl ExactSizeIterator<Item = u64>) {
        let depth = (sorted.len().ilog2() + 1).next_multiple_of(2);
        let mut thresholds = [u64::MAX; 256];
        for (place, threshold) in (1_usize..).zip(sorted) {
            thresholds[(place | 1 << depth) >> (place.trailing_zeros() + 1)] = threshold;
        }
        self.first_ranker.resize(column + 1, self.rankers.len() as u32);
        self.rankers.push(Ranker { column, depth, thresholds });
        self.n_lanes += 2;
    }

    pub(super) fn has_categories(&self) -> bool {
        !self.lookups.is_empty()
    }

    /// Roughly the processor cycles that encoding takes for each row, if it can be done.
    pub(super) fn cost(&self, x: &Features<'_>) -> Option<usize> {
        match x.matrix() {
            Matrix::Sparse(_) if self.has_categories() => None,
            Matrix::Sparse(x) => Some(self.n_lanes / 16 + 16 * x.values().len() / x.n_rows()),
            _ => Some(4 * self.rankers.len() + self.n_lanes),
        }
    }

    pub(super) fn lanes(&self) -> Vec<Lane> {
        vec![Lane([0; BLOCK]); self.n_lanes]
    }

    /// Encodes up to a block of rows. The bytes beyond them are arbitrary.
    #[inline(always)]
    pub(super) fn encode(&self, x: &Features<'_>, rows: Range<usize>, lanes: &mut [Lane]) {
        match x.matrix() {
            Matrix::F32(x) => self.encode_dense(x.slice(s![rows, ..]), lanes),
            Matrix::F64(x) => self.encode_dense(x.slice(s![rows, ..]), lanes),
            Matrix::Sparse(x) => self.encode_sparse(x, rows, lanes),
        }
    }

    #[inline(always)]
    fn encode_dense<F: Float>(&self, x: ArrayView2<'_, F>, lanes: &mut [Lane]) {
        let (ranked, looked_up) = lanes.split_at_mut(2 * self.rankers.len());
        let mut values = [F::default(); BLOCK];
        for (ranker, [high, low]) in self.rankers.iter().zip(ranked.as_chunks_mut().0) {
            ndarray::aview_mut1(&mut values[..x.nrows()]).assign(&x.column(ranker.column));
            let mut keys = [0; BLOCK];
            keys.iter_mut().zip(&values).for_each(|(key, &value)| *key = ordered(value.into()));
            ranker.rank_all(&keys, &mut high.0);
            for ((high, low), &value) in high.0.iter_mut().zip(&mut low.0).zip(&values) {
                [*high, *low] = with_missing(*high, value.into());
            }
        }
        let mut lanes = looked_up.iter_mut();
        for Lookup { column, n_entries, tables } in &self.lookups {
            let mut entries = [0; BLOCK];
            for (entry, &value) in entries.iter_mut().zip(x.column(*column)) {
                let listed = (value.into() as u32).min(*n_entries as u32 - 2) + 1;
                *entry = if value.into().is_nan() { 0 } else { listed };
            }
            for (table, lane) in tables.chunks_exact(*n_entries).zip(&mut lanes) {
                lane.0.iter_mut().zip(&entries).for_each(|(to, &e)| *to = table[e as usize]);
            }
        }
    }

    fn encode_sparse(&self, x: &SparseRows<'_>, rows: Range<usize>, lanes: &mut [Lane]) {
        let lanes = lanes.as_chunks_mut::<2>().0;
        for (ranker, both) in self.rankers.iter().zip(&mut *lanes) {
            both.fill(Lane([ranker.rank(0.0); BLOCK]));
        }
        for (place, (columns, values)) in rows.map(|row| x.row(row)).enumerate() {
            for (&column, &value) in columns.iter().zip(values) {
                let Some(&[first, end, ..]) = self.first_ranker.get(column as usize..) else {
                    break;
                };
                let own = first as usize..end as usize;
                for (ranker, [high, low]) in self.rankers[own.clone()].iter().zip(&mut lanes[own]) {
                    [high.0[place], low.0[place]] = with_missing(ranker.rank(value), value);
                }
            }
        }
    }
}

impl Ranker {
    /// The number of thresholds below a value.
    #[inline]
    fn rank(&self, value: f64) -> u8 {
        let key = ordered(value);
        let step = |at: usize, _| 2 * at + usize::from(self.thresholds[at % 256] < key);
        ((0..self.depth).fold(1, step) - (1 << self.depth)) as u8
    }

    fn rank_all(&self, keys: &[u64; BLOCK], ranks: &mut [u8; BLOCK]) {
        match self.depth {
            2 => self.search::<2>(keys, ranks),
            4 => self.search::<4>(keys, ranks),
            6 => self.search::<6>(keys, ranks),
            _ => self.search::<8>(keys, ranks),
        }
    }

    /// Eight searches keep step, so that each waits less for its loads.
    #[inline(never)]
    fn search<const DEPTH: u32>(&self, keys: &[u64; BLOCK], ranks: &mut [u8; BLOCK]) {
        for (keys, ranks) in keys.as_chunks::<8>().0.iter().zip(ranks.as_chunks_mut::<8>().0) {
            let mut places = [1; 8];
            for _ in 0..DEPTH {
                for (at, &key) in places.iter_mut().zip(keys) {
                    *at = 2 * *at + usize::from(self.thresholds[*at] < key);
                }
            }
            *ranks = places.map(|at| (at - (1 << DEPTH)) as u8);
        }
    }
}

#[inline(always)]
fn with_missing(rank: u8, value: f64) -> [u8; 2] {
    if value.is_nan() { [MISSING, 0] } else { [rank, rank] }
}
