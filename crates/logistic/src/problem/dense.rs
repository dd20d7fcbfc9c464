//! The vector kernels of a pass over dense rows.
//!
//! A block of rows is copied, moved and padded to whole vectors. It then stays in cache for both
//! of its products, whatever the type and layout of the input.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};

use fitwright_kernel::prefetch_row;
use pulp::{Simd, WithSimd};

use super::pass::{Pass, Visit};
use super::{BLOCK, Design, Problem, Strip};

/// Rows or vectors in a tile of registers. The tile's other side is a group of outputs.
/// That side is shorter, so the kernels hold it and stream this one: with 16 registers, the other
/// way round spills.
const TILE: usize = 4;

/// Vectors that begin on a cache line, so that none straddles two.
pub(crate) struct Vectors<S> {
    storage: Vec<f64>,
    start: usize,
    simd: PhantomData<S>,
}

impl<S: Simd> Vectors<S> {
    fn zeros(count: usize) -> Self {
        let mut storage = vec![0.0; count * S::F64_LANES + 8];
        let start = storage.as_ptr().align_offset(64).min(8);
        storage.truncate(start + count * S::F64_LANES);
        Self { storage, start, simd: PhantomData }
    }
}

impl<S: Simd> Deref for Vectors<S> {
    type Target = [S::f64s];

    #[inline(always)]
    fn deref(&self) -> &[S::f64s] {
        S::as_simd_f64s(&self.storage[self.start..]).0
    }
}

impl<S: Simd> DerefMut for Vectors<S> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [S::f64s] {
        S::as_mut_simd_f64s(&mut self.storage[self.start..]).0
    }
}

/// Up to [`BLOCK`] rows of a dense design.
pub(crate) struct Block<'a, S: Simd> {
    simd: S,
    design: &'a Design<'a>,
    /// Taken from each padded row. It is minus the constant in the intercept's column.
    origin: Vectors<S>,
    cells: Vectors<S>,
    converted: Vec<f64>,
}

impl<'a, S: Simd> Block<'a, S> {
    #[inline(always)]
    pub(crate) fn new(simd: S, design: &'a Design<'a>) -> Self {
        let origin = [&design.origin[..], &[-design.constant]].concat();
        let origin = by_output(simd, &origin, 1);
        let cells = Vectors::zeros(BLOCK * origin.len());
        Self { simd, design, origin, cells, converted: Vec::new() }
    }

    /// The number of vectors in a row.
    #[inline(always)]
    pub(crate) fn stride(&self) -> usize {
        self.origin.len()
    }

    #[inline(always)]
    pub(crate) fn row(&self, position: usize) -> &[S::f64s] {
        &self.cells[position * self.stride()..][..self.stride()]
    }

    /// Holds these rows, followed by zeros.
    #[inline(always)]
    pub(crate) fn load(&mut self, rows: &[usize]) {
        let (simd, stride, subset) = (self.simd, self.stride(), self.design.subset());
        let (sources, origin) = (subset.read_rows(rows, &mut self.converted), &*self.origin);
        for (to, from) in self.cells.chunks_exact_mut(stride).zip(sources) {
            let (whole, tail) = S::as_simd_f64s(from);
            for ((to, &from), &origin) in to.iter_mut().zip(whole).zip(origin) {
                *to = simd.sub_f64s(from, origin);
            }
            to[stride - 1] = simd.sub_f64s(simd.partial_load_f64s(tail), origin[stride - 1]);
        }
        self.cells[rows.len() * stride..].fill(simd.splat_f64s(0.0));
    }

    /// Writes the scores of `K` outputs, and meanwhile fetches the rows that are due `next`.
    #[inline(always)]
    fn score<const K: usize>(&self, coefficients: &[S::f64s], to: &mut [Strip], next: &[&[f64]]) {
        let (simd, stride) = (self.simd, self.stride());
        let outputs: [&[S::f64s]; K] =
            std::array::from_fn(|k| &coefficients[k * stride..][..stride]);
        for first in (0..BLOCK).step_by(TILE) {
            next.iter().skip(first).take(TILE).for_each(|row| prefetch_row(row));
            let rows: [&[S::f64s]; TILE] = std::array::from_fn(|r| self.row(first + r));
            let mut sums = [[simd.splat_f64s(0.0); TILE]; K];
            for v in 0..stride {
                let outputs: [S::f64s; K] = std::array::from_fn(|k| outputs[k][v]);
                for r in 0..TILE {
                    for k in 0..K {
                        sums[k][r] = simd.mul_add_e_f64s(outputs[k], rows[r][v], sums[k][r]);
                    }
                }
            }
            for k in 0..K {
                for r in 0..TILE {
                    to[k][first + r] = simd.reduce_sum_f64s(sums[k][r]);
                }
            }
        }
    }

    /// Adds the rows, each times its factor, to the sums of `K` outputs.
    #[inline(always)]
    fn gather<const K: usize>(&self, factors: &[Strip], to: &mut [S::f64s]) {
        let whole = self.stride() / TILE * TILE;
        for first in (0..whole).step_by(TILE) {
            self.gather_tile::<K, TILE>(first, &factors[..K], to);
        }
        for first in whole..self.stride() {
            self.gather_tile::<K, 1>(first, &factors[..K], to);
        }
    }

    #[inline(always)]
    fn gather_tile<const K: usize, const V: usize>(
        &self,
        first: usize,
        factors: &[Strip],
        to: &mut [S::f64s],
    ) {
        let (simd, stride) = (self.simd, self.stride());
        let mut sums = [[simd.splat_f64s(0.0); V]; K];
        for (r, row) in (0..BLOCK).zip(self.cells.chunks_exact(stride)) {
            let cells = &row[first..][..V];
            let factors: [S::f64s; K] = std::array::from_fn(|k| simd.splat_f64s(factors[k][r]));
            for v in 0..V {
                for k in 0..K {
                    sums[k][v] = simd.mul_add_e_f64s(factors[k], cells[v], sums[k][v]);
                }
            }
        }
        for (k, sums) in sums.iter().enumerate() {
            for (to, &sum) in to[k * stride + first..].iter_mut().zip(sums) {
                *to = simd.add_f64s(*to, sum);
            }
        }
    }
}

/// Coefficients that lie column by column, as one padded row for each output.
#[inline(always)]
pub(crate) fn by_output<S: Simd>(_: S, values: &[f64], outputs: usize) -> Vectors<S> {
    let stride = (values.len() / outputs).div_ceil(S::F64_LANES);
    let mut vectors = Vectors::<S>::zeros(outputs * stride);
    let cells: &mut [f64] = bytemuck::cast_slice_mut(&mut vectors);
    for (output, row) in cells.chunks_exact_mut(stride * S::F64_LANES).enumerate() {
        row.iter_mut().zip(values.chunks_exact(outputs)).for_each(|(to, from)| *to = from[output]);
    }
    vectors
}

/// The reverse of [`by_output`].
#[inline(always)]
pub(crate) fn by_column<S: Simd>(vectors: &[S::f64s], outputs: usize, to: &mut [f64]) {
    let cells: &[f64] = bytemuck::cast_slice(vectors);
    for (output, row) in cells.chunks_exact(cells.len() / outputs).enumerate() {
        to.chunks_exact_mut(outputs).zip(row).for_each(|(to, &from)| to[output] = from);
    }
}

/// Calls a kernel that is generic in its number of outputs.
macro_rules! for_group {
    ($size:expr, $block:ident.$kernel:ident($($argument:expr),*)) => {
        match $size {
            1 => $block.$kernel::<1>($($argument),*),
            2 => $block.$kernel::<2>($($argument),*),
            3 => $block.$kernel::<3>($($argument),*),
            4 => $block.$kernel::<4>($($argument),*),
            _ => $block.$kernel::<5>($($argument),*),
        }
    };
}

/// A [`Pass`] over some blocks of dense rows.
pub(super) struct DensePass<'a, 'v> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) pass: Pass<'a>,
    pub(super) blocks: Range<usize>,
    pub(super) visit: &'a mut Visit<'v>,
    pub(super) sums: &'a mut [f64],
}

impl WithSimd for DensePass<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { problem, pass, blocks, visit, sums } = self;
        // As many outputs as leave a tile in the registers.
        let group = if S::REGISTER_COUNT >= 32 { 5 } else { 3 };
        let (mut block, subset) = (Block::new(simd, &problem.design), problem.design.subset());
        let stride = block.stride();
        let coefficients = pass.scores.map(|values| by_output(simd, values, pass.outputs));
        let mut gathered = Vectors::<S>::zeros(usize::from(pass.sums) * pass.outputs * stride);
        let mut strips = vec![[0.0; BLOCK]; pass.outputs];
        let mut rows: Vec<usize> = problem.rows_of(blocks.start).collect();
        for number in blocks {
            block.load(&rows);
            for (position, &weight) in problem.weights[number].iter().enumerate() {
                if weight == 0.0 {
                    block.cells[position * stride..][..stride].fill(simd.splat_f64s(0.0));
                }
            }
            if pass.squares {
                block.cells.iter_mut().for_each(|cell| *cell = simd.mul_f64s(*cell, *cell));
            }
            rows.clear();
            rows.extend(problem.rows_of(number + 1));
            if let Some(coefficients) = &coefficients {
                let mut next = subset.borrow_rows(&rows).unwrap_or_default();
                for (from, to) in coefficients.chunks(group * stride).zip(strips.chunks_mut(group))
                {
                    for_group!(to.len(), block.score(from, to, &next));
                    next.clear();
                }
            }
            visit(number, &mut strips);
            for (to, from) in gathered.chunks_mut(group * stride).zip(strips.chunks(group)) {
                for_group!(from.len(), block.gather(from, to));
            }
        }
        if pass.sums {
            by_column::<S>(&gathered, pass.outputs, sums);
        }
    }
}

#[cfg(test)]
mod tests {
    use fitwright_core::{Features, Random};
    use ndarray::{Array2, Axis, concatenate};

    use super::*;

    #[test]
    fn every_instruction_set_gives_the_plain_products() {
        let mut random = Random::new(0, 0);
        for (n_columns, outputs) in [(0, 1), (7, 3), (8, 4), (45, 7), (70, 11)] {
            let x = Array2::from_shape_simple_fn((70, n_columns), || random.normal());
            let b = Array2::from_shape_simple_fn((n_columns + 1, outputs), || random.normal());
            let y: Vec<u32> = (0..70).map(|row| row % 2).collect();
            let problem = Problem::new(&Features::from(x.view()), &y, &[0, 1], None, true).unwrap();
            let moved = &x - &ndarray::aview1(&problem.design.origin);
            let moved = concatenate![Axis(1), moved, Array2::ones((70, 1))];
            let plain = moved.t().dot(&moved.dot(&b));

            let pass = Pass { outputs, scores: b.as_slice(), sums: true, squares: false };
            let check = |run: &dyn Fn(DensePass<'_, '_>)| {
                let (mut sums, visit) = (vec![0.0; b.len()], &mut |_, _: &mut [Strip]| {});
                run(DensePass { problem: &problem, pass, blocks: 0..3, visit, sums: &mut sums });
                assert!(sums.iter().zip(&plain).all(|(sum, plain)| (sum - plain).abs() < 1e-10));
            };
            check(&|pass| pulp::Scalar::new().vectorize(pass));
            check(&|pass| pulp::Arch::new().dispatch(pass));
            #[cfg(target_arch = "x86_64")]
            if let Some(simd) = pulp::x86::V3::try_new() {
                check(&|pass| Simd::vectorize(simd, pass));
            }
        }
    }
}
