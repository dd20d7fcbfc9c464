//! Growing a tree best leaf first, on several threads.
//!
//! One split at a time is too little work to share. So leaves that will very likely get their
//! turn are split ahead of it, and the strict order is then replayed over the results: the tree is
//! the one that a single thread grows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::node::{Node, Splitter};
use crate::work::{self, SHARED_WORK};

/// A leaf is split early if its priority beats the last tree's weakest split by this factor.
const MARGIN: f64 = 1.1;

/// The nodes of a tree, each before its children, and some that did not get into it.
#[derive(Debug)]
pub(super) struct Grown<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    /// The nodes that the tree splits, in the order of their turns.
    pub(super) splits: Vec<usize>,
}

/// Grows a tree from `root`. `cutoff` carries the gain that a split needed from tree to tree.
pub(super) fn best_first<'a>(
    splitter: Splitter<'a>,
    root: Node<'a>,
    cutoff: &mut f64,
) -> Grown<'a> {
    let (matrix, most) = (splitter.builder.matrix, splitter.rules.max_leaves - 1);
    let threads = if matrix.work() >= 2 * SHARED_WORK { rayon::current_num_threads() } else { 1 };
    let gain_step = root.judge.format.gain_step();
    // Ties go to the older leaf, by an age that does not depend on what was split early.
    let entry = |node: &Node<'_>, age: usize, at: usize| {
        node.split.as_ref().map(|split| (split.gain.to_bits(), Reverse(age), at))
    };
    let mut queue = BinaryHeap::from_iter(entry(&root, 0, 0));
    let (mut nodes, mut splits) = (vec![root], Vec::new());
    while let Some((_, _, next)) = queue.pop().filter(|_| splits.len() < most) {
        if nodes[next].left.is_none() {
            let is_last = splits.len() + 1 == most;
            let mut batch = vec![next];
            if threads > 1 && !is_last {
                let room = most.saturating_sub(nodes.len() / 2 + 1);
                // The more room is left, the surer the best leaves are of their turn.
                let at_least = (room / 12).max(threads - 1);
                batch.extend(likely(&nodes, next, MARGIN * *cutoff / gain_step, at_least, room));
            }
            split_all(splitter, &mut nodes, batch, is_last);
        }
        splits.push(next);
        for (side, at) in nodes[next].left.iter().flat_map(|&left| [left, left + 1]).enumerate() {
            queue.extend(entry(&nodes[at], 2 * splits.len() + side, at));
        }
    }
    let weakest = splits.last().filter(|_| splits.len() == most);
    *cutoff = weakest.map_or(0.0, |&at| nodes[at].priority * gain_step);
    Grown { nodes, splits }
}

/// At most `room` leaves besides `next`: all above `cutoff`, and the best `at_least` in any case.
fn likely(
    nodes: &[Node<'_>],
    next: usize,
    cutoff: f64,
    at_least: usize,
    room: usize,
) -> Vec<usize> {
    let is_open = |&at: &usize| at != next && nodes[at].split.is_some() && nodes[at].left.is_none();
    let mut open: Vec<usize> = (0..nodes.len()).filter(is_open).collect();
    open.sort_unstable_by_key(|&at| Reverse(nodes[at].priority.to_bits()));
    open.truncate(open.partition_point(|&at| nodes[at].priority >= cutoff).max(at_least).min(room));
    open
}

fn split_all<'a>(
    splitter: Splitter<'a>,
    nodes: &mut Vec<Node<'a>>,
    mut batch: Vec<usize>,
    is_last: bool,
) {
    batch.sort_unstable();
    let (mut rest, mut passed) = (nodes.iter_mut(), 0);
    let pick = |&at: &usize| rest.nth(at - std::mem::replace(&mut passed, at + 1));
    let parents: Vec<_> = batch.iter().filter_map(pick).collect();
    let work = parents.iter().map(|node| splitter.builder.matrix.work_for(node.judge.rows())).sum();
    let children = work::map(work, parents, |parent| splitter.split(parent, is_last));
    for (at, children) in batch.into_iter().zip(children) {
        nodes[at].left = children.is_some().then_some(nodes.len());
        nodes.extend(children.into_iter().flatten());
    }
}
