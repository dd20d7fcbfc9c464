//! Dividing a list of rows in two, without branches and without changing their order.

use fitwright_tree::bins::Codes;

/// Ascending row numbers, and as much room again to divide them in.
#[derive(Debug, Default)]
pub(super) struct Span<'a> {
    rows: &'a mut [u16],
    spare: &'a mut [u16],
}

impl<'a> Span<'a> {
    /// All rows from 0.
    pub(super) fn counting(rows: &'a mut [u16], spare: &'a mut [u16]) -> Self {
        assert!(rows.len() <= 1 << 16);
        rows.iter_mut().enumerate().for_each(|(number, row)| *row = number as u16);
        Self { spare: &mut spare[..rows.len()], rows }
    }

    pub(super) fn rows(&self) -> &[u16] {
        self.rows
    }

    /// The rows whose bins are true in `route`, and the others. Row 0 is row `first` of `codes`.
    pub(super) fn divide(self, codes: &Codes, first: usize, route: &[bool]) -> (Self, Self) {
        let Some(&last) = self.rows.last() else { return Default::default() };
        match codes {
            Codes::Bytes(codes) => self.divide_by_bytes(&codes[first..], route),
            Codes::Shorts(codes) => {
                let codes = &codes[first..];
                self.divide_by(|row| route[usize::from(codes[row])])
            }
            Codes::Sparse { zero, rows, bins } => {
                let mut left = vec![route[usize::from(*zero)]; usize::from(last) + 1];
                let from = rows.partition_point(|&row| (row as usize) < first);
                for (&row, &bin) in rows[from..].iter().zip(&bins[from..]) {
                    let Some(left) = left.get_mut(row as usize - first) else { break };
                    *left = route[usize::from(bin)];
                }
                self.divide_by(|row| left[row])
            }
        }
    }

    #[allow(unsafe_code)]
    fn divide_by_bytes(self, codes: &[u8], route: &[bool]) -> (Self, Self) {
        assert!(self.rows.last().is_none_or(|&last| usize::from(last) < codes.len()));
        let left = &route[..256];
        // SAFETY: the rows of a span ascend, and the last of them is within `codes`.
        self.divide_by(|row| left[usize::from(unsafe { *codes.get_unchecked(row) })])
    }

    /// Rows that go left move to the spare room, and the others close ranks where they are.
    /// `goes_left` sees only rows of this span.
    #[inline(always)]
    pub(super) fn divide_by(self, goes_left: impl Fn(usize) -> bool) -> (Self, Self) {
        let (done, mut n_left) = divide_eights(self.rows, self.spare, &goes_left);
        for at in done..self.rows.len() {
            let row = self.rows[at];
            self.spare[n_left] = row;
            self.rows[at - n_left] = row;
            n_left += usize::from(goes_left(row.into()));
        }
        let (right, left_spare) = self.rows.split_at_mut(self.rows.len() - n_left);
        let (left, right_spare) = self.spare.split_at_mut(n_left);
        (Self { rows: left, spare: left_spare }, Self { rows: right, spare: right_spare })
    }
}

/// For each set of eight rows as a bit mask, the byte shuffle that moves them to the front.
#[cfg(target_arch = "x86_64")]
static TO_FRONT: [[u16; 8]; 256] = {
    let (mut shuffles, mut cell) = ([[0; 8]; 256], 0_usize);
    while cell < 8 * 256 {
        let (mask, lane) = (cell / 8, cell % 8);
        if mask >> lane & 1 == 1 {
            let place = (mask & ((1 << lane) - 1)).count_ones() as usize;
            shuffles[mask][place] = 0x0100 + 0x0202 * lane as u16;
        }
        cell += 1;
    }
    shuffles
};

/// Divides rows eight at a time, and gives how many it divided and how many of those went left.
///
/// Each side is written eight rows wide. The excess lands on rows that were already read, or on
/// spare room, and is overwritten later or never looked at.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn divide_eights(
    rows: &mut [u16],
    spare: &mut [u16],
    goes_left: impl Fn(usize) -> bool,
) -> (usize, usize) {
    let Some(simd) = pulp::x86::V3::try_new() else { return (0, 0) };
    simd.vectorize(Eights { simd, rows, spare, goes_left })
}

#[cfg(not(target_arch = "x86_64"))]
fn divide_eights(_: &mut [u16], _: &mut [u16], _: impl Fn(usize) -> bool) -> (usize, usize) {
    (0, 0)
}

#[cfg(target_arch = "x86_64")]
struct Eights<'a, F> {
    simd: pulp::x86::V3,
    rows: &'a mut [u16],
    spare: &'a mut [u16],
    goes_left: F,
}

#[cfg(target_arch = "x86_64")]
impl<F: Fn(usize) -> bool> pulp::NullaryFnOnce for Eights<'_, F> {
    type Output = (usize, usize);

    #[inline(always)]
    fn call(self) -> (usize, usize) {
        const BATCH: usize = 64;
        let Self { simd, rows, spare, goes_left } = self;
        let (mut done, mut n_left, mut masks) = (0, 0, [0_u8; BATCH]);
        while rows.len() - done >= 8 {
            // Looking up a batch before moving any of it lets the cache misses overlap.
            let eights = rows[done..].as_chunks::<8>().0;
            let masks = &mut masks[..eights.len().min(BATCH)];
            for (mask, eight) in masks.iter_mut().zip(eights) {
                let mut bits = 0;
                for &row in eight.iter().rev() {
                    bits = 2 * bits + u32::from(goes_left(row.into()));
                }
                *mask = bits as u8;
            }
            for &mask in &*masks {
                let mut eight = [0_u16; 8];
                eight.copy_from_slice(&rows[done..done + 8]);
                let (eight, n_right) = (pulp::cast(eight), done - n_left);
                for (side, mask) in [
                    (&mut spare[n_left..n_left + 8], mask),
                    (&mut rows[n_right..n_right + 8], !mask),
                ] {
                    let moved =
                        simd.ssse3._mm_shuffle_epi8(eight, pulp::cast(TO_FRONT[usize::from(mask)]));
                    side.copy_from_slice(&pulp::cast::<_, [u16; 8]>(moved));
                }
                (done, n_left) = (done + 8, n_left + mask.count_ones() as usize);
            }
        }
        (done, n_left)
    }
}

#[cfg(test)]
mod tests {
    use fitwright_core::Random;

    use super::*;

    fn route(goes_left: impl Fn(usize) -> bool) -> [bool; 256] {
        std::array::from_fn(goes_left)
    }

    #[test]
    fn dividing_twice_matches_a_plain_filter() {
        let mut random = Random::new(0, 0);
        for n_rows in (0..40).chain([513, 5000, 1 << 16]) {
            let bytes: Vec<u8> = (0..n_rows + 3).map(|_| random.bits() as u8).collect();
            let (cut, codes) = (random.below(256), Codes::Bytes(bytes.clone()));
            let (mut rows, mut spare) = (vec![0; n_rows], vec![0; n_rows]);
            let all = Span::counting(&mut rows, &mut spare);
            let (low, high) = all.divide(&codes, 3, &route(|bin| bin <= cut));
            for (span, is_low) in [(low, true), (high, false)] {
                let (even, odd) = span.divide(&codes, 3, &route(|bin| bin % 2 == 0));
                for (span, parity) in [(even, 0), (odd, 1)] {
                    let belongs = |bin: usize| (bin <= cut) == is_low && bin % 2 == parity;
                    let due = (0..n_rows).filter(|&row| belongs(bytes[row + 3].into()));
                    assert!(due.eq(span.rows().iter().map(|&row| usize::from(row))));
                }
            }
        }
    }
}
