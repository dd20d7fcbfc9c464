//! Taking a block of queries past every panel.

use fitwright_kernel::prefetch;
use pulp::{Simd, WithSimd};

use super::{COLUMN_BLOCK, Line, MAX_SIZE, PANEL, QUERIES, Scan};
use crate::Distance;
use crate::index::rows::Rows;
use crate::index::top_k::{Bounded, Neighbor, Shortlist};

/// Covers what underflows in single precision.
const TINY: f64 = 1e-30;

impl Scan {
    pub(in crate::index) fn search(&self, x: &Rows, queries: &[f64], k: usize) -> Vec<Neighbor> {
        fitwright_kernel::arch().dispatch(Search { scan: self, x, queries, k })
    }
}

struct Search<'a> {
    scan: &'a Scan,
    x: &'a Rows,
    queries: &'a [f64],
    k: usize,
}

/// One query's progress.
struct QueryState<'a> {
    cells: &'a [f64],
    list: Shortlist,
    /// What turns the kernel's sum into a lower bound, and what its own error adds to the upper.
    offset: f64,
    slack: f64,
}

/// The cells of `Q` queries in one column, and that column's position within its block.
#[derive(Clone, Copy)]
struct QueryCells<const Q: usize>([f32; Q], u32);

/// For each group of `Q` queries, its cells in one block of columns.
type QueryBlock<const Q: usize> = Vec<Vec<QueryCells<Q>>>;

/// The sums of `R` vectors of rows with each of `Q` queries.
type Tile<S, const R: usize, const Q: usize> = [[<S as Simd>::f32s; R]; Q];

impl WithSimd for Search<'_> {
    type Output = Vec<Neighbor>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<Neighbor> {
        match (self.queries.len() == self.scan.scaling.centre.len(), S::REGISTER_COUNT >= 32) {
            (true, _) => self.run::<S, 4, 1>(simd),
            (false, true) => self.run::<S, 4, QUERIES>(simd),
            (false, false) => self.run::<S, 2, QUERIES>(simd),
        }
    }
}

impl<'a> Search<'a> {
    #[inline(always)]
    fn run<S: Simd, const R: usize, const Q: usize>(&self, simd: S) -> Vec<Neighbor> {
        let n_columns = self.scan.scaling.centre.len();
        let (mut states, packed) = self.start::<Q>();
        let (n_groups, n_tiles) = (states.len().div_ceil(Q), PANEL / S::F32_LANES / R);
        // Sums below these are worth a look. The places beyond the last query admit none.
        let mut limits = vec![[f32::MIN; Q]; n_groups];
        limits.as_flattened_mut()[..states.len()].fill(f32::MAX);
        let n_early = (n_columns - 1) / COLUMN_BLOCK * COLUMN_BLOCK;
        let (early, last) = (&packed[..packed.len() - 1], &packed[packed.len() - 1]);
        let mut partial = Vec::new();
        for (at, panel) in self.scan.panels.get().chunks_exact(n_columns + 2).enumerate() {
            let [starts, widths, columns @ ..] = panel else { continue };
            if n_early > 0 {
                self.sum_early::<S, R, Q>(simd, starts, &columns[..n_early], early, &mut partial);
            }
            let groups = last.iter().zip(&mut limits).enumerate();
            for ((group, (queries, limits)), states) in groups.zip(states.chunks_mut(Q)) {
                for tile in 0..n_tiles {
                    let sums = match partial.get(group * n_tiles + tile) {
                        Some(&sums) => sums,
                        None => [vectors::<S, R>(simd, starts, tile); Q],
                    };
                    let sums = self.add::<S, R, Q>(simd, sums, &columns[n_early..], tile, queries);
                    let mut least = simd.splat_f32s(0.0);
                    for q in 0..Q {
                        let mut lowest = sums[q][0];
                        for &sum in &sums[q][1..] {
                            lowest = simd.min_f32s(lowest, sum);
                        }
                        let margin = simd.sub_f32s(lowest, simd.splat_f32s(limits[q]));
                        least = simd.min_f32s(least, margin);
                    }
                    if simd.reduce_min_f32s(least) >= 0.0 {
                        continue;
                    }
                    let (lane, spilled) = (tile * R * S::F32_LANES, sums);
                    for (q, state) in states.iter_mut().enumerate() {
                        let sums: &[f32] = pulp::bytemuck::cast_slice(&spilled[q]);
                        let mut near = 0_u64;
                        for (at, &sum) in sums.iter().enumerate() {
                            near |= u64::from(sum < limits[q]) << at;
                        }
                        if near != 0 {
                            let first = at * PANEL + lane;
                            limits[q] = self.admit(state, near, sums, &widths[lane..], first);
                        }
                    }
                }
            }
        }
        let mut found = vec![Neighbor::default(); states.len() * self.k];
        for (QueryState { cells, list, .. }, found) in
            states.into_iter().zip(found.chunks_mut(self.k))
        {
            let distance = self.scan.distance;
            list.finish(&|rows, best| self.x.measure(distance, cells, rows, best), found);
        }
        found
    }

    /// Sums whole blocks of a panel's columns, for each tile of each group of queries.
    #[inline(always)]
    fn sum_early<S: Simd, const R: usize, const Q: usize>(
        &self,
        simd: S,
        starts: &Line,
        columns: &[Line],
        packed: &[QueryBlock<Q>],
        partial: &mut Vec<Tile<S, R, Q>>,
    ) {
        let (n_groups, n_tiles) = (packed[0].len(), PANEL / S::F32_LANES / R);
        partial.clear();
        for at in 0..n_groups * n_tiles {
            partial.push([vectors::<S, R>(simd, starts, at % n_tiles); Q]);
        }
        for (lines, packed) in columns.chunks_exact(COLUMN_BLOCK).zip(packed) {
            let groups = packed.iter().zip(partial.chunks_exact_mut(n_tiles));
            // Each group asks for its share of the next block.
            let (mut next, share) =
                (lines.as_ptr_range().end, COLUMN_BLOCK.div_ceil(n_groups).min(8));
            for (queries, tiles) in groups {
                for cell in (0..share * PANEL).step_by(16) {
                    prefetch(next.cast::<f32>().wrapping_add(cell));
                }
                next = next.wrapping_add(share);
                for (tile, totals) in tiles.iter_mut().enumerate() {
                    let zeros = [[simd.splat_f32s(0.0); R]; Q];
                    let sums = self.add::<S, R, Q>(simd, zeros, lines, tile, queries);
                    for q in 0..Q {
                        for r in 0..R {
                            totals[q][r] = simd.add_f32s(totals[q][r], sums[q][r]);
                        }
                    }
                }
            }
        }
    }

    /// Adds the terms of these columns to the sums of one tile.
    #[inline(always)]
    fn add<S: Simd, const R: usize, const Q: usize>(
        &self,
        simd: S,
        sums: Tile<S, R, Q>,
        lines: &[Line],
        tile: usize,
        queries: &[QueryCells<Q>],
    ) -> Tile<S, R, Q> {
        match self.scan.distance {
            Distance::Euclidean => add_terms::<S, R, Q, true>(simd, sums, lines, tile, queries),
            Distance::Manhattan => add_terms::<S, R, Q, false>(simd, sums, lines, tile, queries),
        }
    }

    /// The state of each query, and the queries' cells: block by block, in groups of `Q`.
    #[inline(always)]
    fn start<const Q: usize>(&self) -> (Vec<QueryState<'a>>, Vec<QueryBlock<Q>>) {
        let Scan { distance, tolerance, ref scaling, .. } = *self.scan;
        let queries = self.queries.chunks_exact(scaling.centre.len());
        let (n_queries, mut rounded) = (queries.len(), vec![0.0; scaling.centre.len()]);
        let mut packed = vec![Vec::new(); rounded.len().div_ceil(COLUMN_BLOCK)];
        let mut group = vec![[0.0; Q]; rounded.len()];
        let mut states = Vec::with_capacity(queries.len());
        let factor = if distance == Distance::Euclidean { -2.0 } else { 1.0 };
        for (at, cells) in queries.enumerate() {
            scaling.round(cells, 0, &mut rounded);
            let (size, list) = (size(distance, &rounded), Shortlist::new(self.k));
            let (offset, slack) = if size > MAX_SIZE {
                (f64::MIN, f64::MAX)
            } else {
                group.iter_mut().zip(&rounded).for_each(|(to, cell)| to[at % Q] = factor * cell);
                let slack = tolerance * size + TINY;
                (distance.own_share() * size - slack, slack)
            };
            states.push(QueryState { cells, list, offset, slack });
            if (at + 1) % Q == 0 || at + 1 == n_queries {
                for (block, columns) in packed.iter_mut().zip(group.chunks(COLUMN_BLOCK)) {
                    block.push(cells_that_count(distance, columns));
                }
                group.fill([0.0; Q]);
            }
        }
        (states, packed)
    }

    /// Offers the rows whose bits are set in `near`, and gives the query's new limit.
    #[inline(never)]
    fn admit(
        &self,
        state: &mut QueryState<'_>,
        mut near: u64,
        sums: &[f32],
        widths: &[f32],
        first: usize,
    ) -> f32 {
        let (QueryState { cells, list, offset, slack }, distance) = (state, self.scan.distance);
        while near != 0 {
            let lane = near.trailing_zeros() as usize;
            let (lower, width) =
                (f64::from(sums[lane]) + *offset, f64::from(widths[lane]) + 2.0 * *slack);
            if lower <= list.limit() {
                let upper = if width.is_finite() { lower + width } else { width };
                let row = Bounded { row: (first + lane) as u32, lower, upper };
                list.offer(row, &|rows, best| self.x.measure(distance, cells, rows, best));
            }
            near &= near - 1;
        }
        ((list.limit() - *offset) as f32).next_up().min(f32::MAX)
    }
}

/// Leaves out the columns that add nothing to Euclidean sums: those in which all the queries are at
/// the centre. Pixels and one-hot columns mostly are.
#[inline(always)]
fn cells_that_count<const Q: usize>(
    distance: Distance,
    columns: &[[f32; Q]],
) -> Vec<QueryCells<Q>> {
    let mut kept = Vec::with_capacity(columns.len());
    for (&cells, column) in columns.iter().zip(0..) {
        if distance != Distance::Euclidean || cells != [0.0; Q] {
            kept.push(QueryCells(cells, column));
        }
    }
    kept
}

/// The cost from the centre, summed in an order that vectorises.
#[inline(always)]
fn size(distance: Distance, cells: &[f32]) -> f64 {
    let mut sums = [0.0; 16];
    let (whole, rest) = cells.as_chunks::<16>();
    for cells in whole {
        for (sum, &cell) in sums.iter_mut().zip(cells) {
            *sum += distance.term(cell.into());
        }
    }
    sums.iter().sum::<f64>() + distance.cost(rest.iter().map(|&cell| cell.into()))
}

#[inline(always)]
fn add_terms<S: Simd, const R: usize, const Q: usize, const EUCLIDEAN: bool>(
    simd: S,
    mut sums: Tile<S, R, Q>,
    lines: &[Line],
    tile: usize,
    queries: &[QueryCells<Q>],
) -> Tile<S, R, Q> {
    for QueryCells(queries, column) in queries {
        let cells = vectors::<S, R>(simd, &lines[*column as usize], tile);
        for q in 0..Q {
            let query = simd.splat_f32s(queries[q]);
            for r in 0..R {
                sums[q][r] = match EUCLIDEAN {
                    true => simd.mul_add_e_f32s(cells[r], query, sums[q][r]),
                    false => {
                        simd.add_f32s(sums[q][r], simd.abs_f32s(simd.sub_f32s(cells[r], query)))
                    }
                };
            }
        }
    }
    sums
}

#[inline(always)]
fn vectors<S: Simd, const R: usize>(simd: S, line: &Line, tile: usize) -> [S::f32s; R] {
    let mut vectors = [simd.splat_f32s(0.0); R];
    // `copy_from_slice` would take them through the stack.
    for (at, vector) in vectors.iter_mut().enumerate() {
        *vector = S::as_simd_f32s(line).0[tile * R + at];
    }
    vectors
}

#[cfg(test)]
mod tests {
    use fitwright_core::Random;
    use ndarray::Array2;

    use super::*;
    use crate::index::rows::Dense;

    #[test]
    fn every_vector_width_finds_the_same_neighbours() {
        let mut random = Random::new(0, 0);
        for n_columns in [9, 2 * COLUMN_BLOCK + 5] {
            let cells = Array2::from_shape_simple_fn((300, n_columns), || random.normal());
            let x = Rows::F64(cells.clone());
            let queries: Vec<f64> = (0..13 * n_columns).map(|_| random.normal()).collect();
            for distance in [Distance::Euclidean, Distance::Manhattan] {
                let scan = Scan::new(Dense::of(&cells), distance).unwrap();
                let search = || Search { scan: &scan, x: &x, queries: &queries, k: 4 };
                let widest = scan.search(&x, &queries, 4);
                assert_eq!(Simd::vectorize(pulp::Scalar::new(), search()), widest);
                #[cfg(target_arch = "x86_64")]
                if let Some(avx2) = pulp::x86::V3::try_new() {
                    assert_eq!(Simd::vectorize(avx2, search()), widest);
                }
            }
        }
    }
}
