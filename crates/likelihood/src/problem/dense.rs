//! The vector kernels of a pass over dense rows.
//!
//! A block of rows is copied, centred and padded to whole vectors. It then stays in cache for both
//! of its products, whatever the type and layout of the input.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};

use fitwright_kernel::prefetch_row;
use pulp::{Simd, WithSimd};

use super::pass::{Pass, Visit};
use super::{BLOCK, BlockValues, Design, Rows};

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
    pub(super) fn zeros(count: usize) -> Self {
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
    /// Subtracted from each padded row. It is minus the constant in the intercept's column.
    origin: Vectors<S>,
    entries: Vectors<S>,
    converted: Vec<f64>,
}

impl<'a, S: Simd> Block<'a, S> {
    #[inline(always)]
    pub(crate) fn new(simd: S, design: &'a Design<'a>) -> Self {
        let origin = [&design.origin[..], &[-design.constant]].concat();
        let origin = by_output(simd, &origin, 1);
        let entries = Vectors::zeros(BLOCK * origin.len());
        Self { simd, design, origin, entries, converted: Vec::new() }
    }

    /// The number of vectors in a row.
    #[inline(always)]
    pub(crate) fn stride(&self) -> usize {
        self.origin.len()
    }

    #[inline(always)]
    pub(crate) fn row(&self, position: usize) -> &[S::f64s] {
        &self.entries[position * self.stride()..][..self.stride()]
    }

    /// Holds these rows, followed by zeros.
    #[inline(always)]
    pub(crate) fn load(&mut self, rows: &[usize]) {
        let (simd, stride, subset) = (self.simd, self.stride(), self.design.subset());
        let (sources, origin) = (subset.read_rows(rows, &mut self.converted), &*self.origin);
        for (to, from) in self.entries.chunks_exact_mut(stride).zip(sources) {
            let (whole, tail) = S::as_simd_f64s(from);
            for ((to, &from), &origin) in to.iter_mut().zip(whole).zip(origin) {
                *to = simd.sub_f64s(from, origin);
            }
            to[stride - 1] = simd.sub_f64s(simd.partial_load_f64s(tail), origin[stride - 1]);
        }
        self.entries[rows.len() * stride..].fill(simd.splat_f64s(0.0));
    }

    /// Writes the scores of `K` outputs, and meanwhile fetches the rows that are due `next`.
    #[inline(always)]
    fn score<const K: usize>(
        &self,
        coefficients: &[S::f64s],
        to: &mut [BlockValues],
        next: &[&[f64]],
    ) {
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
    fn accumulate<const K: usize>(&self, factors: &[BlockValues], to: &mut [S::f64s]) {
        let whole = self.stride() / TILE * TILE;
        for first in (0..whole).step_by(TILE) {
            self.accumulate_tile::<K, TILE>(first, &factors[..K], to);
        }
        for first in whole..self.stride() {
            self.accumulate_tile::<K, 1>(first, &factors[..K], to);
        }
    }

    #[inline(always)]
    fn accumulate_tile<const K: usize, const V: usize>(
        &self,
        first: usize,
        factors: &[BlockValues],
        to: &mut [S::f64s],
    ) {
        let (simd, stride) = (self.simd, self.stride());
        let mut sums = [[simd.splat_f64s(0.0); V]; K];
        for (r, row) in (0..BLOCK).zip(self.entries.chunks_exact(stride)) {
            let entries = &row[first..][..V];
            let factors: [S::f64s; K] = std::array::from_fn(|k| simd.splat_f64s(factors[k][r]));
            for v in 0..V {
                for k in 0..K {
                    sums[k][v] = simd.mul_add_e_f64s(factors[k], entries[v], sums[k][v]);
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
    let entries: &mut [f64] = bytemuck::cast_slice_mut(&mut vectors);
    for (output, row) in entries.chunks_exact_mut(stride * S::F64_LANES).enumerate() {
        row.iter_mut().zip(values.chunks_exact(outputs)).for_each(|(to, from)| *to = from[output]);
    }
    vectors
}

/// The reverse of [`by_output`].
#[inline(always)]
pub(crate) fn by_column<S: Simd>(vectors: &[S::f64s], outputs: usize, to: &mut [f64]) {
    let entries: &[f64] = bytemuck::cast_slice(vectors);
    for (output, row) in entries.chunks_exact(entries.len() / outputs).enumerate() {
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
    pub(super) source: &'a Rows<'a>,
    pub(super) pass: Pass<'a>,
    pub(super) blocks: Range<usize>,
    pub(super) visit: &'a mut Visit<'v>,
    pub(super) sums: &'a mut [f64],
    /// Room for the weighted sums of the plain entries, or none if they are not wanted.
    pub(super) plain_sums: &'a mut [f64],
}

impl WithSimd for DensePass<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { source, pass, blocks, visit, sums, plain_sums } = self;
        // As many outputs as leave a tile in the registers.
        let group = if S::REGISTER_COUNT >= 32 { 5 } else { 3 };
        let (mut block, subset) = (Block::new(simd, &source.design), source.design.subset());
        let stride = block.stride();
        let coefficients = pass.scores.map(|values| by_output(simd, values, pass.outputs));
        let mut accumulated = Vectors::<S>::zeros(usize::from(pass.sums) * pass.outputs * stride);
        let mut scores = vec![[0.0; BLOCK]; pass.outputs];
        let mut plain = Vectors::<S>::zeros(usize::from(!plain_sums.is_empty()) * stride);
        let mut rows: Vec<usize> = source.rows_of(blocks.start).collect();
        for number in blocks {
            block.load(&rows);
            for (position, &weight) in source.weights[number].iter().enumerate() {
                if weight == 0.0 {
                    block.entries[position * stride..][..stride].fill(simd.splat_f64s(0.0));
                }
            }
            if !plain_sums.is_empty() {
                block.accumulate::<1>(&source.weights[number..], &mut plain);
            }
            if pass.is_squared() {
                block.entries.iter_mut().for_each(|entry| *entry = simd.mul_f64s(*entry, *entry));
            }
            rows.clear();
            rows.extend(source.rows_of(number + 1));
            if let Some(coefficients) = &coefficients {
                let mut next = subset.borrow_rows(&rows).unwrap_or_default();
                for (from, to) in coefficients.chunks(group * stride).zip(scores.chunks_mut(group))
                {
                    for_group!(to.len(), block.score(from, to, &next));
                    next.clear();
                }
            }
            visit(number, &mut scores);
            for (to, from) in accumulated.chunks_mut(group * stride).zip(scores.chunks(group)) {
                for_group!(from.len(), block.accumulate(from, to));
            }
        }
        if !plain_sums.is_empty() {
            by_column::<S>(&plain, 1, plain_sums);
        }
        if pass.sums {
            by_column::<S>(&accumulated, pass.outputs, sums);
        }
    }
}

#[cfg(test)]
mod tests {
    use fitwright_core::{Dataset, Random};
    use ndarray::{Array2, Axis, concatenate};

    use super::*;
    use crate::problem::Entries;
    use crate::problem::narrow::NarrowPass;
    use crate::{Data, Observations, Problem, Response, Wording};

    #[test]
    fn every_instruction_set_gives_the_plain_products() {
        let mut random = Random::new(0, 0);
        for (n_columns, outputs) in [(0, 1), (7, 3), (8, 4), (45, 7), (70, 11)] {
            let x = Array2::from_shape_simple_fn((70, n_columns), || random.normal());
            let b = Array2::from_shape_simple_fn((n_columns + 1, outputs), || random.normal());
            let data = Dataset::new(x.view(), vec![0.0; 70]).unwrap();
            let response = Response::of_classes((0..70).map(|row| row % 2), 2);
            let problem = Problem::new(
                &Data::Whole(&data),
                response.distribution(),
                |rows| Observations::new(rows, response.clone()),
                true,
                Wording { model: "", score: "", penalise_more: "" },
            );
            let problem = problem.unwrap();
            let means = x.mean_axis(Axis(0)).unwrap();
            assert!(problem.column_means().iter().zip(means).all(|(a, b)| (a - b).abs() < 1e-12));
            let centred = &x - &ndarray::aview1(&problem.origin);
            let centred = concatenate![Axis(1), centred, Array2::ones((70, 1))];
            let plain = centred.t().dot(&centred.dot(&b));

            let pass = Pass { outputs, scores: b.as_slice(), sums: true, entries: Entries::Plain };
            let check = |run: &dyn Fn(DensePass<'_, '_>)| {
                let (mut sums, visit) = (vec![0.0; b.len()], &mut |_, _: &mut [BlockValues]| {});
                run(DensePass {
                    source: problem.in_memory().unwrap(),
                    pass,
                    blocks: 0..3,
                    visit,
                    sums: &mut sums,
                    plain_sums: &mut [],
                });
                assert!(sums.iter().zip(&plain).all(|(sum, plain)| (sum - plain).abs() < 1e-10));
            };
            check(&|pass| pulp::Scalar::new().vectorize(pass));
            check(&|pass| pulp::Arch::new().dispatch(pass));
            check(&|pass| pulp::Scalar::new().vectorize(NarrowPass(pass)));
            check(&|pass| pulp::Arch::new().dispatch(NarrowPass(pass)));
            #[cfg(target_arch = "x86_64")]
            if let Some(simd) = pulp::x86::V3::try_new() {
                check(&|pass| Simd::vectorize(simd, pass));
                check(&|pass| Simd::vectorize(simd, NarrowPass(pass)));
            }
        }
    }
}
