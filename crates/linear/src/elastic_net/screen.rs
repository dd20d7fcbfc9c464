//! A path on wide data, which reads most columns only now and then.
//!
//! Columns are screened in two stages. The solver moves a small working set of slopes. After each
//! solve, a pool of the likeliest other columns is searched for slopes that should enter. After a
//! batch of penalties, one pass over all columns certifies every fit of the batch and picks the next
//! pool. A fit that fails that check is solved again, so screening never changes the result.

use fitwright_core::{Context, Result};
use fitwright_numeric::dot;
use ndarray::ArrayView1;
use rayon::prelude::*;

use super::gap::certified;
use super::path::Solver;
use super::penalty::UnitPenalty;
use super::working_set::WorkingSet;
use crate::problem::{Columns, Problem};
use crate::solution::{Fits, Solution};

/// Penalties that one pass certifies. The pass costs memory traffic, so they come almost free.
const BATCH: usize = 8;
/// A batch ends once the penalty has fallen to this share, since the pool is stale by then.
const BATCH_RATIO: f64 = 0.6;
/// The same where it begins with a warm start, which need not be exact.
const WARM_BATCH_RATIO: f64 = 0.2;
/// The pool holds this many columns for each nonzero slope, and `POOL_BASE` more.
const POOL_FACTOR: usize = 8;
const POOL_BASE: usize = 500;
/// The fewest columns that may enter at once. Beyond that, the nonzero slopes may double.
const LEAST_ENTERING: usize = 32;
/// A fit is approached through penalties that each fall to no less than this share.
const LARGEST_STEP: f64 = 0.5;
/// The fewest columns whose checks are worth a task.
const SHARED_COLUMNS: usize = 10_000;

/// A fit that is optimal within its pool.
struct PoolFit {
    solution: Solution,
    residuals: Vec<f64>,
    converged: bool,
}

/// What the pass over all columns says of a [`PoolFit`].
enum Verdict {
    /// A column outside the pool should enter.
    Missed,
    WarmStart,
    Final(Result<Solution>),
}

struct Screen<'a> {
    problem: &'a Problem<'a>,
    columns: &'a Columns<'a>,
    weights: &'a UnitPenalty,
    working: WorkingSet<'a>,
    /// In ascending order.
    pool: Vec<usize>,
    /// The descent of each column of the pool at the latest fit.
    descent: Vec<f64>,
}

pub(super) fn fit_path(
    solver: &Solver,
    problem: &Problem<'_>,
    columns: &Columns<'_>,
    weights: &UnitPenalty,
    alphas: &[f64],
    cx: &Context<'_>,
) -> Result<Fits> {
    let working = WorkingSet::new(problem, columns, weights);
    let mut screen =
        Screen { problem, columns, weights, working, pool: Vec::new(), descent: Vec::new() };
    let (mut latest, mut descent) = (Solution::new([], 0.0), columns.times(&columns.y));
    let entries = descent.iter().enumerate().map(|(j, &descent)| weights.entry_alpha(j, descent));
    let schedule = schedule(entries.filter(|alpha| alpha.is_finite()).fold(0.0, f64::max), alphas);
    let (mut fits, mut next, mut stalled) = (Fits::new(), 0, false);
    while next < schedule.len() {
        screen.choose_pool(&latest, &descent, stalled);
        let ratio = if schedule[next].1 { BATCH_RATIO } else { WARM_BATCH_RATIO };
        let within_reach =
            schedule[next..].iter().take(BATCH).take_while(|s| s.0 >= ratio * schedule[next].0);
        let mut pool_fits: Vec<PoolFit> = Vec::new();
        for &stop in within_reach {
            let start = pool_fits.last().map_or(&latest, |pool_fit| &pool_fit.solution);
            pool_fits.push(screen.solve(stop, start.clone(), solver.max_iter, cx)?);
        }
        let residuals: Vec<&[f64]> =
            pool_fits.iter().map(|pool_fit| &pool_fit.residuals[..]).collect();
        let descents = columns.times_each(None, &residuals);
        let verdict = |(k, pool_fit): (usize, &PoolFit)| match schedule[next + k] {
            (_, false) => Verdict::WarmStart,
            (alpha, _) if !pool_fit.converged => Verdict::Final(Err(solver.out_of_sweeps(alpha))),
            (alpha, _) => screen.certify(alpha, pool_fit, descents.column(k)),
        };
        let least = SHARED_COLUMNS.div_ceil(descent.len());
        let verdicts: Vec<Verdict> =
            pool_fits.par_iter().enumerate().with_min_len(least).map(verdict).collect();
        let (mut last, first) = (0, next);
        for (k, verdict) in verdicts.into_iter().enumerate() {
            last = k;
            match verdict {
                Verdict::Missed => break,
                Verdict::WarmStart => {}
                Verdict::Final(fit) => fits.push(fit),
            }
            next += 1;
        }
        (latest, descent) = (pool_fits.swap_remove(last).solution, descents.column(last).to_vec());
        stalled = next == first;
    }
    Ok(fits)
}

/// The penalties to solve at, each with whether it is one of `alphas` or only a warm start.
fn schedule(top: f64, alphas: &[f64]) -> Vec<(f64, bool)> {
    let (mut schedule, mut from) = (Vec::new(), top);
    for &alpha in alphas {
        while from * LARGEST_STEP > alpha.max(1e-6 * top) {
            from *= LARGEST_STEP;
            schedule.push((from, false));
        }
        from = from.min(alpha);
        schedule.push((alpha, true));
    }
    schedule
}

/// Keeps the `count` columns with the highest scores, in ascending order of column.
fn keep_highest(mut scored: Vec<(f64, usize)>, count: usize) -> Vec<usize> {
    if scored.len() > count {
        scored.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        scored.truncate(count);
    }
    let mut columns: Vec<usize> = scored.into_iter().map(|(_, column)| column).collect();
    columns.sort_unstable();
    columns
}

impl Screen<'_> {
    /// Checks a fit against the descents of `all` columns.
    fn certify(&self, alpha: f64, fit: &PoolFit, all: ArrayView1<'_, f64>) -> Verdict {
        let is_missed = |(j, &descent): (usize, &f64)| {
            self.weights.should_enter(alpha, j, descent)
                && self.pool.binary_search(&j).is_err()
                && fit.solution.columns.binary_search(&j).is_err()
        };
        if all.iter().enumerate().any(is_missed) {
            return Verdict::Missed;
        }
        let (solution, squares) = (fit.solution.clone(), dot(&fit.residuals, &fit.residuals));
        Verdict::Final(certified(self.problem, self.weights, alpha, solution, all, squares))
    }

    /// After a batch that `stalled` the pool only grows, so the path always ends.
    fn choose_pool(&mut self, latest: &Solution, descent: &[f64], stalled: bool) {
        let mut scores: Vec<f64> =
            descent.iter().enumerate().map(|(j, &g)| self.weights.entry_alpha(j, g)).collect();
        let kept: &[usize] = if stalled { &self.pool } else { &[] };
        let unpenalised = scores.iter().filter(|score| score.is_infinite()).count();
        kept.iter().chain(&latest.columns).for_each(|&j| scores[j] = f64::INFINITY);
        let size = unpenalised + kept.len() + POOL_BASE + POOL_FACTOR * latest.columns.len();
        self.pool = keep_highest(scores.into_iter().zip(0..).collect(), size);
        self.descent = self.pool.iter().map(|&j| descent[j]).collect();
    }

    /// The zero slopes of the pool that should enter at `alpha` and are not `settled`.
    fn entering(&self, alpha: f64, fit: &Solution, settled: &[usize]) -> Vec<usize> {
        let candidates = self.pool.iter().zip(&self.descent).filter(|&(&j, &descent)| {
            self.weights.should_enter(alpha, j, descent)
                && fit.columns.binary_search(&j).is_err()
                && settled.binary_search(&j).is_err()
        });
        let scored = candidates.map(|(&j, &descent)| (self.weights.entry_alpha(j, descent), j));
        keep_highest(scored.collect(), fit.columns.len().max(LEAST_ENTERING))
    }

    fn solve(
        &mut self,
        (alpha, is_requested): (f64, bool),
        mut fit: Solution,
        max_iter: usize,
        cx: &Context<'_>,
    ) -> Result<PoolFit> {
        let mut entering = self.entering(alpha, &fit, &[]);
        let mut members = fit.columns.clone();
        loop {
            cx.check()?;
            members.extend(entering);
            members.sort_unstable();
            let (slopes, converged) =
                self.working.solve((alpha, is_requested), &members, &fit, max_iter, cx)?;
            fit = self.problem.solution(slopes);
            // The working set may have moved a column that it still held from an earlier pool.
            members.extend(&fit.columns);
            members.sort_unstable();
            members.dedup();
            let residuals = self.columns.residuals(fit.nonzeros());
            self.descent = self
                .columns
                .times_each(Some(&self.pool), &[&residuals])
                .into_raw_vec_and_offset()
                .0;
            entering = self.entering(alpha, &fit, &members);
            if entering.is_empty() || !converged {
                fit.sweeps = Some(std::mem::take(&mut self.working.sweeps));
                return Ok(PoolFit { solution: fit, residuals, converged });
            }
        }
    }
}
