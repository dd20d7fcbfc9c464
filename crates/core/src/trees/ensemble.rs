//! Trees whose values are added up or averaged.

use std::ops::Range;
use std::sync::Arc;

use crate::{Error, Features, Result, Schema, check_memory, ensure};
use ndarray::Array2;
use rayon::prelude::*;
use serde::ser::SerializeSeq;
use serde::{Deserialize, Serialize, Serializer};

use crate::trees::engine::{self, Engine};
use crate::trees::nodes::SavedTree;
use crate::trees::{Node, Split, Tree};

/// How the trees of an [`Ensemble`] are put together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Combine {
    /// The base plus the values of the trees, added in their order.
    Sum,
    /// That sum, divided by the number of trees.
    Mean,
}

/// A tree, and the first of the consecutive outputs that its values feed.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Member {
    pub(crate) tree: Arc<Tree>,
    pub(crate) output: usize,
}

/// A list of trees that predicts one or several numbers for each row.
///
/// Clones and [truncations](Self::truncated) share their trees. A layout for large batches is
/// built once enough rows have come to repay it. Every way of predicting gives the same bits.
///
/// Features must already be [aligned](Schema::align) to the columns that the trees were grown on.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Saved<Vec<SavedMember<'de>>>")]
pub struct Ensemble {
    n_columns: usize,
    combine: Combine,
    base: Vec<f64>,
    members: Vec<Member>,
    engine: Arc<Engine>,
}

impl Ensemble {
    /// An ensemble with no trees yet, for rows of `n_columns`, with an output for each number in
    /// `base`.
    pub fn new(n_columns: usize, combine: Combine, base: Vec<f64>) -> Self {
        Self { n_columns, combine, base, members: Vec::new(), engine: Arc::default() }
    }

    /// Adds a tree whose values feed the outputs from `output` on.
    ///
    /// # Errors
    /// If the tree needs more outputs or columns than there are.
    pub fn push(&mut self, tree: impl Into<Arc<Tree>>, output: usize) -> Result<()> {
        let (tree, n_outputs) = (tree.into(), self.n_outputs());
        let n_values = tree.n_values();
        ensure!(
            (1..=n_outputs.saturating_sub(output)).contains(&n_values),
            Shape,
            "a tree of {n_values} values cannot feed output {output} of {n_outputs}"
        );
        let (needed, n_columns) = (tree.n_columns(), self.n_columns);
        ensure!(needed <= n_columns, Shape, "a tree needs {needed} columns, not {n_columns}");
        self.members.push(Member { tree, output });
        match Arc::get_mut(&mut self.engine) {
            Some(engine) => *engine = Engine::default(),
            None => self.engine = Arc::default(),
        }
        Ok(())
    }

    /// The ensemble of the first `n_trees` trees, or of all if there are fewer.
    #[must_use]
    pub fn truncated(&self, n_trees: usize) -> Self {
        let members = self.members.iter().take(n_trees).cloned().collect();
        Self { members, ..Self::new(self.n_columns, self.combine, self.base.clone()) }
    }

    /// Checks that a loaded ensemble fits the columns and outputs of its model. Its own shape
    /// was checked as it was read.
    pub fn validate(&self, schema: &Schema, n_outputs: usize) -> Result<()> {
        self.check_width(schema.n_columns())?;
        let found = self.n_outputs();
        ensure!(found == n_outputs, Shape, "the trees have {found} outputs, not {n_outputs}");
        self.members
            .par_iter()
            .find_map_first(|m| m.tree.validate(schema).err())
            .map_or(Ok(()), Err)
    }

    /// Each tree, with the first output that it feeds.
    pub fn trees(&self) -> impl DoubleEndedIterator<Item = (&Tree, usize)> + ExactSizeIterator {
        self.members.iter().map(|member| (&*member.tree, member.output))
    }

    /// The tree at this position.
    ///
    /// # Panics
    /// If there are not that many.
    pub fn tree(&self, position: usize) -> &Tree {
        &self.members[position].tree
    }

    /// The number of trees.
    pub fn n_trees(&self) -> usize {
        self.members.len()
    }

    /// The number of columns in a row.
    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// The number of numbers predicted for each row.
    pub fn n_outputs(&self) -> usize {
        self.base.len()
    }

    /// What each output starts from.
    pub fn base(&self) -> &[f64] {
        &self.base
    }

    /// Whether the trees are added up or averaged.
    pub fn combine(&self) -> Combine {
        self.combine
    }

    /// The outputs for each row, in row-major order.
    pub fn predict(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        if x.n_rows() != 1 || x.is_sparse() {
            return self.predict_range(x, 0..self.n_trees());
        }
        let (mut row, mut outputs) = (vec![0.0; x.n_columns()], vec![0.0; self.n_outputs()]);
        x.copy_row(0, &mut row);
        self.predict_row(&row, &mut outputs)?;
        Array2::from_shape_vec((1, outputs.len()), outputs).map_err(Error::other)
    }

    /// What an ensemble of only these trees predicts.
    pub fn predict_range(&self, x: &Features<'_>, trees: Range<usize>) -> Result<Array2<f64>> {
        let shape = [x.n_rows(), self.n_outputs()];
        check_memory::<f64>("a table of predictions", &shape)?;
        let mut sums = self.base.repeat(x.n_rows());
        self.accumulate(x, trees.clone(), &mut sums)?;
        self.finish(trees.len(), &mut sums);
        Array2::from_shape_vec(shape, sums).map_err(Error::other)
    }

    /// Adds the values of these trees to `sums`, which holds the outputs of each row in turn.
    /// Starting from the base and taking the trees range by range gives the bits of a whole sum.
    pub fn accumulate(
        &self,
        x: &Features<'_>,
        trees: Range<usize>,
        sums: &mut [f64],
    ) -> Result<()> {
        self.check_width(x.n_columns())?;
        self.check_room(sums.len(), x.n_rows())?;
        let n_trees = self.n_trees();
        let exist = self.members.get(trees.clone()).is_some();
        ensure!(exist, Shape, "there are no trees {trees:?} among {n_trees}");
        if !trees.is_empty() && !sums.is_empty() {
            self.engine.accumulate(&self.members, trees, x, sums);
        }
        Ok(())
    }

    /// For each row, the [position](Node::index) of the leaf that it reaches in each tree.
    pub fn leaf_indices(&self, x: &Features<'_>) -> Result<Array2<usize>> {
        self.check_width(x.n_columns())?;
        let shape = [x.n_rows(), self.n_trees()];
        check_memory::<usize>("a table of leaves", &shape)?;
        let mut leaves = vec![0; shape[0] * shape[1]];
        engine::list_leaves(&self.members, x, &mut leaves);
        Array2::from_shape_vec(shape, leaves).map_err(Error::other)
    }

    /// Writes the outputs for one row into `out`. It allocates only on its first call on a thread.
    pub fn predict_row(&self, row: &[f64], out: &mut [f64]) -> Result<()> {
        self.check_width(row.len())?;
        self.check_room(out.len(), 1)?;
        out.copy_from_slice(&self.base);
        self.engine.accumulate_row(&self.members, row, out);
        self.finish(self.n_trees(), out);
        Ok(())
    }

    /// Lays the trees out for single rows now, so that the first [row](Self::predict_row) need not.
    pub fn prepare_single_rows(&self) {
        self.engine.single_rows(&self.members, self.n_columns);
    }

    /// Calls `read` with the outputs for one row. Up to 64 outputs are kept on the stack.
    pub fn with_outputs<R>(&self, row: &[f64], read: impl FnOnce(&[f64]) -> R) -> Result<R> {
        let (mut few, mut many) = ([0.0; 64], Vec::new());
        let out = few.get_mut(..self.n_outputs()).unwrap_or_else(|| {
            many.resize(self.n_outputs(), 0.0);
            &mut many
        });
        self.predict_row(row, out).map(|()| read(out))
    }

    /// For each column, the total gain of the splits on it.
    pub fn gains(&self) -> Vec<f64> {
        self.total_by_column(|split| split.gain)
    }

    /// Each column's share of the gain of all splits. They sum to 1, unless nothing was gained.
    pub fn importances(&self) -> Vec<f64> {
        let gains = self.gains();
        let total: f64 = gains.iter().sum();
        gains.iter().map(|gain| if total > 0.0 { gain / total } else { 0.0 }).collect()
    }

    /// For each column, the number of splits on it.
    pub fn split_counts(&self) -> Vec<usize> {
        self.total_by_column(|_| 1)
    }

    fn total_by_column<N: Copy + Default + std::ops::AddAssign>(
        &self,
        amount: impl Fn(&Split<'_>) -> N,
    ) -> Vec<N> {
        let mut totals = vec![N::default(); self.n_columns];
        for split in self.trees().flat_map(|(tree, _)| tree.nodes()).filter_map(Node::split) {
            totals[split.column] += amount(&split);
        }
        totals
    }

    fn finish(&self, n_trees: usize, sums: &mut [f64]) {
        if self.combine == Combine::Mean && n_trees > 1 {
            sums.iter_mut().for_each(|sum| *sum /= n_trees as f64);
        }
    }

    /// Checks that the trees take rows of this many columns.
    pub fn check_width(&self, given: usize) -> Result<()> {
        let n = self.n_columns;
        ensure!(given == n, Shape, "the trees take {n} columns, but the data has {given}");
        Ok(())
    }

    fn check_room(&self, room: usize, n_rows: usize) -> Result<()> {
        let needed = n_rows.saturating_mul(self.n_outputs());
        ensure!(room == needed, Shape, "there are {needed} outputs, but room for {room}");
        Ok(())
    }
}

impl PartialEq for Ensemble {
    fn eq(&self, other: &Self) -> bool {
        (self.n_columns, self.combine, &self.base, &self.members)
            == (other.n_columns, other.combine, &other.base, &other.members)
    }
}

#[derive(Serialize, Deserialize)]
struct Saved<Members> {
    n_columns: usize,
    combine: Combine,
    base: Vec<f64>,
    members: Members,
}

#[derive(Serialize, Deserialize)]
struct SavedMember<'a> {
    #[serde(borrow)]
    tree: SavedTree<'a>,
    output: usize,
}

impl Serialize for Ensemble {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (base, members) = (self.base.clone(), Batched(&self.members));
        Saved { n_columns: self.n_columns, combine: self.combine, base, members }
            .serialize(serializer)
    }
}

/// Trees that are packed for saving a few at a time, so that no copy of them all is held.
struct Batched<'a>(&'a [Member]);

impl Serialize for Batched<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const BYTES_PER_BATCH: usize = 4 << 20;
        let size = |member: &Member| member.tree.n_nodes() * member.tree.mean_node_bytes();
        let largest = self.0.iter().map(size).max().unwrap_or(1);
        let count = (BYTES_PER_BATCH / largest).max(1);
        let save = |Member { tree, output }: &Member| SavedMember {
            tree: SavedTree::from(&**tree),
            output: *output,
        };
        let mut list = serializer.serialize_seq(Some(self.0.len()))?;
        for batch in self.0.chunks(count) {
            crate::memory::check_bytes("saving the trees", batch.len() * largest)
                .map_err(serde::ser::Error::custom)?;
            let saved: Vec<_> = batch.par_iter().map(save).collect();
            saved.iter().try_for_each(|member| list.serialize_element(member))?;
        }
        list.end()
    }
}

impl TryFrom<Saved<Vec<SavedMember<'_>>>> for Ensemble {
    type Error = Error;

    fn try_from(saved: Saved<Vec<SavedMember<'_>>>) -> Result<Self> {
        let mut ensemble = Self::new(saved.n_columns, saved.combine, saved.base);
        let load = |SavedMember { tree, output }| (Tree::try_from(tree), output);
        for (tree, output) in saved.members.into_par_iter().map(load).collect::<Vec<_>>() {
            ensemble.push(tree?, output)?;
        }
        Ok(ensemble)
    }
}
