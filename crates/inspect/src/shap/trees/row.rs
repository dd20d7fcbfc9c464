//! The walk over the trees for one row alone.
//!
//! With no other rows to fill the vector lanes, the points of the quadrature fill them. One pass
//! over a tree's splits carries the products down and another carries the sums up, and neither
//! branches on the way that the row goes. The notation is that of the [parent module](super).

use std::collections::BTreeMap;
use std::hint::select_unpredictable as select;

use fitwright_core::trees::{Ensemble, Rule, Tree};
use fitwright_kernel::vectorized;
use rayon::prelude::*;

use super::Weighed;
use crate::shap::quadrature::gauss_legendre;

const WIDTH: usize = 4;

/// A number for each of a few points of the quadrature.
#[derive(Debug, Clone, Copy)]
#[repr(align(32))]
struct Points([f64; WIDTH]);

impl Points {
    #[inline(always)]
    fn from_fn(value: impl Fn(usize) -> f64) -> Self {
        Self([value(0), value(1), value(2), value(3)])
    }
}

/// A split, with all that does not depend on the row.
#[derive(Debug, Clone)]
struct PlannedSplit {
    node: u32,
    left: u32,
    column: u32,
    /// The child on this path of the nearest split above on the same column, or else the root.
    earlier: u32,
    /// NaN for a category.
    threshold: f64,
    missing_left: bool,
    /// Each child's share of this node, and then the product of all shares on this column.
    shares: [[f64; 2]; 2],
    /// What each child's sum is multiplied by: the first value of a leaf, and otherwise 1.
    values: [f64; 2],
    are_leaves: [bool; 2],
}

#[derive(Debug, Clone)]
pub(super) struct RowPlan {
    /// The splits of each tree, parents first, and how many sets of [`Points`] it needs.
    trees: Vec<(Vec<PlannedSplit>, usize)>,
    /// The points and weights of the quadrature, by the number of sets.
    rules: BTreeMap<usize, Vec<[Points; 2]>>,
    most_splits: usize,
}

impl RowPlan {
    pub(super) fn new(trees: Vec<Weighed<'_>>) -> Self {
        let trees: Vec<_> = trees.par_iter().map(plan).collect();
        let mut rules = BTreeMap::new();
        for &(_, n_sets) in &trees {
            rules.entry(n_sets).or_insert_with(|| {
                let rule = gauss_legendre(n_sets * WIDTH);
                let set = |set: &[(f64, f64)]| {
                    [Points::from_fn(|p| set[p].0), Points::from_fn(|p| set[p].1)]
                };
                rule.chunks(WIDTH).map(set).collect()
            });
        }
        let most_splits = trees.iter().map(|(splits, _)| splits.len()).max().unwrap_or(0);
        Self { trees, rules, most_splits }
    }

    /// Writes the row's values by column and output, from `first_output` on.
    pub(super) fn fill(
        &self,
        ensemble: &Ensemble,
        first_output: usize,
        row: &[f64],
        out: &mut [f64],
    ) {
        let (zero, n_nodes) = (Points([0.0; WIDTH]), 2 * self.most_splits + 1);
        let mut walk = Walk {
            products: vec![zero; n_nodes],
            is_reached: vec![true; n_nodes],
            factors: vec![[zero; 2]; self.most_splits + 2],
            turns: vec![Turn::default(); self.most_splits],
        };
        let mut totals = vec![zero; out.len()];
        vectorized(
            #[inline(always)]
            || {
                for ((splits, n_sets), (tree, output)) in self.trees.iter().zip(ensemble.trees()) {
                    for &[t, weights] in &self.rules[n_sets] {
                        walk.descend(tree, splits, row, t, weights);
                        for value in first_output.saturating_sub(output)..tree.n_values() {
                            let totals = &mut totals[(output + value - first_output) * row.len()..];
                            walk.ascend(tree, splits, value, totals);
                        }
                    }
                }
            },
        );
        let n_outputs = ensemble.n_outputs() - first_output;
        for (output, totals) in totals.chunks(row.len().max(1)).enumerate() {
            let cells = out[output..].iter_mut().step_by(n_outputs);
            cells.zip(totals).for_each(|(cell, total)| *cell = total.0.iter().sum());
        }
    }
}

fn plan(weighed: &Weighed<'_>) -> (Vec<PlannedSplit>, usize) {
    let n_nodes = weighed.tree.n_nodes();
    // For each node: its parent, the parent's column, the product of the shares on that column,
    // and the number of distinct columns above.
    let mut above = vec![(0, usize::MAX, 1.0, 0_usize); n_nodes];
    let mut splits = Vec::with_capacity(n_nodes / 2);
    for node in weighed.tree.nodes() {
        let Some((split, children)) = node.split().zip(node.children()) else { continue };
        let mut earlier = node.index();
        while earlier != 0 && above[earlier].1 != split.column {
            earlier = above[earlier].0;
        }
        let own = weighed.shares(children);
        let products = own.map(|share| share * above[earlier].2);
        let n_columns = above[node.index()].3 + usize::from(earlier == 0);
        for (child, product) in children.iter().zip(products) {
            above[child.index()] = (node.index(), split.column, product, n_columns);
        }
        let are_leaves = children.map(|child| child.children().is_none());
        splits.push(PlannedSplit {
            node: node.index() as u32,
            left: children[0].index() as u32,
            column: split.column as u32,
            earlier: earlier as u32,
            threshold: match split.rule {
                Rule::AtMost(threshold) => threshold,
                Rule::OneOf(_) => f64::NAN,
            },
            missing_left: split.missing_left,
            shares: [own, products],
            values: [0, 1]
                .map(|side| if are_leaves[side] { children[side].value_at(0) } else { 1.0 }),
            are_leaves,
        });
    }
    let n_columns = above.iter().map(|node| node.3).max().unwrap_or(0);
    (splits, n_columns.div_ceil(2 * WIDTH))
}

/// What the row did at a split.
#[derive(Clone, Copy, Default)]
struct Turn {
    /// The position in [`Walk::factors`] of the column's state above the split.
    before: u32,
    goes_right: bool,
    /// Whether it took every earlier split on this column towards this one.
    arrives: bool,
}

struct Walk {
    /// For each node, the product of `f` over the columns. On the way up, a split's is replaced by
    /// the sum of value times product over its leaves.
    products: Vec<Points>,
    /// For each node, whether the row goes its way at all splits above on its parent's column.
    is_reached: Vec<bool>,
    /// `1 / f` and `g` of a column: before any split, after each split on the side that the row
    /// takes, and last for a row that has left the path, whose `f` is the shares times `1 − t`.
    factors: Vec<[Points; 2]>,
    turns: Vec<Turn>,
}

/// The position in [`Walk::factors`] of the split above a node. Children come in pairs.
#[inline(always)]
fn pair(node: u32) -> usize {
    (node as usize).div_ceil(2)
}

impl Walk {
    #[inline(always)]
    fn descend(
        &mut self,
        tree: &Tree,
        splits: &[PlannedSplit],
        row: &[f64],
        t: Points,
        weights: Points,
    ) {
        let (products, is_reached, factors) =
            (&mut self.products[..], &mut self.is_reached[..], &mut self.factors[..]);
        let (t, rest, astray) = (t.0, Points::from_fn(|p| 1.0 - t.0[p]).0, factors.len() - 1);
        products[0] = weights;
        factors[0] = [Points([1.0; WIDTH]), Points([0.0; WIDTH])];
        factors[astray] = [Points::from_fn(|p| 1.0 / rest[p]), Points::from_fn(|p| -1.0 / rest[p])];
        for (split, turn) in splits.iter().zip(&mut self.turns) {
            let cell = row[split.column as usize];
            let goes_right = match split.threshold.is_nan() {
                true => {
                    tree.at(split.node as usize).split().is_some_and(|own| !own.goes_left(cell))
                }
                false => (cell > split.threshold) | (cell.is_nan() & !split.missing_left),
            };
            let (taken, other) = (usize::from(goes_right), usize::from(!goes_right));
            let arrives = is_reached[split.earlier as usize];
            let before = select(arrives, pair(split.earlier), astray);
            *turn = Turn { before: before as u32, goes_right, arrives };

            let (parent, old) = (products[split.node as usize].0, factors[before][0].0);
            let (z, o) = (&split.shares[usize::from(arrives)], f64::from(arrives));
            let (left, whole) = (split.left as usize, split.shares[1][taken]);
            let without = Points::from_fn(|p| parent[p] * old[p]).0;
            let children = &mut products[left..left + 2];
            children[taken] = Points::from_fn(|p| without[p] * (z[taken] * rest[p] + o * t[p]));
            children[other] = Points::from_fn(|p| without[p] * (z[other] * rest[p]));
            is_reached[left..left + 2]
                .copy_from_slice(&[arrives & !goes_right, arrives & goes_right]);
            let inverse = Points::from_fn(|p| 1.0 / (whole * rest[p] + t[p]));
            factors[pair(split.left)] =
                [inverse, Points::from_fn(|p| (1.0 - whole) * inverse.0[p])];
        }
    }

    /// Credits each column for one of the leaves' values.
    #[inline(always)]
    fn ascend(
        &mut self,
        tree: &Tree,
        splits: &[PlannedSplit],
        value: usize,
        totals: &mut [Points],
    ) {
        let (products, factors) = (&mut self.products[..], &self.factors[..]);
        let astray = factors[factors.len() - 1][1].0;
        for (split, turn) in splits.iter().zip(&self.turns[..splits.len()]).rev() {
            let (left, mut values) = (split.left as usize, split.values);
            if value > 0 {
                let of = |side: usize| {
                    select(split.are_leaves[side], tree.at(left + side).value_at(value), 1.0)
                };
                values = [of(0), of(1)];
            }
            let children = &products[left..left + 2];
            let (taken, other) = (usize::from(turn.goes_right), usize::from(!turn.goes_right));
            let near = Points::from_fn(|p| children[taken].0[p] * values[taken]).0;
            let far = Points::from_fn(|p| children[other].0[p] * values[other]).0;
            let (old, new) = (factors[turn.before as usize][1].0, factors[pair(split.left)][1].0);
            let (total, o) = (&mut totals[split.column as usize], f64::from(turn.arrives));
            let sum = total.0;
            *total = Points::from_fn(|p| {
                sum[p] + o * (near[p] * (new[p] - old[p]) + far[p] * (astray[p] - old[p]))
            });
            products[split.node as usize] = Points::from_fn(|p| near[p] + far[p]);
        }
    }
}
