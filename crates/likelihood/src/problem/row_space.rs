//! Reducing a wide problem to as many columns as it has rows.
//!
//! Under a pure L2 penalty the best slopes are a combination of the rows, `b = Xᵀa` (the representer
//! theorem). If `X Xᵀ = UᵀU`, then the features `Uᵀ` with the slopes `U a` have the same scores and
//! the same penalty. Small columns are rounded away in `X Xᵀ` beside huge ones, so the reduced
//! problem's optimum serves only as a warm start.

use fitwright_core::Features;
use fitwright_numeric::{Cholesky, Subset, gram};
use ndarray::{Array2, ArrayView2, aview1};
use rayon::prelude::*;

use super::hessian::factor;
use super::{BLOCK, Design, Entries, Pass, Problem, Rows};

/// The fewest columns that are copied at a time.
const CHUNK: usize = 256;

pub(crate) struct RowSpace {
    pub(crate) problem: Problem<'static>,
    factor: Cholesky,
}

impl Problem<'_> {
    /// The reduced form of a wide, dense problem, if building it costs only a few passes.
    pub(crate) fn row_space(&self) -> Option<&RowSpace> {
        let rows = self.in_memory()?;
        let (n_rows, n_columns) = (self.shape.n_rows as f64, self.n_columns() as f64);
        let is_worthwhile = rows.design.sparse().is_none()
            && n_columns >= 4.0 * n_rows
            && n_rows * n_rows * (n_columns + n_rows) <= 50.0 * self.shape.pass_cost();
        self.row_space
            .get_or_init(|| is_worthwhile.then(|| RowSpace::new(self, rows)).flatten())
            .as_deref()
    }
}

impl Rows<'_> {
    /// The dot product of each pair of centred rows. Those without weight count as zeros.
    fn row_products(&self) -> Array2<f64> {
        let (n_rows, design) = (self.design.n_rows(), &self.design);
        let all: Vec<usize> = (0..design.n_columns()).collect();
        let (mut products, mut buffer) = (Array2::zeros((n_rows, n_rows)), Vec::new());
        let chunk = CHUNK.max(n_rows);
        for (columns, origin) in all.chunks(chunk).zip(design.origin.chunks(chunk)) {
            let (subset, width) =
                (Subset { columns: Some(columns), ..design.subset() }, columns.len());
            buffer.resize(n_rows * width, 0.0);
            let rows = buffer.par_chunks_mut(width).enumerate().with_min_len(BLOCK);
            rows.for_each_init(Vec::new, |converted, (row, to)| {
                let (values, is_present) =
                    (subset.read_rows(&[row], converted)[0], self.weights()[row] > 0.0);
                for ((to, value), origin) in to.iter_mut().zip(values).zip(origin) {
                    *to = if is_present { value - origin } else { 0.0 };
                }
            });
            let moved = ArrayView2::from_shape((n_rows, width), &buffer).expect("sized above");
            products += &gram(&moved.reversed_axes().into(), None);
        }
        products
    }
}

impl RowSpace {
    fn new(wide: &Problem<'_>, rows: &Rows<'_>) -> Option<Box<Self>> {
        let factor = factor(rows.row_products()).ok()?;
        let x = Features::from(factor.upper().t().as_standard_layout().into_owned());
        let problem = wide.with_design(rows, Design::already_centred(x, wide.constant)).ok()?;
        Some(Box::new(Self { problem, factor }))
    }

    /// The coefficients here that give the scores which these give in the `wide` rows.
    pub(crate) fn reduce(&self, wide: &Rows<'_>, coefficients: &[f64]) -> Vec<f64> {
        let (n_rows, outputs) = (wide.design.n_rows(), wide.outputs);
        let (slopes, intercepts) = coefficients.split_at(coefficients.len() - outputs);
        if slopes.iter().all(|&slope| slope == 0.0) {
            return [&vec![0.0; n_rows * outputs], intercepts].concat();
        }
        let slopes = [slopes, &vec![0.0; outputs]].concat();
        let pass = Pass { outputs, scores: Some(&slopes), sums: false, entries: Entries::Plain };
        let mut scores = vec![Vec::new(); outputs];
        wide.run(pass, 0..wide.weights.len(), &mut |_, by_output| {
            scores.iter_mut().zip(by_output).for_each(|(scores, per_row)| scores.extend(*per_row));
        });
        let solve = |scores: &mut Vec<f64>| {
            self.factor.solve(&mut scores[..n_rows]);
            self.factor.upper().dot(&aview1(&scores[..n_rows]))
        };
        let solved: Vec<_> = scores.iter_mut().map(solve).collect();
        let slopes = (0..n_rows * outputs).map(|j| solved[j % outputs][j / outputs]);
        slopes.chain(intercepts.iter().copied()).collect()
    }

    /// The reverse of [`reduce`](Self::reduce).
    pub(crate) fn expand(&self, wide: &Rows<'_>, coefficients: &[f64]) -> Vec<f64> {
        let (n_rows, outputs) = (wide.design.n_rows(), wide.outputs);
        let (slopes, intercepts) = coefficients.split_at(n_rows * outputs);
        let multipliers_of = |output: usize| {
            let mut multipliers: Vec<f64> =
                slopes[output..].iter().step_by(outputs).copied().collect();
            self.factor.solve_upper(&mut multipliers);
            multipliers.resize(n_rows.next_multiple_of(BLOCK), 0.0);
            multipliers
        };
        let multipliers: Vec<Vec<f64>> = (0..outputs).map(multipliers_of).collect();
        let pass = Pass { outputs, scores: None, sums: true, entries: Entries::Plain };
        let mut expanded = wide.run_in_parallel(pass, &|block, by_output| {
            for (per_row, multipliers) in by_output.iter_mut().zip(&multipliers) {
                per_row.copy_from_slice(&multipliers[block * BLOCK..][..BLOCK]);
            }
        });
        expanded[wide.design.n_columns() * outputs..].copy_from_slice(intercepts);
        expanded
    }
}
