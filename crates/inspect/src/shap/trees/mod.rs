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
mod quadrature;
mod walk;

use fitwright_core::trees::{Combine, Ensemble, Node, Tree};
use fitwright_core::{Features, Result, check_memory};
use ndarray::{Array3, ArrayViewMut3, Axis};
use plan::Plan;
use rayon::prelude::*;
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
    background: Option<Vec<f64>>,
}

impl Weighed<'_> {
    fn shares(&self, children: [Node<'_>; 2]) -> [f64; 2] {
        let given = self.background.as_ref().map(|all| children.map(|child| all[child.index()]));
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
                None => (sums[self.output..].iter_mut().zip(node.value()))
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

/// The base of each output, and the values by row, column and output.
pub(super) fn explain(
    ensemble: &Ensemble,
    x: &Features<'_>,
    background: Option<Background<'_>>,
) -> Result<(Vec<f64>, Array3<f64>)> {
    let block = [LANES, x.n_columns(), ensemble.n_outputs() + 1];
    let tasks = x.n_rows().div_ceil(LANES).min(rayon::current_num_threads());
    check_memory::<f64>("a working table of SHAP values", &[tasks * LANES, block[1], block[2]])?;
    let trees: Vec<_> = ensemble.trees().collect();
    let weigh = |(tree, output)| {
        let background = background.map(|background| node_weights(tree, background));
        Weighed { tree, output, background }
    };
    let trees: Vec<Weighed<'_>> = trees.into_par_iter().map(weigh).collect();
    let divisor = if ensemble.combine() == Combine::Mean { trees.len().max(1) as f64 } else { 1.0 };
    let mut base = ensemble.base().to_vec();
    trees.iter().for_each(|tree| tree.add_expectation(&mut base));
    base.iter_mut().for_each(|sum| *sum /= divisor);

    let mut values = Array3::zeros((x.n_rows(), x.n_columns(), ensemble.n_outputs()));
    // Rows do not affect each other, so how they are dealt to threads changes no bit.
    let blocks = x.n_rows().div_ceil(LANES * rayon::current_num_threads());
    let fitting = BYTES_PER_TASK / (size_of::<f64>() * block.iter().product::<usize>()).max(1);
    let rows_per_task = LANES * blocks.min(fitting).clamp(1, BLOCKS_PER_TASK);
    if !values.is_empty() {
        let tasks = values.axis_chunks_iter_mut(Axis(0), rows_per_task).into_par_iter();
        tasks
            .enumerate()
            .for_each(|(task, out)| fill(&trees, x, task * rows_per_task, divisor, out));
    }
    Ok((base, values))
}

/// Writes the values of the rows from `first` on.
fn fill(
    trees: &[Weighed<'_>],
    x: &Features<'_>,
    first: usize,
    divisor: f64,
    mut out: ArrayViewMut3<'_, f64>,
) {
    let (n_rows, n_columns, n_outputs) = out.dim();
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
    for tree in trees {
        plan.lay_out(tree);
        for (block, sums) in blocks.chunks(n_columns).zip(sums.chunks_mut(n_outputs * n_columns)) {
            stack.add_tree(&plan, block, &mut sums[tree.output * n_columns..]);
        }
    }
    for ((row, column, output), value) in out.indexed_iter_mut() {
        let at = (row / LANES * n_outputs + output) * n_columns + column;
        *value = sums[at].0[row % LANES] / divisor;
    }
}
