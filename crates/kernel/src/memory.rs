//! Large buffers that are quick to fault in.

use std::mem::MaybeUninit;

use rayon::prelude::*;

const HUGE_PAGE: usize = 1 << 21;
/// From this many bytes on, allocators take fresh pages from the system, which need no clearing.
const ALWAYS_FRESH: usize = 1 << 25;

/// A buffer of default values, which for numbers are zeros, for several threads to fill.
///
/// `vec![0; len]` leaves it to the allocator to clear memory that it has used before. That is done
/// by one thread and in small pages, and takes longer than the filling.
pub fn zeros<T: Copy + Default + Send>(len: usize) -> Vec<T> {
    if !(2 * HUGE_PAGE..ALWAYS_FRESH).contains(&len.saturating_mul(size_of::<T>())) {
        let mut zeros = vec![T::default(); len];
        prefer_huge_pages(&mut zeros);
        return zeros;
    }
    let mut zeros = Vec::with_capacity(len);
    let room = &mut zeros.spare_capacity_mut()[..len];
    prefer_huge_pages(room);
    let parts = room.par_chunks_mut(HUGE_PAGE.div_ceil(size_of::<T>()));
    parts.for_each(|part| part.fill(MaybeUninit::new(T::default())));
    // SAFETY: the parts cover the first `len` places, and each has been filled.
    unsafe { zeros.set_len(len) };
    zeros
}

/// Zeros to add sums into. Unlike those of `vec![0.0; len]` they have been written: fresh pages that
/// are read first are faulted in twice, and the second time interrupts every other thread.
pub fn written_zeros(len: usize) -> Vec<f64> {
    let mut zeros = Vec::with_capacity(len);
    // Hiding the memory keeps the compiler from asking the allocator for zeros instead.
    prefer_huge_pages(std::hint::black_box(zeros.spare_capacity_mut()));
    zeros.resize(len, 0.0);
    zeros
}

/// Asks for large untouched memory to be mapped in huge pages. Small ones are slow to fault in,
/// and slow to read at scattered places.
pub fn prefer_huge_pages<T>(memory: &mut [T]) {
    if size_of_val(memory) < 4 * HUGE_PAGE {
        return;
    }
    #[cfg(target_os = "linux")]
    {
        let start = memory.as_mut_ptr().cast::<u8>();
        let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
        let length = (size_of_val(memory) - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range is whole pages inside `memory`, and this advice never changes what they
        // hold. If it is refused, the pages stay small.
        unsafe {
            libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn zeros_are_zeros_in_memory_that_has_been_used() {
        for len in [0, 5, (1 << 20) + 3, (1 << 20) + 3, 1 << 20, 1 << 23] {
            let mut zeros = super::zeros::<u32>(len);
            assert!(zeros.len() == len && zeros.iter().all(|&zero| zero == 0));
            std::hint::black_box(&mut zeros).fill(7);
        }
    }
}
