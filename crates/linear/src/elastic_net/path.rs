//! The sequence of penalties, each fit starting from the last.

use fitwright_core::{Context, Error, ErrorKind, Result, bail, ensure};
use fitwright_numeric::Quadratic;
use ndarray::{Array2, aview1, s};

use super::gap::certified;
use super::penalty::UnitPenalty;
use super::screen;
use crate::problem::{Form, Problem};
use crate::solution::Fits;
use crate::solution::Solution;
use crate::{Alphas, ridge};
use fitwright_numeric::penalty_path::Grid;

/// The settings that the lasso and the elastic net share.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Solver {
    pub(super) factors: Option<Vec<f64>>,
    pub(super) positive: bool,
    pub(super) tol: f64,
    pub(super) max_iter: usize,
}

impl Solver {
    pub(super) const DEFAULT: Self =
        Self { factors: None, positive: false, tol: 1e-7, max_iter: 10_000 };

    pub(super) fn check(&self, l1_ratio: f64) -> Result<()> {
        let tol = self.tol;
        ensure!(
            (0.0..=1.0).contains(&l1_ratio),
            Setting("l1_ratio"),
            "l1_ratio must be from 0 to 1, but is {l1_ratio}"
        );
        ensure!(
            tol > 0.0 && tol < 1.0,
            Setting("tol"),
            "tol must lie between 0 and 1, but is {tol}"
        );
        ensure!(self.max_iter > 0, Setting("max_iter"), "max_iter must be at least 1, but is 0");
        let mut factors = self.factors.iter().flatten().enumerate();
        if let Some((j, factor)) =
            factors.find(|(_, factor)| !(0.0..f64::INFINITY).contains(factor))
        {
            bail!(
                Setting("penalty_factors"),
                "penalty_factors must be finite and not negative, but number {j} is {factor}"
            );
        }
        Ok(())
    }

    pub(super) fn grid(
        &self,
        problem: &Problem<'_>,
        l1_ratio: f64,
        alphas: &Alphas,
        cx: &Context<'_>,
    ) -> Result<Grid> {
        problem.check_range()?;
        let alphas = alphas.resolve(|| match l1_ratio {
            0.0 => {
                let (top, eps) = ridge::grid_span(problem);
                Ok((top / problem.stats.weight, eps))
            }
            _ => Ok((self.largest_lasso_alpha(problem, cx)? / l1_ratio, 1e-3)),
        })?;
        Ok(Grid { l1_ratio: Some(l1_ratio), alphas })
    }

    /// The smallest lasso penalty at which every penalised slope is zero.
    fn largest_lasso_alpha(&self, problem: &Problem<'_>, cx: &Context<'_>) -> Result<f64> {
        let weights = UnitPenalty::new(problem, self, 1.0)?;
        let largest = |descent: &dyn Fn(usize) -> f64| {
            let penalised = (0..problem.n_columns()).filter(|&j| weights.l1[j] > 0.0);
            penalised.map(|j| weights.entry_alpha(j, descent(j))).fold(0.0, f64::max)
        };
        let (mut start, mut margin) = (Solution::new([], 0.0), 1.0);
        if weights.l1.contains(&0.0) {
            // By Cauchy and Schwarz, only the unpenalised slopes can move at this penalty.
            let beyond = largest(&|j| {
                2.0 * problem.stats.squares[j].sqrt() * problem.target_squares().sqrt()
            });
            start = self.fit_path(problem, 1.0, &[beyond], cx)?.remove(0)?;
            // That fit is exact only to the tolerance, which could let the first slope in early.
            margin += self.tol;
        }
        let descent = problem.descent(&start);
        Ok(margin * largest(&|j| descent[j]))
    }

    /// The fit at each of these descending penalties.
    pub(super) fn fit_path(
        &self,
        problem: &Problem<'_>,
        l1_ratio: f64,
        alphas: &[f64],
        cx: &Context<'_>,
    ) -> Result<Fits> {
        problem.check_range()?;
        let weights = UnitPenalty::new(problem, self, l1_ratio)?;
        // Where nothing is on absolute values the fit is a ridge, which has a direct solution.
        let is_ridge = |alpha: f64| {
            !self.positive && (alpha == 0.0 || (l1_ratio == 0.0 && self.factors.is_none()))
        };
        let (with_l1, smooth) = alphas.split_at(alphas.partition_point(|&alpha| !is_ridge(alpha)));
        let mut fits = match &problem.form {
            _ if with_l1.is_empty() => Fits::new(),
            Form::Tall(products) => self.fit_tall_path(problem, products, &weights, with_l1, cx)?,
            Form::Wide(columns) => screen::fit_path(self, problem, columns, &weights, with_l1, cx)?,
        };
        if !smooth.is_empty() {
            let summed: Vec<f64> =
                smooth.iter().map(|alpha| alpha * problem.stats.weight).collect();
            fits.extend(ridge::fit_path(problem, &summed, cx)?);
        }
        Ok(fits)
    }

    fn fit_tall_path(
        &self,
        problem: &Problem<'_>,
        products: &Array2<f64>,
        weights: &UnitPenalty,
        alphas: &[f64],
        cx: &Context<'_>,
    ) -> Result<Fits> {
        let p = problem.n_columns();
        let (q, c) = (products.slice(s![..p, ..]), products.slice(s![p, ..p]).to_vec());
        let (mut loss, mut b) = (Quadratic::new(q, &c), vec![0.0; p]);
        let all: Vec<usize> = (0..p).collect();
        let fit = |&alpha: &f64| {
            cx.check()?;
            let scaled = weights.at(alpha, &all);
            if !loss.minimize(&scaled.penalty(), &scaled.slack, &mut b, self.max_iter) {
                return Ok(Err(self.out_of_sweeps(alpha)));
            }
            let (solution, descent) =
                (problem.solution(b.iter().copied().enumerate()), loss.descent());
            let explained: f64 = solution.nonzeros().map(|(j, b)| b * (c[j] + descent[j])).sum();
            let left = (problem.target_squares() - explained).max(0.0);
            let solution = Solution { sweeps: Some(loss.sweeps()), ..solution };
            Ok(certified(problem, weights, alpha, solution, aview1(descent), left))
        };
        alphas.iter().map(fit).collect()
    }

    pub(super) fn out_of_sweeps(&self, alpha: f64) -> Error {
        let sweeps = self.max_iter;
        let remedy = "raise max_iter, tol or alpha";
        let message =
            format!("the fit at alpha {alpha} did not converge in {sweeps} sweeps; {remedy}");
        Error::new(ErrorKind::Convergence, message)
    }
}
