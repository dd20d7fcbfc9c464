//! A node while its tree grows, and the step that splits it.

use super::Rules;
use super::cells::Sum;
use super::gain::Judge;
use super::histogram::{Columns, Entry, Found, Sheet, Survey, survey};
use super::rows::Piece;
use super::search::{Candidate, Search};
use super::tally::{Tallier, Tally};
use crate::numbers::keyed_bits;
use crate::team;

/// The histograms that one tree keeps may take this many bytes, or as many as the matrix does.
const KEPT_BYTES: usize = 8 << 20;

#[derive(Debug)]
pub(super) struct Node<'a> {
    pub(super) judge: Judge,
    /// Its rows, until it hands them to its children.
    pub(super) pieces: Vec<Piece<'a>>,
    /// The best split, if any is allowed and gains anything.
    pub(super) split: Option<Candidate>,
    /// One for each panel, while it has a split that is yet to be made.
    sheets: Vec<Sheet<'a>>,
    depth: usize,
    /// The source of its random choices, which depends only on its path from the root.
    key: u64,
}

/// Makes the nodes of one tree.
#[derive(Debug, Clone, Copy)]
pub(super) struct Splitter<'a> {
    pub(super) tallier: Tallier<'a>,
    pub(super) rules: &'a Rules,
}

impl<'a> Splitter<'a> {
    pub(super) fn root(self, pieces: Vec<Piece<'a>>, key: u64) -> Node<'a> {
        let Tallier { matrix, cells, workspace } = self.tallier;
        let totals =
            team::map(matrix.n_rows / 2, pieces.iter().collect(), |p| self.tallier.total(p));
        let total = totals.into_iter().fold(Sum::default(), |a, b| a + b);
        let judge = Judge::of_root(self.rules, cells.format, total);
        let mut root = Node { pieces, ..Node::new(judge, 0, key) };
        let own = self.survey_of(&root, false);
        if own.search.is_some() {
            let found = team::map(matrix.work(), matrix.panels.iter().collect(), |panel| {
                let entries = &Entry::all_of(panel);
                let tally = self.tally(Columns { panel, entries }, &root);
                let [found, _] = survey(workspace, tally, &own, None);
                found
            });
            root.settle(found);
        }
        root
    }

    /// The children of a node, with their own best splits unless they are `final_leaves`.
    pub(super) fn split(self, node: &mut Node<'a>, final_leaves: bool) -> Option<[Node<'a>; 2]> {
        let (Tallier { matrix, workspace, .. }, split) = (self.tallier, node.split.as_ref()?);
        let judges = node.judge.divide(split.left, split.direction);
        let mut children = [0, 1].map(|side| {
            let key = keyed_bits(node.key.rotate_left(32), side);
            Node::new(judges[side], node.depth + 1, key)
        });
        let small = usize::from(judges[0].rows() > judges[1].rows());
        let [in_small, in_large] =
            [small, 1 - small].map(|side| self.survey_of(&children[side], final_leaves));

        let mut sheets = std::mem::take(&mut node.sheets);
        sheets.retain(|_| in_large.search.is_some());
        let parts = matrix.panels.iter().zip(&mut sheets).map(|(panel, sheet)| {
            (Columns { panel, entries: &sheet.entries }, sheet.totals.take(), None)
        });
        let mut parts: Vec<_> = parts.collect();
        let pieces = std::mem::take(&mut node.pieces);
        match &mut parts[..] {
            [(columns, Some(_), tally)] => {
                *tally = self.deal(pieces, split, &mut children, Some((*columns, small)));
            }
            _ => drop(self.deal(pieces, split, &mut children, None)),
        }

        let work = matrix.work_for(judges[small].rows());
        let found = team::map(work, parts, |(columns, of_parent, tally)| {
            let alone = |side: usize, own: &Survey<'_>| {
                let tally = own.search.as_ref().map(|_| self.tally(columns, &children[side]));
                let [found, _] = survey(workspace, tally?, own, None);
                Some(found)
            };
            let Some(of_parent) = of_parent else {
                let found = [alone(small, &in_small), alone(1 - small, &in_large)];
                return found.map(Option::unwrap_or_default).into();
            };
            let tally = tally.unwrap_or_else(|| self.tally(columns, &children[small]));
            survey(workspace, tally, &in_small, Some((&in_large, of_parent))).into()
        });
        let (of_small, of_large) = found.into_iter().unzip();
        children[small].settle(of_small);
        children[1 - small].settle(of_large);
        Some(children)
    }

    /// Hands the rows to the children.
    ///
    /// If one of them is `wanted` on some columns, and has rows enough for all who divide them,
    /// its tally is made in the same pass, which spares the threads a meeting.
    fn deal<'c>(
        self,
        pieces: Vec<Piece<'a>>,
        split: &Candidate,
        children: &mut [Node<'a>; 2],
        wanted: Option<(Columns<'c>, usize)>,
    ) -> Option<Tally<'c>>
    where
        'a: 'c,
    {
        let matrix = self.tallier.matrix;
        let codes = matrix.column(split.column);
        let route = split.route(&matrix.bins.columns()[split.column]);
        let dividers = team::workers_for(pieces.iter().map(Piece::len).sum());
        let workers = wanted.map_or(0, |(columns, side)| {
            self.tallier.workers_for(columns, children[side].judge.rows())
        });
        let wanted = wanted.filter(|_| workers >= dividers);
        let mut pairs: Vec<_> = pieces.into_iter().map(|all| [all, Piece::default()]).collect();
        let tally = team::fold(
            workers.max(dividers),
            &mut pairs,
            || wanted.map(|(columns, _)| self.tallier.blank(columns)),
            |tally, pair| {
                *pair = std::mem::take(&mut pair[0]).divide(codes, &route);
                if let Some((tally, (_, side))) = tally.as_mut().zip(wanted) {
                    tally.add(&pair[side]);
                }
            },
            |a, b| Some(a?.merge(b?)),
        );
        (children[0].pieces, children[1].pieces) = pairs.into_iter().map(<(_, _)>::from).unzip();
        tally.flatten()
    }

    fn tally<'c>(self, columns: Columns<'c>, node: &Node<'_>) -> Tally<'c>
    where
        'a: 'c,
    {
        self.tallier.tally(columns, &node.pieces, node.judge.rows())
    }

    fn survey_of(self, node: &Node<'_>, is_final: bool) -> Survey<'a> {
        let (Tallier { matrix, cells, .. }, rules) = (self.tallier, self.rules);
        let may_split = !is_final
            && node.depth < rules.max_depth
            && node.judge.rows() / 2 >= rules.min_samples_leaf;
        Survey {
            search: may_split
                .then(|| Search::new(matrix, rules, node.judge, cells.noise, node.key)),
            total: node.judge.total,
            keeps_totals: may_split && self.keeps_totals(node),
        }
    }

    /// Where not every leaf can keep its histogram, those with the most rows do.
    fn keeps_totals(self, node: &Node<'_>) -> bool {
        let matrix = self.tallier.matrix;
        let room = KEPT_BYTES.max(matrix.size) / (size_of::<Sum>() * matrix.n_bins).max(1);
        let is_large = node.judge.rows() * room >= matrix.n_rows;
        node.depth + 1 < self.rules.max_depth
            && self.rules.max_leaves > 2
            && (self.rules.max_leaves <= room || is_large)
    }
}

impl<'a> Node<'a> {
    fn new(judge: Judge, depth: usize, key: u64) -> Self {
        Self { judge, pieces: Vec::new(), split: None, sheets: Vec::new(), depth, key }
    }

    /// Records what the search of each panel found.
    fn settle(&mut self, found: Vec<Found<'a>>) {
        for (best, sheet) in found {
            self.split = Candidate::better(self.split.take(), best);
            self.sheets.push(sheet);
        }
        if self.split.is_none() {
            self.sheets.clear();
        }
    }
}
