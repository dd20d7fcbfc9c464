//! Carrying out a split: moving the rows, and stating the rule in the column's own values.

use super::node::NodeRows;
use super::problem::{Problem, Sample};
use super::ranks::MISSING;
use super::search::Cut;
use super::sort::first_of;
use super::{Thresholds, TreeSettings};
use crate::Rule;
use fitwright_kernel::between;

#[derive(Default)]
pub(super) struct Partitioner {
    keys: Vec<u32>,
    right: Vec<Sample>,
    levels: Vec<u32>,
    is_left: Vec<bool>,
}

/// A split that has been made.
pub(super) struct Division<'a> {
    pub(super) n_left: usize,
    pub(super) rule: Rule<'a>,
    /// Where the threshold will be, in place of that of `rule`.
    pub(super) gap: Option<Gap>,
    /// `None` if the node had no missing values to learn from.
    pub(super) missing_left: Option<bool>,
}

impl Partitioner {
    /// Moves the rows that go left to the front. Both sides keep their order.
    #[inline(always)]
    pub(super) fn divide(
        &mut self,
        plan: &TreeSettings<'_>,
        node: &NodeRows,
        (column, cut): &(usize, Cut),
        samples: &mut [Sample],
    ) -> Division<'_> {
        let keys = &*node.keys(plan.problem, *column, &mut self.keys);
        let right = first_of(&mut self.right, samples.len());
        match *cut {
            Cut::Number { last_left, missing_left } => {
                let gap = Some(Gap::new(plan, node, *column, keys, last_left));
                let first = u32::from(missing_left != Some(true));
                let goes_left = |key: u32| key.wrapping_sub(first) <= last_left - first;
                let n_left = partition(samples, keys, right, goes_left);
                Division { n_left, rule: Rule::AtMost(0.0), gap, missing_left }
            }
            Cut::Present => {
                let n_left = partition(samples, keys, right, |key| key != MISSING);
                Division {
                    n_left,
                    rule: Rule::AtMost(f64::INFINITY),
                    gap: None,
                    missing_left: Some(false),
                }
            }
            Cut::Levels(ref left) => {
                let is_left = first_of(&mut self.is_left, left[left.len() - 1] as usize + 1);
                left.iter().for_each(|&key| is_left[key as usize] = true);
                let goes_left = |key: u32| is_left.get(key as usize) == Some(&true);
                let n_left = partition(samples, keys, right, goes_left);
                left.iter().for_each(|&key| is_left[key as usize] = false);
                self.levels.clear();
                self.levels.extend(left.iter().filter_map(|key| key.checked_sub(1)));
                let missing_left = Some(left[0] == MISSING);
                Division { n_left, rule: Rule::OneOf(&self.levels), gap: None, missing_left }
            }
        }
    }
}

#[inline(never)]
fn partition(
    samples: &mut [Sample],
    keys: &[u32],
    right: &mut [Sample],
    goes_left: impl Fn(u32) -> bool,
) -> usize {
    let mut n_left = 0;
    for (at, &key) in keys.iter().enumerate() {
        // Each row is written to both sides, and the count decides which copy stays.
        let Sample { weight, target, row } = samples[at];
        samples[n_left] = Sample { weight, target, row };
        right[at - n_left] = Sample { weight, target, row };
        n_left += usize::from(goes_left(key));
    }
    let n_right = samples.len() - n_left;
    samples[n_left..].copy_from_slice(&right[..n_right]);
    n_left
}

/// The rows with the greatest value on the left of a split and the least on the right.
///
/// Their values are seldom in cache, so a tree reads them all together once it is grown.
pub(super) struct Gap {
    column: usize,
    rows: [u32; 2],
    /// How far across the threshold is: midway, or where it was drawn.
    share: f64,
}

impl Gap {
    #[inline(always)]
    fn new(
        plan: &TreeSettings<'_>,
        node: &NodeRows,
        column: usize,
        keys: &[u32],
        last_left: u32,
    ) -> Self {
        // Wrapping puts the keys of the other side beyond all those of the side in question.
        let (mut down, mut up) = (u32::MAX, u32::MAX);
        for &key in keys {
            down = down.min(last_left.wrapping_sub(key));
            up = up.min(key.wrapping_sub(last_left + 1));
        }
        let (mut low_row, mut high_row) = (0, 0);
        for (&key, &row) in keys.iter().zip(&node.rows) {
            low_row = low_row.max(if key == last_left - down { row } else { 0 });
            high_row = high_row.max(if key == last_left + 1 + up { row } else { 0 });
        }
        let share = match plan.thresholds {
            Thresholds::Random => (f64::from(down) + 0.5) / (f64::from(down) + f64::from(up) + 1.0),
            Thresholds::Exact | Thresholds::Binned => 0.5,
        };
        Self { column, rows: [low_row, high_row], share }
    }

    #[inline]
    pub(super) fn threshold(&self, problem: &Problem<'_>) -> f64 {
        let low = problem.cell(self.rows[0], self.column);
        let high = problem.cell(self.rows[1], self.column);
        between(low, high, self.share)
    }
}
