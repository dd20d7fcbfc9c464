//! Second derivatives of the loss: exact, as a Kronecker product, or the diagonal alone.

use fitwright_core::{Result, bail, check_memory};
use fitwright_numeric::Cholesky;
use ndarray::Array2;

use super::curvature::{columns_of, places};
use super::{Entries, Iterate, Problem, Rows};

impl Problem<'_> {
    pub(crate) fn hessian_diagonal(&self, at: &Iterate) -> Result<Vec<f64>> {
        self.source.sum_at(at, self.n_coefficients(), |rows, at| Ok(rows.hessian_diagonal(at)))
    }

    /// The second derivative by each coefficient and by the intercept of its output.
    pub(crate) fn hessian_with_intercepts(&self, at: &Iterate) -> Result<Vec<f64>> {
        self.source.sum_at(at, self.n_coefficients(), |rows, at| {
            Ok(rows.curvature_sums(at, Entries::Plain))
        })
    }

    /// The exact Hessian of these coefficients, which ascend.
    pub(crate) fn hessian(&self, at: &Iterate, set: &[usize]) -> Result<Array2<f64>> {
        self.sum_matrices(at, set.len(), |rows, at| rows.hessian(at, set))
    }

    /// The Hessian of coefficients for the columns of `design · basis`, estimated from one block of
    /// rows in every `step`.
    pub(crate) fn sampled_hessian(
        &self,
        at: &Iterate,
        basis: &Array2<f64>,
        step: usize,
    ) -> Result<Array2<f64>> {
        let size = basis.ncols() * self.outputs;
        self.sum_matrices(at, size, |rows, at| rows.sampled_hessian(at, basis, step))
    }

    /// The Gram matrix of these columns under the classes' mean curvature in each row.
    pub(crate) fn pooled_gram(&self, at: &Iterate, columns: &[usize]) -> Result<Array2<f64>> {
        self.sum_matrices(at, columns.len(), |rows, at| rows.pooled_gram(at, columns))
    }

    /// Each output's total curvature, as a multiple of the mean over the outputs; and that mean.
    pub(crate) fn output_shares(&self, at: &Iterate) -> Result<(Vec<f64>, f64)> {
        let totals =
            self.source.sum_at(at, self.outputs, |rows, at| Ok(rows.total_curvatures(at)))?;
        let mean = totals.iter().sum::<f64>() / self.outputs as f64;
        Ok((totals.iter().map(|total| (total / mean).max(1e-12)).collect(), mean))
    }

    /// The Hessian of these coefficients if every row had the same probabilities: a matrix over
    /// the classes times the [pooled Gram matrix](Self::pooled_gram). It is for several outputs.
    pub(crate) fn kronecker_hessian(&self, at: &Iterate, set: &[usize]) -> Result<Array2<f64>> {
        let columns = columns_of(set, self.outputs);
        let gram = self.pooled_gram(at, &columns)?;
        let (shares, _) = self.output_shares(at)?;
        // With q in proportion to the shares, diag(q) − q qᵀ is scaled to a mean diagonal of 1.
        let q: Vec<f64> = shares.iter().map(|share| share / self.outputs as f64).collect();
        let scale = self.outputs as f64 / q.iter().map(|q| q * (1.0 - q)).sum::<f64>();
        let entries = places(set, &columns, self.outputs);
        let mut hessian = Vec::with_capacity(set.len() * set.len());
        for &(i, k) in &entries {
            let between = |(l, q_l)| scale * q[k] * (f64::from(k == l) - q_l);
            let of_class: Vec<f64> = q.iter().enumerate().map(between).collect();
            let of_column = gram.row(i).to_slice().expect("row-major");
            hessian.extend(entries.iter().map(|&(j, l)| of_class[l] * of_column[j]));
        }
        Ok(Array2::from_shape_vec((set.len(), set.len()), hessian).expect("sized so"))
    }

    /// The sum of a symmetric matrix of this `size` over all rows.
    fn sum_matrices(
        &self,
        at: &Iterate,
        size: usize,
        part: impl Fn(&Rows<'_>, &Iterate) -> Array2<f64>,
    ) -> Result<Array2<f64>> {
        // The solvers keep working copies.
        check_memory::<[f64; 4]>("the work on a Hessian", &[size, size])?;
        let entries = |rows: &Rows<'_>, at: &Iterate| {
            Ok(part(rows, at).into_flat().into_raw_vec_and_offset().0)
        };
        let sums = self.source.sum_at(at, size * size, entries)?;
        Ok(Array2::from_shape_vec((size, size), sums).expect("sized so"))
    }
}

/// Factors a Hessian, raising its diagonal as little as dependent columns need.
pub(crate) fn factor(mut hessian: Array2<f64>) -> Result<Cholesky> {
    let diagonal = hessian.diag().mapv(|entry| if entry > 0.0 { entry } else { 1.0 });
    for damping in [1e-14, 1e-12, 1e-9, 1e-6] {
        hessian.diag_mut().assign(&(&diagonal * (1.0 + damping)));
        if let Some(factor) = Cholesky::new(hessian.clone()) {
            return Ok(factor);
        }
    }
    bail!(Convergence, "the Hessian overflowed; scale the columns down")
}
