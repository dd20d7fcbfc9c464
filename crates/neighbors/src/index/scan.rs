//! Brute force: bound every cost in single precision, and measure exactly the few that matter.
//!
//! Rows are centred, scaled to about 1 and rounded to `f32`. For Euclidean distance the kernel
//! finds `|r|² − 2 q·r`, one multiply-add for each cell; for Manhattan it sums the differences.
//! Either way its error is below `tolerance × (size of q + size of r)`, where a size is the cost
//! from the centre. So an outlier loosens only its own bounds.

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::best::{Neighbor, Shortlist};
use super::rows::Rows;
use crate::Distance;

/// The rows of a panel, and the queries that meet them together in registers.
const PANEL: usize = 64;
pub(super) const QUERIES: usize = 6;
/// Covers what underflows in single precision.
const TINY: f64 = 1e-30;

/// One column of a panel.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([f32; PANEL]);

pub(super) struct Scan {
    distance: Distance,
    centre: Vec<f64>,
    scale: f64,
    tolerance: f64,
    /// Each panel is the value that its rows' sums start from, the width of their bounds, and
    /// then their columns.
    panels: Vec<Line>,
}

/// One query's progress.
struct Seeker<'a> {
    cells: &'a [f64],
    list: Shortlist,
    /// What turns the kernel's sum into a floor, and what its own error adds to the ceiling.
    offset: f64,
    slack: f64,
}

impl Scan {
    pub(super) fn new(x: &Rows, distance: Distance) -> Self {
        let (n_rows, n_columns) = x.shape();
        let mut reach: f64 = 0.0;
        let median = |column| {
            let sample = (0..n_rows).step_by(n_rows.div_ceil(64)).map(|row| x.cell(row, column));
            let mut sample: Vec<f64> = sample.collect();
            sample.sort_unstable_by(f64::total_cmp);
            reach = reach.max(sample[sample.len() * 9 / 10] - sample[sample.len() / 10]);
            sample[sample.len() / 2]
        };
        let centre = (0..n_columns).map(median).collect();
        let scale = if reach > 1e-100 { reach.recip() } else { 1.0 };
        let tolerance = 2.0 * (n_columns + 8) as f64 * f64::from(f32::EPSILON);
        let mut scan = Self { distance, centre, scale, tolerance, panels: Vec::new() };
        let panels = (0..n_rows.div_ceil(PANEL)).into_par_iter().with_min_len(16);
        let mut lines = vec![Line([0.0; PANEL]); panels.len() * (n_columns + 2)];
        panels
            .zip(lines.par_chunks_mut(n_columns + 2))
            .for_each(|(at, panel)| scan.pack(x, at * PANEL, panel));
        scan.panels = lines;
        scan
    }

    fn pack(&self, x: &Rows, first: usize, panel: &mut [Line]) {
        // No limit admits the lanes beyond the last row.
        panel[0].0.fill(f32::INFINITY);
        for (lane, row) in (first..x.shape().0).take(PANEL).enumerate() {
            let size =
                self.round(|column| x.cell(row, column), |column, v| panel[column + 2].0[lane] = v);
            let (start, width) = match (size, self.distance) {
                (Some(size), Distance::Euclidean) => {
                    (size * (1.0 - self.tolerance), 2.0 * self.tolerance * size)
                }
                (Some(size), Distance::Manhattan) => {
                    (-size * self.tolerance, 2.0 * self.tolerance * size)
                }
                (None, _) => (f64::NEG_INFINITY, f64::INFINITY),
            };
            (panel[0].0[lane], panel[1].0[lane]) = (start as f32, width as f32);
        }
    }

    /// Hands `put` a row's cells as the kernel takes them, and gives its size. A row that is too
    /// far out for single precision gets zeros and no size, and is always measured exactly.
    #[inline]
    fn round(&self, cell: impl Fn(usize) -> f64, mut put: impl FnMut(usize, f32)) -> Option<f64> {
        let size = self.distance.cost(self.centre.iter().enumerate().map(|(column, centre)| {
            let value = (cell(column) - centre) * self.scale;
            put(column, value as f32);
            value
        }));
        if size > 1e30 {
            (0..self.centre.len()).for_each(|column| put(column, 0.0));
        }
        (size <= 1e30).then_some(size)
    }

    pub(super) fn search(&self, x: &Rows, queries: &[f64], k: usize) -> Vec<Neighbor> {
        pulp::Arch::new().dispatch(Search { scan: self, x, queries, k })
    }
}

struct Search<'a> {
    scan: &'a Scan,
    x: &'a Rows,
    queries: &'a [f64],
    k: usize,
}

impl WithSimd for Search<'_> {
    type Output = Vec<Neighbor>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<Neighbor> {
        match (self.queries.len() == self.scan.centre.len(), S::REGISTER_COUNT >= 32) {
            (true, _) => self.run::<S, 4, 1>(simd),
            (false, true) => self.run::<S, 4, QUERIES>(simd),
            (false, false) => self.run::<S, 2, QUERIES>(simd),
        }
    }
}

impl<'a> Search<'a> {
    /// Searches in tiles of `R` vectors of rows by `Q` queries.
    #[inline(always)]
    fn run<S: Simd, const R: usize, const Q: usize>(&self, simd: S) -> Vec<Neighbor> {
        let n_columns = self.scan.centre.len();
        let (mut seekers, packed) = self.start::<Q>();
        // Sums below these are worth a look. The places beyond the last query admit none.
        let mut limits = vec![[f32::MIN; Q]; seekers.len().div_ceil(Q)];
        limits.as_flattened_mut()[..seekers.len()].fill(f32::MAX);
        for (at, panel) in self.scan.panels.chunks_exact(n_columns + 2).enumerate() {
            let groups = packed.chunks_exact(n_columns).zip(&mut limits).zip(seekers.chunks_mut(Q));
            for ((queries, limits), seekers) in groups {
                for first in (0..PANEL / S::F32_LANES).step_by(R) {
                    let sums = match self.scan.distance {
                        Distance::Euclidean => tile::<S, R, Q, true>(simd, panel, first, queries),
                        Distance::Manhattan => tile::<S, R, Q, false>(simd, panel, first, queries),
                    };
                    let mut margins = [simd.splat_f32s(0.0); Q];
                    let mut least = simd.splat_f32s(0.0);
                    for q in 0..Q {
                        let mut lowest = sums[q][0];
                        for &sum in &sums[q][1..] {
                            lowest = simd.min_f32s(lowest, sum);
                        }
                        margins[q] = simd.sub_f32s(lowest, simd.splat_f32s(limits[q]));
                        least = simd.min_f32s(least, margins[q]);
                    }
                    if simd.reduce_min_f32s(least) >= 0.0 {
                        continue;
                    }
                    let (lane, spilled) = (first * S::F32_LANES, sums);
                    for (q, seeker) in seekers.iter_mut().enumerate() {
                        if simd.reduce_min_f32s(margins[q]) < 0.0 {
                            let sums: &[f32] = pulp::bytemuck::cast_slice(&spilled[q]);
                            let mut near = 0_u64;
                            for (at, &sum) in sums.iter().enumerate() {
                                near |= u64::from(sum < limits[q]) << at;
                            }
                            limits[q] = self.admit(
                                seeker,
                                near,
                                sums,
                                &panel[1].0[lane..],
                                at * PANEL + lane,
                            );
                        }
                    }
                }
            }
        }
        self.finish(seekers)
    }

    /// A seeker for each query, and the queries' cells in groups of `Q`.
    fn start<const Q: usize>(&self) -> (Vec<Seeker<'a>>, Vec<[f32; Q]>) {
        let Scan { distance, tolerance, .. } = *self.scan;
        let n_columns = self.scan.centre.len();
        let queries = self.queries.chunks_exact(n_columns);
        let mut packed = vec![[0.0; Q]; queries.len().div_ceil(Q) * n_columns];
        let (factor, own_share) =
            if distance == Distance::Euclidean { (-2.0, 1.0) } else { (1.0, 0.0) };
        let seeker = |(at, cells): (usize, &'a [f64])| {
            let group = &mut packed[at / Q * n_columns..];
            let size = self
                .scan
                .round(|column| cells[column], |column, v| group[column][at % Q] = factor * v);
            let slack = size.map_or(f64::MAX, |size| tolerance * size + TINY);
            Seeker {
                cells,
                list: Shortlist::new(self.k),
                offset: own_share * size.unwrap_or(0.0) - slack,
                slack,
            }
        };
        (queries.enumerate().map(seeker).collect(), packed)
    }

    /// Offers the rows whose bits are set in `near`, and gives the seeker's new limit.
    #[inline(never)]
    fn admit(
        &self,
        seeker: &mut Seeker<'_>,
        mut near: u64,
        sums: &[f32],
        widths: &[f32],
        first: usize,
    ) -> f32 {
        let Seeker { cells, list, offset, slack } = seeker;
        while near != 0 {
            let lane = near.trailing_zeros() as usize;
            let (floor, width) =
                (f64::from(sums[lane]) + *offset, f64::from(widths[lane]) + 2.0 * *slack);
            if floor <= list.limit() {
                let ceiling = if width.is_finite() { floor + width } else { width };
                list.offer((first + lane) as u32, floor, ceiling, |row| self.cost(cells, row));
            }
            near &= near - 1;
        }
        ((list.limit() - *offset) as f32).next_up().min(f32::MAX)
    }

    fn finish(&self, seekers: Vec<Seeker<'_>>) -> Vec<Neighbor> {
        let finish = |Seeker { cells, list, .. }| list.finish(move |row| self.cost(cells, row));
        seekers.into_iter().flat_map(finish).collect()
    }

    fn cost(&self, query: &[f64], row: u32) -> f64 {
        self.x.cost(self.scan.distance, row as usize, query)
    }
}

/// The sums of `R` vectors of a panel's rows, from vector `first` on, with each of `Q` queries.
#[inline(always)]
fn tile<S: Simd, const R: usize, const Q: usize, const EUCLIDEAN: bool>(
    simd: S,
    panel: &[Line],
    first: usize,
    queries: &[[f32; Q]],
) -> [[S::f32s; R]; Q] {
    let mut sums = [vectors::<S, R>(simd, &panel[0], first); Q];
    for (line, queries) in panel[2..].iter().zip(queries) {
        let cells = vectors::<S, R>(simd, line, first);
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
fn vectors<S: Simd, const R: usize>(simd: S, line: &Line, first: usize) -> [S::f32s; R] {
    let mut vectors = [simd.splat_f32s(0.0); R];
    vectors.copy_from_slice(&S::as_simd_f32s(&line.0).0[first..first + R]);
    vectors
}

#[cfg(test)]
mod tests {
    use fitwright_core::Random;
    use ndarray::Array2;

    use super::*;

    #[test]
    fn every_vector_width_finds_the_same_neighbours() {
        let mut random = Random::new(0, 0);
        let x = Rows::F64(Array2::from_shape_simple_fn((300, 9), || random.normal()));
        let queries: Vec<f64> = (0..13 * 9).map(|_| random.normal()).collect();
        for distance in [Distance::Euclidean, Distance::Manhattan] {
            let scan = Scan::new(&x, distance);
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
