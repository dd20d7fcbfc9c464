//! Dividing rows thirty-two at a time, with the byte shuffles of AVX-512.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use fitwright_kernel::prefetch;
use pulp::cast;

const LANES: usize = 32;
/// The consecutive codes that are picked from at once.
const WINDOW: usize = 256;
/// Rows that lie further apart than this are looked up one by one.
const WIDEST: usize = 6 * WINDOW;
/// How far ahead of a window the codes are fetched.
const AHEAD: usize = 8 * WINDOW;

/// Divides as many `rows` as it can by `route[codes[row]]`, as the AVX2 kernel does.
pub(super) fn divide(
    rows: &mut [u16],
    spare: &mut [u16],
    codes: &[u8],
    route: &[bool; 256],
) -> (usize, usize) {
    let is_able = fitwright_kernel::may_use_avx512()
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512vbmi")
        && is_x86_feature_detected!("avx512vbmi2")
        && is_x86_feature_detected!("popcnt");
    // SAFETY: the processor has every feature that the function is compiled for.
    if is_able { unsafe { kernel(rows, spare, codes, route) } } else { (0, 0) }
}

#[target_feature(enable = "avx512bw,avx512vbmi,avx512vbmi2,popcnt")]
fn kernel(
    rows: &mut [u16],
    spare: &mut [u16],
    codes: &[u8],
    route: &[bool; 256],
) -> (usize, usize) {
    let table = cast(route.map(u8::from));
    let (mut done, mut n_left) = (0, 0);
    while let Some(&group) = rows[done..].first_chunk::<LANES>() {
        let numbers: __m512i = cast(group);
        let (first, last) = (usize::from(rows[done]), usize::from(rows[done + LANES - 1]));
        let mut left = 0;
        if last - first < WIDEST && last + WINDOW <= codes.len() {
            let offsets = _mm512_sub_epi16(numbers, _mm512_set1_epi16(first as i16));
            let (mut bins, mut start) = (offsets, 0);
            while let Some(&window) = codes[first + start..].first_chunk::<WINDOW>() {
                for line in 0..WINDOW / 64 {
                    prefetch(codes.as_ptr().wrapping_add(first + start + AHEAD + 64 * line));
                }
                let reached = _mm512_cmpge_epu16_mask(offsets, _mm512_set1_epi16(start as i16));
                bins = _mm512_mask_blend_epi16(reached, bins, pick(cast(window), offsets));
                start += WINDOW;
                if first + start > last {
                    break;
                }
            }
            left = _mm512_test_epi16_mask(pick(table, bins), _mm512_set1_epi16(1));
        } else {
            for &row in rows[done..done + LANES].iter().rev() {
                left = 2 * left + u32::from(route[usize::from(codes[usize::from(row)])]);
            }
        }
        let moved = |mask| cast::<_, [u16; LANES]>(_mm512_maskz_compress_epi16(mask, numbers));
        spare[n_left..][..LANES].copy_from_slice(&moved(left));
        rows[done - n_left..][..LANES].copy_from_slice(&moved(!left));
        (done, n_left) = (done + LANES, n_left + left.count_ones() as usize);
    }
    (done, n_left)
}

/// In the low byte of each 16-bit lane, the one of 256 `bytes` that the low byte of `at` names.
#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi")]
fn pick(bytes: [__m512i; 4], at: __m512i) -> __m512i {
    _mm512_mask_blend_epi16(
        _mm512_test_epi16_mask(at, _mm512_set1_epi16(128)),
        _mm512_permutex2var_epi8(bytes[0], at, bytes[1]),
        _mm512_permutex2var_epi8(bytes[2], at, bytes[3]),
    )
}
