//! The rows of the node that is being split, laid out for reading one column after another.

use fitwright_core::Matrix;

use super::Plan;
use super::loss::{Loss, Summary};
use super::problem::{Problem, Sample};
use super::ranks::{Column, Keys, SparseKeys};
use super::sort::room;

/// What one row, or several that are not to be parted, adds to a side of a split.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Mass {
    pub(super) weight: f64,
    /// The weighted residual. For absolute error, which never merges rows, it is not weighted.
    pub(super) residual: f64,
    pub(super) rows: u32,
    /// 0 unless the loss counts classes.
    pub(super) class: u32,
}

impl Mass {
    #[inline(always)]
    pub(super) fn add(&mut self, other: &Self) {
        self.weight += other.weight;
        self.residual += other.residual;
        self.rows += other.rows;
    }
}

const ABSENT: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct NodeRows {
    pub(super) rows: Vec<u32>,
    pub(super) masses: Vec<Mass>,
    pub(super) weight: f64,
    /// Gains that differ by less than this are equal but for rounding.
    pub(super) noise: f64,
    /// For sparse data: where each row of the problem is in `rows`.
    positions: Vec<u32>,
    /// For sparse data: the total mass of each class.
    totals: Vec<Mass>,
    /// For sparse data: a bit for each column, clear if it is known to be zero in all these rows.
    stored: Vec<u64>,
}

impl NodeRows {
    pub(super) fn load(&mut self, plan: &Plan<'_>, samples: &[Sample], summary: &Summary) {
        if !self.positions.is_empty() {
            self.rows.iter().for_each(|&row| self.positions[row as usize] = ABSENT);
        }
        self.rows.clear();
        self.rows.extend(samples.iter().map(|sample| sample.row));
        self.masses.clear();
        let mass =
            |s: &Sample, residual, class| Mass { weight: s.weight, residual, rows: 1, class };
        let (masses, each) = (&mut self.masses, samples.iter());
        let noise = match plan.loss {
            Loss::Squared | Loss::BinaryGini => {
                masses.extend(each.map(|s| mass(s, s.weight * summary.residual(s), 0)));
                1e-24 * masses[0].residual * summary.residual(&samples[0])
            }
            Loss::Absolute => {
                masses.extend(each.map(|s| mass(s, summary.residual(s), 0)));
                1e-12 * masses.iter().map(|m| m.weight * m.residual.abs()).sum::<f64>()
            }
            Loss::Gini | Loss::Entropy => {
                masses.extend(each.map(|s| mass(s, 0.0, s.target as u32)));
                1e-12 * summary.weight
            }
        };
        (self.weight, self.noise) = (summary.weight, noise.max(f64::MIN_POSITIVE));
        if plan.problem.x.is_sparse() {
            self.index_sparse(plan);
        }
    }

    fn index_sparse(&mut self, plan: &Plan<'_>) {
        let Problem { x, columns, .. } = plan.problem;
        self.positions.resize(plan.problem.n_rows(), ABSENT);
        self.rows.iter().zip(0..).for_each(|(&row, at)| self.positions[row as usize] = at);
        self.totals.clear();
        self.totals.extend((0..plan.n_kinds as u32).map(|class| Mass { class, ..Mass::default() }));
        self.masses.iter().for_each(|mass| self.totals[mass.class as usize].add(mass));
        // Reading the rows to rule out columns pays while they hold fewer cells than those do.
        let is_small = self.rows.len() * columns.len() < plan.n_tried * plan.problem.n_rows();
        room(&mut self.stored, columns.len().div_ceil(64)).fill(if is_small { 0 } else { !0 });
        if let (true, Matrix::Sparse(x)) = (is_small, x.matrix()) {
            for &column in self.rows.iter().flat_map(|&row| x.row(row as usize).0) {
                self.stored[column as usize / 64] |= 1 << (column % 64);
            }
        }
    }

    /// Whether the column is known to hold only zeros here.
    #[inline(always)]
    pub(super) fn lacks(&self, column: usize) -> bool {
        self.stored.get(column / 64).is_some_and(|word| word >> (column % 64) & 1 == 0)
    }

    /// The key of each row.
    #[inline(always)]
    pub(super) fn keys<'k>(&self, column: &Column, buffer: &'k mut Vec<u32>) -> &'k mut [u32] {
        #[inline(always)]
        fn gather<K: Copy + Into<u32>>(all: &[K], rows: &[u32], keys: &mut [u32]) {
            keys.iter_mut().zip(rows).for_each(|(key, &row)| *key = all[row as usize].into());
        }
        let keys = room(buffer, self.rows.len());
        match &column.keys {
            Keys::Bytes(all) => gather(all, &self.rows, keys),
            Keys::Shorts(all) => gather(all, &self.rows, keys),
            Keys::Words(all) => gather(all, &self.rows, keys),
            Keys::Sparse(sparse) => {
                keys.fill(sparse.zero);
                self.for_each_stored(sparse, |at, key| keys[at] = key);
            }
        }
        keys
    }

    /// The key and mass of each row that stores a value, and then those of all the zeros as one
    /// row a class. The work does not grow with the number of zeros.
    pub(super) fn merge_zeros(&self, sparse: &SparseKeys, keys: &mut Vec<u32>, to: &mut Vec<Mass>) {
        keys.clear();
        to.clear();
        self.for_each_stored(sparse, |at, key| {
            keys.push(key);
            to.push(self.masses[at]);
        });
        let n_stored = to.len();
        if n_stored == 0 {
            return;
        }
        to.extend_from_slice(&self.totals);
        let (stored, zeros) = to.split_at_mut(n_stored);
        for mass in stored {
            let rest = &mut zeros[mass.class as usize];
            rest.weight = (rest.weight - mass.weight).max(rest.weight * f64::EPSILON);
            rest.residual -= mass.residual;
            rest.rows -= 1;
        }
        to.extract_if(n_stored.., |rest| rest.rows == 0).for_each(drop);
        keys.resize(to.len(), sparse.zero);
    }

    fn for_each_stored(&self, sparse: &SparseKeys, mut visit: impl FnMut(usize, u32)) {
        if self.rows.len() * 12 < sparse.rows.len() {
            for (at, row) in self.rows.iter().enumerate() {
                if let Ok(cell) = sparse.rows.binary_search(row) {
                    visit(at, sparse.keys[cell]);
                }
            }
        } else {
            for (&row, &key) in sparse.rows.iter().zip(&sparse.keys) {
                let at = self.positions[row as usize];
                if at != ABSENT {
                    visit(at as usize, key);
                }
            }
        }
    }
}
