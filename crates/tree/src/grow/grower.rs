//! The order in which nodes are split, and which columns each one tries.

use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Mutex;

use fitwright_core::{Context, Result};
use fitwright_kernel::vectorized;
use rayon::prelude::*;

use super::TreeSettings;
use super::categories::FEW_LEVELS;
use super::impurity::NodeStats;
use super::node::NodeRows;
use super::node_rng::NodeRng;
use super::partition::{Gap, Partitioner};
use super::problem::Sample;
use super::ranks::Column;
use super::search::{Best, Searcher};
use crate::ranked::Ranked;
use crate::{Leaf, Split, Tree};

/// A lone tree shares out the columns of a node once it has this many values to search.
const SHARED_VALUES: usize = 1 << 15;
/// A lone tree grows its subtrees side by side once they have under this fraction of its rows.
const SUBTREES: usize = 8;
/// A subtree with this many values to search at its root is itself shared out in that way.
const SHARED_SUBTREE_VALUES: usize = 1 << 19;

/// A leaf that may yet be split.
struct OpenLeaf {
    node: usize,
    samples: Range<usize>,
    depth: usize,
    rng: NodeRng,
    summary: NodeStats,
}

/// A tree under way.
struct Job<'a> {
    plan: &'a TreeSettings<'a>,
    cx: &'a Context<'a>,
    tree: Tree,
    samples: &'a mut [Sample],
    /// The weight at the root of the whole tree, in the user's units.
    total_weight: f64,
    /// Whether its columns and subtrees are shared among threads.
    is_shared: bool,
}

/// The buffers for growing trees, one after another.
#[derive(Default)]
pub(crate) struct Grower {
    node: NodeRows,
    searcher: Searcher,
    helpers: Mutex<Vec<Searcher>>,
    partitioner: Partitioner,
    /// All columns, in ascending order between searches.
    columns: Vec<u32>,
    swaps: Vec<usize>,
    values: Vec<f64>,
    /// The nodes whose thresholds are yet to be set.
    gaps: Vec<(usize, Gap)>,
}

impl Grower {
    /// Grows a tree on `samples`, whose rows ascend.
    pub(crate) fn grow(
        &mut self,
        plan: &TreeSettings<'_>,
        mut samples: Vec<Sample>,
        seed: u64,
        cx: &Context<'_>,
    ) -> Result<Tree> {
        // A tree that was cancelled may have left some.
        self.gaps.clear();
        let (problem, rows) = (plan.problem, samples.len());
        let mut value = vec![0.0; problem.n_values()];
        let summary = plan.impurity.summarize(&samples, problem.target_unit, &mut value);
        let weight = summary.weight * problem.weight_unit;
        let tree = Tree::new(Leaf { value: &value, weight, rows });
        let is_shared = plan.is_alone && rows * plan.n_tried >= SHARED_VALUES;
        let mut job =
            Job { plan, cx, tree, samples: &mut samples, total_weight: weight, is_shared };
        let root = OpenLeaf { node: 0, samples: 0..rows, depth: 0, rng: NodeRng(seed), summary };
        match plan.max_leaves {
            Some(max_leaves) => self.grow_best_first(&mut job, root, max_leaves)?,
            None => self.grow_whole(&mut job, root)?,
        }
        job.tree.shrink_to_fit();
        Ok(job.tree)
    }

    fn grow_whole(&mut self, job: &mut Job<'_>, root: OpenLeaf) -> Result<()> {
        let small = if job.is_shared { root.samples.len() / SUBTREES } else { 0 };
        let opens = self.grow_depth_first(job, root, small)?;
        if opens.is_empty() { Ok(()) } else { job.grow_in_parallel(opens) }
    }

    /// Splits all nodes but those of at most `small` rows, which it gives back from left to right.
    fn grow_depth_first(
        &mut self,
        job: &mut Job<'_>,
        root: OpenLeaf,
        small: usize,
    ) -> Result<Vec<OpenLeaf>> {
        let (mut stack, mut left_open) = (vec![root], Vec::new());
        while let Some(open) = stack.pop() {
            if open.samples.len() <= small {
                left_open.push(open);
            } else if let Some(best) = self.search(job, &open)? {
                stack.extend(self.split(job, &open, &best)?.into_iter().flatten().rev());
            }
        }
        self.set_thresholds(job);
        Ok(left_open)
    }

    fn grow_best_first(
        &mut self,
        job: &mut Job<'_>,
        root: OpenLeaf,
        max_leaves: usize,
    ) -> Result<()> {
        let (mut unsearched, mut ready) = (vec![root], BinaryHeap::new());
        while job.tree.n_leaves() < max_leaves {
            for open in unsearched.drain(..) {
                let best = self.search(job, &open)?;
                ready.extend(best.map(|best| Ranked(best.to_beat.gain, (open, best))));
            }
            let Some(Ranked(_, (open, best))) = ready.pop() else { break };
            self.node.load(job.plan, &job.samples[open.samples.clone()], &open.summary);
            unsearched.extend(self.split(job, &open, &best)?.into_iter().flatten());
        }
        self.set_thresholds(job);
        Ok(())
    }

    fn set_thresholds(&mut self, job: &mut Job<'_>) {
        for (node, gap) in self.gaps.drain(..) {
            job.tree.set_threshold(node, gap.threshold(job.plan.problem));
        }
    }

    /// The best split of a node, if the limits allow one.
    fn search(&mut self, job: &Job<'_>, open: &OpenLeaf) -> Result<Option<Best>> {
        let (plan, n_rows) = (job.plan, open.samples.len());
        let is_large = n_rows >= 2 * plan.min_leaf && plan.limits.allow_node(open.depth, n_rows);
        if open.summary.is_pure || !is_large {
            return Ok(None);
        }
        job.cx.check()?;
        self.node.load(plan, &job.samples[open.samples.clone()], &open.summary);
        let n_columns = plan.problem.n_columns();
        if self.columns.len() != n_columns {
            self.columns = (0..n_columns as u32).collect();
        }
        // In a forest even a full set is shuffled, or ties would favour the same columns in
        // every tree.
        let shuffles = plan.n_tried < n_columns || !plan.is_alone;
        let (for_columns, for_cuts) = (open.rng.derive(2), open.rng.derive(3));
        let (mut best, mut drawn) = (Best::NONE, 0..plan.n_tried);
        // Drawing goes on past the set number for as long as no column can be split, or only by a
        // division of levels that chance would explain. Another such column is then no better.
        while best.to_beat.is_weak() && drawn.end <= n_columns {
            for at in drawn.clone().take_while(|_| shuffles) {
                self.swaps.push(at + for_columns.derive(at).below(n_columns - at));
                self.columns.swap(at, self.swaps[at]);
            }
            let columns = &self.columns[drawn.clone()];
            drawn = drawn.end..drawn.end + 1;
            let first = &plan.problem.ranks.columns[columns[0] as usize];
            if best.split.is_some() && matches!(first, Column::Levels(_, n) if *n > FEW_LEVELS) {
                continue;
            }
            if job.is_shared && n_rows * columns.len() >= SHARED_VALUES {
                best = best.or(self.search_in_parallel(plan, columns, for_cuts));
            } else {
                self.searcher.search(plan, &self.node, columns, for_cuts, &mut best);
            }
        }
        while let Some(other) = self.swaps.pop() {
            self.columns.swap(self.swaps.len(), other);
        }
        let gain = plan.impurity.restore(best.to_beat.gain, plan.problem);
        Ok((best.split.is_some() && plan.limits.allow_gain(gain, job.total_weight)).then_some(best))
    }

    fn search_in_parallel(&self, plan: &TreeSettings<'_>, columns: &[u32], rng: NodeRng) -> Best {
        let search = |columns: &[u32]| {
            let spare = self.helpers.lock().ok().and_then(|mut helpers| helpers.pop());
            let (mut searcher, mut best) = (spare.unwrap_or_default(), Best::NONE);
            searcher.search(plan, &self.node, columns, rng, &mut best);
            if let Ok(mut helpers) = self.helpers.lock() {
                helpers.push(searcher);
            }
            best
        };
        let found: Vec<Best> = columns.par_chunks(columns.len().div_ceil(64)).map(search).collect();
        found.into_iter().fold(Best::NONE, Best::or)
    }

    /// Splits the node whose rows are loaded, and gives its children.
    fn split(
        &mut self,
        job: &mut Job<'_>,
        open: &OpenLeaf,
        best: &Best,
    ) -> Result<Option<[OpenLeaf; 2]>> {
        let Some(found) = &best.split else { return Ok(None) };
        let (plan, problem) = (job.plan, job.plan.problem);
        let samples = &mut job.samples[open.samples.clone()];
        let division = vectorized(
            #[inline(always)]
            || self.partitioner.divide(plan, &self.node, found, samples),
        );
        let (middle, k) = (open.samples.start + division.n_left, problem.n_values());
        self.values.resize(2 * k, 0.0);
        let sides = [(0, open.samples.start..middle), (1, middle..open.samples.end)];
        let children = sides.map(|(side, samples)| {
            let (rows, value) = (&job.samples[samples.clone()], &mut self.values[side * k..][..k]);
            let summary = plan.impurity.summarize(rows, problem.target_unit, value);
            let (node, rng) = (job.tree.n_nodes() + side, open.rng.derive(side));
            OpenLeaf { node, samples, depth: open.depth + 1, rng, summary }
        });
        let leaves = [0, 1].map(|side| Leaf {
            value: &self.values[side * k..][..k],
            weight: children[side].summary.weight * problem.weight_unit,
            rows: children[side].samples.len(),
        });
        let is_left_heavier = leaves[0].weight > leaves[1].weight * (1.0 + 1e-12);
        let split = Split {
            column: found.0,
            rule: division.rule,
            missing_left: division.missing_left.unwrap_or(is_left_heavier),
            gain: plan.impurity.restore(best.to_beat.gain, problem),
        };
        job.tree.split(open.node, split, leaves)?;
        self.gaps.extend(division.gap.map(|gap| (open.node, gap)));
        Ok(Some(children))
    }
}

impl Job<'_> {
    /// Grows each of these nodes, which run from left to right, as a tree of its own.
    fn grow_in_parallel(&mut self, opens: Vec<OpenLeaf>) -> Result<()> {
        let (mut rest, mut taken) = (&mut *self.samples, 0);
        let mut jobs = Vec::new();
        for open in opens {
            let (head, tail) = rest.split_at_mut(open.samples.end - taken);
            let samples = &mut head[open.samples.start - taken..];
            (rest, taken) = (tail, open.samples.end);
            let tree = self.tree.at(open.node).alone();
            let (plan, cx, total_weight) = (self.plan, self.cx, self.total_weight);
            let is_shared = samples.len() * plan.n_tried >= SHARED_SUBTREE_VALUES;
            jobs.push((open, Job { plan, cx, tree, samples, total_weight, is_shared }));
        }
        let grow = |grower: &mut Grower, (open, mut job): (OpenLeaf, Job<'_>)| {
            let (node, root) =
                (open.node, OpenLeaf { node: 0, samples: 0..job.samples.len(), ..open });
            grower.grow_whole(&mut job, root).map(|()| (node, job.tree))
        };
        let jobs = jobs.into_par_iter().with_max_len(1);
        for (node, subtree) in jobs.map_init(Grower::default, grow).collect::<Result<Vec<_>>>()? {
            self.tree.graft(node, subtree.root(), |_| true)?;
        }
        Ok(())
    }
}
