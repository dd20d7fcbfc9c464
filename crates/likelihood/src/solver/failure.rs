//! The errors of a fit that finds no optimum.

use fitwright_core::{Error, ErrorKind};

use super::{Options, Solver};
use crate::problem::{Divergence, MAX_SCORE_CHANGE, Problem};

/// The words that errors use, which differ between estimators.
#[derive(Debug, Clone, Copy)]
pub struct Wording {
    /// What is being fitted: `logistic regression`.
    pub model: &'static str,
    /// What its scores are: `log odds`.
    pub score: &'static str,
    /// How to strengthen its penalty: `lower c`.
    pub penalise_more: &'static str,
}

/// The error of a fit that ran out of iterations or, if `is_stuck`, could go no further.
pub(super) fn not_converged(
    problem: &Problem<'_>,
    options: &Options,
    iterations: usize,
    is_stuck: bool,
    gap: f64,
) -> Error {
    let (Wording { model, score, penalise_more }, tol) = (problem.wording, options.tol);
    if let Some(outlier) =
        problem.describe_outlier().filter(|_| is_stuck || options.max_iter.is_none())
    {
        let message = format!(
            "{model} cannot reach the optimum in double precision, because {outlier}; if such \
             values stand for missing ones, mark and impute them, and otherwise clip or transform \
             them"
        );
        return Error::new(ErrorKind::Convergence, message);
    }
    let (reason, limits) = if gap <= tol {
        let reason = format!(
            "little is left to gain, but a step still changes some {score} by over \
             {MAX_SCORE_CHANGE}, as when an outcome is rare or nearly separable"
        );
        (reason, "max_iter")
    } else {
        (format!("its gap is {gap:.1e} and tol is {tol:e}"), "max_iter or tol")
    };
    let remedy = match options.solver {
        _ if is_stuck
            && !problem.distribution.has_unitless_scores()
            && problem.distribution.uses_fisher_scoring() =>
        {
            "the best fit may need a mean that the family does not allow: use its default link"
                .to_owned()
        }
        _ if is_stuck => format!(
            "rounding stops it there: raise tol, {penalise_more} or drop columns that nearly \
             repeat others"
        ),
        Solver::Auto => format!("raise {limits}, or {penalise_more}"),
        _ => format!("use Solver::Auto, raise {limits}, or {penalise_more}"),
    };
    let message =
        format!("{model} did not converge in {iterations} iterations: {reason}; {remedy}");
    Error::new(ErrorKind::Convergence, message)
}

pub(super) fn separable(detail: Option<String>) -> Error {
    let message = "the classes are separable, in all rows or in some, so without a penalty the \
                   coefficients grow without limit; add a penalty with a finite c, such as 1";
    Error::new(ErrorKind::Convergence, [message, &detail.unwrap_or_default()].concat())
}

impl Problem<'_> {
    /// The error of a logistic regression that diverged, with the columns at fault.
    pub fn separation_error(&self, divergence: &Divergence) -> Error {
        let mut detail = String::new();
        if (1..=5).contains(&divergence.columns.len()) {
            let names = divergence.columns.iter().map(|&column| self.schema.describe(column));
            detail = format!(
                "; there is no estimate for {}, and a binomial GLM gives those of the others",
                names.collect::<Vec<_>>().join(", ")
            );
        }
        detail.extend(
            self.describe_outlier().map(|o| format!("; or they only seem so, because {o}")),
        );
        separable(Some(detail))
    }
}
