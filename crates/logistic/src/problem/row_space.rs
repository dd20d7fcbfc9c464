//! The same problem in as many columns as there are rows.
//!
//! Under a pure L2 penalty the best slopes are a combination of the rows, `b = Xᵀa`. If
//! `X Xᵀ = UᵀU`, then the features `Uᵀ` with the slopes `U a` have the same scores and the same
//! penalty. `X Xᵀ` loses what small columns add to huge ones, so that optimum is only a start.

use fitwright_core::Features;
use fitwright_numeric::{Cholesky, Subset, gram};
use ndarray::{Array2, aview1};

use super::hessian::factor;
use super::{BLOCK, Design, Pass, Problem};

/// The fewest columns that are copied at a time.
const CHUNK: usize = 256;

pub(crate) struct RowSpace {
    pub(crate) problem: Problem<'static>,
    factor: Cholesky,
}

impl Problem<'_> {
    /// The narrow form of a wide, dense problem, if it is worth the passes that it costs.
    pub(crate) fn row_space(&self) -> Option<&RowSpace> {
        let (n_rows, n_columns) = (self.design.n_rows() as f64, self.design.n_columns() as f64);
        let pays = self.design.sparse().is_none()
            && n_columns >= 4.0 * n_rows
            && n_rows * n_rows * (n_columns + n_rows) <= 25.0 * self.pass_cost();
        self.row_space.get_or_init(|| pays.then(|| RowSpace::new(self)).flatten()).as_deref()
    }

    /// The dot product of each two moved rows. Those without weight count as zeros.
    fn row_products(&self) -> Array2<f64> {
        let (n_rows, design) = (self.design.n_rows(), &self.design);
        let rows: Vec<usize> = (0..n_rows).filter(|&row| self.weights()[row] > 0.0).collect();
        let all: Vec<usize> = (0..design.n_columns()).collect();
        let (mut products, mut buffer) = (Array2::zeros((n_rows, n_rows)), Vec::new());
        let chunk = CHUNK.max(n_rows);
        for (columns, origin) in all.chunks(chunk).zip(design.origin.chunks(chunk)) {
            let subset = Subset { columns: Some(columns), ..design.subset() };
            let mut moved = Array2::zeros((n_rows, columns.len()));
            for (&row, values) in rows.iter().zip(subset.read_rows(&rows, &mut buffer)) {
                let cells = ndarray::Zip::from(moved.row_mut(row)).and(values).and(origin);
                cells.for_each(|to, value, origin| *to = value - origin);
            }
            products += &gram(&moved.reversed_axes().into(), None);
        }
        products
    }
}

impl RowSpace {
    fn new(wide: &Problem<'_>) -> Option<Box<Self>> {
        let factor = factor(wide.row_products()).ok()?;
        let x = Features::from(factor.upper().t().as_standard_layout().into_owned());
        let problem = wide.with_design(Design::unmoved(x, wide.design.constant));
        Some(Box::new(Self { problem, factor }))
    }

    /// The coefficients here that give the scores which these give in the `wide` problem.
    pub(crate) fn narrow(&self, wide: &Problem<'_>, coefficients: &[f64]) -> Vec<f64> {
        let (n_rows, outputs) = (wide.design.n_rows(), wide.outputs);
        let (slopes, intercepts) = coefficients.split_at(coefficients.len() - outputs);
        let slopes = [slopes, &vec![0.0; outputs]].concat();
        let pass = Pass { outputs, scores: Some(&slopes), sums: false, squares: false };
        let mut scores = vec![Vec::new(); outputs];
        wide.run(pass, 0..wide.weights.len(), &mut |_, strips| {
            scores.iter_mut().zip(strips).for_each(|(scores, strip)| scores.extend(*strip));
        });
        let solve = |scores: &mut Vec<f64>| {
            self.factor.solve(&mut scores[..n_rows]);
            self.factor.upper().dot(&aview1(&scores[..n_rows]))
        };
        let by_output: Vec<_> = scores.iter_mut().map(solve).collect();
        let slopes = (0..n_rows * outputs).map(|j| by_output[j % outputs][j / outputs]);
        slopes.chain(intercepts.iter().copied()).collect()
    }

    /// The reverse of [`narrow`](Self::narrow).
    pub(crate) fn widen(&self, wide: &Problem<'_>, coefficients: &[f64]) -> Vec<f64> {
        let (n_rows, outputs) = (wide.design.n_rows(), wide.outputs);
        let (slopes, intercepts) = coefficients.split_at(n_rows * outputs);
        let amounts_of = |output: usize| {
            let mut amounts: Vec<f64> = slopes[output..].iter().step_by(outputs).copied().collect();
            self.factor.solve_upper(&mut amounts);
            amounts.resize(n_rows.next_multiple_of(BLOCK), 0.0);
            amounts
        };
        let amounts: Vec<Vec<f64>> = (0..outputs).map(amounts_of).collect();
        let pass = Pass { outputs, scores: None, sums: true, squares: false };
        let mut widened = wide.run(pass, 0..wide.weights.len(), &mut |block, strips| {
            for (strip, amounts) in strips.iter_mut().zip(&amounts) {
                strip.copy_from_slice(&amounts[block * BLOCK..][..BLOCK]);
            }
        });
        widened[wide.design.n_columns() * outputs..].copy_from_slice(intercepts);
        widened
    }
}
