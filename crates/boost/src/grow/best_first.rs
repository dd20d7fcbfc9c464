//! Growing a tree best leaf first.
//!
//! Leaves are split one at a time, and threads share each split by shards of rows. Splitting
//! several leaves at once is slower, since it moves rows between the threads' caches.
//!
//! Between workers, waiting for an exchange costs far more than a split. So they split several
//! promising leaves ahead of their turn, in one exchange. Children still join the tree best leaf
//! first, and a split whose turn never comes is dropped, so the tree is the same.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fitwright_core::Result;

use super::node::{Node, NodeSplitter};

/// The most leaves that are split ahead in one exchange, which bounds its size.
const MOST_AHEAD: usize = 15;

/// The nodes of a tree. The children of split `t` are `2t + 1` and `2t + 2`.
#[derive(Debug)]
pub(super) struct GrownTree<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    /// The node that each split divides.
    pub(super) splits: Vec<usize>,
}

pub(super) fn best_first<'a>(splitter: NodeSplitter<'a>, root: Node<'a>) -> Result<GrownTree<'a>> {
    let most = splitter.settings.max_leaves - 1;
    // Ties go to the older leaf.
    let entry =
        |node: &Node<'_>, at: usize| Some((node.split.as_ref()?.gain.to_bits(), Reverse(at)));
    let mut queue = BinaryHeap::from_iter(entry(&root, 0));
    let (mut nodes, mut splits) =
        (Vec::with_capacity(2 * most.min(63) + 1), Vec::with_capacity(most.min(63)));
    nodes.push(root);
    while let Some((_, Reverse(next))) = queue.pop().filter(|_| splits.len() < most) {
        let turns_left = most - splits.len();
        let children = if splitter.builder.matrix.rows.workers.is_alone() {
            splitter.split(&mut nodes[next], turns_left == 1)
        } else {
            if nodes[next].children.is_none() {
                // The other half of the turns are likely to go to children that are yet to be made.
                let waiting =
                    queue.clone().into_sorted_vec().into_iter().rev().take(turns_left / 2);
                let ahead =
                    waiting.map(|(_, Reverse(at))| at).filter(|&at| nodes[at].children.is_none());
                let chosen: Vec<usize> = ahead.take(MOST_AHEAD).chain([next]).collect();
                let all = nodes.iter_mut().enumerate();
                let chosen = all.filter_map(|(at, node)| chosen.contains(&at).then_some(node));
                splitter.split_together(&mut Vec::from_iter(chosen), turns_left == 1)?;
            }
            nodes[next].children.take().map(|children| *children)
        };
        splits.push(next);
        if let Some([left, right]) = children {
            queue.extend(entry(&left, nodes.len()));
            queue.extend(entry(&right, nodes.len() + 1));
            nodes.push(left);
            nodes.push(right);
        }
    }
    Ok(GrownTree { nodes, splits })
}
