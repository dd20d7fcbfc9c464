//! The sixteen bytes of a node that prediction reads.

use std::hint::select_unpredictable;

use super::{Rule, Split, Tree};

/// A node's test and its left child. A leaf is its own left child, and sends every row left, so
/// rows that have arrived can keep step with those that have not.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PackedNode {
    /// The threshold. For a category, its bit `level % 64` is set for each listed level.
    pub(crate) test: f64,
    column_and_flags: u32,
    left: u32,
}

const MISSING_RIGHT: u32 = 1 << 31;
const IS_CATEGORY: u32 = 1 << 30;
/// Some listed level is beyond 63, so a set bit only says that the list is worth searching.
const HAS_HIGH_LEVELS: u32 = 1 << 29;

impl PackedNode {
    /// Columns and nodes are numbered below this.
    pub(super) const LIMIT: usize = 1 << 29;

    #[inline]
    pub(super) fn leaf(own_position: usize) -> Self {
        Self { test: f64::INFINITY, column_and_flags: 0, left: own_position as u32 }
    }

    #[inline]
    pub(super) fn new(split: &Split<'_>, left: usize) -> Self {
        let mut flags = if split.missing_left { 0 } else { MISSING_RIGHT };
        let test = match split.rule {
            Rule::AtMost(threshold) => threshold,
            Rule::OneOf(levels) => {
                flags |= IS_CATEGORY | if levels.last() > Some(&63) { HAS_HIGH_LEVELS } else { 0 };
                f64::from_bits(levels.iter().fold(0, |bits, level| bits | 1 << (level % 64)))
            }
        };
        Self { test, column_and_flags: split.column as u32 | flags, left: left as u32 }
    }

    #[inline(always)]
    pub(crate) fn column(self) -> usize {
        self.column_and_flags as usize % Self::LIMIT
    }

    #[inline(always)]
    pub(crate) fn left(self) -> usize {
        self.left as usize
    }

    #[inline(always)]
    pub(crate) fn missing_left(self) -> bool {
        self.column_and_flags & MISSING_RIGHT == 0
    }

    /// `None` for a category.
    #[inline(always)]
    pub(super) fn threshold(self) -> Option<f64> {
        (self.column_and_flags & IS_CATEGORY == 0).then_some(self.test)
    }

    /// Where a row with this value goes from this node, which is `node` of `tree`. It agrees with
    /// [`Split::goes_left`], but nearly never branches. The value may be NaN only with `MISSING`,
    /// and the test a category only with `CATEGORIES`.
    #[inline(always)]
    pub(crate) fn next<const MISSING: bool, const CATEGORIES: bool>(
        self,
        value: f64,
        tree: &Tree,
        node: usize,
    ) -> usize {
        let mut goes_right = value > self.test;
        if CATEGORIES {
            let (level, is_category) = (value as u32, self.column_and_flags & IS_CATEGORY != 0);
            let mut is_listed = is_category & (self.test.to_bits() >> (level % 64) & 1 == 1);
            if is_listed & ((self.column_and_flags & HAS_HIGH_LEVELS | level) > 63) {
                is_listed = tree.levels_at(node).binary_search(&level).is_ok();
            }
            goes_right = select_unpredictable(is_category, !is_listed, goes_right);
        }
        if MISSING {
            goes_right = select_unpredictable(value.is_nan(), !self.missing_left(), goes_right);
        }
        self.left() + usize::from(goes_right)
    }
}
