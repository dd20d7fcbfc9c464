//! Newton's method and L-BFGS, for smooth penalties.
//!
//! They are one method here: the two-loop recursion, started from a factored Hessian. If that is
//! exact and fresh the step is Newton's.

use std::collections::VecDeque;

use fitwright_core::Result;
use fitwright_numeric::{Cholesky, add_scaled, dot};
use ndarray::Array2;

use super::Solver;
use super::kronecker::Kronecker;
use super::model::{DIAGONAL_SAFETY_FACTOR, QuadraticModel, SAFETY_FACTOR, Step};
use super::schedule::{HessianSchedule, MAX_HESSIAN_SIZE};
use crate::problem::{Iterate, Penalty, Problem, factor};

/// The steps that L-BFGS remembers.
const MEMORY: usize = 12;

/// The kinds of Hessian, from the cheapest.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
enum HessianKind {
    Diagonal,
    Kronecker,
    Exact,
}

/// A Hessian in the form that applies its inverse.
enum Inverse {
    Diagonal(Vec<f64>),
    Kronecker(Kronecker),
    Exact(Cholesky),
}

/// A step, the change in the gradient that it caused, and their dot product.
struct Pair(Vec<f64>, Vec<f64>, f64);

pub(super) struct QuasiNewton<'a> {
    problem: &'a Problem<'a>,
    penalty: &'a Penalty,
    solver: Solver,
    schedule: HessianSchedule,
    kind: HessianKind,
    inverse: Option<Inverse>,
    pairs: VecDeque<Pair>,
}

impl<'a> QuasiNewton<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, penalty: &'a Penalty, solver: Solver) -> Self {
        let recursion = 100.0 * (MEMORY * problem.n_coefficients()) as f64;
        let schedule = HessianSchedule::new(problem.shape.pass_cost() + recursion);
        let (kind, pairs) = (HessianKind::Diagonal, VecDeque::new());
        Self { problem, penalty, solver, schedule, kind, inverse: None, pairs }
    }

    /// The time to build this kind of Hessian, which is infinite if it is too large.
    fn cost(&self, kind: HessianKind) -> f64 {
        let (width, size) = (self.problem.width(), self.problem.n_coefficients());
        match kind {
            HessianKind::Diagonal => 4.0 * self.problem.shape.pass_cost(),
            HessianKind::Kronecker if width <= MAX_HESSIAN_SIZE && self.problem.outputs > 1 => {
                self.problem.shape.gram_cost(width) + 3.0 * (width as f64).powi(3)
            }
            HessianKind::Exact if size <= MAX_HESSIAN_SIZE => {
                self.problem.shape.hessian_cost(size) + (size as f64).powi(3)
            }
            _ => f64::INFINITY,
        }
    }

    /// The kind of Hessian to build before this step, if any.
    fn kind_to_build(&self) -> Option<HessianKind> {
        if self.solver == Solver::Newton {
            return Some(HessianKind::Exact);
        }
        let is_lbfgs = self.solver == Solver::Lbfgs;
        let is_upgrade = |&kind: &HessianKind| {
            let is_allowed = !is_lbfgs || kind < HessianKind::Exact || self.problem.outputs == 1;
            kind > self.kind
                && is_allowed
                && self.cost(kind).is_finite()
                && self.schedule.should_upgrade(self.cost(kind))
        };
        let is_stale = self.inverse.is_none()
            || (self
                .schedule
                .should_recompute(self.cost(self.kind), self.kind == HessianKind::Exact)
                && (!is_lbfgs || self.pairs.len() >= 3));
        [HessianKind::Exact, HessianKind::Kronecker]
            .into_iter()
            .find(is_upgrade)
            .or(is_stale.then_some(self.kind))
    }

    fn build(&mut self, at: &Iterate, kind: HessianKind) -> Result<()> {
        let (problem, outputs) = (self.problem, self.problem.outputs);
        self.inverse = None;
        self.inverse = Some(match kind {
            HessianKind::Diagonal => {
                let mut diagonal = problem.hessian_diagonal(at)?;
                if problem.n_columns() > problem.shape.n_rows && !self.penalty.is_none() {
                    // Steps stay in the small span of the rows only if columns are scaled alike.
                    let (mut sorted, middle) = (diagonal.clone(), diagonal.len() / 2);
                    let floor = 10.0 * *sorted.select_nth_unstable_by(middle, f64::total_cmp).1;
                    diagonal[..self.penalty.n_slopes]
                        .iter_mut()
                        .for_each(|entry| *entry = entry.max(floor));
                }
                let diagonal = diagonal.into_iter().enumerate();
                let inverse = diagonal.map(|(j, entry)| (entry + self.penalty.on(j).1).recip());
                Inverse::Diagonal(inverse.map(|v| if v.is_finite() { v } else { 0.0 }).collect())
            }
            HessianKind::Kronecker => {
                Inverse::Kronecker(Kronecker::new(problem, self.penalty, at)?)
            }
            HessianKind::Exact => {
                let all: Vec<usize> = (0..problem.n_coefficients()).collect();
                let mut hessian = problem.hessian(at, &all)?;
                all.iter().for_each(|&j| hessian[(j, j)] += self.penalty.on(j).1);
                for first in (0..all.len()).step_by(outputs).filter(|_| outputs > 1) {
                    fix_class_sum(&mut hessian, first, outputs);
                }
                self.pairs.clear();
                Inverse::Exact(factor(hessian)?)
            }
        });
        self.kind = kind;
        self.schedule.record_recompute(self.cost(kind).min(f64::MAX));
        Ok(())
    }

    /// Multiplies by the inverse of the stored Hessian.
    fn precondition(&self, v: &mut [f64]) {
        let outputs = self.problem.outputs;
        match self.inverse.as_ref().expect("`propose` builds one first") {
            Inverse::Diagonal(inverse) => v.iter_mut().zip(inverse).for_each(|(v, by)| *v *= by),
            Inverse::Kronecker(kronecker) => kronecker.solve(v),
            Inverse::Exact(factor) => factor.solve(v),
        }
        self.penalty.centre_classes(v, outputs, true);
    }

    fn step(&self, gradient: &[f64]) -> Step {
        let mut direction: Vec<f64> = gradient.iter().map(|part| -part).collect();
        let mut alphas = Vec::with_capacity(self.pairs.len());
        for Pair(moved, change, product) in self.pairs.iter().rev() {
            alphas.push(dot(moved, &direction) / product);
            add_scaled(&mut direction, -alphas[alphas.len() - 1], change);
        }
        self.precondition(&mut direction);
        if let Some(Pair(_, change, product)) = self.pairs.back() {
            let mut solved = change.clone();
            self.precondition(&mut solved);
            let scale = product / dot(change, &solved);
            direction.iter_mut().for_each(|part| *part *= scale);
        }
        for (Pair(moved, change, product), alpha) in self.pairs.iter().zip(alphas.iter().rev()) {
            let correction = alpha - dot(change, &direction) / product;
            add_scaled(&mut direction, correction, moved);
        }

        let slope = dot(gradient, &direction);
        let (decrease, exact) =
            (slope.abs() / 2.0, self.kind == HessianKind::Exact && self.pairs.is_empty());
        let gap = match self.kind {
            _ if exact => decrease,
            // The penalty's own curvature bounds what correlated columns can hide.
            HessianKind::Diagonal => {
                let slopes = &gradient[..self.penalty.n_slopes];
                let bound = dot(slopes, slopes) / (2.0 * self.penalty.l2);
                (decrease + bound).min(DIAGONAL_SAFETY_FACTOR * decrease)
            }
            _ => SAFETY_FACTOR * decrease,
        };
        Step { direction, slope, gap, exact }
    }
}

impl QuadraticModel for QuasiNewton<'_> {
    fn propose(&mut self, at: &Iterate, target: f64) -> Result<Step> {
        if let Some(kind) = self.kind_to_build() {
            self.build(at, kind)?;
        }
        if let Some(Inverse::Kronecker(kronecker)) = &mut self.inverse {
            kronecker.update_subspace(self.problem, self.penalty, at)?;
        }
        let gradient = at.subgradients(self.penalty);
        let mut step = self.step(&gradient);
        // Only a fresh Hessian shows a step that is going to infinity at its true length.
        if self.penalty.is_none() && step.gap <= target && !step.exact {
            let fits = self.cost(HessianKind::Exact).is_finite();
            self.pairs.clear();
            self.build(at, if fits { HessianKind::Exact } else { HessianKind::Diagonal })?;
            step = self.step(&gradient);
        }
        self.schedule.record_step(step.gap, target);
        Ok(step)
    }

    fn update(&mut self, moved: Vec<f64>, mut change: Vec<f64>) {
        let n_slopes = self.penalty.n_slopes;
        add_scaled(&mut change[..n_slopes], self.penalty.l2, &moved[..n_slopes]);
        let product = dot(&moved, &change);
        if product <= f64::MIN_POSITIVE {
            // The loss is not convex along this step, or rounding makes it seem so.
            return self.reset(0.0);
        }
        if self.pairs.len() == MEMORY {
            self.pairs.pop_front();
        }
        self.pairs.push_back(Pair(moved, change, product));
    }

    fn reset(&mut self, cost: f64) {
        self.inverse = None;
        self.pairs.clear();
        self.schedule.record_recompute(cost);
    }
}

/// Adds curvature to the sum of one column's coefficients, on which the loss does not depend.
/// The gradient has no part along it, so the step is the same.
pub(super) fn fix_class_sum(hessian: &mut Array2<f64>, first: usize, outputs: usize) {
    let mut block = hessian.slice_mut(ndarray::s![first..first + outputs, first..first + outputs]);
    let largest = block.diag().fold(0.0, |largest, entry| entry.max(largest));
    block += largest / outputs as f64;
}
