//! Everything about a tree that does not depend on the row.

use std::collections::BTreeMap;

use fitwright_core::trees::{Node, Split};

use super::Weighed;
use crate::shap::quadrature::gauss_legendre;

/// The step from a node to one of its children.
#[derive(Clone, Copy)]
pub(super) struct Edge<'t> {
    pub(super) split: Split<'t>,
    pub(super) is_left: bool,
    /// The child, if it is a leaf.
    pub(super) leaf: Option<Node<'t>>,
    /// The depth of the child; the root's is 0.
    pub(super) depth: usize,
    /// The depth of the nearest edge above on the same column, or 0 if there is none.
    pub(super) earlier: usize,
    /// The child's share of the parent.
    pub(super) share: f64,
    /// The product of the shares of the earlier edges on this column.
    earlier_share: f64,
    /// The number of distinct columns on the path to the child.
    n_columns: usize,
}

/// What an edge does at one point of the quadrature, to a row that took every earlier edge on
/// its column and now `[leaves, stays]` on the path. Any other row has the factor `share` and no
/// credit.
#[derive(Clone, Copy)]
pub(super) struct Effect {
    /// The new `f` over the old.
    pub(super) factor: [f64; 2],
    /// The new `g` less the old, times the point's weight.
    pub(super) credit: [f64; 2],
}

/// One tree at a time, in memory that is kept from tree to tree.
#[derive(Default)]
pub(super) struct Plan<'t> {
    /// In depth-first order.
    pub(super) edges: Vec<Edge<'t>>,
    /// `n_points` for each edge.
    pub(super) effects: Vec<Effect>,
    pub(super) n_points: usize,
    pub(super) n_values: usize,
    pub(super) depth: usize,
    rules: BTreeMap<usize, Vec<(f64, f64)>>,
}

impl<'t> Plan<'t> {
    pub(super) fn lay_out(&mut self, weighed: &Weighed<'t>) {
        self.list_edges(weighed);
        let n_columns = self.edges.iter().map(|edge| edge.n_columns).max().unwrap_or(1);
        self.depth = self.edges.iter().map(|edge| edge.depth).max().unwrap_or(0);
        (self.n_points, self.n_values) = (n_columns.div_ceil(2), weighed.tree.n_values());
        let rule = self.rules.entry(self.n_points).or_insert_with_key(|&n| gauss_legendre(n));
        self.effects.clear();
        for edge in &self.edges {
            let (old, new) = (edge.earlier_share, edge.earlier_share * edge.share);
            self.effects.extend(rule.iter().map(|&(t, weight)| {
                let (old_f, new_f) = (old * (1.0 - t) + t, new * (1.0 - t) + t);
                let old_g = (1.0 - old) / old_f;
                Effect {
                    factor: [new * (1.0 - t) / old_f, new_f / old_f],
                    credit: [-1.0 / (1.0 - t), (1.0 - new) / new_f].map(|g| weight * (g - old_g)),
                }
            }));
        }
    }

    fn list_edges(&mut self, weighed: &Weighed<'t>) {
        self.edges.clear();
        let mut path: Vec<Edge<'t>> = Vec::new();
        let mut waiting: Vec<(Node<'t>, Option<Edge<'t>>)> = vec![(weighed.tree.root(), None)];
        while let Some((node, edge)) = waiting.pop() {
            if let Some(edge) = edge {
                path.truncate(edge.depth - 1);
                path.push(edge);
                self.edges.push(edge);
            }
            let Some((split, children)) = node.split().zip(node.children()) else { continue };
            let earlier = path.iter().rfind(|edge| edge.split.column == split.column);
            let shares = weighed.shares(children);
            for side in [1, 0] {
                let child = children[side];
                let next = Edge {
                    split,
                    is_left: side == 0,
                    leaf: child.children().is_none().then_some(child),
                    depth: path.len() + 1,
                    earlier: earlier.map_or(0, |edge| edge.depth),
                    share: shares[side],
                    earlier_share: earlier.map_or(1.0, |edge| edge.earlier_share * edge.share),
                    n_columns: edge.map_or(0, |e| e.n_columns) + usize::from(earlier.is_none()),
                };
                waiting.push((child, Some(next)));
            }
        }
    }
}
