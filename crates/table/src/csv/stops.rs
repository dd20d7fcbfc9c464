//! Finding the bytes that may end a cell or open one, 64 at a time.

/// A bit for each separator, quote and line end among 64 bytes.
#[inline(always)]
pub(super) fn find_stops(text: &[u8], from: usize, separator: u8) -> u64 {
    let other = if separator == b' ' { b'\t' } else { separator };
    fitwright_kernel::prefetch(text.as_ptr().wrapping_add(from + (1 << 11)));
    find(text, from, |b| (b == separator) | (b == other) | (b == b'"') | is_line_end(b))
}

/// A bit for each line end among 64 bytes.
#[inline(always)]
pub(super) fn find_line_ends(text: &[u8], from: usize) -> u64 {
    find(text, from, is_line_end)
}

#[inline(always)]
fn is_line_end(byte: u8) -> bool {
    (byte == b'\n') | (byte == b'\r')
}

/// A bit for each of 64 bytes that `is_wanted`. The text is followed by line ends.
#[inline(always)]
fn find(text: &[u8], from: usize, is_wanted: impl Fn(u8) -> bool) -> u64 {
    let rest = text.get(from..).unwrap_or_default();
    match rest.first_chunk() {
        Some(block) => find_in(block, is_wanted),
        None => find_in_last(rest, is_wanted),
    }
}

#[cold]
fn find_in_last(rest: &[u8], is_wanted: impl Fn(u8) -> bool) -> u64 {
    let mut padded = [b'\n'; 64];
    padded[..rest.len()].copy_from_slice(rest);
    find_in(&padded, is_wanted)
}

#[inline(always)]
fn find_in(block: &[u8; 64], is_wanted: impl Fn(u8) -> bool) -> u64 {
    let mut flags = [0; 64];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = if is_wanted(byte) { 0xff } else { 0 };
    }
    let mut stops = 0;
    for (k, sixteen) in flags.as_chunks().0.iter().enumerate() {
        stops |= top_bits(sixteen) << (16 * k);
    }
    stops
}

/// The highest bit of each byte.
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
#[inline(always)]
fn top_bits(bytes: &[u8; 16]) -> u64 {
    use std::arch::x86_64::{_mm_loadu_si128, _mm_movemask_epi8};
    // SAFETY: all x86-64 has SSE2, and the load takes the sixteen bytes at any alignment.
    unsafe { _mm_movemask_epi8(_mm_loadu_si128(bytes.as_ptr().cast())) as u64 }
}

#[cfg(not(target_arch = "x86_64"))]
use plain_top_bits as top_bits;

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
fn plain_top_bits(bytes: &[u8; 16]) -> u64 {
    // The product gathers the highest bit of each of eight bytes in its top byte.
    let gather =
        |eight: u64| (eight & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081) >> 56;
    let both = u128::from_le_bytes(*bytes);
    gather(both as u64) | gather((both >> 64) as u64) << 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_give_each_bytes_highest_bit() {
        for bits in 0..=u16::MAX {
            let low = |at: usize| (bits as u8).wrapping_mul(at as u8 + 37) & 0x7f;
            let bytes = std::array::from_fn(|at| ((bits >> at) as u8) << 7 | low(at));
            assert_eq!([top_bits(&bytes), plain_top_bits(&bytes)], [u64::from(bits); 2]);
        }
    }
}
