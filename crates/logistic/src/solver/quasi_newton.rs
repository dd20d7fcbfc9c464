//! Newton's method and L-BFGS, for penalties without a kink.
//!
//! They are one method here: the two-loop recursion, started from a factored Hessian. If that is
//! exact and fresh the step is Newton's.

use std::collections::VecDeque;

use fitwright_core::Result;
use fitwright_numeric::{Cholesky, add_scaled, dot};
use ndarray::Array2;

use super::pooled::Pooled;
use super::schedule::{LARGEST_MATRIX, Schedule};
use super::{CAUTION, Curvature, Solver, Step, UTMOST_CAUTION};
use crate::problem::{Penalty, Point, Problem, factor};

/// The steps that L-BFGS remembers.
const MEMORY: usize = 12;

/// The kinds of Hessian, from the cheapest.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Diagonal,
    Pooled,
    Exact,
}

/// A Hessian in the form that applies its inverse.
enum Inverse {
    Diagonal(Vec<f64>),
    Pooled(Pooled),
    Exact(Cholesky),
}

/// A step, the change in the gradient that it caused, and their dot product.
struct Pair(Vec<f64>, Vec<f64>, f64);

pub(super) struct QuasiNewton<'a> {
    problem: &'a Problem<'a>,
    penalty: &'a Penalty,
    solver: Solver,
    schedule: Schedule,
    level: Level,
    inverse: Option<Inverse>,
    pairs: VecDeque<Pair>,
}

impl<'a> QuasiNewton<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, penalty: &'a Penalty, solver: Solver) -> Self {
        let recursion = 100.0 * (MEMORY * problem.n_coefficients()) as f64;
        let schedule = Schedule::new(problem.pass_cost() + recursion);
        let (level, pairs) = (Level::Diagonal, VecDeque::new());
        Self { problem, penalty, solver, schedule, level, inverse: None, pairs }
    }

    /// The time to build a level, which is infinite if it is too large.
    fn cost(&self, level: Level) -> f64 {
        let (width, size) = (self.problem.design.width(), self.problem.n_coefficients());
        match level {
            Level::Diagonal => 4.0 * self.problem.pass_cost(),
            Level::Pooled if width <= LARGEST_MATRIX && self.problem.outputs > 1 => {
                self.problem.gram_cost(width) + 3.0 * (width as f64).powi(3)
            }
            Level::Exact if size <= LARGEST_MATRIX => {
                self.problem.hessian_cost(size) + (size as f64).powi(3)
            }
            _ => f64::INFINITY,
        }
    }

    /// The level to build before this step, if any.
    fn due(&self) -> Option<Level> {
        if self.solver == Solver::Newton {
            return Some(Level::Exact);
        }
        let is_lbfgs = self.solver == Solver::Lbfgs;
        let upgrades = |&level: &Level| {
            let is_allowed = !is_lbfgs || level < Level::Exact || self.problem.outputs == 1;
            level > self.level
                && is_allowed
                && self.cost(level).is_finite()
                && self.schedule.upgrades(self.cost(level))
        };
        let renews = self.inverse.is_none()
            || (self.schedule.renews(self.cost(self.level), self.level == Level::Exact)
                && (!is_lbfgs || self.pairs.len() >= 3));
        [Level::Exact, Level::Pooled].into_iter().find(upgrades).or(renews.then_some(self.level))
    }

    fn build(&mut self, at: &Point, level: Level) -> Result<()> {
        let (problem, outputs) = (self.problem, self.problem.outputs);
        self.inverse = None;
        self.inverse = Some(match level {
            Level::Diagonal => {
                let mut diagonal = problem.hessian_diagonal(at);
                if problem.design.n_columns() > problem.design.n_rows() && !self.penalty.is_none() {
                    // Steps stay in the small span of the rows only if columns are scaled alike.
                    let (mut sorted, middle) = (diagonal.clone(), diagonal.len() / 2);
                    let floor = 10.0 * *sorted.select_nth_unstable_by(middle, f64::total_cmp).1;
                    diagonal[..self.penalty.n_slopes]
                        .iter_mut()
                        .for_each(|cell| *cell = cell.max(floor));
                }
                let diagonal = diagonal.into_iter().enumerate();
                let inverse = diagonal.map(|(j, cell)| (cell + self.penalty.on(j).1).recip());
                Inverse::Diagonal(inverse.map(|v| if v.is_finite() { v } else { 0.0 }).collect())
            }
            Level::Pooled => Inverse::Pooled(Pooled::new(problem, self.penalty, at)?),
            Level::Exact => {
                let all: Vec<usize> = (0..problem.n_coefficients()).collect();
                let mut hessian = problem.hessian(at, &all)?;
                all.iter().for_each(|&j| hessian[(j, j)] += self.penalty.on(j).1);
                for first in (0..all.len()).step_by(outputs).filter(|_| outputs > 1) {
                    pin_sum(&mut hessian, first, outputs);
                }
                self.pairs.clear();
                Inverse::Exact(factor(hessian)?)
            }
        });
        self.level = level;
        self.schedule.buy(self.cost(level).min(f64::MAX));
        Ok(())
    }

    /// Multiplies by the inverse of the stored Hessian.
    fn precondition(&self, v: &mut [f64]) {
        let outputs = self.problem.outputs;
        match self.inverse.as_ref().expect("`propose` builds one first") {
            Inverse::Diagonal(inverse) => v.iter_mut().zip(inverse).for_each(|(v, by)| *v *= by),
            Inverse::Pooled(pooled) => pooled.solve(v),
            Inverse::Exact(factor) => factor.solve(v),
        }
        self.penalty.recentre(v, outputs, true);
    }

    fn step(&self, gradient: &[f64]) -> Step {
        let mut direction: Vec<f64> = gradient.iter().map(|part| -part).collect();
        let mut amounts = Vec::with_capacity(self.pairs.len());
        for Pair(moved, change, product) in self.pairs.iter().rev() {
            amounts.push(dot(moved, &direction) / product);
            add_scaled(&mut direction, -amounts[amounts.len() - 1], change);
        }
        self.precondition(&mut direction);
        if let Some(Pair(_, change, product)) = self.pairs.back() {
            let mut solved = change.clone();
            self.precondition(&mut solved);
            let scale = product / dot(change, &solved);
            direction.iter_mut().for_each(|part| *part *= scale);
        }
        for (Pair(moved, change, product), amount) in self.pairs.iter().zip(amounts.iter().rev()) {
            let correction = amount - dot(change, &direction) / product;
            add_scaled(&mut direction, correction, moved);
        }

        let slope = dot(gradient, &direction);
        let (decrease, exact) =
            (slope.abs() / 2.0, self.level == Level::Exact && self.pairs.is_empty());
        let gain = match self.level {
            _ if exact => decrease,
            // The penalty's own curvature bounds what correlated columns can hide.
            Level::Diagonal => {
                let slopes = &gradient[..self.penalty.n_slopes];
                let bound = dot(slopes, slopes) / (2.0 * self.penalty.l2);
                (decrease + bound).min(UTMOST_CAUTION * decrease)
            }
            _ => CAUTION * decrease,
        };
        Step { direction, slope, gain, exact }
    }
}

impl Curvature for QuasiNewton<'_> {
    fn propose(&mut self, at: &Point, target: f64) -> Result<Step> {
        if let Some(level) = self.due() {
            self.build(at, level)?;
        }
        if let Some(Inverse::Pooled(pooled)) = &mut self.inverse {
            pooled.follow(self.problem, self.penalty, at)?;
        }
        let gradient = at.violations(self.penalty);
        let mut step = self.step(&gradient);
        // Only a fresh Hessian shows a step that is going to infinity at its true length.
        if self.penalty.is_none() && step.gain <= target && !step.exact {
            let fits = self.cost(Level::Exact).is_finite();
            self.pairs.clear();
            self.build(at, if fits { Level::Exact } else { Level::Diagonal })?;
            step = self.step(&gradient);
        }
        self.schedule.record(step.gain, target);
        Ok(step)
    }

    fn learn(&mut self, moved: Vec<f64>, mut change: Vec<f64>) {
        let n_slopes = self.penalty.n_slopes;
        add_scaled(&mut change[..n_slopes], self.penalty.l2, &moved[..n_slopes]);
        let product = dot(&moved, &change);
        if product <= f64::MIN_POSITIVE {
            // Only rounding makes a convex loss curve this way.
            return self.forget(0.0);
        }
        if self.pairs.len() == MEMORY {
            self.pairs.pop_front();
        }
        self.pairs.push_back(Pair(moved, change, product));
    }

    fn forget(&mut self, cost: f64) {
        self.inverse = None;
        self.pairs.clear();
        self.schedule.buy(cost);
    }
}

/// Adds curvature to the sum of one column's coefficients, on which the loss does not depend.
/// The gradient has no part along it, so the step is the same.
pub(super) fn pin_sum(hessian: &mut Array2<f64>, first: usize, outputs: usize) {
    let mut block = hessian.slice_mut(ndarray::s![first..first + outputs, first..first + outputs]);
    let largest = block.diag().fold(0.0, |largest, cell| cell.max(largest));
    block += largest / outputs as f64;
}
