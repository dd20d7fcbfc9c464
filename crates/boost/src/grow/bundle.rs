//! Columns of few bins that share one byte.
//!
//! A processor stores to about one scattered place in a cycle, however little it stores. A row
//! therefore adds to one cell for the combination of such columns' bins, and each column's own
//! totals are found from those of the combinations afterwards.

use super::scatter::add;

/// Totalling a combination costs about as much as adding this many of the root's rows saves.
const ROWS_PER_COMBINATION: usize = 128;

/// Groups items, given the number of bins that each one uses, so that each group fits a byte.
pub(super) fn group<T>(
    mut items: Vec<T>,
    n_rows: usize,
    bins: impl Fn(&T) -> usize,
) -> Vec<Vec<T>> {
    let most = (n_rows / ROWS_PER_COMBINATION).min(256);
    items.sort_by_key(|item| std::cmp::Reverse(bins(item).min(most)));
    let (mut items, mut groups) = (std::collections::VecDeque::from(items), Vec::new());
    while let Some(largest) = items.pop_front() {
        let (mut combinations, mut group) = (bins(&largest), vec![largest]);
        while let Some(more) = items.back().map(&bins).filter(|more| combinations * more <= most) {
            combinations *= more;
            group.extend(items.pop_back());
        }
        groups.push(group);
    }
    groups
}

/// Where the cells of some columns' combinations are in a tally.
#[derive(Debug)]
pub(super) struct Bundle {
    pub(super) start: usize,
    pub(super) len: usize,
    /// Where each column's own cells start, and how many it uses. The first changes slowest.
    pub(super) members: Vec<(usize, usize)>,
}

impl Bundle {
    /// Sets the cells of the columns, and uses up those of the combinations.
    #[inline(always)]
    pub(super) fn unpack<const WORDS: usize>(&self, cells: &mut [[u64; WORDS]]) {
        let (joint, own) = cells.split_at_mut(self.start + self.len);
        let (first_own, mut joint) = (joint.len(), &mut joint[self.start..]);
        for &(start, n_bins) in &self.members {
            let (rest, others) = joint.split_at_mut(joint.len() / n_bins);
            let own = &mut own[start - first_own..];
            own[0] = total(rest);
            for (own, part) in own[1..].iter_mut().zip(others.chunks_exact(rest.len())) {
                *own = total(part);
                rest.iter_mut().zip(part).for_each(|(rest, &cell)| add(rest, cell));
            }
            joint = rest;
        }
    }
}

#[inline(always)]
fn total<const WORDS: usize>(cells: &[[u64; WORDS]]) -> [u64; WORDS] {
    let mut total = [0; WORDS];
    cells.iter().for_each(|&cell| add(&mut total, cell));
    total
}
