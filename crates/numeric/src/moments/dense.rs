//! The blocked Gram kernel.
//!
//! A block of rows is packed into panels, each one vector wide, and centred on its own mean. One
//! more row carries the distance from that mean to the mean of the earlier blocks, so that the
//! product of the panels with themselves is the whole update of the centred cross-products.

use fitwright_kernel::prefetch_row;
use pulp::{Arch, Simd, WithSimd};

use super::{Moments, from_lower};
use crate::Subset;

/// Rows in a block. Three panels of this height stay in the first-level cache.
const BLOCK: usize = 128;
/// The most `f64`s in any vector, which is also a cache line.
const LINE: usize = 8;

/// The moments of these rows, which all have weight. Unless `centre`, they are about zero.
pub(super) fn moments(subset: &Subset<'_>, rows: &[usize], centre: bool) -> Moments {
    Arch::new().dispatch(Piece { subset, rows, centre })
}

struct Piece<'a> {
    subset: &'a Subset<'a>,
    rows: &'a [usize],
    centre: bool,
}

impl WithSimd for Piece<'_> {
    type Output = Moments;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Moments {
        let Self { subset, rows, centre } = self;
        let width = subset.n_columns() + usize::from(subset.y.is_some());
        let heavier = |a: usize, b: usize| if subset.weight(b) > subset.weight(a) { b } else { a };
        let Some(heaviest) = rows.iter().copied().reduce(heavier) else {
            return Moments::empty(width);
        };
        let padded = width.next_multiple_of(S::F64_LANES);
        let mut origin = Vec::new();
        if centre {
            subset.copy_rows(&[heaviest], &mut origin);
            origin.extend(subset.y.map(|y| y[heaviest]));
        }
        origin.resize(padded, 0.0);
        let (mut offset, mut weight) = (vec![0.0; padded], 0.0);

        // The spare row also keeps the panels from all falling in the same cache sets.
        let height = rows.len().min(BLOCK) + 1;
        let (mut panels, mut products) = (Vec::new(), Vec::new());
        let panels = aligned_zeros(&mut panels, padded * height);
        let products = aligned_zeros(&mut products, padded * padded);
        let (mut buffer, mut roots) = (Vec::new(), Vec::with_capacity(BLOCK));
        let mut blocks = rows.chunks(BLOCK).peekable();
        while let Some(block) = blocks.next() {
            let targets = subset.y.map(|y| (y, block));
            pack(simd, panels, height, &subset.read_rows(block, &mut buffer), targets, &origin);
            let panels = S::as_mut_simd_f64s(panels).0;
            let mut block_weight = block.len() as f64;
            if let Some(weights) = subset.weights {
                block_weight = block.iter().map(|&row| weights[row]).sum();
                roots.clear();
                roots.extend(block.iter().map(|&row| weights[row].sqrt()));
            }
            let offsets = S::as_mut_simd_f64s(&mut offset).0;
            for (panel, offset) in panels.chunks_exact_mut(height).zip(offsets) {
                let (panel, spare) = panel.split_at_mut(block.len());
                let mut mean = simd.splat_f64s(0.0);
                if centre {
                    mean = simd.div_f64s(total(simd, panel, &roots), simd.splat_f64s(block_weight));
                }
                centre_and_weigh(simd, panel, mean, &roots);
                let share = block_weight / (weight + block_weight);
                let between = simd.sub_f64s(mean, *offset);
                spare[0] = simd.mul_f64s(between, simd.splat_f64s((weight * share).sqrt()));
                *offset = simd.mul_add_e_f64s(between, simd.splat_f64s(share), *offset);
            }
            weight += block_weight;
            let next = blocks.peek().map(|next| subset.memory_of(next)).unwrap_or_default();
            let products = S::as_mut_simd_f64s(products).0;
            add_lower(simd, products, panels, height, block.len() + 1, &next);
        }
        origin.truncate(width);
        offset.truncate(width);
        let products = from_lower(products, padded, width);
        Moments { n_rows: rows.len(), weight, origin, offset, products }
    }
}

/// Zeros in `storage` that begin on a cache line.
fn aligned_zeros(storage: &mut Vec<f64>, count: usize) -> &mut [f64] {
    *storage = vec![0.0; count + LINE];
    let start = storage.as_ptr().align_offset(LINE * size_of::<f64>()).min(LINE);
    &mut storage[start..][..count]
}

/// Writes the rows and their targets, less the origin, into the panels.
#[inline(always)]
fn pack<S: Simd>(
    simd: S,
    panels: &mut [f64],
    height: usize,
    rows: &[&[f64]],
    targets: Option<(&[f64], &[usize])>,
    origin: &[f64],
) {
    let lanes = S::F64_LANES;
    let whole = rows[0].len() / lanes * lanes;
    let (panels, last_panel) = panels.split_at_mut(whole * height);
    let (panels, origins) = (S::as_mut_simd_f64s(panels).0, S::as_simd_f64s(origin).0);
    for (r, row) in rows.iter().enumerate() {
        let (vectors, tail) = S::as_simd_f64s(row);
        for (v, (&vector, &origin)) in vectors.iter().zip(origins).enumerate() {
            panels[v * height + r] = simd.sub_f64s(vector, origin);
        }
        if !last_panel.is_empty() {
            let cells = &mut last_panel[r * lanes..][..lanes];
            // A fixed trip count unrolls into plain moves, where a masked load would cost a call.
            for lane in 0..lanes {
                if lane < tail.len() {
                    cells[lane] = tail[lane] - origin[whole + lane];
                }
            }
            if let Some((y, block)) = targets {
                cells[tail.len()] = y[block[r]] - origin[row.len()];
            }
        }
    }
}

/// The weighted sum of a panel's rows. `roots` holds the weights' square roots, or is empty.
#[inline(always)]
fn total<S: Simd>(simd: S, panel: &[S::f64s], roots: &[f64]) -> S::f64s {
    let mut sums = [simd.splat_f64s(0.0); 2];
    if roots.is_empty() {
        for &cell in panel {
            sums = [sums[1], simd.add_f64s(sums[0], cell)];
        }
    }
    for (&cell, root) in panel.iter().zip(roots) {
        sums = [sums[1], simd.mul_add_e_f64s(cell, simd.splat_f64s(root * root), sums[0])];
    }
    simd.add_f64s(sums[0], sums[1])
}

#[inline(always)]
fn centre_and_weigh<S: Simd>(simd: S, panel: &mut [S::f64s], mean: S::f64s, roots: &[f64]) {
    if roots.is_empty() {
        for cell in &mut *panel {
            *cell = simd.sub_f64s(*cell, mean);
        }
    }
    for (cell, &root) in panel.iter_mut().zip(roots) {
        *cell = simd.mul_f64s(simd.sub_f64s(*cell, mean), simd.splat_f64s(root));
    }
}

/// Adds the products of the panels' first `used` rows to the lower triangle, and meanwhile
/// fetches the `next` block's memory.
#[inline(always)]
fn add_lower<S: Simd>(
    simd: S,
    products: &mut [S::f64s],
    panels: &[S::f64s],
    height: usize,
    used: usize,
    next: &[&[u8]],
) {
    let count = panels.len() / height;
    let panel = |v: usize| &panels[v * height..][..used];
    let tiles: usize = (0..count).step_by(3).map(|j| count - j).sum();
    let mut ahead = next.chunks(next.len().div_ceil(tiles.max(1)).max(1));
    for j in (0..count).step_by(3) {
        for i in j..count {
            ahead.next().unwrap_or_default().iter().for_each(|run| prefetch_row(run));
            let to = &mut products[i * S::F64_LANES * count + j..];
            match i - j {
                0 => add_tile(simd, to, count, panel(i), [panel(j)]),
                1 => add_tile(simd, to, count, panel(i), [panel(j), panel(j + 1)]),
                _ => add_tile(simd, to, count, panel(i), [panel(j), panel(j + 1), panel(j + 2)]),
            }
        }
    }
}

/// Adds `leftᵀ · right` to a tile of `to`, whose rows are `stride` vectors apart.
#[inline(always)]
fn add_tile<S: Simd, const N: usize>(
    simd: S,
    to: &mut [S::f64s],
    stride: usize,
    left: &[S::f64s],
    right: [&[S::f64s]; N],
) {
    let mut sums = [[simd.splat_f64s(0.0); N]; LINE];
    for (r, left) in left.iter().enumerate() {
        let left: &[f64] = bytemuck::cast_slice(std::slice::from_ref(left));
        for lane in 0..S::F64_LANES {
            let factor = simd.splat_f64s(left[lane]);
            for k in 0..N {
                sums[lane][k] = simd.mul_add_e_f64s(factor, right[k][r], sums[lane][k]);
            }
        }
    }
    for lane in 0..S::F64_LANES {
        for k in 0..N {
            to[lane * stride + k] = simd.add_f64s(to[lane * stride + k], sums[lane][k]);
        }
    }
}

#[cfg(test)]
mod tests {
    use fitwright_core::{Features, Random};
    use ndarray::Array2;

    use super::*;

    #[test]
    fn every_instruction_set_gives_the_same_moments() {
        let mut random = Random::new(0, 0);
        let x = Features::from(Array2::from_shape_fn((300, 29), |_| random.normal()));
        let y: Vec<f64> = (0..300).map(|_| random.uniform()).collect();
        let subset = Subset { y: Some(&y), weights: Some(&y), ..Subset::new(&x) };
        let rows = subset.present(0..300);
        let piece = || Piece { subset: &subset, rows: &rows, centre: true };
        let plain = pulp::Scalar::new().vectorize(piece());
        let mut others = vec![Arch::new().dispatch(piece())];
        #[cfg(target_arch = "x86_64")]
        others.extend(pulp::x86::V3::try_new().map(|simd| Simd::vectorize(simd, piece())));
        for other in others {
            assert!((other.products - &plain.products).iter().all(|d| d.abs() < 1e-11));
        }
    }
}
