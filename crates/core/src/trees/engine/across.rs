//! One row across many small trees, with a tree in each byte of a vector.
//!
//! This is the [sweep](super::sweep) turned on its side. Each tree holds the first leaf that the
//! row can still reach, and a step takes one split of every tree. The row's numbers become ranks
//! among the thresholds, few enough to stay in registers, from which a shuffle picks each tree's.
//! Where a level or a missing value goes right, a table has a bit for that step and tree.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::collections::BTreeMap;

use bytemuck::{cast, cast_slice, cast_slice_mut};
use fitwright_kernel::{ordered, vectorized};

use super::sweep::{MAX_LEAVES, first_leaves};
use crate::trees::Rule;
use crate::trees::ensemble::Member;

/// The trees that are swept together, and the most ranks that a shuffle picks from.
const WIDTH: usize = 128;
/// A rank is a byte.
const PER_RANKER: usize = 255;
/// The most bytes of steps, and of tables of bits.
const MAX_BYTES: usize = 1 << 25;

type Bytes = [u8; WIDTH];

/// One split of each tree. A tree that holds leaf `from` moves to `to` if the row's rank number
/// `ranker` is greater than `above`, or if its bit is set.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Step {
    ranker: Bytes,
    above: Bytes,
    from: Bytes,
    to: Bytes,
}

/// Counts the thresholds of a column that are below a value, sixteen at a time. NaN has rank 0.
#[derive(Debug)]
struct Ranker {
    column: usize,
    /// The last of each run.
    ends: [f64; 16],
    runs: [[f64; 16]; 16],
    /// For each step, the trees in which a missing value goes right.
    missing: Vec<u128>,
}

#[derive(Debug)]
struct Category {
    column: usize,
    n_entries: usize,
    /// For a missing value, each level up to the last one listed, and all others: for each step,
    /// the trees in which it goes right.
    bits: Vec<u128>,
}

#[derive(Debug, Clone, Copy)]
enum Kernel {
    Avx2,
    Avx512,
}

#[derive(Debug)]
pub(crate) struct Across {
    kernel: Kernel,
    rankers: Vec<Ranker>,
    categories: Vec<Category>,
    steps: Vec<Step>,
    /// Where the steps of each block of trees start, and then their number.
    blocks: Vec<usize>,
    /// Where each tree's leaves start in the next two.
    first_leaves: Vec<usize>,
    values: Vec<f64>,
    nodes: Vec<u16>,
}

impl Across {
    /// `None` unless the processor has the shuffles, and a walk would take longer.
    pub(super) fn new(members: &[Member]) -> Option<Self> {
        let kernel = Kernel::available().last()?;
        let mut blocks = vec![0];
        for block in members.chunks(WIDTH) {
            let most = block.iter().map(|member| member.tree.n_leaves()).max();
            blocks.push(blocks.last()? + most.filter(|&most| most <= MAX_LEAVES)? - 1);
        }
        let n_steps =
            Some(*blocks.last()?).filter(|n| (1..MAX_BYTES / size_of::<Step>()).contains(n))?;
        let idle =
            Step { ranker: [0; WIDTH], above: [u8::MAX; WIDTH], from: [0; WIDTH], to: [0; WIDTH] };
        let mut this = Self {
            kernel,
            rankers: Vec::new(),
            categories: Vec::new(),
            steps: vec![idle; n_steps],
            blocks,
            first_leaves: Vec::new(),
            values: Vec::new(),
            nodes: Vec::new(),
        };
        let mut by_column = BTreeMap::<usize, (Vec<_>, Vec<_>)>::new();
        for (position, Member { tree, .. }) in members.iter().enumerate() {
            let (start, firsts) = (this.values.len(), first_leaves(tree));
            let (mut step, lane) = (this.blocks[position / WIDTH], position % WIDTH);
            this.first_leaves.push(start);
            this.values.resize(start + tree.n_leaves(), 0.0);
            this.nodes.resize(start + tree.n_leaves(), 0);
            for (node, &from) in tree.nodes().zip(&firsts) {
                let Some((split, [_, right])) = node.split().zip(node.children()) else {
                    this.values[start + usize::from(from)] = node.value_at(0);
                    this.nodes[start + usize::from(from)] = node.index() as u16;
                    continue;
                };
                (this.steps[step].from[lane], this.steps[step].to[lane]) =
                    (from, firsts[right.index()]);
                let (numeric, listed) = by_column.entry(split.column).or_default();
                let place = Place { step, lane, missing_left: split.missing_left };
                match split.rule {
                    Rule::AtMost(threshold) => numeric.push((threshold, place)),
                    Rule::OneOf(levels) => listed.push((levels, place)),
                }
                step += 1;
            }
        }
        let mut room = MAX_BYTES / size_of::<u128>() / n_steps;
        for (column, (numeric, listed)) in by_column {
            this.add_rankers(column, numeric)?;
            if !listed.is_empty() {
                let last = listed.iter().filter_map(|(levels, _)| levels.last()).max();
                let n_entries = last.map_or(0, |&last| last as usize + 1) + 2;
                room = room.checked_sub(n_entries)?;
                this.categories.push(Category::new(column, n_entries, n_steps, &listed));
            }
        }
        // Rough counts of processor cycles.
        let per_step = match kernel {
            Kernel::Avx2 => 8 + 4 * this.rankers.len().div_ceil(16),
            Kernel::Avx512 => 8,
        };
        let sweeping = 12 * this.rankers.len() + n_steps * (per_step + this.categories.len() / 2);
        let walk = |member: &Member| 3 * (member.tree.n_leaves().ilog2() as usize + 2);
        (sweeping < members.iter().map(walk).sum()).then_some(this)
    }

    fn add_rankers(&mut self, column: usize, mut splits: Vec<(f64, Place)>) -> Option<()> {
        splits.sort_unstable_by_key(|(threshold, _)| ordered(*threshold));
        let distinct: Vec<_> = splits.chunk_by(|a, b| a.0 == b.0).collect();
        for chunk in distinct.chunks(PER_RANKER) {
            let ranker = Some(self.rankers.len()).filter(|&count| count < WIDTH)? as u8;
            let (mut runs, mut missing) = ([[f64::INFINITY; 16]; 16], vec![0; self.steps.len()]);
            for (rank, same) in chunk.iter().enumerate() {
                runs[rank / 16][rank % 16] = same[0].0;
                for &(_, Place { step, lane, missing_left }) in *same {
                    (self.steps[step].ranker[lane], self.steps[step].above[lane]) =
                        (ranker, rank as u8);
                    missing[step] |= u128::from(!missing_left) << lane;
                }
            }
            self.rankers.push(Ranker { column, ends: runs.map(|run| run[15]), runs, missing });
        }
        Some(())
    }

    /// Adds the value of each tree for one row to `sums`. `members` are those it was made from.
    pub(super) fn accumulate(&self, members: &[Member], row: &[f64], sums: &mut [f64]) {
        vectorized(
            #[inline(always)]
            || {
                let (mut ranks, mut is_complete) = ([0; WIDTH], true);
                for (rank, Ranker { column, ends, runs, .. }) in ranks.iter_mut().zip(&self.rankers)
                {
                    let value = row[*column];
                    let run = count_below(ends, value) % 16;
                    *rank = (16 * run + count_below(&runs[run], value)) as u8;
                    is_complete &= !value.is_nan();
                }
                let trees = members.chunks(WIDTH).zip(self.first_leaves.chunks(WIDTH));
                for ((members, starts), ends) in trees.zip(self.blocks.windows(2)) {
                    let steps = &self.steps[ends[0]..ends[1]];
                    let leaves = if is_complete && self.categories.is_empty() {
                        self.kernel.sweep(steps, &ranks, self.rankers.len(), &[0; MAX_LEAVES])
                    } else {
                        let mut bits = [0; MAX_LEAVES];
                        self.set_bits(row, ends[0], &mut bits[..steps.len()]);
                        self.kernel.sweep(steps, &ranks, self.rankers.len(), &bits)
                    };
                    let leaves =
                        starts.iter().zip(&leaves).map(|(start, &leaf)| start + usize::from(leaf));
                    if let [sum] = sums {
                        *sum = leaves.fold(*sum, |sum, leaf| sum + self.values[leaf]);
                    } else {
                        for (Member { tree, output }, leaf) in members.iter().zip(leaves) {
                            tree.at(self.nodes[leaf].into()).add_value_to(&mut sums[*output..]);
                        }
                    }
                }
            },
        );
    }

    /// For each step from `first` on, the trees in which a level or missing value goes right.
    #[inline(always)]
    fn set_bits(&self, row: &[f64], first: usize, bits: &mut [u128]) {
        // Loops over `u128` do not become vector code.
        let halves: &mut [u64] = cast_slice_mut(bits);
        let mut add = |more: &[u128]| {
            halves.iter_mut().zip(cast_slice::<_, u64>(more)).for_each(|(own, more)| *own |= more);
        };
        for Ranker { column, missing, .. } in &self.rankers {
            if row[*column].is_nan() {
                add(&missing[first..]);
            }
        }
        for Category { column, n_entries, bits } in &self.categories {
            add(&bits[super::listed_entry(row[*column], *n_entries) * self.steps.len() + first..]);
        }
    }
}

/// Where a split is among the steps, and which way it sends a missing value.
#[derive(Clone, Copy)]
struct Place {
    step: usize,
    lane: usize,
    missing_left: bool,
}

impl Category {
    fn new(column: usize, n_entries: usize, n_steps: usize, splits: &[(&[u32], Place)]) -> Self {
        let mut unlisted = vec![0; n_steps];
        splits.iter().for_each(|(_, place)| unlisted[place.step] |= 1 << place.lane);
        let mut bits = unlisted.repeat(n_entries);
        for &(levels, Place { step, lane, missing_left }) in splits {
            let left = levels.iter().map(|&level| level as usize + 1);
            for entry in left.chain(missing_left.then_some(0)) {
                bits[entry * n_steps + step] &= !(1 << lane);
            }
        }
        Self { column, n_entries, bits }
    }
}

#[inline(always)]
fn count_below(thresholds: &[f64; 16], value: f64) -> usize {
    thresholds.iter().map(|&threshold| usize::from(threshold < value)).sum()
}

impl Kernel {
    /// Those that this processor can run, the fastest last. No other is ever made.
    fn available() -> impl Iterator<Item = Self> {
        let has_avx512 = fitwright_kernel::may_use_avx512()
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vbmi");
        (is_x86_feature_detected!("avx2").then_some(Self::Avx2).into_iter())
            .chain(has_avx512.then_some(Self::Avx512))
    }

    /// The leaf that each tree holds after these steps, which read only the first `n_ranks`.
    #[inline(always)]
    fn sweep(self, steps: &[Step], ranks: &Bytes, n_ranks: usize, bits: &[u128]) -> Bytes {
        // SAFETY: a kernel is made only where the processor has the features that it is compiled for.
        unsafe {
            match self {
                Self::Avx2 => sweep_avx2(steps, ranks, n_ranks, bits),
                Self::Avx512 => sweep_avx512(steps, ranks, bits),
            }
        }
    }
}

#[target_feature(enable = "avx512bw,avx512vbmi")]
fn sweep_avx512(steps: &[Step], ranks: &Bytes, bits: &[u128]) -> Bytes {
    let part = |bytes: &Bytes, at: usize| cast::<_, __m512i>(bytes.as_chunks::<64>().0[at]);
    let (low, high, mut leaves) = (part(ranks, 0), part(ranks, 1), [_mm512_setzero_si512(); 2]);
    for (step, &bits) in steps.iter().zip(bits) {
        for (at, leaves) in leaves.iter_mut().enumerate() {
            let picked = _mm512_permutex2var_epi8(low, part(&step.ranker, at), high);
            let is_right =
                _mm512_cmpgt_epu8_mask(picked, part(&step.above, at)) | (bits >> (64 * at)) as u64;
            let moves = _mm512_mask_cmpeq_epi8_mask(is_right, *leaves, part(&step.from, at));
            *leaves = _mm512_mask_mov_epi8(*leaves, moves, part(&step.to, at));
        }
    }
    cast(leaves)
}

#[target_feature(enable = "avx2")]
fn sweep_avx2(steps: &[Step], ranks: &Bytes, n_ranks: usize, bits: &[u128]) -> Bytes {
    let parts = |bytes: &Bytes| cast::<_, [__m256i; 4]>(*bytes);
    // A shuffle picks from 16 bytes, and gives 0 for a negative position. So each table holds its
    // difference from the one before, and those up to a rank's own cancel to that rank.
    let mut tables =
        cast::<_, [__m128i; 8]>(*ranks).map(|table| _mm256_broadcastsi128_si256(table));
    (1..8).rev().for_each(|at| tables[at] = _mm256_xor_si256(tables[at], tables[at - 1]));
    let (zero, tables) = (_mm256_setzero_si256(), &tables[..n_ranks.div_ceil(16)]);
    let own_byte: __m256i = cast(std::array::from_fn::<u8, 32, _>(|lane| lane as u8 / 8));
    let own_bit: __m256i = cast(std::array::from_fn::<u8, 32, _>(|lane| 1 << (lane % 8)));
    let mut leaves = [zero; 4];
    for (step, bits) in steps.iter().zip(bits) {
        let (mut positions, mut picked) = (parts(&step.ranker), [zero; 4]);
        for &table in tables {
            for (picked, position) in picked.iter_mut().zip(&mut positions) {
                *picked = _mm256_xor_si256(*picked, _mm256_shuffle_epi8(table, *position));
                *position = _mm256_sub_epi8(*position, _mm256_set1_epi8(16));
            }
        }
        let (above, from, to) = (parts(&step.above), parts(&step.from), parts(&step.to));
        let bits: &[i32; 4] = bytemuck::cast_ref(bits);
        for (at, leaves) in leaves.iter_mut().enumerate() {
            let bit = _mm256_and_si256(
                _mm256_shuffle_epi8(_mm256_set1_epi32(bits[at]), own_byte),
                own_bit,
            );
            let is_left = _mm256_cmpeq_epi8(
                _mm256_or_si256(_mm256_subs_epu8(picked[at], above[at]), bit),
                zero,
            );
            let moves = _mm256_andnot_si256(is_left, _mm256_cmpeq_epi8(*leaves, from[at]));
            *leaves = _mm256_blendv_epi8(*leaves, to[at], moves);
        }
    }
    cast(leaves)
}

#[cfg(test)]
mod tests {
    use super::{Bytes, Kernel, Step, WIDTH};
    use crate::Random;

    #[test]
    fn every_kernel_sweeps_as_plain_code_does() {
        let random = &mut Random::new(0, 0);
        for n_ranks in [1, 16, 17, 64, 65, 128] {
            let bits = Vec::from_iter(
                (0..9).map(|_| u128::from(random.bits()) << 64 | u128::from(random.bits())),
            );
            let mut bytes = |end| -> Bytes { std::array::from_fn(|_| random.below(end) as u8) };
            let step = |_| Step {
                ranker: bytes(n_ranks),
                above: bytes(256),
                from: bytes(3),
                to: bytes(3),
            };
            let (steps, ranks, mut due) =
                (Vec::from_iter((0..9).map(step)), bytes(256), [0; WIDTH]);
            for ((step, bits), lane) in itertools::iproduct!(steps.iter().zip(&bits), 0..WIDTH) {
                let is_right = ranks[usize::from(step.ranker[lane])] > step.above[lane]
                    || bits >> lane & 1 == 1;
                if is_right && due[lane] == step.from[lane] {
                    due[lane] = step.to[lane];
                }
            }
            for kernel in Kernel::available() {
                assert_eq!(kernel.sweep(&steps, &ranks, n_ranks, &bits), due, "{kernel:?}");
            }
        }
    }
}
