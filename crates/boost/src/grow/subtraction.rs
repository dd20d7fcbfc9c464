//! Searching two sibling nodes with the histogram of only one.
//!
//! A parent's histogram is the sum of its children's. So only the smaller child's is built from
//! rows, and the larger child's comes from subtraction. Each column is made cumulative, subtracted
//! and searched in one visit, while it is in the nearest cache. It is stored only if its node
//! keeps its histogram for its own children.

use fitwright_kernel::vectorized;

use super::buffer_pool::{Buffer, Workspace};
use super::cumulative::Cumulative;
use super::feature_group::{ActiveFeature, ActiveFeatures};
use super::histogram::Histogram;
use super::quantize::GradientSum;
use super::splitting::{NodeSearch, SplitInfo};

/// What a node keeps of one feature group for its children.
#[derive(Debug, Default)]
pub(super) struct KeptHistogram<'a> {
    pub(super) active: Vec<ActiveFeature>,
    /// For each active feature the cumulative gradients, followed by the hessians and counts.
    pub(super) totals: Option<Buffer<'a>>,
}

/// What to do with the histogram of one node.
#[derive(Debug)]
pub(super) struct SearchRequest<'a> {
    /// `None` if the node may not be split.
    pub(super) search: Option<NodeSearch<'a>>,
    pub(super) total: GradientSum,
    pub(super) keeps_histogram: bool,
}

/// The best split on the columns of a group, and what the node's children need of those.
pub(super) type SearchResult<'a> = (Option<SplitInfo>, KeptHistogram<'a>);

/// Searches the node whose rows are in `histogram` and, given their parent's totals, its sibling.
pub(super) fn find_splits<'a>(
    workspace: &'a Workspace,
    mut histogram: Histogram<'_>,
    own: &SearchRequest<'_>,
    sibling: Option<(&SearchRequest<'_>, Buffer<'a>)>,
) -> [SearchResult<'a>; 2] {
    let ActiveFeatures { group, active } = histogram.columns;
    let mut totals = match own.keeps_histogram {
        true => workspace.kept.take(2 * group.room),
        false => workspace.scratch(2 * group.longest),
    };
    let (sibling, mut of_parent) = sibling.unzip();
    let room = || Vec::with_capacity(active.len().min(1024));
    let mut sides = [
        own.search.as_ref().map(|search| (search.start(), room())),
        sibling.and_then(|sibling| sibling.search.as_ref()).map(|search| (search.start(), room())),
    ];
    vectorized(
        #[inline(always)]
        || {
            histogram.finish();
            let mut offset = 0;
            for entry in active {
                let feature = &group.features[entry.feature as usize];
                let (g, hc) = totals[offset..][..2 * feature.room()].split_at_mut(feature.room());
                histogram.accumulate(feature, g, hc);
                if let Some(zero) = feature.zero {
                    add_zeros(g, zero, own.total.g);
                    add_zeros(hc, zero, own.total.hc);
                }
                let words = &totals[offset..][..2 * feature.room()];
                let mut columns = [(offset as u32, words), (entry.offset, &[])];
                if let Some(of_parent) = &mut of_parent {
                    let rest = &mut of_parent[entry.offset as usize..][..words.len()];
                    for (rest, word) in rest.iter_mut().zip(words) {
                        *rest = rest.wrapping_sub(*word);
                    }
                    columns[1].1 = rest;
                }
                for (side, (offset, words)) in sides.iter_mut().zip(columns) {
                    let Some((finder, active)) = side else { continue };
                    let (g, hc) = words.split_at(feature.room());
                    if finder.consider(feature, Cumulative { g, hc }) {
                        active.push(ActiveFeature { offset, ..*entry });
                    }
                }
                offset += if own.keeps_histogram { 2 * feature.room() } else { 0 };
            }
        },
    );
    let totals = Some(totals).filter(|_| own.keeps_histogram);
    let of_parent = of_parent.filter(|_| sibling.is_some_and(|request| request.keeps_histogram));
    // Taking the parts out one by one spares copies of the whole arrays.
    let mut result = |side: usize, totals| match &mut sides[side] {
        Some((finder, active)) => {
            (finder.best.take(), KeptHistogram { active: std::mem::take(active), totals })
        }
        None => SearchResult::default(),
    };
    [result(0, totals), result(1, of_parent)]
}

/// Puts what a sparse column lacks of `total` into its bin of zero, which the histogram skips.
#[inline(always)]
fn add_zeros(running: &mut [u64], zero: u16, total: u64) {
    let lack = total.wrapping_sub(running[running.len() - 1]);
    for word in &mut running[zero.into()..] {
        *word = word.wrapping_add(lack);
    }
}
