//! One row, down all trees at once.
//!
//! The row becomes a list of integer keys, on which every split is one comparison whether it is on
//! a number or a category, and wherever it sends a missing value. All trees then take a few steps
//! together, and those that have not reached a leaf take a few more. No branch depends on a split.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::collections::BTreeMap;

use fitwright_kernel::{ordered, vectorized};

use crate::trees::Rule;
use crate::trees::ensemble::Member;

/// The trees whose steps are interleaved, so that their loads overlap.
const ABREAST: usize = 10;
/// The steps between two looks at which trees have arrived, after the first look.
const STRIDE: usize = 3;
/// Larger ensembles are not copied: their walks wait for memory however they are laid out.
const MAX_NODES: usize = 1 << 20;
/// The most words that the tables of categories may have in all.
const MAX_WORDS: usize = 1 << 22;

/// A row goes to `left + 1` if `keys[key] << shift` is above `test`, and otherwise to `left`.
///
/// A leaf is its own `left` and reads key 0, which is 0. Its `test` is free to hold its value.
#[derive(Debug, Clone, Copy)]
#[repr(align(16))]
struct FlatNode {
    test: u64,
    left: u32,
    key: u16,
    shift: u8,
}

/// The outcomes of all splits on one category, as bits that are 1 where a row goes right.
#[derive(Debug)]
struct Outcomes {
    column: usize,
    n_words: usize,
    /// The words for a missing value, for each level up to the last one listed, and for all others.
    words: Vec<u64>,
}

/// A tree on its way down.
#[derive(Debug, Clone, Copy, Default)]
struct Walker {
    node: u32,
    tree: u32,
}

#[derive(Default)]
struct Scratch {
    /// 0; each column with a missing value lowest; each with it highest; the [`Outcomes`].
    keys: Vec<u64>,
    walkers: Vec<Walker>,
    leaves: Vec<u32>,
}

#[derive(Debug)]
pub(crate) struct Flat {
    nodes: Vec<FlatNode>,
    /// Each tree at its root, and then enough copies of the first to fill the last group.
    starts: Vec<Walker>,
    outcomes: Vec<Outcomes>,
    n_keys: usize,
    /// The steps within which most rows arrive.
    first_steps: usize,
}

impl Flat {
    /// `None` if the trees are too large, or too few to repay making the keys of a row.
    pub(super) fn new(members: &[Member], n_columns: usize) -> Option<Self> {
        let n_nodes: usize = members.iter().map(|member| member.tree.n_nodes()).sum();
        if members.len() < ABREAST || n_columns > 16 * members.len() || n_nodes > MAX_NODES {
            return None;
        }
        let (mut nodes, mut starts) = (Vec::with_capacity(n_nodes), Vec::new());
        let mut categories = BTreeMap::<_, Vec<_>>::new();
        for (Member { tree, .. }, position) in members.iter().zip(0..) {
            let root = nodes.len() as u32;
            starts.push(Walker { node: root, tree: position });
            for node in tree.nodes() {
                let left = root + node.children().map_or(node, |[left, _]| left).index() as u32;
                let (test, key) = match node.split().map(|split| (split, split.rule)) {
                    None => (node.value_at(0).to_bits(), 0),
                    Some((split, Rule::AtMost(threshold))) => {
                        let copy = if split.missing_left { 0 } else { n_columns };
                        (ordered(threshold), 1 + copy + split.column)
                    }
                    Some((split, Rule::OneOf(levels))) => {
                        let of_column = categories.entry(split.column).or_default();
                        of_column.push((nodes.len(), levels, split.missing_left));
                        (u64::MAX >> 1, 0)
                    }
                };
                nodes.push(FlatNode { test, left, key: key.try_into().ok()?, shift: 0 });
            }
        }
        starts.resize(members.len().next_multiple_of(ABREAST), Walker::default());

        let (mut outcomes, mut n_keys, mut room) = (Vec::new(), 1 + 2 * n_columns, MAX_WORDS);
        for (column, splits) in categories {
            let last = splits.iter().filter_map(|(_, levels, _)| levels.last()).max();
            let n_entries = last.map_or(Some(2), |&last| (last as usize).checked_add(3))?;
            let n_words = splits.len().div_ceil(64);
            room = room.checked_sub(n_entries.checked_mul(n_words)?)?;
            let mut words = vec![u64::MAX; n_entries * n_words];
            for (number, (node, levels, missing_left)) in splits.into_iter().enumerate() {
                let (word, shift) = (number / 64, (number % 64) as u8);
                let left = levels.iter().map(|&level| level as usize + 1);
                for entry in left.chain(missing_left.then_some(0)) {
                    words[entry * n_words + word] &= !(1 << 63 >> shift);
                }
                (nodes[node].key, nodes[node].shift) = ((n_keys + word).try_into().ok()?, shift);
            }
            n_keys += n_words;
            outcomes.push(Outcomes { column, n_words, words });
        }

        // What `descend` relies on.
        let is_sound = |(at, node): (usize, &FlatNode)| match node.left as usize {
            left if left == at => node.key == 0,
            left => left + 1 < n_nodes && usize::from(node.key) < n_keys,
        };
        assert!(nodes.len() == n_nodes && nodes.iter().enumerate().all(is_sound));
        let deepest = members.iter().map(|member| member.tree.depth()).max()?;
        let first_steps = deepest.min((n_nodes / members.len()).ilog2() as usize + 1);
        Some(Self { nodes, starts, outcomes, n_keys, first_steps })
    }

    /// Adds the value of each tree for one row to `sums`. `members` are those it was made from.
    pub(super) fn accumulate(&self, members: &[Member], row: &[f64], sums: &mut [f64]) {
        thread_local!(static SCRATCH: RefCell<Scratch> = RefCell::default());
        // A thread that is ending may have lost its own.
        let mut scratch = SCRATCH.try_with(RefCell::take).unwrap_or_default();
        scratch.keys.resize(self.n_keys, 0);
        scratch.leaves.resize(members.len(), 0);
        scratch.walkers.clone_from(&self.starts);
        vectorized(
            #[inline(always)]
            || self.fill_keys(row, &mut scratch.keys),
        );
        match self.outcomes.is_empty() {
            true => self.descend::<false>(&mut scratch),
            false => vectorized(
                #[inline(always)]
                || self.descend::<true>(&mut scratch),
            ),
        }
        let value = |leaf: u32| f64::from_bits(self.nodes[leaf as usize].test);
        if let [sum] = sums {
            *sum = scratch.leaves.iter().fold(*sum, |sum, &leaf| sum + value(leaf));
        } else {
            for ((Member { tree, output }, &leaf), root) in
                members.iter().zip(&scratch.leaves).zip(&self.starts)
            {
                tree.at((leaf - root.node) as usize).add_value_to(&mut sums[*output..]);
            }
        }
        _ = SCRATCH.try_with(|kept| kept.replace(scratch));
    }

    #[inline(always)]
    fn fill_keys(&self, row: &[f64], keys: &mut [u64]) {
        let (lowest, rest) = keys[1..].split_at_mut(row.len());
        let (highest, mut rest) = rest.split_at_mut(row.len());
        for ((lowest, highest), &value) in lowest.iter_mut().zip(highest).zip(row) {
            *lowest = ordered(value);
            *highest = if value.is_nan() { u64::MAX } else { *lowest };
        }
        for Outcomes { column, n_words, words } in &self.outcomes {
            let entry = super::listed_entry(row[*column], words.len() / n_words);
            let own;
            (own, rest) = rest.split_at_mut(*n_words);
            own.copy_from_slice(&words[entry * n_words..][..*n_words]);
        }
    }

    /// Takes the walkers from their roots to their leaves.
    #[inline(always)]
    fn descend<const SHIFTS: bool>(&self, Scratch { keys, walkers, leaves }: &mut Scratch) {
        let (nodes, keys, walkers) = (&self.nodes[..], &keys[..], &mut walkers[..]);
        assert!(keys.len() == self.n_keys && keys[0] == 0);
        let next = |at: usize| {
            // SAFETY: `at` is a root or came from here. `new` checked that a split's children and
            // key are in range, and that a leaf reads key 0, which is above no test: it stays.
            let (node, key) = unsafe {
                let node = nodes.get_unchecked(at);
                (node, *keys.get_unchecked(usize::from(node.key)))
            };
            let key = if SHIFTS { key.wrapping_shl(node.shift.into()) } else { key };
            node.left as usize + usize::from(key > node.test)
        };
        let (mut n_walking, mut n_steps) = (leaves.len(), self.first_steps);
        while n_walking > 0 {
            // Stale walkers fill up the last group, and are not read again.
            for group in &mut walkers.as_chunks_mut::<ABREAST>().0[..n_walking.div_ceil(ABREAST)] {
                let mut places = [0; ABREAST];
                (0..ABREAST).for_each(|at| places[at] = group[at].node as usize);
                for _ in 0..n_steps {
                    for place in &mut places {
                        *place = next(*place);
                    }
                }
                (0..ABREAST).for_each(|at| group[at].node = places[at] as u32);
            }
            let mut kept = 0;
            for at in 0..n_walking {
                let walker = walkers[at];
                leaves[walker.tree as usize] = walker.node;
                walkers[kept] = walker;
                kept += usize::from(nodes[walker.node as usize].left != walker.node);
            }
            (n_walking, n_steps) = (kept, STRIDE);
        }
    }
}
