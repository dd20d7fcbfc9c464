//! A node while its tree grows, and the step that splits it.

use super::Rules;
use super::cells::Sum;
use super::gain::Judge;
use super::histogram::{Builder, Sheet};
use super::matrix::Panel;
use super::rows::Piece;
use super::search::{Candidate, Search};
use crate::work::{self, keyed_bits};

/// The histograms that one tree keeps take at most about this many bytes.
const KEPT_BYTES: usize = 128 << 20;

#[derive(Debug)]
pub(super) struct Node<'a> {
    pub(super) judge: Judge,
    /// Its rows, until it hands them to its children.
    pub(super) pieces: Vec<Piece<'a>>,
    /// The best split, if any is allowed and gains anything.
    pub(super) split: Option<Candidate>,
    /// One for each panel, or none.
    sheets: Vec<Sheet<'a>>,
    depth: usize,
    /// The source of its random choices, which depends only on its path from the root.
    key: u64,
}

/// Makes the nodes of one tree.
#[derive(Debug, Clone, Copy)]
pub(super) struct Splitter<'a> {
    pub(super) builder: Builder<'a>,
    pub(super) rules: &'a Rules,
}

impl<'a> Splitter<'a> {
    pub(super) fn root(self, pieces: Vec<Piece<'a>>, key: u64) -> Node<'a> {
        let Builder { matrix, cells, .. } = self.builder;
        let totals =
            work::map(matrix.n_rows / 2, pieces.iter().collect(), |p| self.builder.total(p));
        let total = totals.into_iter().fold(Sum::default(), |a, b| a + b);
        let judge = Judge::of_root(self.rules, cells.format, total);
        let mut root = Node::new(judge, pieces, 0, key);
        if let Some(search) = self.search(&root) {
            let found = work::map(matrix.work(), matrix.panels.iter().collect(), |panel| {
                let mut sheet = self.build(panel, &all_slots(panel), &root);
                (search.best_in(&mut sheet), Some(sheet))
            });
            self.settle(&mut root, found);
        }
        root
    }

    /// The children of a node, with their own best splits unless they are `final_leaves`.
    pub(super) fn split(self, node: &mut Node<'a>, final_leaves: bool) -> Option<[Node<'a>; 2]> {
        let (matrix, split) = (self.builder.matrix, node.split.as_ref()?);
        let route = split.route(&matrix.bins.columns()[split.column]);
        let rows: usize = node.pieces.iter().map(Piece::len).sum();
        let divide = |piece: Piece<'a>| piece.divide(&matrix.codes[split.column], &route);
        let pieces = work::map(2 * rows, std::mem::take(&mut node.pieces), divide);
        let (left, right) = pieces.into_iter().unzip();
        let judges = node.judge.divide(split.left, split.direction);
        let mut children = [(left, 0), (right, 1)].map(|(pieces, side)| {
            let key = keyed_bits(node.key.rotate_left(32), side);
            Node::new(judges[side], pieces, node.depth + 1, key)
        });
        let sheets = std::mem::take(&mut node.sheets);
        if !final_leaves {
            let [left, right] = &mut children;
            let is_left_smaller = left.judge.rows() <= right.judge.rows();
            let (small, large) = if is_left_smaller { (left, right) } else { (right, left) };
            self.search_children(sheets, small, large);
        }
        Some(children)
    }

    fn search_children(
        self,
        of_parent: Vec<Sheet<'a>>,
        small: &mut Node<'a>,
        large: &mut Node<'a>,
    ) {
        let (in_small, Some(in_large)) = (self.search(small), self.search(large)) else { return };
        let (matrix, mut of_parent) = (self.builder.matrix, of_parent.into_iter());
        let panels = matrix.panels.iter().map(|panel| (panel, of_parent.next())).collect();
        let found = work::map(matrix.work_for(small.judge.rows()), panels, |(panel, of_parent)| {
            let slots = of_parent.as_ref().map_or_else(|| all_slots(panel), Sheet::slots);
            let mut of_small = (in_small.is_some() || of_parent.is_some())
                .then(|| self.build(panel, &slots, small));
            let mut of_large = match (of_parent, &mut of_small) {
                (Some(mut of_parent), Some(of_small)) => {
                    of_parent.subtract(of_small);
                    of_parent
                }
                _ => self.build(panel, &slots, large),
            };
            let best = in_small.as_ref().zip(of_small.as_mut()).and_then(|(s, of)| s.best_in(of));
            let best_of_large = in_large.best_in(&mut of_large);
            let keep = |node, sheet: Option<_>| sheet.filter(|_| self.keeps_histogram(node));
            ((best, keep(small, of_small)), (best_of_large, keep(large, Some(of_large))))
        });
        let (in_small, in_large) = found.into_iter().unzip();
        self.settle(small, in_small);
        self.settle(large, in_large);
    }

    fn build(self, panel: &'a Panel, slots: &[u32], node: &Node<'_>) -> Sheet<'a> {
        self.builder.build(panel, slots, &node.pieces, node.judge.total)
    }

    /// The search in a node, if the rules allow it to be split.
    fn search(self, node: &Node<'_>) -> Option<Search<'a>> {
        let Builder { matrix, cells, .. } = self.builder;
        (node.depth < self.rules.max_depth && node.judge.rows() / 2 >= self.rules.min_samples_leaf)
            .then(|| Search::new(matrix, self.rules, node.judge, cells.noise, node.key))
    }

    /// Where not every leaf can keep its histogram, those with the most rows do.
    fn keeps_histogram(self, node: &Node<'_>) -> bool {
        let matrix = self.builder.matrix;
        let room = (KEPT_BYTES / (size_of::<Sum>() * matrix.n_bins)).max(16);
        node.depth + 1 < self.rules.max_depth
            && (self.rules.max_leaves <= room || node.judge.rows() * room >= matrix.n_rows)
    }

    /// Records in a node what the search of each panel found.
    fn settle(self, node: &mut Node<'a>, found: Vec<(Option<Candidate>, Option<Sheet<'a>>)>) {
        for (best, sheet) in found {
            node.split = Candidate::better(node.split.take(), best);
            node.sheets.extend(sheet);
        }
        if node.split.is_none() {
            node.sheets.clear();
        }
    }
}

fn all_slots(panel: &Panel) -> Vec<u32> {
    (0..panel.slots.len() as u32).collect()
}

impl<'a> Node<'a> {
    fn new(judge: Judge, pieces: Vec<Piece<'a>>, depth: usize, key: u64) -> Self {
        Self { judge, pieces, split: None, sheets: vec![], depth, key }
    }
}
