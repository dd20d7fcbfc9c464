//! Which rows are in which node.
//!
//! The rows are cut into shards that one thread can divide alone, and a node has a [`RowSet`] of
//! each. No result depends on where the cuts are.

use super::binned_matrix::Column;
use super::partition::Span;
use crate::keyed_random::keyed_bits;
use crate::objective::Role;
use crate::threads;

/// Rows are numbered within their shard, in 16 bits.
const LARGEST_SHARD: usize = 1 << 16;
const SMALLEST_SHARD: usize = 1 << 13;
/// Sorted rows leave a node's row sets unequal, so each thread needs several shards.
const SHARDS_PER_THREAD: usize = 4;

/// The rows that a tree learns from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bag<'a> {
    /// The role of each row, unless all are training rows.
    pub(crate) roles: Option<&'a [Role]>,
    /// The number of each row among those of all workers, if that is not its position.
    pub(crate) numbers: Option<&'a [u32]>,
    /// The chance that each training row is drawn.
    pub(crate) share: f64,
    pub(crate) key: u64,
}

/// A node's rows within one shard, in ascending order.
#[derive(Debug, Default)]
pub(super) struct RowSet<'a> {
    /// The first row of the shard.
    pub(super) first: usize,
    pub(super) bag: Span<'a>,
    /// The rows outside the bag, which follow the splits to get their scores.
    pub(super) others: Span<'a>,
}

impl<'a> RowSet<'a> {
    pub(super) fn len(&self) -> usize {
        self.bag.rows().len() + self.others.rows().len()
    }

    /// The rows that go left, and those that go right.
    pub(super) fn divide(self, codes: Column<'_>, route: &[bool]) -> [Self; 2] {
        let Self { first, bag, others } = self;
        let (bag, others) = (bag.divide(codes, first, route), others.divide(codes, first, route));
        [Self { first, bag: bag.0, others: others.0 }, Self { first, bag: bag.1, others: others.1 }]
    }
}

/// Room for the row numbers of all nodes of a tree.
#[derive(Debug)]
pub(super) struct Shards {
    rows: Vec<u16>,
    spare: Vec<u16>,
    pub(super) size: usize,
}

impl Shards {
    pub(super) fn new(n_rows: usize) -> Self {
        // The shards last for the whole fit, whose budget grows as others end.
        let threads = (2 * fitwright_core::thread_budget()).min(rayon::current_num_threads());
        let fewest = n_rows.div_ceil(LARGEST_SHARD);
        let wanted = n_rows.div_ceil(SMALLEST_SHARD).min(SHARDS_PER_THREAD * threads);
        let count = if threads == 1 || wanted <= 1 {
            fewest
        } else {
            fewest.max(wanted).next_multiple_of(threads.min(wanted))
        };
        let size = n_rows.div_ceil(count.max(1)).max(1);
        Self { rows: vec![0; n_rows], spare: vec![0; n_rows], size }
    }

    /// The row sets of a root.
    pub(super) fn root(&mut self, bag: Bag<'_>) -> Vec<RowSet<'_>> {
        let (n_rows, size) = (self.rows.len(), self.size);
        let takes_all = bag.share >= 1.0 && bag.roles.is_none();
        let limit = (bag.share * u64::MAX as f64) as u64;
        let shards = self.rows.chunks_mut(size).zip(self.spare.chunks_mut(size)).enumerate();
        let work = if takes_all { n_rows / 16 } else { 4 * n_rows };
        threads::map(work, shards, |(shard, (rows, spare))| {
            let (first, all) = (shard * size, Span::counting(rows, spare));
            let is_training =
                |row: usize| bag.roles.is_none_or(|all| all[first + row] == Role::Training);
            let is_drawn = |number: usize| keyed_bits(bag.key, number) <= limit;
            let (bag, others) = match bag.numbers {
                _ if takes_all => (all, Span::default()),
                _ if bag.share >= 1.0 => all.divide_by(is_training),
                None => all.divide_by(|row| is_training(row) & is_drawn(first + row)),
                Some(numbers) => {
                    all.divide_by(|row| is_training(row) & is_drawn(numbers[first + row] as usize))
                }
            };
            RowSet { first, bag, others }
        })
    }
}
