//! Dividing a list of rows in two, without branches and without changing their order.

use fitwright_tree::bins::Codes;

/// For each bin of a column, whether its rows go left.
#[derive(Debug)]
pub(super) struct Route(Vec<bool>);

impl Route {
    /// `goes_left` of each bin up to and including `missing`.
    pub(super) fn new(missing: usize, goes_left: impl Fn(usize) -> bool) -> Self {
        let mut left = vec![false; missing.max(255) + 1];
        left[..=missing].iter_mut().enumerate().for_each(|(bin, left)| *left = goes_left(bin));
        Self(left)
    }
}

/// Row numbers, and as much room again to divide them in.
#[derive(Debug, Default)]
pub(super) struct Span<'a> {
    rows: &'a mut [u16],
    spare: &'a mut [u16],
}

impl<'a> Span<'a> {
    /// All rows from 0.
    pub(super) fn counting(rows: &'a mut [u16], spare: &'a mut [u16]) -> Self {
        rows.iter_mut().enumerate().for_each(|(number, row)| *row = number as u16);
        Self { spare: &mut spare[..rows.len()], rows }
    }

    pub(super) fn rows(&self) -> &[u16] {
        self.rows
    }

    /// The rows that `route` sends left and right, by their `codes`. Row 0 is row `first` there.
    pub(super) fn divide(self, codes: &Codes, first: usize, route: &Route) -> (Self, Self) {
        let Some(&last) = self.rows.last() else { return Default::default() };
        match codes {
            Codes::Bytes(codes) => {
                let (codes, left) = (&codes[first..], &route.0[..256]);
                self.divide_by(|row| left[usize::from(codes[row])])
            }
            Codes::Shorts(codes) => {
                let codes = &codes[first..];
                self.divide_by(|row| route.0[usize::from(codes[row])])
            }
            Codes::Sparse { zero, rows, bins } => {
                let mut left = vec![route.0[usize::from(*zero)]; usize::from(last) + 1];
                let from = rows.partition_point(|&row| (row as usize) < first);
                for (&row, &bin) in rows[from..].iter().zip(&bins[from..]) {
                    let Some(left) = left.get_mut(row as usize - first) else { break };
                    *left = route.0[usize::from(bin)];
                }
                self.divide_by(|row| left[row])
            }
        }
    }

    /// Rows that go left move to the spare room, and the others close ranks where they are.
    #[inline(always)]
    pub(super) fn divide_by(self, goes_left: impl Fn(usize) -> bool) -> (Self, Self) {
        let mut n_left = 0;
        for at in 0..self.rows.len() {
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
