//! A tree as serde sees it.
//!
//! Numbers are packed as little-endian bytes: a forest has millions of them, and an infinite
//! threshold has to survive formats that have no infinity.

use fitwright_core::{Error, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Record, Tree};

#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    n_values: usize,
    rules: ByteBuf,
    weights: ByteBuf,
    gains: ByteBuf,
    rows: ByteBuf,
    columns: ByteBuf,
    lefts: ByteBuf,
    /// Bit 0: the split is on a category. Bit 1: missing values go left.
    flags: ByteBuf,
    values: ByteBuf,
    levels: ByteBuf,
}

fn pack<T, const N: usize>(items: &[T], bytes: impl Fn(&T) -> [u8; N]) -> ByteBuf {
    ByteBuf::from(items.iter().map(bytes).collect::<Vec<_>>().into_flattened())
}

fn unpack<const N: usize>(bytes: &[u8], count: usize) -> Result<&[[u8; N]]> {
    ensure!(count.checked_mul(N) == Some(bytes.len()), Format, "a tree's lists differ in length");
    Ok(bytes.as_chunks().0)
}

impl From<Tree> for Saved {
    fn from(tree: Tree) -> Self {
        let records = &tree.records;
        Self {
            n_values: tree.n_values,
            rules: pack(records, |r| r.rule.to_le_bytes()),
            weights: pack(records, |r| r.weight.to_le_bytes()),
            gains: pack(records, |r| r.gain.to_le_bytes()),
            rows: pack(records, |r| r.rows.to_le_bytes()),
            columns: pack(records, |r| r.column.to_le_bytes()),
            lefts: pack(records, |r| r.left.to_le_bytes()),
            flags: pack(records, |r| [u8::from(r.is_category) | u8::from(r.missing_left) << 1]),
            values: pack(&tree.values, |value| value.to_le_bytes()),
            levels: pack(&tree.levels, |level| level.to_le_bytes()),
        }
    }
}

impl TryFrom<Saved> for Tree {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self> {
        let n = saved.flags.len();
        let (rules, lefts) = (unpack(&saved.rules, n)?, unpack(&saved.lefts, n)?);
        let (weights, gains) = (unpack(&saved.weights, n)?, unpack(&saved.gains, n)?);
        let (rows, columns) = (unpack(&saved.rows, n)?, unpack(&saved.columns, n)?);
        let values = unpack(&saved.values, n.saturating_mul(saved.n_values))?;
        let levels = unpack(&saved.levels, saved.levels.len() / 4)?;
        let record = |i: usize| Record {
            rule: u64::from_le_bytes(rules[i]),
            weight: f64::from_le_bytes(weights[i]),
            gain: f64::from_le_bytes(gains[i]),
            rows: u32::from_le_bytes(rows[i]),
            column: u32::from_le_bytes(columns[i]),
            left: u32::from_le_bytes(lefts[i]),
            is_category: saved.flags[i] & 1 != 0,
            missing_left: saved.flags[i] & 2 != 0,
        };
        let tree = Self {
            records: (0..n).map(record).collect(),
            n_values: saved.n_values,
            values: values.iter().copied().map(f64::from_le_bytes).collect(),
            levels: levels.iter().copied().map(u32::from_le_bytes).collect(),
        };
        check_shape(&tree).map(|()| tree)
    }
}

/// Checks what [`Tree::split`] guarantees: each node but the root has one parent, which comes
/// before it, and each rule can be evaluated.
fn check_shape(tree: &Tree) -> Result<()> {
    let n = tree.n_nodes();
    let mut has_parent = vec![false; n];
    let mut n_listed = 0;
    for (index, record) in tree.records.iter().enumerate().filter(|(_, r)| r.left != 0) {
        let left = record.left as usize;
        ensure!(
            index < left && left + 1 < n && !has_parent[left] && !has_parent[left + 1],
            Format,
            "node {index} of a tree has impossible children"
        );
        has_parent[left..left + 2].fill(true);
        if record.is_category {
            n_listed += record.level_range().len();
            let fits = record.level_range().end.max(n_listed) <= tree.levels.len();
            ensure!(fits, Format, "node {index} of a tree lists levels that are not there");
        }
    }
    let is_connected = n > 0 && has_parent[1..].iter().all(|&has| has);
    ensure!(is_connected, Format, "a tree has no root, or more than one");
    tree.nodes().filter_map(|node| node.split()).try_for_each(|split| split.rule.check())
}
