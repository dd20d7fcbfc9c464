//! Carrying out a split: moving the rows, and stating the rule in the column's own values.

use super::node::NodeRows;
use super::problem::Sample;
use super::ranks::{Column, MISSING};
use super::search::Cut;
use super::sort::room;
use crate::Rule;

#[derive(Default)]
pub(super) struct Divider {
    keys: Vec<u32>,
    right: Vec<Sample>,
    levels: Vec<u32>,
    is_left: Vec<bool>,
}

/// A split that has been made.
pub(super) struct Division<'a> {
    pub(super) n_left: usize,
    pub(super) rule: Rule<'a>,
    /// `None` if the node had no missing values to learn from.
    pub(super) missing_left: Option<bool>,
}

impl Divider {
    /// Moves the rows that go left to the front. Both sides keep their order.
    #[inline(always)]
    pub(super) fn divide(
        &mut self,
        node: &NodeRows,
        column: &Column,
        cut: &Cut,
        samples: &mut [Sample],
    ) -> Division<'_> {
        let keys = &*node.keys(column, &mut self.keys);
        let right = room(&mut self.right, samples.len());
        match *cut {
            Cut::Number { last_left, missing_left, threshold } => {
                let first = u32::from(missing_left != Some(true));
                let goes_left = |key: u32| key.wrapping_sub(first) <= last_left - first;
                let threshold = threshold.unwrap_or_else(
                    #[inline(always)]
                    || midway(keys, last_left, &column.values),
                );
                let n_left = partition(samples, keys, right, goes_left);
                Division { n_left, rule: Rule::AtMost(threshold), missing_left }
            }
            Cut::Levels(ref left) => {
                let is_left = room(&mut self.is_left, left[left.len() - 1] as usize + 1);
                left.iter().for_each(|&key| is_left[key as usize] = true);
                let goes_left = |key: u32| is_left.get(key as usize) == Some(&true);
                let n_left = partition(samples, keys, right, goes_left);
                left.iter().for_each(|&key| is_left[key as usize] = false);
                self.levels.clear();
                self.levels.extend(left.iter().filter_map(|key| key.checked_sub(1)));
                let missing_left = Some(left[0] == MISSING);
                Division { n_left, rule: Rule::OneOf(&self.levels), missing_left }
            }
        }
    }
}

#[inline(always)]
fn partition(
    samples: &mut [Sample],
    keys: &[u32],
    right: &mut [Sample],
    goes_left: impl Fn(u32) -> bool,
) -> usize {
    let mut n_left = 0;
    for (at, &key) in keys.iter().enumerate() {
        let sample = samples[at];
        samples[n_left] = sample;
        right[at - n_left] = sample;
        n_left += usize::from(goes_left(key));
    }
    let n_right = samples.len() - n_left;
    samples[n_left..].copy_from_slice(&right[..n_right]);
    n_left
}

/// The threshold between the greatest value on the left and the least on the right.
#[inline(always)]
fn midway(keys: &[u32], last_left: u32, values: &[f64]) -> f64 {
    // Wrapping puts the keys of the other side beyond all those of the side in question.
    let (mut down, mut up) = (u32::MAX, u32::MAX);
    for &key in keys {
        down = down.min(last_left.wrapping_sub(key));
        up = up.min(key.wrapping_sub(last_left + 1));
    }
    let (low, high) = (values[(last_left - down) as usize], values[(last_left + 1 + up) as usize]);
    let middle = low.midpoint(high);
    // Between neighbouring floats the middle rounds to one of them.
    if middle < high { middle } else { low }
}
