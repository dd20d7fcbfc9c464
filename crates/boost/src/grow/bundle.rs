//! Feature bundling: columns of few bins that share one byte.
//!
//! A processor stores to about one scattered place in a cycle, however little it stores. A row
//! therefore adds to one bin for the combination of such columns' bins, and each column's own
//! totals are found from those of the combinations afterwards.

use super::quantize::add;

/// Totalling a combination costs about as much as adding this many of the root's rows saves.
const ROWS_PER_COMBINATION: usize = 128;

/// Groups items, given the number of bins that each one uses, so that each group fits a byte.
pub(super) fn bundle_columns<T>(
    mut items: Vec<T>,
    n_rows: usize,
    bins: impl Fn(&T) -> usize,
) -> Vec<Vec<T>> {
    let most = (n_rows / ROWS_PER_COMBINATION).min(256);
    items.sort_by_key(|item| std::cmp::Reverse(bins(item).min(most)));
    let (mut items, mut bundled) = (std::collections::VecDeque::from(items), Vec::new());
    while let Some(largest) = items.pop_front() {
        let (mut combinations, mut members) = (bins(&largest), vec![largest]);
        while let Some(more) = items.back().map(&bins).filter(|more| combinations * more <= most) {
            combinations *= more;
            members.extend(items.pop_back());
        }
        bundled.push(members);
    }
    bundled
}

/// Where the bins of some columns' combinations are in a histogram.
#[derive(Debug)]
pub(super) struct Bundle {
    pub(super) start: usize,
    pub(super) len: usize,
    /// Where each column's own bins start, and how many it uses. The first changes slowest.
    pub(super) members: Vec<(usize, usize)>,
}

impl Bundle {
    /// Sets the bins of the columns, and uses up those of the combinations.
    #[inline(always)]
    pub(super) fn unpack<const WORDS: usize>(&self, bins: &mut [[u64; WORDS]]) {
        let (joint, own) = bins.split_at_mut(self.start + self.len);
        let (first_own, mut joint) = (joint.len(), &mut joint[self.start..]);
        for &(start, n_bins) in &self.members {
            let (rest, others) = joint.split_at_mut(joint.len() / n_bins);
            let own = &mut own[start - first_own..];
            own[0] = total(rest);
            for (own, part) in own[1..].iter_mut().zip(others.chunks_exact(rest.len())) {
                *own = total(part);
                rest.iter_mut().zip(part).for_each(|(rest, &packed)| add(rest, packed));
            }
            joint = rest;
        }
    }
}

#[inline(always)]
fn total<const WORDS: usize>(bins: &[[u64; WORDS]]) -> [u64; WORDS] {
    let mut total = [0; WORDS];
    bins.iter().for_each(|&packed| add(&mut total, packed));
    total
}
