//! Ridge at many penalties from one eigendecomposition.

use fitwright_core::{Context, Progress, Result};
use fitwright_numeric::{product, symmetric_eigen};
use ndarray::{Array1, Array2, ArrayView1, Axis, aview1};
use rayon::prelude::*;

use crate::least_squares::{EIGHT_DIGIT_CONDITION, Kernel, LeastSquares, solve_together};
use crate::problem::{Form, LARGEST_SPARSE_ORDER, Problem};
use crate::solution::Fits;
use crate::solution::Solution;

/// Below this many penalties, a Cholesky solve for each is cheaper than the eigendecomposition.
const FEW_ALPHAS: usize = 4;

/// The start of the automatic grid, and the share of it at which the grid ends.
pub(crate) fn grid_span(problem: &Problem<'_>) -> (f64, f64) {
    let squares = |j: usize| problem.stats.squares[j] / problem.scales[j].powi(2);
    let mut all: Vec<f64> = problem.varying().into_iter().map(squares).collect();
    all.sort_unstable_by(f64::total_cmp);
    let Some(&most) = all.last() else { return (1.0, 1e-9) };
    // With so many columns a fit that is all but unpenalised is both poor and slow.
    let is_wide = all.len() > problem.stats.n_rows.min(LARGEST_SPARSE_ORDER);
    let bottom = if is_wide { 1e-3 * all[all.len() / 2] } else { 1e-6 * all[0] };
    (1e3 * most, bottom / (1e3 * most))
}

/// The eigendecomposition of the scaled cross-products, or for wide data of the kernel.
pub(super) struct Spectrum {
    values: Array1<f64>,
    /// As columns. Tall data's have a row for each column, divided by that column's scale. Wide
    /// data's have a row for each row, and no part along the constant.
    pub(super) vectors: Array2<f64>,
    /// The right-hand side in the coordinates of the vectors.
    target: Array1<f64>,
}

impl Spectrum {
    pub(super) fn of(problem: &Problem<'_>, cx: &Context<'_>) -> Result<Option<Self>> {
        match &problem.form {
            Form::Tall(products) => Self::of_products(problem, products, cx).map(Some),
            Form::Wide(columns) => problem
                .kernel(cx)?
                .map(|kernel| Self::of_kernel(kernel, &columns.y, cx))
                .transpose(),
        }
    }

    fn of_products(
        problem: &Problem<'_>,
        products: &Array2<f64>,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let (p, varying, scales) = (problem.n_columns(), problem.varying(), &problem.scales);
        let scaled = Array2::from_shape_fn([varying.len(); 2], |(i, j)| {
            products[(varying[i], varying[j])] / (scales[varying[i]] * scales[varying[j]])
        });
        let (values, compact) = symmetric_eigen(scaled.view(), cx)?;
        let mut vectors = Array2::zeros((p, varying.len()));
        for (row, &j) in compact.outer_iter().zip(&varying) {
            vectors.row_mut(j).assign(&(&row / scales[j]));
        }
        let target = products.slice(ndarray::s![p, ..p]).dot(&vectors);
        Ok(Self { values: values.into(), vectors, target })
    }

    fn of_kernel(kernel: &Kernel, y: &[f64], cx: &Context<'_>) -> Result<Self> {
        let (values, mut vectors) = symmetric_eigen(kernel.matrix.view(), cx)?;
        let along = kernel.constant.dot(&vectors);
        for (mut row, &constant) in vectors.outer_iter_mut().zip(&kernel.constant) {
            row.scaled_add(-constant, &along);
        }
        let target = aview1(y).dot(&vectors);
        Ok(Self { values: values.into(), vectors, target })
    }

    /// Whether the small eigenvalues, with this penalty added, are well above their rounding.
    pub(super) fn serves(&self, alpha: f64) -> bool {
        let ends = self.values.first().zip(self.values.last());
        ends.is_none_or(|(least, most)| *most < EIGHT_DIGIT_CONDITION * (least + alpha))
    }

    /// `1 / (value + alpha)`, in a row for each eigenvalue and a column for each penalty.
    pub(super) fn inverses(&self, alphas: &[f64]) -> Array2<f64> {
        Array2::from_shape_fn((self.values.len(), alphas.len()), |(k, a)| {
            1.0 / (self.values[k] + alphas[a])
        })
    }

    /// The solution of the penalised system, in a column for each penalty.
    pub(super) fn solve(&self, alphas: &[f64]) -> Array2<f64> {
        let coordinates = self.inverses(alphas) * self.target.view().insert_axis(Axis(1));
        product(self.vectors.view(), coordinates.view())
    }

    /// The fits at as many of these descending penalties as it [serves](Self::serves).
    pub(super) fn fits(&self, problem: &Problem<'_>, alphas: &[f64]) -> Fits {
        let mut slopes = self.solve(&alphas[..alphas.partition_point(|&alpha| self.serves(alpha))]);
        let mut divisors = vec![1.0; problem.n_columns()];
        if let Form::Wide(columns) = &problem.form {
            slopes = columns.times_matrix(&slopes);
            divisors = problem.scales.iter().map(|scale| scale * scale).collect();
        }
        let fit = |slopes: ArrayView1<'_, f64>| {
            problem.solution(slopes.iter().zip(&divisors).map(|(slope, by)| slope / by).enumerate())
        };
        let least = (1 << 15) / (problem.n_columns() + 1);
        slopes
            .axis_iter(Axis(1))
            .into_par_iter()
            .with_min_len(least.max(1))
            .map(fit)
            .map(Solution::finite)
            .collect()
    }
}

/// The ridge solution at each of these descending penalties.
pub(crate) fn fit_path(problem: &Problem<'_>, alphas: &[f64], cx: &Context<'_>) -> Result<Fits> {
    problem.check_range()?;
    let solver = LeastSquares::new(problem, cx);
    let spectrum = if alphas.len() < FEW_ALPHAS { None } else { Spectrum::of(problem, cx)? };
    let first = match (&spectrum, &problem.form) {
        (Some(spectrum), _) => spectrum.fits(problem, alphas),
        (None, Form::Wide(columns)) if alphas.len() >= FEW_ALPHAS => {
            let penalised = &alphas[..alphas.partition_point(|&alpha| alpha > 0.0)];
            let solutions = solve_together(problem, columns, penalised, cx)?;
            solutions.into_iter().map(Solution::finite).collect()
        }
        _ => Fits::new(),
    };
    let fits = completed(first, &solver, alphas);
    cx.check().map(|()| fits)
}

/// The first `fits`, followed by those at the remaining penalties, solved one by one.
pub(super) fn completed(mut fits: Fits, solver: &LeastSquares<'_>, alphas: &[f64]) -> Fits {
    for &alpha in &alphas[fits.len()..] {
        let start: Option<&Solution> = fits.last().and_then(|fit| fit.as_ref().ok());
        let progress = Progress::new("penalties", fits.len(), alphas.len());
        fits.push(match alphas {
            [_] => solver.solve(alpha),
            _ => solver
                .cx
                .report(progress)
                .and_then(|()| solver.solve_from(alpha, EIGHT_DIGIT_CONDITION, start)),
        });
    }
    fits
}
