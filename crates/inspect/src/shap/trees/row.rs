//! The walk over the trees for one row alone.
//!
//! With no other rows to fill the vector lanes, the points of the quadrature fill them. In the
//! notation of the [parent module](super), a split divides its column's `f` between its children, in
//! proportions `F` and `1 − F`. So the product `P` of `f` flows down the tree, and each node has the
//! mean `U` of its leaves under those proportions. With `z` and `o` for each child, and `f` as it is
//! above the split, the credit to the split's column is the integral of
//!
//! ```text
//! (U_left − U_right) (o_left z_right − o_right z_left) P / f².
//! ```
//!
//! One pass carries `P` down and another carries `U` up, and neither branches on the way that the
//! row goes. Each takes a block of trees level by level, so that few splits wait for the one before.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::hint::select_unpredictable;

use fitwright_core::trees::{Ensemble, Rule, Split};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::Weighed;
use super::points::{Arithmetic, Points, WIDTH, dispatch};
use crate::shap::quadrature::gauss_legendre;

/// A block takes more trees until it has this many splits. Its working memory stays in cache.
const SPLITS_PER_BLOCK: usize = 128;
/// A leaf's values beyond this many are read from its tree, where they may be sparse.
const MAX_COPIED_VALUES: usize = 8;

/// A split, with all that does not depend on the row.
///
/// Of a block's `n` splits, number `k` has its children at the places `k` and `n + k`. The roots
/// share the place `2n`.
#[derive(Debug, Clone)]
struct PlannedSplit {
    place: u32,
    /// The place of the child, on this path, of the nearest split above on the same column, or else
    /// of the root.
    earlier: u32,
    /// What it compares with `threshold`, among [`Scratch::cells`].
    cell: u32,
    /// Its column's position among the totals, for the first value that is explained.
    total: u32,
    threshold: f64,
    /// Each child's share of this node, and then the product of all shares on this column.
    shares: [[f64; 2]; 2],
}

/// A split on a category, whose outcome becomes a cell of its own.
#[derive(Debug, Clone)]
struct CategorySplit {
    column: usize,
    levels: Vec<u32>,
    missing_left: bool,
}

/// What the trees of a block have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Shape {
    /// How many sets of [`Points`] the quadrature needs.
    n_sets: usize,
    /// The values of a leaf that are explained are from this one up to `n_values`.
    first_value: usize,
    n_values: usize,
}

#[derive(Debug, Clone, Default)]
struct Block {
    /// From the roots down.
    splits: Vec<PlannedSplit>,
    /// For each set of points and each split, `1 / f` if the row is on the path to it.
    inverses: Vec<Points>,
    categories: Vec<CategorySplit>,
    leaf_places: Vec<u32>,
    /// The tree and node of each leaf.
    leaves: Vec<(u32, u32)>,
    /// For each of the first values that are explained, that of every leaf.
    values: Vec<Vec<f64>>,
}

/// The blocks of one shape, with their quadrature.
#[derive(Debug, Clone)]
struct Group {
    shape: Shape,
    /// Each set of points `t`, and their weights.
    rule: Vec<[Points; 2]>,
    blocks: Vec<Block>,
}

#[derive(Debug, Clone)]
pub(super) struct RowPlan {
    groups: Vec<Group>,
    most_splits: usize,
    most_categories: usize,
}

#[derive(Default)]
struct Scratch {
    /// The row with missing values lowest; the row as it is; the outcomes of a block's categories.
    cells: Vec<f64>,
    /// For each place, `P` on the way down and `U` on the way up.
    flows: Vec<Points>,
    /// For each place, whether the row goes its way at all splits above on its parent's column.
    is_reached: Vec<bool>,
    /// For each split `F`, and then for each the factor of `U_left − U_right` in its credit.
    factors: Vec<Points>,
    /// By output and column.
    totals: Vec<Points>,
}

impl RowPlan {
    /// The plan for the outputs from `first_output` on, unless it is too large to index.
    pub(super) fn new(
        trees: &[Weighed<'_>],
        ensemble: &Ensemble,
        first_output: usize,
    ) -> Option<Self> {
        let n_columns = ensemble.n_columns();
        u32::try_from(n_columns.checked_mul(ensemble.n_outputs() + 4)?).ok()?;
        let shapes: Vec<Shape> = trees.par_iter().map(|tree| shape(tree, first_output)).collect();
        let mut by_shape = BTreeMap::<Shape, Vec<(usize, Vec<usize>)>>::new();
        for (position, shape) in shapes.into_iter().enumerate() {
            if shape.n_sets > 0 && shape.first_value < shape.n_values {
                let (blocks, n_splits) =
                    (by_shape.entry(shape).or_default(), trees[position].tree.n_leaves() - 1);
                match blocks.last_mut().filter(|(held, _)| *held < SPLITS_PER_BLOCK) {
                    Some((held, members)) => {
                        *held += n_splits;
                        members.push(position);
                    }
                    None => blocks.push((n_splits, vec![position])),
                }
            }
        }
        let group = |(shape, blocks): (Shape, Vec<(usize, Vec<usize>)>)| {
            let set =
                |set: &[(f64, f64)]| [Points::from_fn(|p| set[p].0), Points::from_fn(|p| set[p].1)];
            let rule = Vec::from_iter(gauss_legendre(shape.n_sets * WIDTH).chunks(WIDTH).map(set));
            let plan = |(n_splits, members): (usize, Vec<usize>)| {
                Block::new(trees, &members, n_splits, shape, n_columns, first_output)
                    .at_points(&rule)
            };
            let blocks = blocks.into_par_iter().map(plan).collect();
            Group { shape, rule, blocks }
        };
        let groups: Vec<Group> = by_shape.into_iter().map(group).collect();
        let most = |count: fn(&Block) -> usize| {
            groups.iter().flat_map(|group| &group.blocks).map(count).max().unwrap_or(0)
        };
        let (most_splits, most_categories) =
            (most(|block| block.splits.len()), most(|block| block.categories.len()));
        Some(Self { groups, most_splits, most_categories })
    }

    /// Writes the row's values by column and output.
    pub(super) fn fill(&self, ensemble: &Ensemble, row: &[f64], out: &mut [f64]) {
        thread_local!(static SCRATCH: RefCell<Scratch> = RefCell::default());
        let mut scratch = SCRATCH.try_with(RefCell::take).unwrap_or_default();
        let Scratch { cells, flows, is_reached, factors, totals } = &mut scratch;
        cells.clear();
        cells.extend(
            row.iter().map(|value| value.max(f64::NEG_INFINITY)).chain(row.iter().copied()),
        );
        cells.resize(2 * row.len() + self.most_categories, 0.0);
        if factors.len() < 2 * self.most_splits {
            flows.resize(2 * self.most_splits + 1, Points::default());
            is_reached.resize(2 * self.most_splits + 1, true);
            factors.resize(2 * self.most_splits, Points::default());
        }
        totals.clear();
        totals.resize(out.len(), Points::default());
        dispatch(Walk { plan: self, ensemble, row, scratch: &mut scratch });
        let totals = &scratch.totals;
        let n_outputs = out.len() / row.len().max(1);
        for (output, totals) in totals.chunks(row.len().max(1)).enumerate() {
            let cells = out[output..].iter_mut().step_by(n_outputs);
            cells.zip(totals).for_each(|(cell, total)| *cell = total.0.iter().sum());
        }
        _ = SCRATCH.try_with(|kept| kept.replace(scratch));
    }
}

struct Walk<'a> {
    plan: &'a RowPlan,
    ensemble: &'a Ensemble,
    row: &'a [f64],
    scratch: &'a mut Scratch,
}

impl WithSimd for Walk<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (Self { plan, ensemble, row, scratch }, arithmetic) = (self, Arithmetic(simd));
        for Group { shape, rule, blocks } in &plan.groups {
            for block in blocks {
                block.decide_categories(row, &mut scratch.cells[2 * row.len()..]);
                block.route(scratch);
                for (set, &points) in rule.iter().enumerate() {
                    block.descend(arithmetic, set, points, scratch);
                    let Scratch { flows, factors, totals, .. } = scratch;
                    for (explained, value) in (shape.first_value..shape.n_values).enumerate() {
                        block.place_leaves(ensemble, explained, value, flows);
                        block.ascend(
                            arithmetic,
                            flows,
                            factors,
                            &mut totals[explained * row.len()..],
                        );
                    }
                }
            }
        }
    }
}

fn shape(weighed: &Weighed<'_>, first_output: usize) -> Shape {
    // For each node: its parent, the parent's column, and the number of distinct columns above.
    let mut above = vec![(0, usize::MAX, 0_usize); weighed.tree.n_nodes()];
    for node in weighed.tree.nodes() {
        let Some((split, children)) = node.split().zip(node.children()) else { continue };
        let mut earlier = node.index();
        while earlier != 0 && above[earlier].1 != split.column {
            earlier = above[earlier].0;
        }
        let n_columns = above[node.index()].2 + usize::from(earlier == 0);
        children
            .iter()
            .for_each(|child| above[child.index()] = (node.index(), split.column, n_columns));
    }
    Shape {
        n_sets: above.iter().map(|node| node.2).max().unwrap_or(0).div_ceil(2 * WIDTH),
        first_value: first_output.saturating_sub(weighed.output),
        n_values: weighed.tree.n_values(),
    }
}

impl Block {
    fn new(
        trees: &[Weighed<'_>],
        members: &[usize],
        n_splits: usize,
        shape: Shape,
        n_columns: usize,
        first_output: usize,
    ) -> Self {
        let (mut block, roots) = (Self::default(), 2 * n_splits as u32);
        let mut columns = Vec::with_capacity(n_splits);
        let mut waiting: VecDeque<_> =
            members.iter().map(|&tree| (tree, trees[tree].tree.root(), roots)).collect();
        while let Some((tree, node, place)) = waiting.pop_front() {
            let Some((split, children)) = node.split().zip(node.children()) else {
                block.leaf_places.push(place);
                block.leaves.push((tree as u32, node.index() as u32));
                continue;
            };
            let mut earlier = place;
            while earlier != roots && columns[earlier as usize % n_splits] != split.column {
                earlier = block.splits[earlier as usize % n_splits].place;
            }
            let (side, above) = (earlier as usize / n_splits, earlier as usize % n_splits);
            let product = if earlier == roots { 1.0 } else { block.splits[above].shares[1][side] };
            let (cell, threshold) = match split.rule {
                Rule::AtMost(threshold) => {
                    (split.column + if split.missing_left { 0 } else { n_columns }, threshold)
                }
                Rule::OneOf(levels) => {
                    let Split { column, missing_left, .. } = split;
                    block.categories.push(CategorySplit {
                        column,
                        levels: levels.to_vec(),
                        missing_left,
                    });
                    (2 * n_columns + block.categories.len() - 1, 0.5)
                }
            };
            let (own, left) = (trees[tree].shares(children), block.splits.len() as u32);
            let output = trees[tree].output + shape.first_value - first_output;
            block.splits.push(PlannedSplit {
                place,
                earlier,
                cell: cell as u32,
                total: (output * n_columns + split.column) as u32,
                threshold,
                shares: [own, own.map(|share| share * product)],
            });
            columns.push(split.column);
            waiting
                .extend([(tree, children[0], left), (tree, children[1], left + n_splits as u32)]);
        }
        let of_leaves = |value| {
            let leaves = block.leaves.iter();
            leaves
                .map(|&(tree, node)| trees[tree as usize].tree.at(node as usize).value_at(value))
                .collect()
        };
        block.values =
            (shape.first_value..shape.n_values).take(MAX_COPIED_VALUES).map(of_leaves).collect();
        block
    }

    fn at_points(mut self, rule: &[[Points; 2]]) -> Self {
        for [Points(t), _] in rule {
            self.inverses.extend(self.splits.iter().map(|split| {
                let z: f64 = split.shares[1].iter().sum();
                Points::from_fn(|p| 1.0 / (z * (1.0 - t[p]) + t[p]))
            }));
        }
        self
    }

    /// Writes 1 for each split on a category at which the row goes right, and 0 for the others.
    #[inline(always)]
    fn decide_categories(&self, row: &[f64], outcomes: &mut [f64]) {
        for (&CategorySplit { column, ref levels, missing_left }, outcome) in
            self.categories.iter().zip(outcomes)
        {
            let split = Split { column, rule: Rule::OneOf(levels), missing_left, gain: 0.0 };
            *outcome = f64::from(!split.goes_left(row[column]));
        }
    }

    /// Finds the children that the row reaches.
    #[inline(always)]
    fn route(&self, Scratch { cells, is_reached, .. }: &mut Scratch) {
        let (n, cells) = (self.splits.len(), &cells[..]);
        let is_reached = Cell::from_mut(&mut is_reached[..=2 * n]).as_slice_of_cells();
        is_reached[2 * n].set(true);
        for (split, (left, right)) in
            self.splits.iter().zip(is_reached.iter().zip(&is_reached[n..]))
        {
            let goes_left = cells[split.cell as usize] <= split.threshold;
            let arrives = is_reached[split.earlier as usize].get();
            left.set(arrives & goes_left);
            right.set(arrives ^ left.get());
        }
    }

    /// Carries `P` down, and leaves the factors that the way up needs.
    #[inline(always)]
    fn descend<S: Simd>(
        &self,
        arithmetic: Arithmetic<S>,
        set: usize,
        [t, weights]: [Points; 2],
        Scratch { flows, is_reached, factors, .. }: &mut Scratch,
    ) {
        const INDICATOR: &[Points; 2] = &[Points([0.0; WIDTH]), Points([1.0; WIDTH])];
        let (n, a) = (self.splits.len(), arithmetic);
        let flows = Cell::from_mut(&mut flows[..=2 * n]).as_slice_of_cells();
        flows[2 * n].set(weights);
        let (to_left, to_right) = (&flows[..n], &flows[n..][..n]);
        let (takes_left, takes_right) = (&is_reached[..n], &is_reached[n..][..n]);
        let (proportions, credits) = factors.split_at_mut(n);
        let (credits, inverses) = (&mut credits[..n], &self.inverses[set * n..][..n]);
        let rest = a.sub(Points::all(1.0), t);
        let astray = Points::from_fn(|p| 1.0 / rest.0[p]);
        for at in 0..n {
            let (split, arrives) = (&self.splits[at], takes_left[at] | takes_right[at]);
            // Once the row has left the path, only the proportions of the shares matter.
            let z = &split.shares[usize::from(arrives)];
            let inverse = *select_unpredictable(arrives, &inverses[at], &astray);
            let (z_left, o_left) = (Points::all(z[0]), INDICATOR[usize::from(takes_left[at])]);
            let (z_right, o_right) = (Points::all(z[1]), INDICATOR[usize::from(takes_right[at])]);
            let left = a.mul_add(z_left, rest, a.mul(o_left, t));
            let right = a.mul_add(z_right, rest, a.mul(o_right, t));
            let unit = a.mul(flows[split.place as usize].get(), inverse);
            to_left[at].set(a.mul(unit, left));
            to_right[at].set(a.mul(unit, right));
            proportions[at] = a.mul(left, inverse);
            let gap = a.sub(a.mul(o_left, z_right), a.mul(o_right, z_left));
            credits[at] = a.mul(a.mul(gap, inverse), unit);
        }
    }

    /// Sets the `U` of each leaf to its `value`, which is number `explained` of those explained.
    #[inline(always)]
    fn place_leaves(
        &self,
        ensemble: &Ensemble,
        explained: usize,
        value: usize,
        flows: &mut [Points],
    ) {
        let places = self.leaf_places.iter().map(|&place| place as usize);
        if let Some(values) = self.values.get(explained) {
            for (place, &value) in places.zip(values) {
                flows[place] = Points::all(value);
            }
        } else {
            for (place, &(tree, node)) in places.zip(&self.leaves) {
                flows[place] =
                    Points::all(ensemble.tree(tree as usize).at(node as usize).value_at(value));
            }
        }
    }

    /// Credits each column for the value that the leaves hold.
    #[inline(always)]
    fn ascend<S: Simd>(
        &self,
        a: Arithmetic<S>,
        flows: &mut [Points],
        factors: &[Points],
        totals: &mut [Points],
    ) {
        let n = self.splits.len();
        let flows = Cell::from_mut(&mut flows[..=2 * n]).as_slice_of_cells();
        let (lefts, rights) = (&flows[..n], &flows[n..][..n]);
        let (proportions, credits) = (&factors[..n], &factors[n..][..n]);
        let children = lefts.iter().zip(rights).zip(proportions.iter().zip(credits));
        for (split, ((left, right), (&proportion, &credit))) in
            self.splits.iter().zip(children).rev()
        {
            let difference = a.sub(left.get(), right.get());
            flows[split.place as usize].set(a.mul_add(proportion, difference, right.get()));
            let total = &mut totals[split.total as usize];
            *total = a.mul_add(credit, difference, *total);
        }
    }
}
