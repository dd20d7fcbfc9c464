//! Ridge at many penalties from one eigendecomposition.

use fitwright_core::{Context, Result};
use fitwright_numeric::{product, symmetric_eigen};
use ndarray::{Array1, Array2, Axis, aview1};

use crate::least_squares::{Kernel, LeastSquares, TOLERABLE};
use crate::path::Fits;
use crate::problem::{Form, Problem};
use crate::solution::Solution;

/// Below this many penalties, a Cholesky solve for each is cheaper than the eigendecomposition.
const FEW_ALPHAS: usize = 4;

/// The start of the automatic grid, and the share of it at which the grid ends.
pub(crate) fn grid_span(problem: &Problem<'_>) -> (f64, f64) {
    let squares = |j: usize| problem.spread.squares[j] / problem.scales[j].powi(2);
    let range = problem.varying().into_iter().map(|j| (squares(j), squares(j)));
    let (least, most) = range.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((1.0, 1.0));
    (1e3 * most, 1e-9 * least / most)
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
    pub(super) fn of(problem: &Problem<'_>, solver: &LeastSquares<'_>) -> Result<Option<Self>> {
        match &problem.form {
            Form::Tall(products) => Self::of_products(problem, products).map(Some),
            Form::Wide(_) => solver.kernel()?.map(Self::of_kernel).transpose(),
        }
    }

    fn of_products(problem: &Problem<'_>, products: &Array2<f64>) -> Result<Self> {
        let (p, varying, scales) = (problem.n_columns(), problem.varying(), &problem.scales);
        let scaled = Array2::from_shape_fn([varying.len(); 2], |(i, j)| {
            products[(varying[i], varying[j])] / (scales[varying[i]] * scales[varying[j]])
        });
        let (values, compact) = symmetric_eigen(scaled.view())?;
        let mut vectors = Array2::zeros((p, varying.len()));
        for (row, &j) in compact.outer_iter().zip(&varying) {
            vectors.row_mut(j).assign(&(&row / scales[j]));
        }
        let target = products.slice(ndarray::s![p, ..p]).dot(&vectors);
        Ok(Self { values: values.into(), vectors, target })
    }

    fn of_kernel(kernel: &Kernel<'_>) -> Result<Self> {
        let (values, mut vectors) = symmetric_eigen(kernel.matrix.view())?;
        let along = kernel.constant.dot(&vectors);
        for (mut row, &constant) in vectors.outer_iter_mut().zip(&kernel.constant) {
            row.scaled_add(-constant, &along);
        }
        let target = aview1(&kernel.columns.y).dot(&vectors);
        Ok(Self { values: values.into(), vectors, target })
    }

    /// Whether the small eigenvalues, with this penalty added, are well above their rounding.
    pub(super) fn serves(&self, alpha: f64) -> bool {
        let ends = self.values.first().zip(self.values.last());
        ends.is_none_or(|(least, most)| *most < TOLERABLE * (least + alpha))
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
}

/// The ridge solution at each of these descending penalties.
pub(crate) fn walk(problem: &Problem<'_>, alphas: &[f64], cx: &Context<'_>) -> Result<Fits> {
    problem.check_range()?;
    let solver = LeastSquares::new(problem, cx);
    let spectrum = if alphas.len() < FEW_ALPHAS { None } else { Spectrum::of(problem, &solver)? };
    let fits = walk_with(problem, &solver, spectrum.as_ref(), alphas)?;
    cx.check().map(|()| fits)
}

/// Penalties too small for the spectrum are solved one by one.
pub(super) fn walk_with(
    problem: &Problem<'_>,
    solver: &LeastSquares<'_>,
    spectrum: Option<&Spectrum>,
    alphas: &[f64],
) -> Result<Fits> {
    let mut fits = Fits::new();
    if let Some(spectrum) = spectrum {
        let mut slopes = spectrum.solve(&alphas[..alphas.partition_point(|&a| spectrum.serves(a))]);
        if let Some(kernel) = solver.kernel()? {
            let multiples: Vec<Vec<f64>> =
                slopes.columns().into_iter().map(|c| c.to_vec()).collect();
            slopes = kernel
                .columns
                .times_each(None, &multiples.iter().map(Vec::as_slice).collect::<Vec<_>>());
            slopes /= &aview1(&problem.scales).mapv(|scale| scale * scale).insert_axis(Axis(1));
        }
        for slopes in slopes.columns() {
            fits.push(problem.solution(slopes.iter().copied().enumerate()).finite());
        }
    }
    for &alpha in &alphas[fits.len()..] {
        let start: Option<&Solution> = fits.last().and_then(|fit| fit.as_ref().ok());
        fits.push(match alphas {
            [_] => solver.solve(alpha),
            _ => solver.solve_from(alpha, TOLERABLE, start),
        });
    }
    Ok(fits)
}
