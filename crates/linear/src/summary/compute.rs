//! From a fit and its rows to the numbers of a [`Summary`].

use fitwright_core::{Context, Result, bail, ensure};
use fitwright_numeric::{CoefficientTable, Reference, chi_squared_test, f_test};
use ndarray::Array2;

use super::covariance::{Covariance, Residuals};
use super::design::Design;
use super::working::Working;
use super::{JointTest, StandardErrors, Summary};
use crate::least_squares::{
    Basis, EIGHT_DIGIT_CONDITION, LeastSquares, TWELVE_DIGIT_CONDITION, residual_squares,
};
use crate::problem::Problem;
use crate::solution::Solution;

/// Up to this many multiplications, a QR factorisation of the rows takes a fraction of a second.
const CHEAP_FACTORISATION: f64 = 1e9;

/// The basis of the working problem, and its solution, which is one step beyond the model's.
fn solve(problem: &Problem<'_>, cx: &Context<'_>) -> Result<(Basis, Solution)> {
    let work = problem.stats.n_rows as f64 * (problem.n_columns() as f64).powi(2);
    let (limit, trusted) = if work <= CHEAP_FACTORISATION {
        (TWELVE_DIGIT_CONDITION, 0.0)
    } else {
        (EIGHT_DIGIT_CONDITION, TWELVE_DIGIT_CONDITION)
    };
    let solver = LeastSquares::new(problem, cx);
    let basis = solver.basis(0.0, limit)?;
    let fit = solver.solve_on(&basis, 0.0, trusted)?;
    Ok((basis, fit))
}

pub(super) fn summarise(
    design: &Design<'_>,
    errors: StandardErrors,
    cx: &Context<'_>,
) -> Result<(Summary, Covariance)> {
    let mut working = Working::new(design);
    // Rows whose predictions go to a limit determine nothing. Without them, the coefficients that
    // go to infinity are exactly those that the other rows leave undetermined.
    let (mut at_limit, mut full_rank) = (Vec::new(), None);
    loop {
        let problem = working.problem(design, cx)?;
        let (basis, fit) = solve(&problem, cx)?;
        let changes = working.changes(design, &fit.dense(design.slopes.len()), fit.intercept);
        let diverging = working.diverging_rows(design, &changes);
        let rank = *full_rank.get_or_insert(basis.columns().len());
        if diverging.is_empty() {
            let solved =
                Solved { design, working: &working, problem: &problem, basis: &basis, fit: &fit };
            return solved.summary(errors, rank, &at_limit, &changes);
        }
        at_limit.extend(&diverging);
        ensure!(
            at_limit.len() < design.present().count(),
            Undefined,
            "every row is predicted exactly, so no estimate exists"
        );
        drop(problem);
        diverging.into_iter().for_each(|row| working.weights[row] = 0.0);
    }
}

struct Solved<'a> {
    design: &'a Design<'a>,
    working: &'a Working,
    problem: &'a Problem<'a>,
    basis: &'a Basis,
    fit: &'a Solution,
}

impl Solved<'_> {
    /// `rank` counts the slopes that go to infinity too, as they use degrees of freedom.
    fn summary(
        &self,
        errors: StandardErrors,
        rank: usize,
        at_limit: &[usize],
        changes: &[f64],
    ) -> Result<(Summary, Covariance)> {
        let Self { design, working, problem, basis, fit } = *self;
        let (family, link) = (design.family, design.link);
        let (n_fitted, weight) = (rank + usize::from(design.has_intercept), design.sum(|_| 1.0));
        let residual_df = weight - n_fitted as f64;
        if !family.has_unit_dispersion() || errors != StandardErrors::Classical {
            check_degrees_of_freedom(design.present().count(), weight, n_fitted)?;
        }
        let pearson = residual_squares(problem, &problem.subset.expect("made from rows"), fit);
        let dispersion = if family.has_unit_dispersion() { 1.0 } else { pearson / residual_df };
        self.check_is_optimum(changes, dispersion)?;

        let (covariance, n_clusters) =
            self.covariance(errors, dispersion, (weight, residual_df))?;
        let reference = match n_clusters {
            _ if family.has_unit_dispersion() => Reference::Normal,
            Some(count) => Reference::StudentT(count as f64 - 1.0),
            None => Reference::StudentT(residual_df),
        };
        let (known, is_intercept_known) = basis.identified(problem);
        let error = |known: bool, variance: f64| if known { variance.sqrt() } else { f64::NAN };
        let (schema, mut lines) = (design.x.schema(), Vec::new());
        if design.has_intercept {
            let variance =
                covariance.fitted_variances(Array2::zeros((1, schema.n_columns())).view())[0];
            lines.push((
                "intercept".to_owned(),
                design.intercept,
                error(is_intercept_known, variance),
            ));
        }
        for (j, &variance) in covariance.slope_variances().iter().enumerate() {
            lines.push((schema.name(j).into_owned(), design.slopes[j], error(known[j], variance)));
        }
        let test_of = |(name, columns): &(String, Vec<usize>)| {
            let columns: Vec<usize> = columns.iter().copied().filter(|&j| known[j]).collect();
            let wald =
                (!columns.is_empty()).then(|| covariance.wald_of(&columns, &design.slopes))?;
            Some(joint_test(name, wald, columns.len(), reference))
        };
        let score = |row: usize| working.scores[row] + design.offsets[row];
        let (deviance, null_deviance) = match design.is_least_squares() {
            true => (pearson, problem.target_squares()),
            false => (
                2.0 * design.sum(|row| family.at(link, design.y[row], score(row)).loss).max(0.0),
                design.null_deviance()?,
            ),
        };
        let summary = Summary {
            table: CoefficientTable::new(lines, reference, 0.95)?,
            joint_tests: design.terms.iter().filter_map(test_of).collect(),
            overall: joint_test(
                "",
                covariance.wald_of_all(basis),
                basis.columns().len(),
                reference,
            ),
            log_likelihood: super::likelihood::log_likelihood(design, deviance, dispersion),
            classes: None,
            has_intercept: design.has_intercept,
            family,
            link,
            errors,
            n_clusters,
            n_diverging: at_limit.len(),
            diverging_levels: design.levels_within(at_limit)?,
            rank,
            weight,
            residual_df,
            pearson,
            dispersion,
            deviance,
            null_deviance,
        };
        Ok((summary, covariance))
    }

    /// Refuses rows on which one more step would move the estimates by a good part of an error.
    fn check_is_optimum(&self, changes: &[f64], dispersion: f64) -> Result<()> {
        let rows = || self.design.present().map(|row| (self.working.weights[row], row));
        let moved: f64 = rows().map(|(weight, row)| weight * changes[row].powi(2)).sum();
        let size: f64 = rows().map(|(weight, row)| weight * self.working.scores[row].powi(2)).sum();
        ensure!(
            moved <= 0.01 * dispersion + 1e-14 * size,
            Undefined,
            "standard errors hold only at the best fit of these rows, and this model is not that; \
             was it fitted on other rows?"
        );
        Ok(())
    }

    /// The covariance of this kind, and the number of clusters if it has any.
    fn covariance(
        &self,
        errors: StandardErrors,
        dispersion: f64,
        (weight, residual_df): (f64, f64),
    ) -> Result<(Covariance, Option<usize>)> {
        let Self { design, working, problem, basis, fit } = *self;
        let of =
            Residuals { problem, subset: problem.subset.as_ref().expect("made from rows"), fit };
        let (classical, mut n_clusters) = (Covariance::classical(problem, basis, dispersion), None);
        let sandwich = match errors {
            StandardErrors::Classical => return Ok((classical, None)),
            StandardErrors::Hc0 => classical.robust(of, &design.weights, (1.0, 0))?,
            StandardErrors::Hc1 => {
                classical.robust(of, &design.weights, (weight / residual_df, 0))?
            }
            StandardErrors::Hc2 => classical.robust(of, &design.weights, (1.0, 1))?,
            StandardErrors::Hc3 => classical.robust(of, &design.weights, (1.0, 2))?,
            StandardErrors::Cluster => {
                let Some(ids) = design.clusters else {
                    bail!(
                        Setting("errors"),
                        "clustered standard errors need groups, but the rows have none"
                    )
                };
                let mut rows = of.subset.present(0..ids.len());
                rows.sort_by_key(|&row| ids[row]);
                let clusters: Vec<&[usize]> = rows.chunk_by(|&a, &b| ids[a] == ids[b]).collect();
                let count = *n_clusters.insert(clusters.len()) as f64;
                ensure!(count > 1.0, Undefined, "clustered standard errors need at least 2 groups");
                classical.clustered(
                    of,
                    &clusters,
                    count / (count - 1.0) * (weight - 1.0) / residual_df,
                )
            }
        };
        match working.observed_shares(design) {
            Some(shares) => Ok((sandwich.with_observed_bread(of, &shares)?, n_clusters)),
            None => Ok((sandwich, n_clusters)),
        }
    }
}

fn check_degrees_of_freedom(n_rows: usize, weight: f64, n_fitted: usize) -> Result<()> {
    ensure!(
        n_rows > n_fitted,
        Undefined,
        "standard errors need more rows than the {n_fitted} fitted coefficients, but there are {n_rows}"
    );
    ensure!(
        weight > n_fitted as f64,
        Undefined,
        "weights count as copies of rows, and their sum {weight} does not exceed the {n_fitted} \
         fitted coefficients; scale them to sum to the number of rows"
    );
    Ok(())
}

/// The test of `df` coefficients that have this Wald statistic: χ² where single ones have z, and F
/// where they have t.
fn joint_test(name: &str, wald: f64, df: usize, reference: Reference) -> JointTest {
    let (statistic, p_value) = match reference {
        Reference::Normal => (wald, chi_squared_test(wald, df)),
        Reference::StudentT(residual_df) => {
            (wald / df as f64, f_test(wald / df as f64, df as f64, residual_df))
        }
    };
    JointTest { name: name.to_owned(), df, statistic, p_value }
}
