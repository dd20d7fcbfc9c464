//! Fitting partitions from their merged moments. Every worker then solves the same small problem.

use fitwright_core::partitioned::{Partitioned, Workers};
use fitwright_core::{Context, Regression, Result, check_memory};
use fitwright_models::linear::WHO;
use fitwright_numeric::{Moments, Subset};
use ndarray::Array2;

use crate::least_squares::{LeastSquares, root_of_rows, stack_roots};
use crate::problem::{Problem, check_products_fit, checked_moments, less_offsets, subset_of};
use crate::settings::Centring;

/// For each of `count` sets of rows, its moments over all workers, from one pass. `rows_of` gives
/// the rows of a set among those of a partition, or `None` for all.
pub(crate) fn moments_of_sets(
    data: &Partitioned<'_, Regression>,
    count: usize,
    rows_of: impl Fn(usize, std::ops::Range<usize>) -> Option<Vec<usize>>,
    cx: &Context<'_>,
) -> Result<Vec<Moments>> {
    let n_columns = data.schema().n_columns();
    data.schema().check_numeric(WHO)?;
    check_products_fit(n_columns)?;
    check_memory::<f64>("the cross-products of all folds", &[count, n_columns + 1, n_columns + 1])?;
    let mut own = vec![Moments::empty(n_columns + 1); count];
    data.for_each(cx, |first, partition| {
        let partition = less_offsets(partition)?;
        for (set, moments) in own.iter_mut().enumerate() {
            let mut rows = rows_of(set, first..first + partition.n_rows());
            rows.iter_mut().flatten().for_each(|row| *row -= first);
            if rows.as_ref().is_none_or(|rows| rows.iter().any(|&row| partition.weight(row) > 0.0))
            {
                let subset = Subset { rows: rows.as_deref(), ..subset_of(&partition) };
                moments.merge(&checked_moments(&subset, cx)?);
            }
        }
        Ok(())
    })?;
    own.into_iter().map(|moments| merge_across(moments, data.workers())).collect()
}

/// Adds up the workers' products about their own means, and then what lies between those means.
fn merge_across(mut own: Moments, workers: Workers<'_>) -> Result<Moments> {
    if workers.is_alone() {
        return Ok(own);
    }
    let (width, mut within) = (own.width(), std::mem::take(&mut own.products));
    workers.sum_f64(within.as_slice_mut().expect("row-major"))?;
    let mut all = Moments::empty(width);
    for theirs in workers.gather(own)? {
        all.merge(&Moments { products: Array2::zeros((width, width)), ..theirs });
    }
    all.products += &within;
    Ok(all)
}

impl<'a> Problem<'a> {
    pub(crate) fn of_partitions(
        data: &'a Partitioned<'_, Regression>,
        centring: Centring,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let moments = moments_of_sets(data, 1, |_, _| None, cx)?.remove(0);
        Ok(Self::tall(data.schema(), None, moments, centring))
    }

    /// The problem of least squares with this ridge. Where its cross-products would lose digits,
    /// a second pass factors the rows themselves.
    pub(crate) fn for_least_squares(
        data: &'a Partitioned<'_, Regression>,
        centring: Centring,
        alpha: f64,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let mut problem = Self::of_partitions(data, centring, cx)?;
        problem.check_range()?;
        let mut n_doubts = [u64::from(!LeastSquares::new(&problem, cx).keeps_digits(alpha)?)];
        data.workers().sum(&mut n_doubts)?;
        if n_doubts == [0] {
            return Ok(problem);
        }
        let mut own = Array2::zeros((0, problem.n_columns() + 1));
        data.for_each(cx, |_, partition| {
            let more = root_of_rows(&problem, &subset_of(&less_offsets(partition)?))?;
            own = stack_roots(std::mem::take(&mut own), more);
            Ok(())
        })?;
        problem.root = data.workers().gather(own)?.into_iter().reduce(stack_roots);
        Ok(problem)
    }
}
