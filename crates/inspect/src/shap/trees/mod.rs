//! Exact SHAP values of trees, in one walk over the nodes.
//!
//! On the path to a leaf, let `z` be the product of the shares of the splits on a column, and `o`
//! be 1 if the row takes them all and 0 if not. Shapley's weights are Beta integrals, so the leaf's
//! value `v` gives column `i`
//!
//! ```text
//! v ∫₀¹ g(i) ∏ⱼ f(j) dt,   where f = z (1 − t) + o t  and  g = (o − z) / f.
//! ```
//!
//! With `d` distinct columns on the path the integrand is a polynomial of degree `d − 1`, for which
//! Gauss–Legendre quadrature at `⌈d / 2⌉` points is exact. The product is carried down the tree and
//! the sum over leaves is carried up. Each edge credits its column with that sum times its change
//! in `g`, and those changes telescope to the `g` of each leaf. No factor is negative and no
//! product exceeds 1, so depth costs no accuracy.

mod plan;
mod points;
mod row;
mod walk;

use fitwright_core::trees::{Combine, Ensemble, Node, Tree};
use fitwright_core::{Context, Features, Result, check_memory};
use ndarray::{ArrayViewMut3, Axis};
use plan::Plan;
use rayon::prelude::*;
use row::RowPlan;
use walk::{LANES, Stack};

use super::Background;

/// The most blocks of rows that share one tree's plan.
const BLOCKS_PER_TASK: usize = 16;
/// Where rows are wide, a task takes only as many blocks as fit in this many bytes.
const BYTES_PER_TASK: usize = 4 << 20;

/// A tree, and how it weighs the sides of a split on an unknown column.
struct Weighed<'t> {
    tree: &'t Tree,
    output: usize,
    /// The weight of the background in each node, if there is a background.
    background: Option<&'t [f64]>,
}

impl Weighed<'_> {
    fn shares(&self, children: [Node<'_>; 2]) -> [f64; 2] {
        let given = self.background.map(|all| children.map(|child| all[child.index()]));
        let mut weights = given.into_iter().chain([children.map(Node::weight)]);
        let [left, right] = weights.find(|[left, right]| left + right > 0.0).unwrap_or([1.0; 2]);
        [left / (left + right), right / (left + right)]
    }

    /// Adds the tree's values when no column is known.
    fn add_expectation(&self, sums: &mut [f64]) {
        let mut reach = vec![1.0; self.tree.n_nodes()];
        for node in self.tree.nodes() {
            let share = reach[node.index()];
            match node.children() {
                Some(children) => (children.iter().zip(self.shares(children)))
                    .for_each(|(child, own)| reach[child.index()] = share * own),
                None => (sums[self.output..].iter_mut().zip(&*node.value()))
                    .for_each(|(sum, value)| *sum += share * value),
            }
        }
    }
}

fn node_weights(tree: &Tree, background: Background<'_>) -> Vec<f64> {
    let (mut weights, mut cells) = (vec![0.0; tree.n_nodes()], vec![0.0; background.x.n_columns()]);
    for row in 0..background.x.n_rows() {
        background.x.copy_row(row, &mut cells);
        for node in tree.path(|column| cells[column]) {
            weights[node.index()] += background.weight(row);
        }
    }
    weights
}

#[derive(Debug, Clone)]
pub(super) struct TreeShap {
    ensemble: Ensemble,
    /// For each tree, the weight of the background in each node.
    background: Option<Vec<Vec<f64>>>,
    /// 1 if the first output is left out, as the mirror image of the second.
    first_output: usize,
    divisor: f64,
    single_rows: Option<RowPlan>,
}

impl TreeShap {
    /// The method, and the base of each output. Of two classes it explains only the second.
    pub(super) fn new(
        ensemble: &Ensemble,
        background: Option<Background<'_>>,
        has_two_classes: bool,
    ) -> (Self, Vec<f64>) {
        let weigh = |usual| {
            let trees = (0..ensemble.n_trees()).into_par_iter();
            trees.map(|tree| node_weights(ensemble.tree(tree), usual)).collect()
        };
        let is_mean = ensemble.combine() == Combine::Mean;
        let this = Self {
            ensemble: ensemble.clone(),
            background: background.map(weigh),
            first_output: usize::from(has_two_classes && ensemble.n_outputs() == 2),
            divisor: if is_mean { ensemble.n_trees().max(1) as f64 } else { 1.0 },
            single_rows: None,
        };
        let mut base = ensemble.base().to_vec();
        this.trees().for_each(|tree| tree.add_expectation(&mut base));
        let base = base[this.first_output..].iter().map(|sum| sum / this.divisor).collect();
        (this, base)
    }

    fn trees(&self) -> impl Iterator<Item = Weighed<'_>> {
        self.ensemble.trees().enumerate().map(|(position, (tree, output))| {
            let background = self.background.as_ref().map(|all| &all[position][..]);
            Weighed { tree, output, background }
        })
    }

    pub(super) fn prepare_single_rows(&mut self) {
        self.single_rows =
            RowPlan::new(&Vec::from_iter(self.trees()), &self.ensemble, self.first_output);
    }

    pub(super) fn work_per_row(&self) -> usize {
        let n_points = |tree: &Tree| tree.depth().min(self.ensemble.n_columns()).div_ceil(2);
        self.ensemble
            .trees()
            .map(|(tree, _)| tree.n_nodes() * n_points(tree) * (1 + 2 * tree.n_values()))
            .sum()
    }

    /// Writes one row's values by column and output, unless single rows were not prepared for.
    pub(super) fn fill_row(&self, cells: &[f64], out: &mut [f64]) -> bool {
        let Some(plan) = &self.single_rows else { return false };
        plan.fill(&self.ensemble, cells, out);
        out.iter_mut().for_each(|value| *value /= self.divisor);
        true
    }

    /// Writes the values by row, column and output.
    pub(super) fn fill(
        &self,
        x: &Features<'_>,
        mut out: ArrayViewMut3<'_, f64>,
        cx: &Context<'_>,
    ) -> Result<()> {
        if let (1, Some(out)) = (x.n_rows(), out.as_slice_mut()) {
            let mut cells = vec![0.0; x.n_columns()];
            x.copy_row(0, &mut cells);
            if self.fill_row(&cells, out) {
                return Ok(());
            }
        }
        let block = [LANES, x.n_columns(), self.ensemble.n_outputs() + 1];
        let tasks = x.n_rows().div_ceil(LANES).min(rayon::current_num_threads());
        check_memory::<f64>(
            "a working table of SHAP values",
            &[tasks * LANES, block[1], block[2]],
        )?;
        // Rows do not affect each other, so how they are dealt to threads changes no bit.
        let blocks = x.n_rows().div_ceil(LANES * rayon::current_num_threads());
        let fitting = BYTES_PER_TASK / (size_of::<f64>() * block.iter().product::<usize>()).max(1);
        let rows_per_task = LANES * blocks.min(fitting).clamp(1, BLOCKS_PER_TASK);
        let tasks = out.axis_chunks_iter_mut(Axis(0), rows_per_task).into_par_iter();
        tasks
            .enumerate()
            .try_for_each(|(task, out)| self.fill_blocks(x, task * rows_per_task, out, cx))
    }

    /// Writes the values of the rows from `first` on.
    fn fill_blocks(
        &self,
        x: &Features<'_>,
        first: usize,
        mut out: ArrayViewMut3<'_, f64>,
        cx: &Context<'_>,
    ) -> Result<()> {
        let ((n_rows, n_columns, _), n_outputs) = (out.dim(), self.ensemble.n_outputs());
        let n_blocks = n_rows.div_ceil(LANES);
        let mut blocks = vec![walk::Lanes::ZERO; n_blocks * n_columns];
        let mut cells = vec![0.0; n_columns];
        for row in 0..n_rows {
            x.copy_row(first + row, &mut cells);
            let block = blocks[row / LANES * n_columns..].iter_mut();
            block.zip(&cells).for_each(|(column, &cell)| column.0[row % LANES] = cell);
        }
        let mut sums = vec![walk::Lanes::ZERO; n_blocks * n_outputs * n_columns];
        let (mut plan, mut stack) = (Plan::default(), Stack::default());
        for tree in self.trees() {
            plan.lay_out(&tree);
            for (block, sums) in
                blocks.chunks(n_columns).zip(sums.chunks_mut(n_outputs * n_columns))
            {
                cx.check()?;
                stack.add_tree(&plan, block, &mut sums[tree.output * n_columns..]);
            }
        }
        for ((row, column, output), value) in out.indexed_iter_mut() {
            let at = (row / LANES * n_outputs + self.first_output + output) * n_columns + column;
            *value = sums[at].0[row % LANES] / self.divisor;
        }
        Ok(())
    }
}
