//! Rows and trees as integers, for many rows under many deep trees.
//!
//! A step of a walk then takes half the instructions, and half the cache if the rows are `f32`.

use crate::Float;
use ndarray::{ArrayView2, aview_mut1};

use super::Visit;
use super::walk::{descend_rows, warm_up_values};
use crate::trees::ensemble::Member;
use fitwright_kernel::ordered;

/// The low bits of a link, which say where in a row its key is.
const PLACE_BITS: u32 = u8::BITS;

/// A float with an integer of its own width that compares as it does.
pub(super) trait Keyed: Float {
    type Key: Copy + Default + Ord;
    /// Above the key of every number.
    const HIGHEST: Self::Key;

    /// NaN has the default key, which is below that of every number.
    fn key(self) -> Self::Key;

    /// The greatest value that is at most `threshold`.
    fn at_most(threshold: f64) -> Self;
}

impl Keyed for f64 {
    type Key = u64;
    const HIGHEST: u64 = u64::MAX;

    #[inline(always)]
    fn key(self) -> u64 {
        ordered(self)
    }

    #[inline(always)]
    fn at_most(threshold: f64) -> Self {
        threshold
    }
}

impl Keyed for f32 {
    type Key = u32;
    const HIGHEST: u32 = u32::MAX;

    #[inline(always)]
    fn key(self) -> u32 {
        let bits = (self + 0.0).to_bits();
        if self.is_nan() { 0 } else { bits ^ ((bits as i32 >> 31) as u32 | 1 << 31) }
    }

    #[inline(always)]
    fn at_most(threshold: f64) -> Self {
        let (nearest, bits) = (threshold as f32, (threshold as f32).to_bits());
        // As `next_down`, without its branches. A zero that is too high is the negative one.
        let step = u32::from(f64::from(nearest) > threshold);
        Self::from_bits(if nearest.is_sign_negative() { bits + step } else { bits - step })
    }
}

/// A node: its threshold's key, and its left child above the place of the key that it reads.
#[derive(Clone, Copy)]
struct Step<K> {
    test: K,
    link: u32,
}

/// Whether these trees can be keyed, and there are enough of them and of rows to repay it.
pub(super) fn pays(members: &[Member], (n_rows, n_columns): (usize, usize)) -> bool {
    let fits = |Member { tree, .. }: &Member| {
        !tree.has_categories() && tree.n_nodes() < (8 * n_rows).min(1 << (32 - PLACE_BITS))
    };
    (1..=(1 << PLACE_BITS) / 2).contains(&n_columns)
        && members.len() >= 4 + n_columns / 4
        && members.iter().all(fits)
}

/// Takes all the rows down each tree in turn.
pub(super) fn descend<F: Keyed>(
    members: &[Member],
    x: ArrayView2<'_, F>,
    is_complete: bool,
    to: &mut Visit<'_>,
) {
    // Missing values go left in the first copy of a row, and right in the second.
    let (n_columns, second) = (x.ncols(), if is_complete { 0 } else { x.ncols() });
    let mut keys = vec![F::Key::default(); x.nrows() * (n_columns + second)];
    for (keys, row) in keys.chunks_exact_mut(n_columns + second).zip(x.rows()) {
        let (low, high) = keys.split_at_mut(n_columns);
        aview_mut1(low).zip_mut_with(&row, |key, &cell| *key = cell.key());
        for (high, &mut low) in high.iter_mut().zip(low) {
            *high = if low == F::Key::default() { F::HIGHEST } else { low };
        }
    }
    let (mut steps, keys) = (Vec::new(), &keys[..]);
    for (position, Member { tree, .. }) in members.iter().enumerate() {
        steps.clear();
        steps.extend(tree.packed().iter().map(|packed_node| {
            let place = packed_node.column() + second * usize::from(!packed_node.missing_left());
            let link = (packed_node.left() << PLACE_BITS | place) as u32;
            Step { test: F::at_most(packed_node.test).key(), link }
        }));
        warm_up_values(tree);
        let steps = &steps[..];
        let left = move |node: usize| (steps[node].link >> PLACE_BITS) as usize;
        let next = move |start: usize, node: usize| {
            let Step { test, link } = steps[node];
            left(node) + usize::from(keys[start + usize::from(link as u8)] > test)
        };
        let starts = (0..x.nrows()).map(|row| row * (n_columns + second));
        descend_rows::<4, 8>(tree, starts, next, left, &mut |first, leaves| {
            to(position, first, leaves);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::Keyed;

    #[test]
    fn single_precision_keys_compare_as_the_numbers_do() {
        let sizes = [0.0, 1e-300, 1e-45, 2e-45, 0.1, 0.5, 3.4e38, 1e300, f64::INFINITY];
        let numbers = sizes.map(|size| [size, -size]).concat();
        for (&threshold, &near) in itertools::iproduct!(&numbers, &numbers) {
            for value in [near as f32, (near as f32).next_up(), (near as f32).next_down()] {
                let is_above = value.key() > f32::at_most(threshold).key();
                assert_eq!(is_above, f64::from(value) > threshold, "{value} and {threshold}");
            }
        }
    }
}
