//! The blocked Gram kernel.
//!
//! A block of rows is packed into panels, each one vector wide, and centred on its own mean. One
//! more row carries the distance from that mean to the mean of the earlier blocks, so that the
//! product of the panels with themselves is the whole update of the centred cross-products.
//!
//! The lower triangle is kept in upright stripes. With many columns, threads share the packed
//! blocks and take a stripe each, so that memory does not grow with their number.

use fitwright_core::Matrix;
use fitwright_kernel::{prefetch, vectorized, written_zeros, zeros};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::{Moments, from_lower};
use crate::Subset;

/// Rows in a block. Three panels of this height stay in the first-level cache.
const BLOCK: usize = 128;
/// The most `f64`s in any vector, which is also a cache line.
const LINE: usize = 8;
/// Panels in a stripe.
const STRIPE: usize = 3;
/// Up to this many columns, a block has too few tiles to fetch the next one while they are summed.
const NARROW: usize = 16;
/// From this many columns on, stripes are worth a task each.
const BROAD: usize = 384;
/// Blocks that are packed for each round of those tasks.
const ROUND: usize = 4;
/// Rows of a tile between two fetches of the next block. A processor drops most of a long burst.
const FETCH_EVERY: usize = 16;
/// How many entries beyond a row that is being packed memory is fetched.
const AHEAD: usize = 512;

/// The moments of these rows, which all have weight. Unless `centre`, they are about zero.
pub(super) fn moments(subset: &Subset<'_>, rows: &[usize], centre: bool) -> Moments {
    fitwright_kernel::arch().dispatch(Piece { subset, rows, centre })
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
        // The spare row also keeps the panels from all falling in the same cache sets.
        let height = rows.len().min(BLOCK) + 1;
        let packer = Packer { simd, subset, origin: &origin, height, centre };
        let mut mean = Mean { weight: 0.0, offset: vec![0.0; padded] };

        let (mut panels, mut products, span) = (Vec::new(), Vec::new(), STRIPE * S::F64_LANES);
        let lengths = (0..padded).step_by(span).map(|first| (padded - first) * span);
        let mut rest = aligned_zeros(&mut products, lengths.clone().sum());
        let mut stripes: Vec<&mut [f64]> =
            lengths.filter_map(|length| rest.split_off_mut(..length)).collect();
        if width < BROAD {
            let (panels, mut buffer) = (aligned_zeros(&mut panels, padded * height), Vec::new());
            let last_lanes = width + S::F64_LANES - padded;
            let tiles = stripes.iter().map(|stripe| stripe.len() / (span * S::F64_LANES));
            let n_fetches = tiles.sum::<usize>().max(1) * (BLOCK / FETCH_EVERY);
            let (mut blocks, mut lines) = (rows.chunks(BLOCK).peekable(), Vec::new());
            while let Some(block) = blocks.next() {
                let weight = packer.pack(block, panels, &mut buffer);
                mean.take_in(simd, panels, height, block.len(), weight);
                lines.clear();
                let next = blocks.peek().filter(|_| width > NARROW);
                for run in next.map(|next| subset.memory_of(next)).unwrap_or_default() {
                    lines.extend(run.chunks(LINE * size_of::<f64>()).map(<[u8]>::as_ptr));
                }
                let mut ahead = lines.chunks(lines.len().div_ceil(n_fetches).max(1));
                for (number, stripe) in stripes.iter_mut().enumerate() {
                    let panels = &panels[number * span * height..];
                    let used = Used { rows: block.len() + 1, last_lanes };
                    add_stripe(simd, stripe, panels, height, used, &mut ahead);
                }
            }
        } else {
            let size = padded * height;
            let panels = aligned_zeros(&mut panels, size * ROUND.min(rows.len().div_ceil(BLOCK)));
            let mut buffers = [const { Vec::new() }; ROUND];
            for round in rows.chunks(ROUND * BLOCK) {
                let jobs = (round.par_chunks(BLOCK), panels.par_chunks_mut(size), &mut buffers);
                let weights: Vec<f64> = (jobs.into_par_iter())
                    .map(|(block, panels, buffer)| {
                        vectorized(
                            #[inline(always)]
                            move || packer.pack(block, panels, buffer),
                        )
                    })
                    .collect();
                for ((block, panels), weight) in
                    round.chunks(BLOCK).zip(panels.chunks_mut(size)).zip(weights)
                {
                    mean.take_in(simd, panels, height, block.len(), weight);
                }
                let panels = &*panels;
                stripes.par_iter_mut().with_max_len(1).enumerate().for_each(|(number, stripe)| {
                    vectorized(
                        #[inline(always)]
                        move || {
                            for (block, panels) in round.chunks(BLOCK).zip(panels.chunks(size)) {
                                let panels = &panels[number * span * height..];
                                let used = Used { rows: block.len() + 1, last_lanes: LINE };
                                add_stripe(simd, stripe, panels, height, used, &mut [].chunks(1));
                            }
                        },
                    );
                });
            }
        }
        drop(panels);

        let mut lower = zeros(width * width);
        for (stripe, first) in stripes.iter().zip((0..).step_by(span)) {
            let length = span.min(width - first);
            for (from, row) in stripe.chunks_exact(span).zip(first..width) {
                lower[row * width + first..][..length].copy_from_slice(&from[..length]);
            }
        }
        let Mean { weight, mut offset } = mean;
        origin.truncate(width);
        offset.truncate(width);
        Moments { n_rows: rows.len(), weight, origin, offset, products: from_lower(lower, width) }
    }
}

#[derive(Clone, Copy)]
struct Packer<'a, S> {
    simd: S,
    subset: &'a Subset<'a>,
    origin: &'a [f64],
    height: usize,
    centre: bool,
}

impl<S: Simd> Packer<'_, S> {
    /// Writes a block's centred and weighted rows, and below them their mean. Gives their weight.
    #[inline(always)]
    fn pack(self, block: &[usize], panels: &mut [f64], buffer: &mut Vec<f64>) -> f64 {
        let Self { simd, subset, origin, height, centre } = self;
        if let Some(columns) = columns_of(subset, block) {
            copy_columns_in::<S>(panels, height, &columns, origin);
        } else {
            let targets = subset.y.map(|y| (y, block));
            copy_in(simd, panels, height, &subset.read_rows(block, buffer), targets, origin);
        }
        let (mut weight, mut roots) = (block.len() as f64, Vec::new());
        if let Some(weights) = subset.weights {
            weight = block.iter().map(|&row| weights[row]).sum();
            roots.extend(block.iter().map(|&row| weights[row].sqrt()));
        }
        for panel in S::as_mut_simd_f64s(panels).0.chunks_exact_mut(height) {
            let (panel, spare) = panel.split_at_mut(block.len());
            spare[0] = match centre {
                true => simd.div_f64s(total(simd, panel, &roots), simd.splat_f64s(weight)),
                false => simd.splat_f64s(0.0),
            };
            centre_and_weigh(simd, panel, spare[0], &roots);
        }
        weight
    }
}

/// The weight of the blocks so far, and their mean less the origin.
struct Mean {
    weight: f64,
    offset: Vec<f64>,
}

impl Mean {
    /// Replaces a block's mean, which is row `at` of its panels, by its weighted distance from this.
    #[inline(always)]
    fn take_in<S: Simd>(
        &mut self,
        simd: S,
        panels: &mut [f64],
        height: usize,
        at: usize,
        weight: f64,
    ) {
        let share = weight / (self.weight + weight);
        let panels = S::as_mut_simd_f64s(panels).0.chunks_exact_mut(height);
        for (panel, offset) in panels.zip(S::as_mut_simd_f64s(&mut self.offset).0) {
            let between = simd.sub_f64s(panel[at], *offset);
            panel[at] = simd.mul_f64s(between, simd.splat_f64s((self.weight * share).sqrt()));
            *offset = simd.mul_add_e_f64s(between, simd.splat_f64s(share), *offset);
        }
        self.weight += weight;
    }
}

/// Zeros in `storage` that begin on a cache line.
fn aligned_zeros(storage: &mut Vec<f64>, count: usize) -> &mut [f64] {
    *storage = written_zeros(count + LINE);
    let start = storage.as_ptr().align_offset(LINE * size_of::<f64>()).min(LINE);
    &mut storage[start..][..count]
}

/// Each column of a block and then its targets, if they lie in runs, as a data frame's do.
fn columns_of<'a>(subset: &Subset<'a>, block: &[usize]) -> Option<Vec<&'a [f64]>> {
    let Matrix::F64(x) = subset.x.matrix() else { return None };
    let (entries, rows) = (x.reversed_axes().to_slice()?, block[0]..block[0] + block.len());
    let column = |at: usize| subset.columns.map_or(at, |columns| columns[at]);
    let starts = (0..subset.n_columns()).map(|at| &entries[column(at) * x.nrows()..]);
    let is_run = block.iter().copied().eq(rows.clone());
    is_run.then(|| starts.chain(subset.y).map(|values| &values[rows.clone()]).collect())
}

/// Writes the columns, less the origin, into the panels, with no row-major copy in between.
#[inline(always)]
fn copy_columns_in<S: Simd>(panels: &mut [f64], height: usize, columns: &[&[f64]], origin: &[f64]) {
    let lanes = S::F64_LANES;
    for (at, (column, &origin)) in columns.iter().zip(origin).enumerate() {
        let panel = &mut panels[at / lanes * lanes * height..][..lanes * height];
        for (entries, &value) in panel.chunks_exact_mut(lanes).zip(*column) {
            entries[at % lanes] = value - origin;
        }
    }
}

/// Writes the rows and their targets, less the origin, into the panels.
#[inline(always)]
fn copy_in<S: Simd>(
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
        // This is all the fetching that `NARROW` rows get.
        prefetch(row.as_ptr().wrapping_add(AHEAD));
        let (vectors, tail) = S::as_simd_f64s(row);
        for (v, (&vector, &origin)) in vectors.iter().zip(origins).enumerate() {
            panels[v * height + r] = simd.sub_f64s(vector, origin);
        }
        if !last_panel.is_empty() {
            let entries = &mut last_panel[r * lanes..][..lanes];
            // A fixed trip count unrolls into plain moves, where a masked load would cost a call.
            for lane in 0..lanes {
                if lane < tail.len() {
                    entries[lane] = tail[lane] - origin[whole + lane];
                }
            }
            if let Some((y, block)) = targets {
                entries[tail.len()] = y[block[r]] - origin[row.len()];
            }
        }
    }
}

/// The weighted sum of a panel's rows. `roots` holds the weights' square roots, or is empty.
#[inline(always)]
fn total<S: Simd>(simd: S, panel: &[S::f64s], roots: &[f64]) -> S::f64s {
    let mut sums = [simd.splat_f64s(0.0); 2];
    if roots.is_empty() {
        for &entry in panel {
            sums = [sums[1], simd.add_f64s(sums[0], entry)];
        }
    }
    for (&entry, root) in panel.iter().zip(roots) {
        sums = [sums[1], simd.mul_add_e_f64s(entry, simd.splat_f64s(root * root), sums[0])];
    }
    simd.add_f64s(sums[0], sums[1])
}

#[inline(always)]
fn centre_and_weigh<S: Simd>(simd: S, panel: &mut [S::f64s], mean: S::f64s, roots: &[f64]) {
    if roots.is_empty() {
        for entry in &mut *panel {
            *entry = simd.sub_f64s(*entry, mean);
        }
    }
    for (entry, &root) in panel.iter_mut().zip(roots) {
        *entry = simd.mul_f64s(simd.sub_f64s(*entry, mean), simd.splat_f64s(root));
    }
}

/// How much of some panels holds values.
#[derive(Clone, Copy)]
struct Used {
    rows: usize,
    /// At most this many columns of the last panel.
    last_lanes: usize,
}

/// The cache lines of the next block, in the portions in which they are fetched.
type Lines<'a> = std::slice::Chunks<'a, *const u8>;

/// Adds to a stripe the products of all these panels with the first few. Meanwhile it fetches the
/// memory that is `ahead`.
#[inline(always)]
fn add_stripe<S: Simd>(
    simd: S,
    stripe: &mut [f64],
    panels: &[f64],
    height: usize,
    used: Used,
    ahead: &mut Lines<'_>,
) {
    let panels = S::as_simd_f64s(panels).0;
    let panel = |v: usize| &panels[v * height..][..used.rows];
    let tiles = S::as_mut_simd_f64s(stripe).0.chunks_exact_mut(STRIPE * S::F64_LANES);
    let n_tiles = tiles.len();
    for (i, to) in tiles.enumerate() {
        let lanes = if i + 1 == n_tiles { used.last_lanes } else { LINE };
        match (i, lanes) {
            (0, _) => add_tile::<S, 1, LINE>(simd, to, panel(i), [panel(0)], ahead),
            (1, ..=2) => add_tile::<S, 2, 2>(simd, to, panel(i), [panel(0), panel(1)], ahead),
            (1, ..=4) => add_tile::<S, 2, 4>(simd, to, panel(i), [panel(0), panel(1)], ahead),
            (1, _) => add_tile::<S, 2, LINE>(simd, to, panel(i), [panel(0), panel(1)], ahead),
            (_, ..=4) => {
                add_tile::<S, 3, 4>(simd, to, panel(i), [panel(0), panel(1), panel(2)], ahead)
            }
            _ => add_tile::<S, 3, LINE>(simd, to, panel(i), [panel(0), panel(1), panel(2)], ahead),
        }
    }
}

/// Adds `leftᵀ · right` to a tile of a stripe, for the first `LANES` columns of `left`.
#[inline(always)]
fn add_tile<S: Simd, const N: usize, const LANES: usize>(
    simd: S,
    to: &mut [S::f64s],
    left: &[S::f64s],
    right: [&[S::f64s]; N],
    ahead: &mut Lines<'_>,
) {
    let mut sums = [[simd.splat_f64s(0.0); N]; LANES];
    for (r, left) in left.iter().enumerate() {
        if r % FETCH_EVERY == FETCH_EVERY - 1 {
            ahead.next().unwrap_or_default().iter().for_each(|&line| prefetch(line));
        }
        let left: &[f64] = bytemuck::cast_slice(std::slice::from_ref(left));
        for lane in 0..LANES.min(S::F64_LANES) {
            let factor = simd.splat_f64s(left[lane]);
            for k in 0..N {
                sums[lane][k] = simd.mul_add_e_f64s(factor, right[k][r], sums[lane][k]);
            }
        }
    }
    for lane in 0..LANES.min(S::F64_LANES) {
        for k in 0..N {
            to[lane * STRIPE + k] = simd.add_f64s(to[lane * STRIPE + k], sums[lane][k]);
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
        let mut others = vec![fitwright_kernel::arch().dispatch(piece())];
        #[cfg(target_arch = "x86_64")]
        others.extend(pulp::x86::V3::try_new().map(|simd| Simd::vectorize(simd, piece())));
        for other in others {
            assert!((other.products - &plain.products).iter().all(|d| d.abs() < 1e-11));
        }
    }
}
