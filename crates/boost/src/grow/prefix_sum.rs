//! Prefix sums of a histogram's bins.

use super::quantize::add;

/// Adds to each bin of `WORDS` words, one or two, all the bins before it.
#[inline(always)]
pub(super) fn prefix_sums<const WORDS: usize>(words: &mut [u64]) {
    #[cfg(target_arch = "x86_64")]
    if let (lines @ [_, _, _, _, ..], []) = words.as_chunks_mut()
        && let pulp::Arch::V4(simd) = fitwright_kernel::arch()
    {
        return fitwright_kernel::vectorized(
            #[inline(always)]
            || by_lines::<WORDS>(simd, lines),
        );
    }
    let mut running = [0; WORDS];
    for packed in words.as_chunks_mut().0 {
        add(&mut running, *packed);
        *packed = running;
    }
}

/// Doubling a window gives each bin the sum of the line that ends with it, and the prefix sum
/// is that plus the one a line earlier. Only this last addition waits for the line before.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn by_lines<const WORDS: usize>(simd: pulp::x86::V4, lines: &mut [[u64; 8]]) {
    use std::mem::replace;
    let f = simd.avx512f;
    let [mut ones, mut twos, mut fours, mut running] = [f._mm512_setzero_si512(); 4];
    for line in lines {
        let mut sum = pulp::cast(*line);
        if WORDS == 1 {
            sum = f._mm512_add_epi64(sum, f._mm512_alignr_epi64::<7>(sum, replace(&mut ones, sum)));
        }
        sum = f._mm512_add_epi64(sum, f._mm512_alignr_epi64::<6>(sum, replace(&mut twos, sum)));
        sum = f._mm512_add_epi64(sum, f._mm512_alignr_epi64::<4>(sum, replace(&mut fours, sum)));
        running = f._mm512_add_epi64(running, sum);
        *line = pulp::cast(running);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn prefix_sums_match_plain_ones() {
        let mut random = fitwright_core::Random::new(0, 0);
        for len in (0..100).step_by(2) {
            let words: Vec<u64> = (0..len).map(|_| random.bits()).collect();
            let (mut narrow, mut wide) = (words.clone(), words.clone());
            super::prefix_sums::<1>(&mut narrow);
            super::prefix_sums::<2>(&mut wide);
            for (step, found) in [(1, narrow), (2, wide)] {
                let back = |at: usize| words[..=at].iter().rev().step_by(step).copied();
                assert!((0..len).map(|at| back(at).fold(0, u64::wrapping_add)).eq(found));
            }
        }
    }
}
