//! For each column and bin, the totals of a node's rows up to that bin.
//!
//! Running totals subtract as plain ones do, so the larger of two children gets its histogram
//! from its parent's and its sibling's. Each column is totalled, subtracted and searched in one
//! visit, while the nearest cache holds it, and is stored only if its node keeps its histogram.

use std::ops::Range;

use fitwright_kernel::vectorized;

use super::cells::Sum;
use super::panel::Panel;
use super::pool::{Buffer, Workspace};
use super::search::{Candidate, Search};
use super::tally::Tally;

/// The running totals of one column.
#[derive(Debug, Clone, Copy)]
pub(super) struct Totals<'a> {
    pub(super) g: &'a [u64],
    pub(super) hc: &'a [u64],
}

impl Totals<'_> {
    /// The total of all bins before `bin`.
    #[inline(always)]
    pub(super) fn before(self, bin: usize) -> Sum {
        bin.checked_sub(1).map_or(Sum::default(), |at| Sum { g: self.g[at], hc: self.hc[at] })
    }

    #[inline(always)]
    pub(super) fn within(self, bin: usize) -> Sum {
        self.before(bin + 1) - self.before(bin)
    }
}

/// A column that may still be split, and where its totals are if they were kept.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    slot: u32,
    offset: u32,
}

impl Entry {
    pub(super) fn all_of(panel: &Panel) -> Vec<Self> {
        (0..panel.slots.len() as u32).map(|slot| Self { slot, offset: 0 }).collect()
    }
}

/// Some columns of a panel.
#[derive(Debug, Clone, Copy)]
pub(super) struct Columns<'a> {
    pub(super) panel: &'a Panel,
    pub(super) entries: &'a [Entry],
}

impl Columns<'_> {
    /// Their parts of a tally, and those of all bundles.
    #[inline(always)]
    pub(super) fn parts(self) -> impl Iterator<Item = Range<usize>> {
        let own = self.entries.iter().map(|entry| self.panel.slots[entry.slot as usize].cells());
        own.chain(self.panel.bundles.iter().map(|bundle| bundle.start..bundle.start + bundle.len))
    }

    pub(super) fn is_empty(self) -> bool {
        self.entries.is_empty()
    }

    /// Whether their bins fill so much of a tally that it is no use to skip the rest.
    pub(super) fn are_packed(self) -> bool {
        32 * self.entries.len() >= self.panel.tally_len
    }
}

/// What a node knows of one panel.
#[derive(Debug, Default)]
pub(super) struct Sheet<'a> {
    pub(super) entries: Vec<Entry>,
    /// For each entry the gradients, followed by the hessians and counts.
    pub(super) totals: Option<Buffer<'a>>,
}

/// The search of one panel for one node.
#[derive(Debug)]
pub(super) struct Survey<'a> {
    /// `None` if the node may not be split.
    pub(super) search: Option<Search<'a>>,
    pub(super) total: Sum,
    pub(super) keeps_totals: bool,
}

/// The best split on the columns of a panel, and what the node's children need of those.
pub(super) type Found<'a> = (Option<Candidate>, Sheet<'a>);

/// Searches the node whose rows are in `tally` and, given their parent's totals, its sibling.
pub(super) fn survey<'a>(
    workspace: &'a Workspace,
    mut tally: Tally<'_>,
    own: &Survey<'_>,
    sibling: Option<(&Survey<'_>, Buffer<'a>)>,
) -> [Found<'a>; 2] {
    let Columns { panel, entries } = tally.columns;
    let mut totals = match own.keeps_totals {
        true => workspace.kept.take(2 * panel.room),
        false => workspace.scratch(2 * panel.longest),
    };
    let (sibling, mut of_parent) = sibling.unzip();
    let mut sides = [Some(own), sibling].map(|survey| {
        Some((survey?.search.as_ref()?.start(), Vec::with_capacity(entries.len().min(1024))))
    });
    vectorized(
        #[inline(always)]
        || {
            tally.finish();
            let mut offset = 0;
            for entry in entries {
                let slot = &panel.slots[entry.slot as usize];
                let (g, hc) = totals[offset..][..2 * slot.room()].split_at_mut(slot.room());
                tally.accumulate(slot, g, hc);
                if let Some(zero) = slot.zero {
                    add_zeros(g, zero, own.total.g);
                    add_zeros(hc, zero, own.total.hc);
                }
                let words = &totals[offset..][..2 * slot.room()];
                let mut columns = [(offset as u32, words), (entry.offset, &[])];
                if let Some(of_parent) = &mut of_parent {
                    let rest = &mut of_parent[entry.offset as usize..][..words.len()];
                    for (rest, word) in rest.iter_mut().zip(words) {
                        *rest = rest.wrapping_sub(*word);
                    }
                    columns[1].1 = rest;
                }
                for (side, (offset, words)) in sides.iter_mut().zip(columns) {
                    let Some((finder, entries)) = side else { continue };
                    let (g, hc) = words.split_at(slot.room());
                    if finder.consider(slot, Totals { g, hc }) {
                        entries.push(Entry { offset, ..*entry });
                    }
                }
                offset += if own.keeps_totals { 2 * slot.room() } else { 0 };
            }
        },
    );
    let mut kept = [
        Some(totals).filter(|_| own.keeps_totals),
        of_parent.filter(|_| sibling.is_some_and(|survey| survey.keeps_totals)),
    ]
    .into_iter();
    sides.map(|side| match (side, kept.next().flatten()) {
        (Some((finder, entries)), totals) => (finder.best, Sheet { entries, totals }),
        (None, _) => Found::default(),
    })
}

/// Puts what a sparse column lacks of `total` into its bin of zero, which was not tallied.
#[inline(always)]
fn add_zeros(running: &mut [u64], zero: u16, total: u64) {
    let lack = total.wrapping_sub(running[running.len() - 1]);
    for word in &mut running[zero.into()..] {
        *word = word.wrapping_add(lack);
    }
}
