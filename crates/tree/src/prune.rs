//! Cutting a grown tree back: to limits on its size, and by cost and complexity.

use std::collections::BinaryHeap;

use fitwright_core::Result;

use crate::ranked::Ranked;
use crate::{Node, Tree};

/// Limits that only stop growth, and never change a split. A tree grown under looser ones can be
/// cut back to them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Limits {
    pub(crate) max_depth: usize,
    pub(crate) min_split: usize,
    pub(crate) min_decrease: f64,
}

impl Limits {
    pub(crate) fn allow_node(&self, depth: usize, rows: usize) -> bool {
        depth < self.max_depth && rows >= self.min_split
    }

    pub(crate) fn allow_gain(&self, gain: f64, total_weight: f64) -> bool {
        // A gain that is exactly at the limit passes, whichever way it was rounded.
        gain / total_weight * (1.0 + 1e-12) >= self.min_decrease
    }

    /// The tightest limits that allow all that either does.
    pub(crate) fn loosest(self, other: Self) -> Self {
        Self {
            max_depth: self.max_depth.max(other.max_depth),
            min_split: self.min_split.min(other.min_split),
            min_decrease: self.min_decrease.min(other.min_decrease),
        }
    }

    pub(crate) fn apply(&self, tree: &Tree) -> Result<Tree> {
        let (depths, total) = (tree.depths(), tree.root().weight());
        tree.cut_back(|node| {
            self.allow_node(depths[node.index()], node.rows()) && self.allow_gain(gain(node), total)
        })
    }
}

fn gain(node: Node<'_>) -> f64 {
    node.split().map_or(0.0, |split| split.gain)
}

/// The trees that cost-complexity pruning passes through, from the whole tree to its root.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct PruningPath {
    /// The least `ccp_alpha` that gives each tree. They ascend from 0.
    pub alphas: Vec<f64>,
    /// The mean impurity of each tree's leaves, weighted by their rows.
    pub impurities: Vec<f64>,
    /// The number of leaves of each tree.
    pub n_leaves: Vec<usize>,
}

/// Splits that are pruned together, ranked by the penalty at which they go.
type Links = BinaryHeap<Ranked<Link>>;

struct Link {
    decrease: f64,
    n_splits: usize,
}

/// The penalty at which each node's subtree stops paying for itself, and the links of the root.
///
/// A split cannot go before those below it, so it absorbs them for as long as they are worth
/// more than it is. Merging small heaps into large ones takes `O(n log² n)` in all.
fn weakest_links(tree: &Tree) -> (Vec<f64>, Links) {
    let mut alphas = vec![0.0; tree.n_nodes()];
    let mut below: Vec<Links> = tree.nodes().map(|_| Links::new()).collect();
    for node in tree.nodes().rev() {
        let Some(children) = node.children() else { continue };
        let [mut links, mut more] = children.map(|child| std::mem::take(&mut below[child.index()]));
        links.append(&mut more);
        let mut link = Link { decrease: gain(node) / tree.root().weight(), n_splits: 1 };
        let alpha = |link: &Link| link.decrease / link.n_splits as f64;
        while let Some(Ranked(_, other)) = links.peek().filter(|top| top.0 >= alpha(&link)) {
            link.decrease += other.decrease;
            link.n_splits += other.n_splits;
            links.pop();
        }
        alphas[node.index()] = alpha(&link);
        links.push(Ranked(alpha(&link), link));
        below[node.index()] = links;
    }
    (alphas, below.swap_remove(0))
}

/// Penalties this close, in proportion, are the same but for rounding.
const SAME: f64 = 1.0 + 1e-9;

/// The smallest subtree that minimises mean impurity plus `alpha` for each leaf.
pub(crate) fn prune(tree: &Tree, alpha: f64) -> Result<Tree> {
    let (alphas, _) = weakest_links(tree);
    tree.cut_back(|node| alphas[node.index()] > alpha * SAME)
}

pub(crate) fn path(tree: &Tree, root_impurity: f64) -> PruningPath {
    let links = weakest_links(tree).1.into_sorted_vec();
    let decrease: f64 = links.iter().map(|link| link.1.decrease).sum();
    let mut steps = vec![(0.0, (root_impurity - decrease).max(0.0), tree.n_leaves())];
    for Ranked(alpha, link) in links {
        let (last_alpha, impurity, n_leaves) = steps[steps.len() - 1];
        // A penalty of 0 turns pruning off, so splits that gain nothing go at the next float.
        let mut alpha = alpha.max(f64::MIN_POSITIVE);
        if alpha <= last_alpha * SAME {
            alpha = last_alpha;
            steps.pop();
        }
        steps.push((alpha, impurity + link.decrease, n_leaves - link.n_splits));
    }
    let (alphas, impurities, n_leaves) = steps.into_iter().collect();
    PruningPath { alphas, impurities, n_leaves }
}
