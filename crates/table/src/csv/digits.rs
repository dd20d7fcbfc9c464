//! The commonest spellings of numbers, parsed many cells at a time. Each cell is a few words of
//! eight bytes, and no step has a branch, so the compiler gives each cell a lane of a vector.

use std::array::from_fn;

use super::piece::Shown;
use super::records::Span;

/// The cells that are parsed together.
pub(super) const LANES: usize = 16;
const ONES: u64 = 0x0101_0101_0101_0101;
const ZERO: u64 = b'0' as u64;

/// Cells to parse together.
#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    lengths: [u64; LANES],
    ends: [usize; LANES],
    /// The eight bytes that end where each cell does.
    last_words: [u64; LANES],
}

impl Group {
    #[inline(always)]
    pub(super) fn set(&mut self, lane: usize, text: &[u8], Span { start, end }: Span) {
        // A cell too near the start of the text gets a length of 0, and so is refused.
        let word = text.get(end.wrapping_sub(8)..).and_then(|rest| rest.first_chunk());
        (self.lengths[lane], self.last_words[lane]) = match word {
            Some(&word) => ((end - start) as u64, u64::from_le_bytes(word)),
            None => (0, 0),
        };
        self.ends[lane] = end;
    }

    /// The correctly rounded value of each cell that is digits, with perhaps a minus and a decimal
    /// `mark`, and what those cells show of the mark. Any other cell gives NaN, and so do digits that
    /// may be a code and a few hard cases: these are for the general parser.
    #[inline(always)]
    pub(super) fn parse(&self, text: &[u8], mark: u8) -> ([f64; LANES], Shown) {
        match self.lengths.iter().fold(0, |longest, &length| longest.max(length)) {
            0..=8 => {
                let mut heads = self.last_words;
                for (head, length) in heads.iter_mut().zip(&self.lengths) {
                    *head >>= (64 - 8 * length) & 63;
                }
                parse_words(&self.lengths, &heads, &[self.last_words], mark)
            }
            9..=16 => self.parse_long::<2>(text, mark),
            _ => self.parse_long::<3>(text, mark),
        }
    }

    #[inline(always)]
    fn parse_long<const N: usize>(&self, text: &[u8], mark: u8) -> ([f64; LANES], Shown) {
        let (mut lengths, mut heads, mut tails) = ([0; LANES], [0; LANES], [[0; LANES]; N]);
        for (lane, (&length, &end)) in self.lengths.iter().zip(&self.ends).enumerate() {
            // A cell too near either end of the text keeps a length of 0.
            if let Some(head) = text[end - length as usize..].first_chunk()
                && let Some(tail) = text.get(end.wrapping_sub(8 * N)..end)
            {
                (lengths[lane], heads[lane]) = (length, u64::from_le_bytes(*head));
                for (word, bytes) in tails.iter_mut().zip(tail.as_chunks().0) {
                    word[lane] = u64::from_le_bytes(*bytes);
                }
            }
        }
        parse_words(&lengths, &heads, &tails, mark)
    }
}

#[inline(always)]
fn parse_words<const N: usize>(
    lengths: &[u64; LANES],
    heads: &[u64; LANES],
    tails: &[[u64; LANES]; N],
    mark: u8,
) -> ([f64; LANES], Shown) {
    let (mut values, mut shown) = ([0.0; LANES], 0);
    for lane in 0..LANES {
        let words = from_fn(|word| tails[word][lane]);
        let (value, shows) = parse_cell::<N>(heads[lane], words, lengths[lane], mark.into());
        values[lane] = value;
        shown |= shows;
    }
    (values, [Shown::NoMark, Shown::Doubtful, Shown::Decimal, Shown::Decimal][shown as usize & 3])
}

/// One cell, from its first eight bytes and the words that end where it does. In each the first
/// byte is the lowest. The second result is 1 for a mark that could group thousands, and 2 for any
/// other.
#[inline(always)]
fn parse_cell<const N: usize>(head: u64, words: [u64; N], length: u64, mark: u64) -> (f64, u64) {
    let is_negative = head & 0xff == u64::from(b'-');
    let (head, length) =
        if is_negative { (head >> 8, length.wrapping_sub(1)) } else { (head, length) };

    // From the last word back: each digit becomes its value, and the bytes before the cell zeros.
    let (mut digits, mut earlier) = ([0; N], [0; N]);
    let (mut marks, mut faults, mut later) = (0_u64, 0, 0_u64);
    for at in (0..N).rev() {
        let outside = (8 * (N - at) as i64 - length as i64).max(0) as u64;
        let inside = if outside < 8 { u64::MAX << (8 * (outside & 7)) } else { 0 };
        let word = (words[at] ^ (ZERO * ONES)) & inside;
        // A byte is a digit if neither it nor it plus 0x76 reaches 0x80.
        let strays = ((word | word.wrapping_add(0x76 * ONES)) >> 7) & ONES;
        let stray_bytes = (strays << 8).wrapping_sub(strays);
        faults |= (word ^ ((mark ^ ZERO) * ONES)) & stray_bytes;
        // The bytes before the mark, which is all of them if it came in a later word.
        let before = match (marks, strays) {
            (0, 0) => 0,
            _ => strays.wrapping_sub(1),
        };
        (digits[at], earlier[at]) = (word & !(before | stray_bytes), word & before);
        (marks, later) = (marks + strays, later + (!(before | stray_bytes) & ONES));
    }
    let n_marks = sum_of_bytes(marks);
    let n_decimals = if n_marks == 0 { 0 } else { sum_of_bytes(later) };

    // The digits before the mark move up a byte, into its place.
    let (mut whole, mut overflows) = (0_u64, false);
    for at in 0..N {
        let carried = if at > 0 { earlier[at - 1] >> 56 } else { 0 };
        let eight = value(digits[at] | earlier[at] << 8 | carried);
        overflows |= N == 3 && at == 0 && eight >= u64::MAX / 10_u64.pow(16);
        whole = whole.wrapping_mul(10_u64.pow(8)).wrapping_add(eight);
    }
    let (size, is_sure) = quotient::<N>(whole, n_decimals);

    let starts_with_zero = head & 0xff == ZERO;
    let is_padded = starts_with_zero & (length > 1) & ((head >> 8) & 0xff != mark);
    let is_code = is_padded | ((n_marks == 0) & (length > 15));
    let is_number = (faults == 0) & (n_marks <= 1) & (length > n_marks) & (length <= 8 * N as u64);
    let is_good = is_number & !is_code & !overflows & is_sure;
    let may_group = (n_decimals == 3) & (length.wrapping_sub(5) <= 2) & !starts_with_zero;
    let shown = if may_group { n_marks } else { 2 * n_marks };
    let signed = if is_negative { -size } else { size };
    if is_good { (signed, shown) } else { (f64::NAN, 0) }
}

/// `whole / 10^n_decimals`, and whether that is sure to be the nearest float.
#[inline(always)]
fn quotient<const N: usize>(whole: u64, n_decimals: u64) -> (f64, bool) {
    let mut power = 1.0;
    for (bit, factor) in [(1, 1e1), (2, 1e2), (4, 1e4), (8, 1e8), (16, 1e16)] {
        if bit < 8 * N as u64 {
            power *= if n_decimals & bit == 0 { 1.0 } else { factor };
        }
    }
    // Powers up to the 22nd are exact, and a division of exact floats is correctly rounded.
    if N == 1 {
        return (small_float(whole) / power, true);
    }
    let (high, low) = (small_float(whole >> 32) * 2_f64.powi(32), small_float(whole & 0xffff_ffff));
    let (sum, reciprocal) = (high + low, 1.0 / power);
    let rough = sum * reciprocal;
    let rest = (rough.mul_add(-power, sum) + ((high - sum) + low)) * reciprocal;
    // The rest is right to far more digits than this, so the exact quotient is between the two.
    let (below, above) = (rest.mul_add(1.0 - 1e-9, rough), rest.mul_add(1.0 + 1e-9, rough));
    (below, (below == above) & (n_decimals <= 22))
}

/// An integer below 2⁵² as a float, without the conversion that AVX2 lacks.
#[inline(always)]
fn small_float(integer: u64) -> f64 {
    const TWO_52: f64 = (1_u64 << 52) as f64;
    f64::from_bits(TWO_52.to_bits() | integer) - TWO_52
}

#[inline(always)]
fn sum_of_bytes(word: u64) -> u64 {
    word.wrapping_mul(ONES) >> 56
}

/// The number that eight digits spell.
#[inline(always)]
fn value(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours & 0xffff) * 10_000 + (fours >> 32)
}
