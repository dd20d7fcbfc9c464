//! Growing a tree best leaf first.
//!
//! Leaves are split one at a time, and threads share each split by shards of rows. Splitting
//! several leaves at once is slower, since it moves rows between the threads' caches.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::node::{Node, NodeSplitter};

/// The nodes of a tree. The children of split `t` are `2t + 1` and `2t + 2`.
#[derive(Debug)]
pub(super) struct GrownTree<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    /// The node that each split divides.
    pub(super) splits: Vec<usize>,
}

pub(super) fn best_first<'a>(splitter: NodeSplitter<'a>, root: Node<'a>) -> GrownTree<'a> {
    let most = splitter.settings.max_leaves - 1;
    // Ties go to the older leaf.
    let entry =
        |node: &Node<'_>, at: usize| Some((node.split.as_ref()?.gain.to_bits(), Reverse(at)));
    let mut queue = BinaryHeap::from_iter(entry(&root, 0));
    let (mut nodes, mut splits) = (vec![root], Vec::new());
    while let Some((_, Reverse(next))) = queue.pop().filter(|_| splits.len() < most) {
        splits.push(next);
        for child in splitter.split(&mut nodes[next], splits.len() == most).into_iter().flatten() {
            queue.extend(entry(&child, nodes.len()));
            nodes.push(child);
        }
    }
    GrownTree { nodes, splits }
}
