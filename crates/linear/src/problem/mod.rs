//! The training rows, centred and weighted, in the form that suits their shape.

mod columns;
mod store;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(crate) use columns::Columns;
use fitwright_core::{
    Context, Dataset, Link, Progress, Regression, Result, Schema, bail, check_memory,
};
use fitwright_numeric::{Moments, Subset, add_scaled};
use ndarray::Array2;

use crate::LinearMoments;
use crate::least_squares::Kernel;
use crate::settings::Centring;
use crate::solution::Solution;
use fitwright_models::linear::WHO;

/// Up to this many columns, their cross-products cost little whatever the rows.
const FEW_COLUMNS: usize = 64;
/// The most columns or rows of sparse data for which a dense square matrix is worth factoring.
pub(crate) const LARGEST_SPARSE_ORDER: usize = 3000;

/// The size of a batch of cross-products, which takes a fraction of a second.
const MULTIPLICATIONS_PER_BATCH: f64 = 1.2e10;

pub(crate) enum Form<'a> {
    /// The cross-products of the columns, with the target last. No copy of the rows is made.
    Tall(Array2<f64>),
    /// The columns themselves.
    Wide(Columns<'a>),
}

/// The centre and spread of each column, with the target last.
pub(crate) struct ColumnStats {
    pub(crate) n_rows: usize,
    pub(crate) weight: f64,
    /// The centre is `origin + offset`, as in [`Moments`].
    pub(crate) origin: Vec<f64>,
    pub(crate) offset: Vec<f64>,
    /// The weighted sum of squares about the centre.
    pub(crate) squares: Vec<f64>,
}

pub(crate) struct Problem<'a> {
    pub(crate) schema: &'a Schema,
    /// The rows, unless only their moments are known.
    pub(crate) subset: Option<Subset<'a>>,
    pub(crate) centring: Centring,
    pub(crate) form: Form<'a>,
    /// About the means, or about zero if there is no intercept.
    pub(crate) stats: ColumnStats,
    /// What each slope is multiplied by before it is penalised.
    pub(crate) scales: Vec<f64>,
    /// The columns, or the target, whose squares overflow or underflow.
    pub(crate) extreme: Vec<usize>,
    /// The weighted mean of each column, whether or not the columns are centred.
    pub(crate) means: Arc<[f64]>,
    /// For partitions that need one, a matrix whose columns have the cross-products of their rows.
    pub(crate) root: Option<Array2<f64>>,
    kernel: OnceLock<Result<Kernel>>,
}

pub(crate) fn subset_of<'a>(data: &'a Dataset<'a, Regression>) -> Subset<'a> {
    Subset { y: Some(data.y()), weights: data.weights(), ..Subset::new(data.features()) }
}

/// The same rows with their offsets subtracted from the target.
pub(crate) fn less_offsets<'a>(data: &Dataset<'a, Regression>) -> Result<Dataset<'a, Regression>> {
    let Some(offsets) = data.offsets_for(Link::Identity)? else { return Ok(data.clone()) };
    let rest: Vec<f64> = data.y().iter().zip(offsets).map(|(y, offset)| y - offset).collect();
    data.without_offsets().with_targets(rest)
}

/// Does `work` on `count` rows or columns that each `cost` so many multiplications, in batches
/// short enough for `cx` to stop it between them.
fn in_batches(
    stage: &'static str,
    count: usize,
    cost: usize,
    cx: &Context<'_>,
    mut work: impl FnMut(Range<usize>),
) -> Result<()> {
    let size = ((MULTIPLICATIONS_PER_BATCH / cost.max(1) as f64) as usize).max(1024);
    for first in (0..count.max(1)).step_by(size) {
        if count > size {
            cx.report(Progress::new(stage, first, count))?;
        }
        work(first..count.min(first + size));
    }
    Ok(())
}

/// Whether the [`Form::Tall`] suits these rows.
pub(crate) fn is_tall(subset: &Subset<'_>) -> bool {
    let most = if subset.x.is_sparse() { LARGEST_SPARSE_ORDER } else { usize::MAX };
    subset.n_columns() <= subset.n_rows().clamp(FEW_COLUMNS, most)
}

/// The moments of the rows, unless they hold categories or values that are not finite.
pub(crate) fn checked_moments(subset: &Subset<'_>, cx: &Context<'_>) -> Result<Moments> {
    subset.x.schema().check_numeric(WHO)?;
    check_products_fit(subset.n_columns())?;
    let mut moments: Option<Moments> = None;
    let per_row = subset.entries_per_row() * subset.n_columns();
    in_batches("rows", subset.n_rows(), per_row, cx, |positions| {
        let is_whole = positions.len() == subset.n_rows();
        let rows = (!is_whole).then(|| subset.present(positions));
        let more = Moments::of(&Subset { rows: rows.as_deref().or(subset.rows), ..*subset });
        match &mut moments {
            Some(moments) => moments.merge(&more),
            None => moments = Some(more),
        }
    })?;
    let moments = moments.expect("there is always a batch");
    check_finite(subset, &moments.offset)?;
    Ok(moments)
}

/// Refuses so many columns, unless their cross-products fit in memory with the work on them.
pub(crate) fn check_products_fit(n_columns: usize) -> Result<()> {
    // The matrix, its stripes or its factor, and an eigendecomposition's work.
    check_memory::<[f64; 4]>("the work on cross-products", &[n_columns + 1; 2])
}

/// A bad value spoils its column's mean, so the rows are searched only when there is one to name.
fn check_finite(subset: &Subset<'_>, means: &[f64]) -> Result<()> {
    if means.iter().all(|mean| mean.is_finite()) { Ok(()) } else { subset.x.check_finite(WHO) }
}

impl<'a> Problem<'a> {
    pub(crate) fn new(subset: Subset<'a>, centring: Centring, cx: &Context<'_>) -> Result<Self> {
        match is_tall(&subset) {
            true => Ok(Self::tall(
                subset.x.schema(),
                Some(subset),
                checked_moments(&subset, cx)?,
                centring,
            )),
            false => Self::wide(subset, centring),
        }
    }

    pub(crate) fn wide(subset: Subset<'a>, centring: Centring) -> Result<Self> {
        let schema = subset.x.schema();
        schema.check_numeric(WHO)?;
        let (columns, stats) = Columns::new(&subset, centring.fit_intercept)?;
        check_finite(&subset, &stats.offset)?;
        Ok(Self::assemble(schema, Some(subset), Form::Wide(columns), stats, centring))
    }

    pub(crate) fn of_batches(batches: &'a LinearMoments, centring: Centring) -> Self {
        Self::tall(&batches.schema, None, batches.moments.clone(), centring)
    }

    pub(crate) fn tall(
        schema: &'a Schema,
        subset: Option<Subset<'a>>,
        moments: Moments,
        centring: Centring,
    ) -> Self {
        let stats = ColumnStats {
            n_rows: moments.n_rows,
            weight: moments.weight,
            origin: moments.origin.clone(),
            offset: moments.offset.clone(),
            squares: moments.products.diag().to_vec(),
        };
        let moments = if centring.fit_intercept { moments } else { moments.about_zero() };
        Self::assemble(schema, subset, Form::Tall(moments.products), stats, centring)
    }

    /// `stats` is about the means, whatever the centring.
    fn assemble(
        schema: &'a Schema,
        subset: Option<Subset<'a>>,
        form: Form<'a>,
        mut stats: ColumnStats,
        centring: Centring,
    ) -> Self {
        let deviation = |squares: &f64| match (squares / stats.weight).sqrt() {
            deviation if centring.standardize && deviation > 0.0 => deviation,
            _ => 1.0,
        };
        let scales = stats.squares[..schema.n_columns()].iter().map(deviation).collect();
        let means = (0..schema.n_columns()).map(|j| stats.origin[j] + stats.offset[j]).collect();
        let mut extreme = Vec::new();
        for (j, squares) in stats.squares.iter_mut().enumerate() {
            let size = stats.origin[j].abs() + stats.offset[j].abs();
            if !centring.fit_intercept {
                let mean =
                    std::mem::take(&mut stats.origin[j]) + std::mem::take(&mut stats.offset[j]);
                *squares += stats.weight * mean * mean;
            }
            if !squares.is_finite() || (*squares < 1e-280 && size > 0.0 && size < 1e-120) {
                extreme.push(j);
            }
        }
        Self {
            schema,
            subset,
            centring,
            form,
            stats,
            scales,
            extreme,
            means,
            root: None,
            kernel: OnceLock::new(),
        }
    }

    /// Refuses values whose squares cannot be held, for solvers that work with squares.
    pub(crate) fn check_range(&self) -> Result<()> {
        for &j in &self.extreme {
            let is_target = j == self.n_columns();
            let name = if is_target { "the target".to_owned() } else { self.schema.describe(j) };
            if !self.stats.squares[j].is_finite() {
                bail!(Data, "the values of {name} are too large to square; rescale them");
            } else if is_target || self.centring.standardize {
                bail!(Data, "the values of {name} are too small to square; rescale them");
            }
        }
        Ok(())
    }

    /// The rows' products with each other, if the problem is wide and they are few enough.
    pub(crate) fn kernel(&self, cx: &Context<'_>) -> Result<Option<&Kernel>> {
        let Form::Wide(columns) = &self.form else { return Ok(None) };
        if columns.is_sparse() && columns.n_rows() > LARGEST_SPARSE_ORDER {
            return Ok(None);
        }
        let kernel = self.kernel.get_or_init(|| Kernel::new(self, columns, cx));
        kernel.as_ref().map(Some).map_err(Clone::clone)
    }

    pub(crate) fn n_columns(&self) -> usize {
        self.scales.len()
    }

    /// The columns that are not zero once centred. The others get a slope of exactly zero.
    pub(crate) fn varying(&self) -> Vec<usize> {
        (0..self.n_columns()).filter(|&j| self.stats.squares[j] > 0.0).collect()
    }

    pub(crate) fn centre(&self, column: usize) -> f64 {
        self.stats.origin[column] + self.stats.offset[column]
    }

    pub(crate) fn target_squares(&self) -> f64 {
        self.stats.squares[self.n_columns()]
    }

    /// These slopes, in ascending order of column, with their best intercept.
    pub(crate) fn solution(&self, slopes: impl IntoIterator<Item = (usize, f64)>) -> Solution {
        let mut solution = Solution::new(slopes, 0.0);
        let explained: f64 = solution.nonzeros().map(|(j, slope)| slope * self.centre(j)).sum();
        solution.intercept = self.centre(self.n_columns()) - explained;
        solution
    }

    /// Each column's weighted product with the residuals of a solution.
    pub(crate) fn descent(&self, solution: &Solution) -> Vec<f64> {
        match &self.form {
            Form::Tall(products) => {
                let row = |j: usize| products.row(j).to_slice().expect("row-major");
                let mut descent = row(self.n_columns()).to_vec();
                solution.nonzeros().for_each(|(j, slope)| add_scaled(&mut descent, -slope, row(j)));
                descent.pop();
                descent
            }
            Form::Wide(columns) => columns.times(&columns.residuals(solution.nonzeros())),
        }
    }

    /// The cross-products of these columns.
    pub(crate) fn products_of(&self, chosen: &[usize]) -> Array2<f64> {
        match &self.form {
            Form::Tall(products) => {
                Array2::from_shape_fn([chosen.len(); 2], |(i, j)| products[(chosen[i], chosen[j])])
            }
            Form::Wide(columns) => columns.products(chosen, chosen),
        }
    }

    /// The present rows at these positions of the subset, and their centred values with the
    /// target last. They are not weighted.
    pub(crate) fn centred_rows(
        &self,
        subset: &Subset<'_>,
        positions: Range<usize>,
    ) -> (Vec<usize>, Array2<f64>) {
        let (rows, mut buffer) = (subset.present(positions), Vec::new());
        let ColumnStats { origin, offset, .. } = &self.stats;
        let p = self.n_columns();
        let mut entries = Vec::with_capacity(rows.len() * (p + 1));
        for (values, &row) in subset.read_rows(&rows, &mut buffer).into_iter().zip(&rows) {
            entries.extend(values.iter().zip(origin).zip(offset).map(|((x, a), b)| (x - a) - b));
            entries.push(subset.y.map_or(0.0, |y| (y[row] - origin[p]) - offset[p]));
        }
        let block = Array2::from_shape_vec((rows.len(), p + 1), entries).expect("whole rows");
        (rows, block)
    }
}
