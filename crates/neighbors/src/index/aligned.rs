//! Memory for vector loads.

use fitwright_core::{Float, Result, check_memory};

/// Lines of `N` numbers that start on a cache line.
///
/// A `Vec` of an aligned type would be zeroed by one thread.
pub(super) struct Lines<F, const N: usize> {
    cells: Vec<F>,
    start: usize,
}

const CACHE_LINE: usize = 64;

impl<F: Float, const N: usize> Lines<F, N> {
    pub(super) fn zeros(count: usize) -> Result<Self> {
        let (length, spare) = (count * N, CACHE_LINE / size_of::<F>());
        let mut cells = zeros::<F>(length + spare)?;
        let start = cells.as_ptr().align_offset(CACHE_LINE).min(spare);
        cells.truncate(start + length);
        Ok(Self { cells, start })
    }

    #[inline(always)]
    pub(super) fn get(&self) -> &[[F; N]] {
        self.cells[self.start..].as_chunks().0
    }

    pub(super) fn get_mut(&mut self) -> &mut [[F; N]] {
        self.cells[self.start..].as_chunks_mut().0
    }
}

/// Room for a copy of the training rows.
pub(super) fn zeros<F: Float>(length: usize) -> Result<Vec<F>> {
    check_memory::<F>("a copy of the training cells", &[length])?;
    Ok(fitwright_kernel::zeros(length))
}
