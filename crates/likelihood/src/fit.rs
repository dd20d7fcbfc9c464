//! Fitting a problem, and reading its optimum in the user's units.

use fitwright_core::{Context, ErrorKind, Result};
use fitwright_numeric::dot;

use crate::solver::minimize;
use crate::{Convergence, Divergence, Options, Problem};

/// Where a fit ended. [`Problem::coefficients`] reads it.
#[derive(Debug, Clone)]
pub struct Optimum {
    /// The coefficients of the centred design.
    pub(crate) coefficients: Vec<f64>,
    /// How near to the minimum it is.
    pub convergence: Convergence,
    /// What goes to infinity, if the objective has no minimum. The rest has converged.
    pub divergence: Option<Divergence>,
}

impl Problem<'_> {
    /// Minimises the summed loss plus `strength` times the elastic-net penalty. `start` is another
    /// fit of this problem.
    pub fn fit(
        &self,
        strength: f64,
        l1_ratio: f64,
        start: Option<&Optimum>,
        options: &Options,
        cx: &Context<'_>,
    ) -> Result<Optimum> {
        let start = start.map_or_else(|| self.initial_coefficients(), |s| s.coefficients.clone());
        Ok(minimize(self, &self.penalty(strength, l1_ratio), start, options, cx)?.optimum())
    }

    /// The outcome of `fit` at each penalty in turn, which starts from the latest optimum.
    ///
    /// # Errors
    /// If it is cancelled. Over partitions, also on any error that the other workers may not share.
    pub fn along_path<R>(
        &self,
        penalties: &[f64],
        mut fit: impl FnMut(f64, &mut Option<Optimum>) -> Result<R>,
        cx: &Context<'_>,
    ) -> Result<Vec<Result<R>>> {
        let mut latest = None;
        let is_shared = |kind| matches!(kind, ErrorKind::Convergence | ErrorKind::Unsupported);
        let outcome = |&penalty: &f64| match fit(penalty, &mut latest) {
            Err(error) if self.shape.is_partitioned && !is_shared(error.kind()) => Err(error),
            outcome => cx.check().map(|()| outcome),
        };
        penalties.iter().map(outcome).collect()
    }

    /// The slopes and the intercept of one output, for the columns as the user gave them.
    pub fn coefficients(&self, optimum: &Optimum, output: usize) -> (Vec<f64>, f64) {
        // Adding zero turns −0 into 0.
        let of_output = optimum.coefficients[output..].iter().step_by(self.outputs);
        let mut slopes: Vec<f64> = of_output.map(|value| value + 0.0).collect();
        let at_origin = slopes.pop().expect("the intercept comes last");
        let intercept = at_origin - dot(&slopes, &self.origin);
        (slopes, intercept)
    }

    /// The optimum among the coefficients whose slopes are all zero.
    pub(crate) fn null_coefficients(&self) -> Result<Vec<f64>> {
        let mut coefficients = self.initial_coefficients();
        if self.targets.has_offsets {
            let options = Options { tol: 1e-14, ..Options::default() };
            let null = self.without_columns()?.fit(0.0, 0.0, None, &options, &Context::new())?;
            coefficients[self.n_columns()..].copy_from_slice(&null.coefficients);
        }
        Ok(coefficients)
    }

    /// Coefficients of zero that were never fitted, to make a model's outline from.
    pub fn placeholder(&self) -> Optimum {
        let convergence = Convergence { objective: 0.0, gap: 0.0, iterations: 0, converged: false };
        Optimum { coefficients: vec![0.0; self.n_coefficients()], convergence, divergence: None }
    }
}
