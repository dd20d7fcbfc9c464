//! A tree as serde sees it.
//!
//! Numbers are packed as little-endian bytes: a forest has millions of them, and an infinite
//! threshold has to survive formats that have no infinity.

use std::borrow::Cow;

use crate::{Error, Result, bail, ensure};
use serde::{Deserialize, Serialize, Serializer};

use super::{Node, Rule, Split, Tree};

#[derive(Serialize, Deserialize)]
pub(crate) struct Saved<'a> {
    // For each node:
    n_values: usize,
    #[serde(borrow, with = "serde_bytes")]
    values: Cow<'a, [u8]>,
    #[serde(borrow, with = "serde_bytes")]
    weights: Cow<'a, [u8]>,
    #[serde(borrow, with = "serde_bytes")]
    rows: Cow<'a, [u8]>,
    /// The left child, or 0 for a leaf.
    #[serde(borrow, with = "serde_bytes")]
    lefts: Cow<'a, [u8]>,
    // For each split:
    #[serde(borrow, with = "serde_bytes")]
    columns: Cow<'a, [u8]>,
    #[serde(borrow, with = "serde_bytes")]
    gains: Cow<'a, [u8]>,
    #[serde(borrow, with = "serde_bytes")]
    flags: Cow<'a, [u8]>,
    /// A threshold, or the number of levels and then their codes.
    #[serde(borrow, with = "serde_bytes")]
    rules: Cow<'a, [u8]>,
    /// If `values` leaves out each 0: for each node the number that it has, and their positions.
    #[serde(borrow, with = "serde_bytes", default, skip_serializing_if = "<[u8]>::is_empty")]
    positions: Cow<'a, [u8]>,
}

const IS_CATEGORY: u8 = 1;
const MISSING_LEFT: u8 = 2;

impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Saved::from(self).serialize(serializer)
    }
}

fn packed<const N: usize>(numbers: impl Iterator<Item = [u8; N]>) -> Cow<'static, [u8]> {
    numbers.collect::<Vec<_>>().into_flattened().into()
}

impl From<&Tree> for Saved<'_> {
    fn from(tree: &Tree) -> Self {
        let left = |node: Node<'_>| node.children().map_or(0, |[left, _]| left.index() as u32);
        let [mut columns, mut gains, mut flags, mut rules] =
            [4, 8, 1, 8].map(|bytes| Vec::with_capacity(bytes * (tree.n_leaves() - 1)));
        // Leaves and splits come in no order that a branch could be predicted by.
        let (mut parents, mut n_parents) = (vec![0; tree.n_leaves()], 0);
        for node in tree.nodes() {
            parents[n_parents] = node.index();
            n_parents += usize::from(node.children().is_some());
        }
        for &parent in &parents[..n_parents] {
            let Some(split) = tree.at(parent).split() else { continue };
            let mut bits = if split.missing_left { MISSING_LEFT } else { 0 };
            match split.rule {
                Rule::AtMost(threshold) => rules.extend(threshold.to_le_bytes()),
                Rule::OneOf(levels) => {
                    bits |= IS_CATEGORY;
                    rules.extend((levels.len() as u32).to_le_bytes());
                    rules.extend(levels.iter().flat_map(|level| level.to_le_bytes()));
                }
            }
            columns.extend((split.column as u32).to_le_bytes());
            gains.extend(split.gain.to_le_bytes());
            flags.push(bits);
        }
        let sparse = (0..tree.n_nodes()).take_while(|_| tree.values.is_sparse());
        let positions = sparse.flat_map(|node| {
            let own = &tree.values.positions[tree.values.range(node)];
            std::iter::once(own.len() as u32).chain(own.iter().copied())
        });
        Self {
            n_values: tree.n_values(),
            positions: packed(positions.map(u32::to_le_bytes)),
            values: packed(tree.values.stored.iter().map(|value| value.to_le_bytes())),
            weights: packed(tree.records.iter().map(|record| record.weight.to_le_bytes())),
            rows: packed(tree.records.iter().map(|record| record.rows.to_le_bytes())),
            lefts: packed(tree.nodes().map(|node| left(node).to_le_bytes())),
            columns: columns.into(),
            gains: gains.into(),
            flags: flags.into(),
            rules: rules.into(),
        }
    }
}

/// Reads one list from its front.
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    #[inline]
    fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let Some((&first, rest)) = self.0.split_first_chunk() else {
            bail!(Format, "one of a tree's lists is too short");
        };
        self.0 = rest;
        Ok(first)
    }

    #[inline]
    fn integer(&mut self) -> Result<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    #[inline]
    fn float(&mut self) -> Result<f64> {
        self.bytes().map(f64::from_le_bytes)
    }
}

/// Gives only what [`Tree::split`] could have built: each node but the root has one parent, which
/// comes before it.
impl TryFrom<Saved<'_>> for Tree {
    type Error = Error;

    fn try_from(saved: Saved<'_>) -> Result<Self> {
        let Saved { n_values, values, weights, rows, lefts, columns, gains, flags, rules, .. } =
            &saved;
        let mut positions = Reader(&saved.positions);
        let [mut values, mut weights, mut rows, mut lefts] =
            [values, weights, rows, lefts].map(|list| Reader(list));
        let [mut columns, mut gains, mut flags, mut rules] =
            [columns, gains, flags, rules].map(|list| Reader(list));
        let (mut tree, n_nodes) = (Self::without_nodes(*n_values), saved.lefts.len() / 4);
        tree.packed.reserve_exact(n_nodes);
        tree.records.reserve_exact(n_nodes);
        tree.values.stored.reserve_exact(saved.values.len() / 8);
        let (mut has_parent, mut value, mut levels) = (vec![false; n_nodes], vec![], vec![]);
        let mut own = Vec::new();
        for node in 0..n_nodes {
            ensure!(has_parent[node] == (node > 0), Format, "node {node} of a tree has no parent");
            value.clear();
            if saved.positions.is_empty() {
                (0..*n_values).try_for_each(|_| values.float().map(|one| value.push(one)))?;
                tree.values.push(&value);
            } else {
                own.clear();
                for _ in 0..positions.integer()? {
                    own.push(positions.integer()?);
                    value.push(values.float()?);
                }
                let are_within = own.last().is_none_or(|&last| (last as usize) < *n_values);
                ensure!(
                    tree.values.is_sparse() && are_within && own.is_sorted_by(|a, b| a < b),
                    Format,
                    "node {node} of a tree has values in impossible places"
                );
                tree.values.push_sparse(own.iter().copied().zip(value.iter().copied()));
            }
            tree.push_record(weights.float()?, rows.integer()?);
            let left = lefts.integer()? as usize;
            if left == 0 {
                continue;
            }
            match has_parent.get_mut(left..left.saturating_add(2)) {
                Some(children @ [false, false]) if node < left => children.fill(true),
                _ => bail!(Format, "node {node} of a tree has impossible children"),
            }
            let [flags] = flags.bytes()?;
            let rule = if flags & IS_CATEGORY == 0 {
                Rule::AtMost(rules.float()?)
            } else {
                levels.clear();
                (0..rules.integer()?).try_for_each(|_| rules.integer().map(|l| levels.push(l)))?;
                Rule::OneOf(&levels)
            };
            let (column, missing_left) = (columns.integer()? as usize, flags & MISSING_LEFT != 0);
            tree.link(node, &Split { column, rule, missing_left, gain: gains.float()? }, left)?;
        }
        ensure!(n_nodes > 0, Format, "a tree has no nodes");
        tree.shrink_to_fit();
        Ok(tree)
    }
}
