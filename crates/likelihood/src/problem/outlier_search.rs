//! Finding the columns in which a few values lie far beyond all the others.

use std::collections::BTreeMap;
use std::ops::Range;

use fitwright_core::Result;
use fitwright_numeric::{Subset, reduce_ranges};
use serde::{Deserialize, Serialize};

use super::outliers::DOMINANCE;
use super::{BLOCK, Problem, Rows};

/// Outliers are at least this many times as far from the origin as any other value.
const OUTLIER_RATIO: f64 = 1024.0;
/// The other values, the bulk, are at least one in this many.
const MIN_BULK_RATIO: usize = 32;

/// A column that has outliers.
pub(super) struct Outliers {
    pub(super) column: usize,
    /// About the median, and exactly the largest, distance from the origin in the bulk.
    pub(super) typical: f64,
    pub(super) bulk_limit: f64,
    /// The farthest value's distance, and its row within its partition.
    pub(super) farthest: (f64, usize),
}

/// Distances from the origin that are within about 3% of each other.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Bin {
    count: usize,
    nearest: f64,
    farthest: (f64, usize),
}

/// The bins of one column, by the leading bits of their distances.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Histogram(BTreeMap<u64, Bin>);

impl Histogram {
    fn add(&mut self, more: Bin) {
        let bin = self.0.entry(more.nearest.to_bits() >> 47).or_insert(Bin { count: 0, ..more });
        bin.count += more.count;
        bin.nearest = bin.nearest.min(more.nearest);
        if more.farthest.0 >= bin.farthest.0 {
            bin.farthest = more.farthest;
        }
    }

    /// Splits the distances at the first wide gap that leaves enough of them below it.
    fn outliers(&self, column: usize) -> Option<Outliers> {
        let bins: Vec<&Bin> = self.0.values().collect();
        let add_up = |total: &mut usize, bin: &&Bin| {
            *total += bin.count;
            Some(*total)
        };
        let counts: Vec<usize> = bins.iter().scan(0, add_up).collect();
        let least = counts.last()?.div_ceil(MIN_BULK_RATIO);
        let last = (0..bins.len() - 1).find(|&at| {
            counts[at] >= least && bins[at + 1].nearest >= OUTLIER_RATIO * bins[at].farthest.0
        })?;
        let middle = counts.partition_point(|&count| count <= counts[last] / 2);
        let (typical, bulk_limit) = (bins[middle].nearest, bins[last].farthest.0);
        Some(Outliers { column, typical, bulk_limit, farthest: bins.last()?.farthest })
    }
}

impl Problem<'_> {
    pub(super) fn find_outliers(&self) -> Result<Vec<Outliers>> {
        let columns = self.with_gaps(&self.candidate_columns())?;
        if columns.is_empty() {
            return Ok(Vec::new());
        }
        let mut own = vec![Histogram::default(); columns.len()];
        self.source.for_each(|rows| {
            rows.each_entry(&columns, 0..rows.design.n_rows(), |row, at, distance| {
                if distance > 0.0 {
                    own[at].add(Bin { count: 1, nearest: distance, farthest: (distance, row) });
                }
            });
            Ok(())
        })?;
        let mut all = vec![Histogram::default(); columns.len()];
        for theirs in self.source.workers().gather(own)? {
            for (all, theirs) in all.iter_mut().zip(theirs) {
                theirs.0.into_values().for_each(|bin| all.add(bin));
            }
        }
        Ok(all.iter().zip(columns).filter_map(|(bins, column)| bins.outliers(column)).collect())
    }

    /// The columns that may have outliers, as far as a sample of rows can tell.
    fn candidate_columns(&self) -> Vec<usize> {
        let varying = (0..self.n_columns()).filter(|&column| self.squares[column] > 0.0);
        let Some(whole) = self.in_memory().filter(|rows| rows.design.sparse().is_none()) else {
            return varying.collect();
        };
        let (design, weight) = (&whole.design, self.targets.weight);
        let (subset, mut buffer) = (design.subset(), Vec::new());
        let rows = subset.read_rows(&super::design::sample_rows(whole.weights()), &mut buffer);
        let is_candidate = |&column: &usize| {
            let small = (self.squares[column] / weight).sqrt() / DOMINANCE;
            let distances = rows.iter().map(|row| (row[column] - design.origin[column]).abs());
            let counts = distances.fold([0, 0], |[near, far], distance| {
                let is_near = (distance > 0.0) & (distance < small);
                [near + u32::from(is_near), far + u32::from(distance >= small)]
            });
            counts[0] >= 3 || counts[1] < 3
        };
        varying.filter(is_candidate).collect()
    }

    /// Those of these columns whose distances skip two powers of eight in a row.
    fn with_gaps(&self, columns: &[usize]) -> Result<Vec<usize>> {
        if columns.is_empty() {
            return Ok(Vec::new());
        }
        let exponent = |value: f64| value.to_bits() >> 52;
        let tops: Vec<u64> = columns.iter().map(|&j| exponent(self.squares[j].sqrt())).collect();
        let merge = |mut all: Vec<u64>, more: Vec<u64>| {
            all.iter_mut().zip(more).for_each(|(all, more)| *all |= more);
            all
        };
        let mut own = vec![0_u64; columns.len()];
        self.source.for_each(|rows| {
            let piece = |range| {
                let mut seen = vec![0_u64; columns.len()];
                rows.each_entry(columns, range, |_, at, distance| {
                    let power = (tops[at].saturating_sub(exponent(distance)) / 3).min(63);
                    seen[at] |= u64::from(distance > 0.0) << power;
                });
                seen
            };
            let leaf = rows.blocks_per_task() * BLOCK;
            let seen = reduce_ranges(0..rows.design.n_rows(), leaf, &piece, &merge);
            own = merge(std::mem::take(&mut own), seen);
            Ok(())
        })?;
        let seen = self.source.workers().gather(own)?.into_iter().reduce(merge).unwrap_or_default();
        let has_gap = |seen: u64| {
            let widened = seen | seen << 1;
            seen != 0 && widened.count_ones() + widened.leading_zeros() + seen.trailing_zeros() < 64
        };
        Ok(columns.iter().zip(seen).filter(|&(_, seen)| has_gap(seen)).map(|(&j, _)| j).collect())
    }
}

impl Rows<'_> {
    /// Visits the row, the position in `columns` and the distance from the origin of each entry
    /// that has weight. A distance that is only rounding counts as zero.
    pub(super) fn each_entry(
        &self,
        columns: &[usize],
        rows: Range<usize>,
        mut visit: impl FnMut(usize, usize, f64),
    ) {
        if columns.is_empty() {
            return;
        }
        let (design, weights) = (&self.design, Some(self.weights()));
        let subset = Subset { columns: Some(columns), weights, ..design.subset() };
        let rows = subset.present(rows);
        if let Some(x) = design.sparse() {
            let mut places = vec![u32::MAX; x.n_columns()];
            columns.iter().zip(0..).for_each(|(&column, at)| places[column] = at);
            for (row, (stored, values)) in rows.into_iter().map(|row| (row, x.row(row))) {
                let entries = stored.iter().map(|&column| places[column as usize]).zip(values);
                let chosen = entries.filter(|&(at, _)| at != u32::MAX);
                chosen.for_each(|(at, value)| visit(row, at as usize, value.abs()));
            }
            return;
        }
        let origin: Vec<f64> = columns.iter().map(|&column| design.origin[column]).collect();
        let mut buffer = Vec::new();
        for rows in rows.chunks(BLOCK) {
            for (&row, values) in rows.iter().zip(subset.read_rows(rows, &mut buffer)) {
                for (at, (value, origin)) in values.iter().zip(&origin).enumerate() {
                    let distance = (value - origin).abs();
                    visit(row, at, if distance > 1e-14 * origin.abs() { distance } else { 0.0 });
                }
            }
        }
    }
}
