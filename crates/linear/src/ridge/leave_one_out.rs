//! Exact leave-one-out errors without refitting.
//!
//! A row's residual when it is left out is its ordinary residual over one less its leverage.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright_core::{Context, Progress, Result};
use fitwright_kernel::vectorized;
use fitwright_numeric::{Subset, add_scaled, product, reduce_ranges};
use ndarray::{Array1, Array2, Axis, s};

use super::path::{Spectrum, completed, fit_path};
use crate::CvPoint;
use crate::least_squares::{EIGHT_DIGIT_CONDITION, LeastSquares};
use crate::problem::{Form, Problem};
use crate::solution::Fits;
use crate::solution::{Solution, squared_errors};

/// A leverage this near to 1 leaves too few digits, so the row is refitted instead.
const MIN_ONE_LESS_LEVERAGE: f64 = 1e-6;

/// For each penalty, the weighted sums of the squared errors and of their squares.
struct Totals {
    squares: Vec<f64>,
    fourths: Vec<f64>,
    /// The rows that are not in the sums yet.
    to_refit: Vec<usize>,
}

impl Totals {
    fn new(count: usize) -> Self {
        Self { squares: vec![0.0; count], fourths: vec![0.0; count], to_refit: Vec::new() }
    }

    /// Takes in a row's squared error at each penalty, in units of the target's variance.
    #[inline(always)]
    fn add(&mut self, weight: f64, errors: impl IntoIterator<Item = f64>, unit: f64) {
        for ((square, fourth), error) in self.squares.iter_mut().zip(&mut self.fourths).zip(errors)
        {
            *square += weight * (error * unit);
            *fourth += weight * (error * unit).powi(2);
        }
    }

    fn merged(mut self, other: Self) -> Self {
        self.to_refit.extend(other.to_refit);
        add_scaled(&mut self.squares, 1.0, &other.squares);
        add_scaled(&mut self.fourths, 1.0, &other.fourths);
        self
    }
}

/// The curve and the fits on all rows, or `None` if the shortcut would not be accurate.
pub(super) fn curve(
    problem: &Problem<'_>,
    alphas: &[f64],
    cx: &Context<'_>,
) -> Result<Option<(Vec<CvPoint>, Fits)>> {
    let solver = LeastSquares::new(problem, cx);
    let Some(subset) = problem.subset.filter(|_| !problem.centring.standardize) else {
        return Ok(None);
    };
    let Some(spectrum) = Spectrum::of(problem, cx)? else { return Ok(None) };
    let fits = completed(spectrum.fits(problem, alphas), &solver, alphas);
    let Ok(solutions) = fits.iter().map(Result::as_ref).collect::<Result<Vec<_>, _>>() else {
        return Ok(None);
    };
    let (weight, n_rows) = (problem.stats.weight, problem.stats.n_rows as f64);
    // Measuring errors against the target's variance keeps their squares in range.
    let unit =
        Some(weight / problem.target_squares()).filter(|unit| unit.is_finite()).unwrap_or(1.0);
    let mut totals = match &problem.form {
        Form::Tall(_) => tall(problem, &subset, &solver, &spectrum, (alphas, &solutions), unit)?,
        Form::Wide(columns) if alphas.iter().all(|&alpha| spectrum.serves(alpha)) => {
            wide(&spectrum, &columns.roots, alphas, unit)
        }
        Form::Wide(_) => return Ok(None),
    };
    for row in std::mem::take(&mut totals.to_refit) {
        let others: Vec<usize> = (0..subset.n_rows()).filter(|&other| other != row).collect();
        let rest = Problem::new(Subset { rows: Some(&others), ..subset }, problem.centring, cx)?;
        let refits = fit_path(&rest, alphas, cx)?.into_iter().collect::<Result<Vec<_>>>()?;
        let alone = Subset { rows: Some(&[row]), weights: None, ..subset };
        let errors = squared_errors(&alone, &refits.iter().collect::<Vec<_>>());
        totals.add(subset.weight(row), errors, unit);
    }
    let points = alphas.iter().zip(totals.squares).zip(totals.fourths).map(
        |((&alpha, squares), fourths)| {
            let mean = squares / weight;
            let variance = (fourths / weight - mean * mean).max(0.0) / (n_rows - 1.0);
            let (mean_error, standard_error) = (mean / unit, variance.sqrt() / unit);
            CvPoint::new(alpha, None, mean_error, standard_error)
        },
    );
    Ok(Some((points.collect(), fits)))
}

fn tall(
    problem: &Problem<'_>,
    subset: &Subset<'_>,
    solver: &LeastSquares<'_>,
    spectrum: &Spectrum,
    (alphas, solutions): (&[f64], &[&Solution]),
    unit: f64,
) -> Result<Totals> {
    let (p, served) =
        (problem.n_columns(), alphas.partition_point(|&alpha| spectrum.serves(alpha)));
    // The blocks hold the target too, so each matrix that they multiply has a row for it.
    let with_target_row = |mut matrix: Array2<f64>| {
        matrix.push_row(Array1::zeros(matrix.ncols()).view()).expect("a row of the same length");
        matrix
    };
    let vectors = with_target_row(spectrum.vectors.clone());
    let mut inverses = Array2::zeros((vectors.ncols(), alphas.len()));
    inverses.slice_mut(s![.., ..served]).assign(&spectrum.inverses(&alphas[..served]));
    let whitener =
        |&alpha: &f64| Ok(with_target_row(solver.basis(alpha, EIGHT_DIGIT_CONDITION)?.whitener(p)));
    let whiteners = alphas[served..].iter().map(whitener).collect::<Result<Vec<_>>>()?;
    let mut to_residuals = Array2::zeros((p + 1, alphas.len()));
    for (mut column, solution) in to_residuals.columns_mut().into_iter().zip(solutions) {
        solution.nonzeros().for_each(|(j, slope)| column[j] = -slope);
        column[p] = 1.0;
    }
    let constant = f64::from(problem.centring.fit_intercept) / problem.stats.weight;
    let done = AtomicUsize::new(0);
    let piece = |positions: Range<usize>| {
        let done = done.fetch_add(positions.len(), Ordering::Relaxed);
        solver.cx.report(Progress::new("rows", done, subset.n_rows()))?;
        let (rows, block) = problem.centred_rows(subset, positions);
        let squared = |matrix: &Array2<f64>| squares_of(product(block.view(), matrix.view()));
        let mut unit_leverage = product(squared(&vectors).view(), inverses.view());
        for (k, whitener) in whiteners.iter().enumerate() {
            unit_leverage.column_mut(served + k).assign(&squared(whitener).sum_axis(Axis(1)));
        }
        let residuals = product(block.view(), to_residuals.view());
        let mut totals = Totals::new(alphas.len());
        for ((residuals, unit_leverage), &row) in
            rows_of(&residuals).zip(rows_of(&unit_leverage)).zip(&rows)
        {
            let weight = subset.weight(row);
            let one_less_leverage = |unit_leverage: f64| 1.0 - weight * (constant + unit_leverage);
            // Leverage is highest at the smallest penalty, which is the last.
            if one_less_leverage(unit_leverage[alphas.len() - 1]) < MIN_ONE_LESS_LEVERAGE {
                totals.to_refit.push(row);
                continue;
            }
            let errors = (residuals.iter().zip(unit_leverage))
                .map(|(residual, &leverage)| (residual / one_less_leverage(leverage)).powi(2));
            vectorized(
                #[inline(always)]
                || totals.add(weight, errors, unit),
            );
        }
        Ok(totals)
    };
    let leaf = ((1 << 15) / (p + alphas.len())).max(192);
    reduce_ranges(0..subset.n_rows(), leaf, &piece, &|a: Result<Totals>, b| Ok(a?.merged(b?)))
}

fn squares_of(mut matrix: Array2<f64>) -> Array2<f64> {
    let entries = matrix.as_slice_mut().expect("a product is row-major");
    vectorized(
        #[inline(always)]
        || entries.iter_mut().for_each(|entry| *entry *= *entry),
    );
    matrix
}

fn rows_of(matrix: &Array2<f64>) -> impl Iterator<Item = &[f64]> {
    matrix.as_slice().expect("a product is row-major").chunks_exact(matrix.ncols())
}

/// With `A = (K + alpha·I)⁻¹` on centred vectors, the residuals are `(A y)ᵢ / Aᵢᵢ`, which has no
/// difference to cancel.
fn wide(spectrum: &Spectrum, roots: &[f64], alphas: &[f64], unit: f64) -> Totals {
    let diagonals =
        product(spectrum.vectors.mapv(|v| v * v).view(), spectrum.inverses(alphas).view());
    let mut totals = Totals::new(alphas.len());
    for (residuals, root) in (spectrum.solve(alphas) / diagonals).outer_iter().zip(roots) {
        totals.add(root * root, residuals.iter().map(|r| (r / root).powi(2)), unit);
    }
    totals
}
