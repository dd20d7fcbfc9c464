//! Dividing a list of rows in two, without branches and without changing their order.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;

use crate::bins::Codes;

use super::binned_matrix::Column;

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
    pub(super) fn divide(self, codes: Column<'_>, first: usize, route: &[bool]) -> (Self, Self) {
        let Some(&last) = self.rows.last() else { return Default::default() };
        let codes = match codes {
            Column::Own(codes) => codes,
            Column::InRows { codes, width } => {
                return self.divide_by(|row| route[usize::from(codes[(first + row) * width])]);
            }
        };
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
        let left: &[bool; 256] = route.first_chunk().unwrap_or(&[false; 256]);
        #[cfg(target_arch = "x86_64")]
        if self.is_dense()
            && let progress @ (1.., _) = avx512::divide(self.rows, self.spare, codes, left)
        {
            return self.finish(progress, |row| left[usize::from(codes[row])]);
        }
        // SAFETY: the rows of a span ascend, and the last of them is within `codes`.
        self.divide_by(|row| left[usize::from(unsafe { *codes.get_unchecked(row) })])
    }

    /// Whether reading all codes from its first row to its last costs less than picking its own.
    #[cfg(target_arch = "x86_64")]
    fn is_dense(&self) -> bool {
        matches!(*self.rows, [first, .., last] if usize::from(last - first) < 40 * self.rows.len())
    }

    /// Rows that go left move to the spare room, and the others close ranks where they are.
    /// `goes_left` sees only rows of this span.
    #[inline(always)]
    pub(super) fn divide_by(self, goes_left: impl Fn(usize) -> bool) -> (Self, Self) {
        #[cfg(target_arch = "x86_64")]
        let progress = avx2::divide(self.rows, self.spare, &goes_left);
        #[cfg(not(target_arch = "x86_64"))]
        let progress = (0, 0);
        self.finish(progress, goes_left)
    }

    /// Divides the rows after the first `done`, of which `n_left` went left.
    #[inline(always)]
    fn finish(
        self,
        (done, mut n_left): (usize, usize),
        goes_left: impl Fn(usize) -> bool,
    ) -> (Self, Self) {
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

#[cfg(test)]
mod tests {
    use fitwright_core::Random;

    use super::*;

    #[test]
    fn dividing_twice_matches_a_plain_filter() {
        let mut random = Random::new(0, 0);
        let stats = (0..70).chain([290, 513, 5000, 1 << 16]);
        for (n_rows, cut) in stats.flat_map(|n| [1, 6, 7, 30, 128, 255].map(|cut| (n, cut))) {
            let bytes: Vec<u8> = (0..n_rows + 3).map(|_| random.bits() as u8).collect();
            let (own, codes) = (Codes::Bytes(bytes.clone()), &bytes[..]);
            let chosen: [bool; 256] = std::array::from_fn(|_| random.below(2) == 0);
            for column in [Column::Own(&own), Column::InRows { codes, width: 1 }] {
                let (mut rows, mut spare) = (vec![0; n_rows], vec![0; n_rows]);
                let all = Span::counting(&mut rows, &mut spare);
                let (low, high) =
                    all.divide(column, 3, &Vec::from_iter((0..256).map(|b| b <= cut)));
                for (span, is_low) in [(low, true), (high, false)] {
                    let (left, right) = span.divide(column, 3, &chosen);
                    for (span, side) in [(left, true), (right, false)] {
                        let belongs = |bin: usize| (bin <= cut) == is_low && chosen[bin] == side;
                        let due = (0..n_rows).filter(|&row| belongs(bytes[row + 3].into()));
                        assert!(due.eq(span.rows().iter().map(|&row| usize::from(row))));
                    }
                }
            }
        }
    }
}
