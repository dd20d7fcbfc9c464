//! The rows of the node that is being split, laid out for reading one column after another.

use fitwright_core::Matrix;

use super::TreeSettings;
use super::impurity::{Impurity, NodeStats};
use super::problem::{Problem, Sample};
use super::ranks::{Column, SparseKeys};
use super::sort::first_of;

/// What one row, or several that are not to be parted, adds to a side of a split.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub(super) struct RowStats {
    pub(super) weight: f64,
    /// The weighted residual. For absolute error, which never merges rows, it is not weighted.
    pub(super) residual: f64,
    pub(super) rows: u32,
    /// 0 unless the loss counts classes.
    pub(super) class: u32,
}

impl RowStats {
    #[inline(always)]
    pub(super) fn add(&mut self, other: &Self) {
        self.weight += other.weight;
        self.residual += other.residual;
        self.rows += other.rows;
    }

    /// What is left when a part is taken away. Its weight is positive even if that cancels.
    #[inline(always)]
    fn without(&self, part: &Self) -> Self {
        Self {
            weight: (self.weight - part.weight).max(self.weight * f64::EPSILON),
            residual: self.residual - part.residual,
            rows: self.rows - part.rows,
            class: self.class,
        }
    }
}

const ABSENT: u32 = u32::MAX;
const CACHE_LINE: usize = 64;

#[derive(Default)]
pub(super) struct NodeRows {
    pub(super) rows: Vec<u32>,
    pub(super) stats: Vec<RowStats>,
    pub(super) weight: f64,
    /// Gains that differ by less than this are equal but for rounding.
    pub(super) noise: f64,
    /// For sparse data: where each row of the problem is in `rows`.
    positions: Vec<u32>,
    /// For random thresholds: the weights and the residuals of `stats`, each in a run of its own.
    runs: [Vec<f64>; 2],
    /// For sparse data, and for several classes: the totals of each class.
    totals: Vec<RowStats>,
    /// For sparse data: a bit for each column, clear if it is known to be zero in all these rows.
    stored: Vec<u64>,
}

impl NodeRows {
    pub(super) fn load(
        &mut self,
        plan: &TreeSettings<'_>,
        samples: &[Sample],
        summary: &NodeStats,
    ) {
        if !self.positions.is_empty() {
            self.rows.iter().for_each(|&row| self.positions[row as usize] = ABSENT);
        }
        self.rows.clear();
        self.rows.extend(samples.iter().map(|sample| sample.row));
        self.stats.clear();
        let row_stats =
            |s: &Sample, residual, class| RowStats { weight: s.weight, residual, rows: 1, class };
        let (stats, each) = (&mut self.stats, samples.iter());
        let noise = match plan.impurity {
            Impurity::Squared | Impurity::BinaryGini => {
                stats.extend(each.map(|s| row_stats(s, s.weight * summary.residual(s), 0)));
                1e-24 * stats[0].residual * summary.residual(&samples[0])
            }
            Impurity::Absolute => {
                stats.extend(each.map(|s| row_stats(s, summary.residual(s), 0)));
                1e-12 * stats.iter().map(|m| m.weight * m.residual.abs()).sum::<f64>()
            }
            Impurity::Gini | Impurity::Entropy => {
                stats.extend(each.map(|s| row_stats(s, 0.0, s.target as u32)));
                1e-12 * summary.weight
            }
        };
        (self.weight, self.noise) = (summary.weight, noise.max(f64::MIN_POSITIVE));
        if plan.problem.x.is_sparse() {
            self.index_sparse(plan);
        }
        self.totals.clear();
        if plan.problem.x.is_sparse() || plan.merges_lowest(samples.len()) {
            let empty = |class| RowStats { class, ..RowStats::default() };
            self.totals.extend((0..plan.n_totals as u32).map(empty));
            self.stats.iter().for_each(|row| self.totals[row.class as usize].add(row));
        }
        if plan.sums_one_side() {
            let [weights, residuals] = &mut self.runs;
            weights.clear();
            weights.extend(self.stats.iter().map(|row| row.weight));
            residuals.clear();
            residuals.extend(self.stats.iter().map(|row| row.residual));
        }
    }

    /// The total of the rows whose key is at most `last_left`.
    #[inline(always)]
    pub(super) fn total_up_to(&self, keys: &[u32], last_left: u32) -> RowStats {
        let [weights, residuals] = &self.runs;
        let (weight, residual) =
            (sum_up_to(keys, last_left, weights), sum_up_to(keys, last_left, residuals));
        let rows = keys.iter().map(|&key| u32::from(key <= last_left)).sum();
        RowStats { weight, residual, rows, class: 0 }
    }

    fn index_sparse(&mut self, plan: &TreeSettings<'_>) {
        let (x, n_columns) = (plan.problem.x, plan.problem.n_columns());
        self.positions.resize(plan.problem.n_rows(), ABSENT);
        self.rows.iter().zip(0..).for_each(|(&row, at)| self.positions[row as usize] = at);
        // Reading the rows to rule out columns pays while they hold fewer values than those do.
        let is_small = self.rows.len() * n_columns < plan.n_tried * plan.problem.n_rows();
        first_of(&mut self.stored, n_columns.div_ceil(64)).fill(if is_small { 0 } else { !0 });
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
    pub(super) fn keys<'k>(
        &self,
        problem: &Problem<'_>,
        column: usize,
        buffer: &'k mut Vec<u32>,
    ) -> &'k mut [u32] {
        let (rows, keys) = (&self.rows[..], first_of(buffer, self.rows.len()));
        match &problem.ranks.columns[column] {
            Column::Numbers(all) | Column::Levels(all, _) => match &problem.ranks.by_row {
                // Once rows are a cache line apart in a column, each costs a line either way.
                Some(by_row) if rows.len() * CACHE_LINE < problem.n_rows() * all.width() => {
                    by_row.gather(column, problem.n_columns(), rows, keys);
                }
                _ => all.gather(0, 1, rows, keys),
            },
            Column::Sparse(sparse) => {
                keys.fill(sparse.zero);
                self.for_each_stored(sparse, |at, key| {
                    if let Some(slot) = keys.get_mut(at as usize) {
                        *slot = key;
                    }
                });
            }
        }
        keys
    }

    /// The key and stats of each row that stores a value, and then those of all the zeros as one
    /// row a class. The work does not grow with the number of zeros.
    #[inline(always)]
    pub(super) fn merge_zeros<'b>(
        &self,
        sparse: &SparseKeys,
        keys: &'b mut Vec<u32>,
        places: &mut Vec<u32>,
        stats: &'b mut Vec<RowStats>,
    ) -> (&'b mut [u32], &'b [RowStats]) {
        let most = sparse.rows.len().min(self.rows.len()) + self.totals.len();
        let (keys, places, stats) =
            (first_of(keys, most), first_of(places, most), first_of(stats, most));
        let mut length = 0;
        // Every value is written and only those in the node are kept, which spares a branch.
        self.for_each_stored(sparse, |at, key| {
            (keys[length], places[length]) = (key, at);
            length += usize::from(at != ABSENT);
        });
        if length == 0 {
            return (&mut [], &[]);
        }
        self.merge_rest(&places[..length], sparse.zero, keys, stats)
    }

    /// The like of [`merge_zeros`](Self::merge_zeros) for the `keys` of all rows, of which more than
    /// one a class are the `lowest`.
    #[inline(always)]
    pub(super) fn merge_lowest<'b>(
        &self,
        keys: &'b mut [u32],
        lowest: u32,
        places: &mut Vec<u32>,
        stats: &'b mut Vec<RowStats>,
    ) -> (&'b mut [u32], &'b [RowStats]) {
        let (places, stats, mut length) =
            (first_of(places, keys.len()), first_of(stats, keys.len()), 0);
        for at in 0..keys.len() {
            let key = keys[at];
            (keys[length], places[length]) = (key, at as u32);
            length += usize::from(key != lowest);
        }
        self.merge_rest(&places[..length], lowest, keys, stats)
    }

    /// Gives the rows at `places`, whose keys start `keys`, and then the rest as one row a class.
    #[inline(always)]
    fn merge_rest<'b>(
        &self,
        places: &[u32],
        key_of_rest: u32,
        keys: &'b mut [u32],
        stats: &'b mut [RowStats],
    ) -> (&'b mut [u32], &'b [RowStats]) {
        let mut length = places.len();
        let (stored, zeros) = stats.split_at_mut(length);
        stored.iter_mut().zip(places).for_each(|(to, &at)| *to = self.stats[at as usize]);
        if let [_] = self.totals[..] {
            let mut sum = RowStats::default();
            stored.iter().for_each(|row_stats| sum.add(row_stats));
            zeros[0] = sum;
        } else {
            zeros[..self.totals.len()].fill(RowStats::default());
            stored.iter().for_each(|row_stats| zeros[row_stats.class as usize].add(row_stats));
        }
        for (at, total) in (length..).zip(&self.totals) {
            let rest = total.without(&stats[at]);
            (keys[length], stats[length]) = (key_of_rest, rest);
            length += usize::from(rest.rows > 0);
        }
        (&mut keys[..length], &stats[..length])
    }

    /// Visits the place in the node, or `ABSENT`, and the key of at least its stored values.
    #[inline(always)]
    fn for_each_stored(&self, sparse: &SparseKeys, mut visit: impl FnMut(u32, u32)) {
        if self.rows.len() * 16 < sparse.rows.len() {
            for (row, at) in self.rows.iter().zip(0..) {
                let cell =
                    sparse.rows.partition_point(|stored| stored < row).min(sparse.rows.len() - 1);
                visit(if sparse.rows[cell] == *row { at } else { ABSENT }, sparse.keys[cell]);
            }
        } else {
            let cells = sparse.rows.iter().zip(&sparse.keys);
            cells.for_each(|(&row, &key)| visit(self.positions[row as usize], key));
        }
    }
}

/// The sum of the values whose key is at most `last_left`.
#[inline(always)]
fn sum_up_to(keys: &[u32], last_left: u32, values: &[f64]) -> f64 {
    // A sum for each place in a vector, so that every processor adds in the same order.
    const LANES: usize = 8;
    let kept = |key: u32, value: f64| if key <= last_left { value } else { 0.0 };
    let ((keys, last_keys), (values, last_values)) =
        (keys.as_chunks::<LANES>(), values.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (keys, values) in keys.iter().zip(values) {
        for lane in 0..LANES {
            sums[lane] += kept(keys[lane], values[lane]);
        }
    }
    let mut sum = 0.0;
    for (&key, &value) in last_keys.iter().zip(last_values) {
        sum += kept(key, value);
    }
    let [a, b, c, d, e, f, g, h] = sums;
    sum + (((a + e) + (c + g)) + ((b + f) + (d + h)))
}
