//! Where a problem's rows are: in one memory, or in the partitions of several workers.
//!
//! All that the solver asks of the rows is a sum over them, so this is the only place that knows
//! the difference. Nothing is kept of a partition between passes.

use std::rc::Rc;

use fitwright_core::partitioned::Workers;
use fitwright_core::{Matrix, Result};
use fitwright_numeric::add_scaled;

use super::{Design, Iterate, Rows, Shape, Storage, design};
use crate::Observations;

/// The most origins of partitions that are held before their median replaces them.
const MAX_ORIGINS: usize = 31;

/// Is shown one partition.
pub(super) type VisitPartition<'v> = dyn FnMut(Observations<'_, '_>) -> Result<()> + 'v;

/// Shows a visitor each of one worker's partitions, the same on every call.
pub(super) type EachPartition<'a> = Rc<dyn Fn(&mut VisitPartition<'_>) -> Result<()> + 'a>;

pub(super) enum Source<'a> {
    Whole(Box<Rows<'a>>),
    Partitioned(Partitions<'a>),
}

/// Partitions, and what brings them all to the same coordinates.
#[derive(Clone)]
pub(super) struct Partitions<'a> {
    each: EachPartition<'a>,
    workers: Workers<'a>,
    pub(super) weight_unit: f64,
    /// What is subtracted from each column. If it is empty, the columns are left out.
    pub(super) origin: Vec<f64>,
    pub(super) constant: f64,
    pub(super) shape: Shape,
}

impl<'a> Partitions<'a> {
    /// Makes the pass that finds the shape, the largest weight and an origin.
    pub(super) fn survey(
        each: EachPartition<'a>,
        workers: Workers<'a>,
        (n_columns, outputs): (usize, usize),
        fit_intercept: bool,
    ) -> Result<Self> {
        let (mut largest_weight, mut counts, mut origins) = (0.0_f64, [0; 3], Vec::new());
        each(&mut |given| {
            let (n_rows, largest) = (given.x.n_rows(), given.largest_weight());
            let stored = match given.x.matrix() {
                Matrix::Sparse(x) => [x.values().len(), n_rows],
                _ => [n_rows * n_columns, 0],
            };
            let more = [n_rows, stored[0], stored[1]];
            counts.iter_mut().zip(more).for_each(|(count, more)| *count += more as u64);
            largest_weight = largest_weight.max(largest);
            if fit_intercept && largest > 0.0 && n_rows > 0 {
                let weights = given.weights_in(largest);
                let n_present = weights.as_flattened().iter().filter(|&&w| w > 0.0).count();
                origins.push((n_present, design::origin(given.x, weights.as_flattened())));
                if origins.len() == MAX_ORIGINS {
                    origins = vec![median_origin(&origins, n_columns)];
                }
            }
            Ok(())
        })?;
        // Floats that are not negative are ordered as their bits are.
        let mut largest_weight = [largest_weight.to_bits()];
        workers.max(&mut largest_weight)?;
        workers.sum(&mut counts)?;
        let origins = workers.gather(median_origin(&origins, n_columns))?;
        let [n_rows, n_entries, n_sparse_rows] = counts.map(|count| count as usize);
        let shape = Shape {
            n_rows,
            entries_per_row: (n_entries / n_rows.max(1)).max(1),
            outputs,
            storage: if 2 * n_sparse_rows > n_rows { Storage::Sparse } else { Storage::Dense },
            is_partitioned: true,
        };
        Ok(Self {
            each,
            workers,
            weight_unit: f64::from_bits(largest_weight[0]),
            origin: median_origin(&origins, n_columns).1,
            constant: f64::from(fit_intercept),
            shape,
        })
    }
}

/// Each column's median over these origins, weighted by their numbers of rows; and all the rows.
fn median_origin(origins: &[(usize, Vec<f64>)], n_columns: usize) -> (usize, Vec<f64>) {
    let total: usize = origins.iter().map(|(n_rows, _)| n_rows).sum();
    let median = |column: usize| {
        let mut values: Vec<_> = origins.iter().map(|(n_rows, at)| (at[column], *n_rows)).collect();
        values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = 0;
        let is_middle = |&(_, n_rows): &(f64, usize)| {
            below += n_rows;
            2 * below > total
        };
        values.into_iter().find(is_middle).map_or(0.0, |(value, _)| value)
    };
    (total, (0..n_columns).map(median).collect())
}

impl Source<'_> {
    pub(super) fn workers(&self) -> Workers<'_> {
        match self {
            Self::Whole(_) => Workers::ALONE,
            Self::Partitioned(partitions) => partitions.workers,
        }
    }

    /// Visits the rows that this worker has.
    pub(super) fn for_each(&self, mut visit: impl FnMut(&Rows<'_>) -> Result<()>) -> Result<()> {
        match self {
            Self::Whole(rows) => visit(rows),
            Self::Partitioned(Partitions { each, weight_unit, origin, constant, .. }) => {
                each(&mut |given| {
                    let design = match origin[..] {
                        [] => Design::without_columns(given.x.n_rows(), *constant),
                        _ => Design::new(given.x, origin.clone(), *constant)?,
                    };
                    let weights = given.weights_in(*weight_unit);
                    match weights.as_flattened().iter().any(|&weight| weight > 0.0) {
                        true => visit(&Rows::new(given, weights, design)?),
                        false => Ok(()),
                    }
                })
            }
        }
    }

    /// The `len` sums over all rows, from those of any `part` of them.
    pub(super) fn sum(
        &self,
        len: usize,
        part: impl Fn(&Rows<'_>) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        if let Self::Whole(rows) = self {
            return part(rows);
        }
        let mut sums = vec![0.0; len];
        self.for_each(|rows| part(rows).map(|more| add_scaled(&mut sums, 1.0, &more)))?;
        self.workers().sum_f64(&mut sums).map(|()| sums)
    }

    /// The same, for sums that need the rows' residuals at an iterate.
    pub(super) fn sum_at(
        &self,
        at: &Iterate,
        len: usize,
        part: impl Fn(&Rows<'_>, &Iterate) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        match self {
            Self::Whole(rows) => part(rows, at),
            _ => self.sum(len, |rows| part(rows, &rows.iterate(at.coefficients.clone()))),
        }
    }
}
