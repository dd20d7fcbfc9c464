//! A node while its tree grows, and the step that splits it.

use super::feature_group::{ActiveFeature, ActiveFeatures};
use super::gain::SplitGain;
use super::histogram::{Histogram, HistogramBuilder};
use super::quantize::GradientSum;
use super::row_sets::RowSet;
use super::splitting::{NodeSearch, SplitInfo};
use super::subtraction::{KeptHistogram, SearchRequest, SearchResult, find_splits};
use super::tree_settings::TreeSettings;
use crate::numbers::keyed_bits;
use crate::threads;

/// The histograms that one tree keeps may take this many bytes, or as many as the matrix does.
const KEPT_BYTES: usize = 8 << 20;

#[derive(Debug)]
pub(super) struct Node<'a> {
    pub(super) criterion: SplitGain,
    /// Its rows, until it hands them to its children.
    pub(super) row_sets: Vec<RowSet<'a>>,
    /// The best split, if any is allowed and gains anything.
    pub(super) split: Option<SplitInfo>,
    /// One for each group, while it has a split that is yet to be made.
    kept_histograms: Vec<KeptHistogram<'a>>,
    depth: usize,
    /// The source of its random choices, which depends only on its path from the root.
    key: u64,
}

/// Makes the nodes of one tree.
#[derive(Debug, Clone, Copy)]
pub(super) struct NodeSplitter<'a> {
    pub(super) builder: HistogramBuilder<'a>,
    pub(super) settings: &'a TreeSettings,
}

impl<'a> NodeSplitter<'a> {
    pub(super) fn root(self, row_sets: Vec<RowSet<'a>>, key: u64) -> Node<'a> {
        let HistogramBuilder { matrix, gradients, workspace } = self.builder;
        let totals =
            threads::map(matrix.n_rows / 2, row_sets.iter().collect(), |p| self.builder.total(p));
        let total = totals.into_iter().fold(GradientSum::default(), |a, b| a + b);
        let criterion = SplitGain::of_root(self.settings, gradients.quantization, total);
        let mut root = Node { row_sets, ..Node::new(criterion, 0, key) };
        let own = self.request_for(&root, false);
        if own.search.is_some() {
            let found = threads::map(matrix.work(), matrix.groups.iter().collect(), |group| {
                let active = &ActiveFeature::all_of(group);
                let histogram = self.histogram(ActiveFeatures { group, active }, &root);
                let [found, _] = find_splits(workspace, histogram, &own, None);
                found
            });
            root.record(found);
        }
        root
    }

    /// The children of a node, with their own best splits unless they are `final_leaves`.
    pub(super) fn split(self, node: &mut Node<'a>, final_leaves: bool) -> Option<[Node<'a>; 2]> {
        let (HistogramBuilder { matrix, workspace, .. }, split) =
            (self.builder, node.split.as_ref()?);
        let criteria = node.criterion.divide(split.left, split.direction);
        let mut children = [0, 1].map(|side| {
            let key = keyed_bits(node.key.rotate_left(32), side);
            Node::new(criteria[side], node.depth + 1, key)
        });
        let small = usize::from(criteria[0].rows() > criteria[1].rows());
        let [in_small, in_large] =
            [small, 1 - small].map(|side| self.request_for(&children[side], final_leaves));

        let mut kept_histograms = std::mem::take(&mut node.kept_histograms);
        kept_histograms.retain(|_| in_large.search.is_some());
        let parts = matrix.groups.iter().zip(&mut kept_histograms).map(|(group, kept)| {
            (ActiveFeatures { group, active: &kept.active }, kept.totals.take(), None)
        });
        let mut parts: Vec<_> = parts.collect();
        let row_sets = std::mem::take(&mut node.row_sets);
        match &mut parts[..] {
            [(columns, Some(_), histogram)] => {
                *histogram =
                    self.partition_rows(row_sets, split, &mut children, Some((*columns, small)));
            }
            _ => drop(self.partition_rows(row_sets, split, &mut children, None)),
        }

        let work = matrix.work_for(criteria[small].rows());
        let found = threads::map(work, parts, |(columns, of_parent, histogram)| {
            let alone = |side: usize, own: &SearchRequest<'_>| {
                let histogram =
                    own.search.as_ref().map(|_| self.histogram(columns, &children[side]));
                let [found, _] = find_splits(workspace, histogram?, own, None);
                Some(found)
            };
            let Some(of_parent) = of_parent else {
                let found = [alone(small, &in_small), alone(1 - small, &in_large)];
                return found.map(Option::unwrap_or_default).into();
            };
            let histogram = histogram.unwrap_or_else(|| self.histogram(columns, &children[small]));
            find_splits(workspace, histogram, &in_small, Some((&in_large, of_parent))).into()
        });
        let (of_small, of_large) = found.into_iter().unzip();
        children[small].record(of_small);
        children[1 - small].record(of_large);
        Some(children)
    }

    /// Hands the rows to the children.
    ///
    /// If one of them is `wanted` on some columns, and has rows enough for all who divide them,
    /// its histogram is made in the same pass, which saves the threads from synchronising twice.
    fn partition_rows<'c>(
        self,
        row_sets: Vec<RowSet<'a>>,
        split: &SplitInfo,
        children: &mut [Node<'a>; 2],
        wanted: Option<(ActiveFeatures<'c>, usize)>,
    ) -> Option<Histogram<'c>>
    where
        'a: 'c,
    {
        let matrix = self.builder.matrix;
        let codes = matrix.column(split.column);
        let route = split.route(&matrix.bins.columns()[split.column]);
        let dividers = threads::workers_for(row_sets.iter().map(RowSet::len).sum());
        let workers = wanted.map_or(0, |(columns, side)| {
            self.builder.workers_for(columns, children[side].criterion.rows())
        });
        let wanted = wanted.filter(|_| workers >= dividers);
        let mut pairs: Vec<_> = row_sets.into_iter().map(|all| [all, RowSet::default()]).collect();
        let histogram = threads::fold(
            workers.max(dividers),
            &mut pairs,
            || wanted.map(|(columns, _)| self.builder.empty(columns)),
            |histogram, pair| {
                *pair = std::mem::take(&mut pair[0]).divide(codes, &route);
                if let Some((histogram, (_, side))) = histogram.as_mut().zip(wanted) {
                    histogram.add(&pair[side]);
                }
            },
            |a, b| Some(a?.merge(b?)),
        );
        (children[0].row_sets, children[1].row_sets) =
            pairs.into_iter().map(<(_, _)>::from).unzip();
        histogram.flatten()
    }

    fn histogram<'c>(self, columns: ActiveFeatures<'c>, node: &Node<'_>) -> Histogram<'c>
    where
        'a: 'c,
    {
        self.builder.build(columns, &node.row_sets, node.criterion.rows())
    }

    fn request_for(self, node: &Node<'_>, is_final: bool) -> SearchRequest<'a> {
        let (HistogramBuilder { matrix, gradients, .. }, settings) = (self.builder, self.settings);
        let may_split = !is_final
            && node.depth < settings.max_depth
            && node.criterion.rows() / 2 >= settings.min_samples_leaf;
        SearchRequest {
            search: may_split.then(|| {
                NodeSearch::new(matrix, settings, node.criterion, gradients.noise, node.key)
            }),
            total: node.criterion.total,
            keeps_histogram: may_split && self.keeps_histogram(node),
        }
    }

    /// Where not every leaf can keep its histogram, those with the most rows do.
    fn keeps_histogram(self, node: &Node<'_>) -> bool {
        let matrix = self.builder.matrix;
        let room = KEPT_BYTES.max(matrix.size) / (size_of::<GradientSum>() * matrix.n_bins).max(1);
        let is_large = node.criterion.rows() * room >= matrix.n_rows;
        node.depth + 1 < self.settings.max_depth
            && self.settings.max_leaves > 2
            && (self.settings.max_leaves <= room || is_large)
    }
}

impl<'a> Node<'a> {
    fn new(criterion: SplitGain, depth: usize, key: u64) -> Self {
        Self {
            criterion,
            row_sets: Vec::new(),
            split: None,
            kept_histograms: Vec::new(),
            depth,
            key,
        }
    }

    /// Records what the search of each group found.
    fn record(&mut self, found: Vec<SearchResult<'a>>) {
        for (best, kept) in found {
            self.split = SplitInfo::better(self.split.take(), best);
            self.kept_histograms.push(kept);
        }
        if self.split.is_none() {
            self.kept_histograms.clear();
        }
    }
}
