//! A node while its tree grows, and the step that splits it.

use fitwright_core::Result;

use super::buffer_pool::Buffer;
use super::feature_group::{ActiveFeature, ActiveFeatures};
use super::gain::SplitGain;
use super::histogram::{Histogram, HistogramBuilder};
use super::quantize::GradientSum;
use super::row_sets::RowSet;
use super::splitting::{NodeSearch, SplitInfo};
use super::subtraction::{KeptHistogram, SearchRequest, SearchResult, find_splits};
use super::tree_settings::TreeSettings;
use crate::keyed_random::keyed_bits;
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
    /// Its children, if it was split ahead of its turn and they have not joined the tree.
    pub(super) children: Option<Box<[Node<'a>; 2]>>,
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

/// The search of one feature group, for a root or for two siblings.
struct GroupSearch<'a, 'c> {
    columns: ActiveFeatures<'c>,
    /// The cumulative histogram of the siblings' parent, if it was kept.
    of_parent: Option<Buffer<'a>>,
    /// The histogram of each node, once it is built.
    histograms: [Option<Histogram<'c>>; 2],
}

/// A root, or two siblings, that have their rows and are yet to be searched.
struct Pending<'a, 'c, const N: usize> {
    nodes: [Node<'a>; N],
    requests: [SearchRequest<'a>; N],
    groups: Vec<GroupSearch<'a, 'c>>,
    /// The position of the node with fewer rows.
    small: usize,
}

impl<'a> NodeSplitter<'a> {
    pub(super) fn root(self, row_sets: Vec<RowSet<'a>>, key: u64) -> Result<Node<'a>> {
        let HistogramBuilder { matrix, gradients, .. } = self.builder;
        let work = matrix.rows.n_own / 2;
        let totals = threads::map(work, row_sets.iter(), |rows| self.builder.total(rows));
        let GradientSum { g, hc } = totals.into_iter().fold(GradientSum::default(), |a, b| a + b);
        let mut total = [g, hc];
        matrix.rows.workers.sum(&mut total)?;
        let total = GradientSum { g: total[0], hc: total[1] };
        let criterion = SplitGain::of_root(self.settings, gradients.quantization, total);
        let root = Node { row_sets, ..Node::new(criterion, 0, key) };
        let request = self.request_for(&root, false);
        let searched = matrix.groups.iter().filter(|_| request.search.is_some());
        let active: Vec<_> = searched.map(ActiveFeature::all_of).collect();
        let groups = matrix.groups.iter().zip(&active).map(|(group, active)| GroupSearch {
            columns: ActiveFeatures { group, active },
            of_parent: None,
            histograms: [None, None],
        });
        let mut pending =
            Pending { nodes: [root], requests: [request], groups: groups.collect(), small: 0 };
        self.sum_across_workers(std::slice::from_mut(&mut pending))?;
        self.search(&mut pending);
        let [root] = pending.nodes;
        Ok(root)
    }

    /// The children of a node, with their own best splits unless they are `final_leaves`. This is
    /// for a worker that is alone.
    #[inline(always)]
    pub(super) fn split(self, node: &mut Node<'a>, final_leaves: bool) -> Option<[Node<'a>; 2]> {
        let mut kept = std::mem::take(&mut node.kept_histograms);
        let mut pending = self.divide(node, &mut kept, final_leaves)?;
        self.search(&mut pending);
        Some(pending.nodes)
    }

    /// Gives each of these nodes its [`children`](Node::children), in one exchange between workers.
    pub(super) fn split_together(
        self,
        nodes: &mut [&mut Node<'a>],
        final_leaves: bool,
    ) -> Result<()> {
        let mut kept: Vec<_> =
            nodes.iter_mut().map(|node| std::mem::take(&mut node.kept_histograms)).collect();
        let divided = nodes
            .iter_mut()
            .zip(&mut kept)
            .map(|(node, kept)| self.divide(node, kept, final_leaves));
        let mut pending = divided.collect::<Option<Vec<_>>>().unwrap_or_default();
        self.sum_across_workers(&mut pending)?;
        for (node, mut pending) in nodes.iter_mut().zip(pending) {
            self.search(&mut pending);
            node.children = Some(Box::new(pending.nodes));
        }
        Ok(())
    }

    /// The children of a node that has a split and has `kept` these, with its rows divided between them.
    #[inline(always)]
    fn divide<'c>(
        self,
        node: &mut Node<'a>,
        kept: &'c mut Vec<KeptHistogram<'a>>,
        final_leaves: bool,
    ) -> Option<Pending<'a, 'c, 2>> {
        let split = node.split.as_ref()?;
        let criteria = node.criterion.divide(split.left, split.direction);
        let mut children = [0, 1].map(|side| {
            let key = keyed_bits(node.key.rotate_left(32), side);
            Node::new(criteria[side], node.depth + 1, key)
        });
        let small = usize::from(criteria[0].rows() > criteria[1].rows());
        let requests = [0, 1].map(|side| self.request_for(&children[side], final_leaves));

        kept.retain(|_| requests[1 - small].search.is_some());
        let groups = self.builder.matrix.groups.iter().zip(kept);
        let groups = groups.map(|(group, kept)| GroupSearch {
            of_parent: kept.totals.take(),
            columns: ActiveFeatures { group, active: &kept.active },
            histograms: [None, None],
        });
        let mut groups: Vec<_> = groups.collect();
        let row_sets = std::mem::take(&mut node.row_sets);
        match &mut groups[..] {
            [GroupSearch { columns, of_parent: Some(_), histograms }] => {
                histograms[small] =
                    self.partition_rows(row_sets, split, &mut children, Some((*columns, small)));
            }
            _ => drop(self.partition_rows(row_sets, split, &mut children, None)),
        }
        Some(Pending { nodes: children, requests, groups, small })
    }

    /// This is where workers meet: they build all the histograms that these nodes need, and add them
    /// up. A worker that is alone builds each as it searches, so that it is still in the cache.
    fn sum_across_workers<'c, const N: usize>(
        self,
        pending: &mut [Pending<'a, 'c, N>],
    ) -> Result<()>
    where
        'a: 'c,
    {
        let matrix = self.builder.matrix;
        if matrix.rows.workers.is_alone() {
            return Ok(());
        }
        for Pending { nodes, requests, groups, small } in &mut *pending {
            let work = matrix.work_for(nodes[*small].criterion.rows());
            threads::map(work, groups.iter_mut(), |group| {
                for side in 0..N {
                    let is_needed = match group.of_parent {
                        Some(_) => side == *small,
                        None => requests[side].search.is_some(),
                    };
                    if is_needed {
                        group.histograms[side] = Some(self.histogram(group, &nodes[side], side));
                    }
                }
            });
        }
        let groups = pending.iter_mut().flat_map(|pending| &mut pending.groups);
        let built = groups.flat_map(|group| group.histograms.iter_mut().flatten());
        Histogram::sum_across(matrix.rows.workers, &mut Vec::from_iter(built))
    }

    /// Finds the best split of each node.
    fn search<'c, const N: usize>(self, pending: &mut Pending<'a, 'c, N>)
    where
        'a: 'c,
    {
        let HistogramBuilder { matrix, workspace, .. } = self.builder;
        let Pending { ref mut nodes, ref requests, ref mut groups, small } = *pending;
        let (work, large) = (matrix.work_for(nodes[small].criterion.rows()), N - 1 - small);
        let found = threads::map(work, groups.iter_mut(), |group| {
            if let Some(of_parent) = group.of_parent.take() {
                let histogram = self.histogram(group, &nodes[small], small);
                return find_splits(
                    workspace,
                    histogram,
                    &requests[small],
                    Some((&requests[large], of_parent)),
                );
            }
            let mut found = <[SearchResult<'a>; 2]>::default();
            for (found, side) in found.iter_mut().zip([small, large]).take(N) {
                if requests[side].search.is_some() {
                    let histogram = self.histogram(group, &nodes[side], side);
                    [*found, _] = find_splits(workspace, histogram, &requests[side], None);
                }
            }
            found
        });
        nodes.iter_mut().for_each(|node| node.kept_histograms.reserve_exact(found.len()));
        for [of_small, of_large] in found {
            nodes[small].record(of_small);
            if large != small {
                nodes[large].record(of_large);
            }
        }
        for node in nodes.iter_mut().filter(|node| node.split.is_none()) {
            node.kept_histograms.clear();
        }
    }

    /// Takes the histogram of the node on this side, or builds it from the node's rows.
    #[inline]
    fn histogram<'c>(
        self,
        group: &mut GroupSearch<'a, 'c>,
        node: &Node<'a>,
        side: usize,
    ) -> Histogram<'c>
    where
        'a: 'c,
    {
        let build = || self.builder.build(group.columns, &node.row_sets, node.criterion.rows());
        group.histograms[side].take().unwrap_or_else(build)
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

    #[inline(always)]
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
        let is_large = node.criterion.rows() * room >= matrix.rows.n_all;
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
            children: None,
            kept_histograms: Vec::new(),
            depth,
            key,
        }
    }

    /// Records what the search of one more group found.
    fn record(&mut self, (best, kept): SearchResult<'a>) {
        self.split = match self.split.take() {
            None => best,
            earlier => SplitInfo::better(earlier, best),
        };
        self.kept_histograms.push(kept);
    }
}
