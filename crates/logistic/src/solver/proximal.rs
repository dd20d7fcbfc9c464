//! Proximal Newton and quasi-Newton steps, for penalties with an L1 part.
//!
//! Each step minimises a quadratic model plus the penalty, over a working set: the coefficients
//! that are not zero, and those nearest to leaving zero. A small set gets a matrix, kept up to
//! date by BFGS between purchases, and the lasso's solver. A large one gets coordinate descent.

use fitwright_core::Result;
use fitwright_numeric::{Quadratic, add_scaled, dot};
use ndarray::Array2;

use super::coordinate;
use super::quasi_newton::pin_sum;
use super::schedule::{LARGEST_MATRIX, Schedule};
use super::{CAUTION, Curvature, Solver, Step, UTMOST_CAUTION};
use crate::problem::{Penalty, Point, Problem};

/// The share of the present violations that a step from an approximate Hessian may leave.
const SLACK: f64 = 0.02;
const MAX_SWEEPS: usize = 200;

/// A Hessian over a working set.
struct Matrix {
    set: Vec<usize>,
    cells: Array2<f64>,
    is_fresh_and_exact: bool,
}

pub(super) struct Proximal<'a> {
    problem: &'a Problem<'a>,
    penalty: &'a Penalty,
    is_newton: bool,
    schedule: Schedule,
    /// Whether the classes are still pooled in the Hessian.
    pools: bool,
    matrix: Option<Matrix>,
    /// The most that a matrix may cost on sparse data. It grows as coordinate descent drags on.
    matrix_budget: f64,
}

impl<'a> Proximal<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, penalty: &'a Penalty, solver: Solver) -> Self {
        let is_newton = solver == Solver::Newton;
        Self {
            problem,
            penalty,
            is_newton,
            schedule: Schedule::new(2.0 * problem.pass_cost()),
            pools: problem.outputs > 1 && !is_newton,
            matrix: None,
            matrix_budget: 2.0 * problem.pass_cost(),
        }
    }

    /// The coefficients that are free to move, and the others with how strongly each is pulled
    /// off zero. A pull above zero is a violation.
    fn sort_out(&self, at: &Point) -> (Vec<usize>, Vec<(f64, usize)>) {
        let (mut free, mut zeros) = (Vec::new(), Vec::with_capacity(at.gradient.len()));
        let outputs = self.problem.outputs;
        let squares = &self.problem.squares;
        for column in (0..squares.len()).filter(|&column| squares[column] > 0.0) {
            for j in column * outputs..(column + 1) * outputs {
                if at.coefficients[j] != 0.0 || j >= self.penalty.n_slopes {
                    free.push(j);
                } else {
                    zeros.push((at.gradient[j].abs() - self.penalty.l1, j));
                }
            }
        }
        (free, zeros)
    }

    /// On dense data a working set has room to double, and for as many more as cost a few passes.
    fn room(&self, n_free: usize) -> usize {
        let n_rows = self.problem.design.n_rows();
        let columns = (6.0 * self.problem.pass_cost() / n_rows as f64).sqrt() as usize;
        let least = (columns * self.problem.outputs).min(n_rows / 4).clamp(32, 640);
        least.max(n_free + n_free.min(100 + n_free / 4))
    }

    fn cost(&self, set: &[usize]) -> f64 {
        match self.pools {
            true => self.problem.gram_cost(self.problem.columns_of(set).len()),
            false => self.problem.hessian_cost(set.len()),
        }
    }

    fn build(&mut self, at: &Point, set: Vec<usize>) -> Result<()> {
        let problem = self.problem;
        self.matrix = None;
        self.pools &= !self.schedule.is_cheap(problem.hessian_cost(set.len()));
        let mut cells = if self.pools {
            problem.pooled_hessian(at, &set)
        } else {
            problem.hessian(at, &set)?
        };
        if problem.outputs > 1 && problem.design.constant != 0.0 {
            pin_sum(&mut cells, set.len() - problem.outputs, problem.outputs);
        }
        cells.diag_mut().mapv_inplace(|cell| cell * (1.0 + 1e-13));
        self.schedule.buy(self.cost(&set));
        self.matrix = Some(Matrix { set, cells, is_fresh_and_exact: !self.pools });
        Ok(())
    }

    /// Whether the matrix in hand should serve for this step too.
    fn keeps_matrix(&mut self, needed: &[usize]) -> bool {
        let Some(Matrix { set, .. }) = &self.matrix else { return false };
        let exact_cost = self.problem.hessian_cost(needed.len());
        if self.pools && self.schedule.upgrades(exact_cost) {
            self.pools = false;
            return false;
        }
        !self.is_newton
            && (self.pools || !self.schedule.renews(self.cost(set), true))
            && needed.iter().all(|j| set.binary_search(j).is_ok())
    }

    /// Minimises the model on the matrix's set. A gain within `target` is solved for exactly.
    fn solve(&self, at: &Point, target: f64) -> Step {
        let Matrix { set, cells, is_fresh_and_exact } = self.matrix.as_ref().expect("built first");
        let start: Vec<f64> = set.iter().map(|&j| at.coefficients[j]).collect();
        let pulled = times(cells, &start).into_iter().zip(set);
        let linear: Vec<f64> = pulled.map(|(pull, &j)| pull - at.gradient[j]).collect();
        let (l1, l2): (Vec<f64>, Vec<f64>) = set.iter().map(|&j| self.penalty.on(j)).unzip();
        let penalty = fitwright_numeric::Penalty { l1: &l1, l2: &l2, positive: false };
        let scales: Vec<f64> =
            cells.diag().iter().zip(&l2).map(|(h, l2)| (h + l2).sqrt()).collect();
        let violations = set.iter().zip(&scales).map(|(&j, scale)| {
            self.penalty.violation(j, at.coefficients[j], at.gradient[j]).abs() / scale
        });
        let worst = violations.filter(|v| v.is_finite()).fold(0.0, f64::max);

        let (mut quadratic, mut end) = (Quadratic::new(cells.view(), &linear), start.clone());
        let mut solve_to = |share: f64| {
            let slack: Vec<f64> = scales.iter().map(|scale| share * worst * scale).collect();
            quadratic.minimize(&penalty, &slack, &mut end, MAX_SWEEPS);
            let moved: Vec<f64> = end.iter().zip(&start).map(|(end, start)| end - start).collect();
            let (direction, slope) = spread(at, self.penalty, set, &end);
            let decrease = (-slope - 0.5 * dot(&moved, &times(cells, &moved))).abs();
            let gain = if *is_fresh_and_exact { decrease } else { CAUTION * decrease };
            Step { direction, slope, gain, exact: *is_fresh_and_exact }
        };
        let step = solve_to(if *is_fresh_and_exact { SLACK * SLACK } else { SLACK });
        if step.gain <= target { solve_to(0.0) } else { step }
    }

    fn descend(&mut self, at: &Point, set: &[usize]) -> Result<Step> {
        self.matrix = None;
        let descent = coordinate::descend(self.problem, self.penalty, at, set)?;
        self.matrix_budget += descent.cost / 4.0;
        let (direction, slope) = spread(at, self.penalty, set, &descent.values);
        // Correlated columns can hide a gain from coordinate descent, but not the violations that
        // go with it. Those are judged against the penalty, as a duality gap would judge them.
        let violations = at.violations(self.penalty);
        let slopes = &violations[..self.penalty.n_slopes];
        let worst = slopes.iter().fold(0.0, |worst, v| v.abs().max(worst)) / self.penalty.l1;
        let by_l1 = at.objective(self.penalty) * worst * worst / CAUTION;
        let hidden = by_l1.min(dot(slopes, slopes) / (2.0 * self.penalty.l2));
        let gain = hidden.max(2.0 * descent.decrease).min(UTMOST_CAUTION * descent.decrease);
        Ok(Step { direction, slope, gain, exact: false })
    }
}

impl Curvature for Proximal<'_> {
    fn propose(&mut self, at: &Point, target: f64) -> Result<Step> {
        let (free, mut zeros) = self.sort_out(at);
        let with = |more: &mut dyn Iterator<Item = &(f64, usize)>| {
            let mut set: Vec<usize> = more.map(|&(_, j)| j).chain(free.iter().copied()).collect();
            set.sort_unstable();
            set
        };
        let needed = with(&mut zeros.iter().filter(|(pull, _)| *pull > 0.0));
        let is_too_large = |size: usize| size > LARGEST_MATRIX;
        let (room, descends) = match self.problem.design.sparse() {
            Some(_) => {
                // Descent finds most of the support, so a matrix needs little room beyond it.
                let room = needed.len() + 16 + needed.len() / 8;
                let cost = self.problem.hessian_cost(room) + (room as f64).powi(3);
                let is_dear = cost > self.matrix_budget && !self.schedule.is_cheap(cost);
                (room, is_too_large(needed.len()) || is_dear)
            }
            None => {
                let room = self.room(free.len());
                (room, is_too_large(needed.len().min(room)))
            }
        };
        if descends {
            return self.descend(at, &needed);
        }

        let keeps = self.keeps_matrix(&needed);
        if !keeps {
            let newcomers = (room - free.len()).min(zeros.len());
            if newcomers < zeros.len() {
                let (squares, outputs) = (&self.problem.squares, self.problem.outputs);
                zeros.iter_mut().for_each(|(pull, j)| *pull /= squares[*j / outputs].sqrt());
                zeros.select_nth_unstable_by(newcomers, |a, b| b.0.total_cmp(&a.0));
            }
            self.build(at, with(&mut zeros[..newcomers].iter()))?;
        }
        let mut step = self.solve(at, target);
        if !keeps && needed.len() > room && step.gain <= target {
            // The set left some violations out, so its gain is not the whole.
            if is_too_large(needed.len()) {
                return self.descend(at, &needed);
            }
            self.build(at, needed)?;
            step = self.solve(at, target);
        }
        self.schedule.record(step.gain, target);
        Ok(step)
    }

    fn learn(&mut self, moved: Vec<f64>, change: Vec<f64>) {
        let Some(Matrix { set, cells, is_fresh_and_exact }) = &mut self.matrix else { return };
        *is_fresh_and_exact = false;
        let [moved, change] =
            [moved, change].map(|all| set.iter().map(|&j| all[j]).collect::<Vec<_>>());
        let expected = times(cells, &moved);
        let (seen, assumed) = (dot(&moved, &change), dot(&moved, &expected));
        if !(seen > 1e-6 * assumed && assumed > f64::MIN_POSITIVE) {
            self.matrix = None;
            return;
        }
        let rows = cells.as_slice_mut().expect("row-major").chunks_exact_mut(set.len());
        for (a, row) in rows.enumerate() {
            add_scaled(row, change[a] / seen, &change);
            add_scaled(row, -expected[a] / assumed, &expected);
        }
    }

    fn forget(&mut self, cost: f64) {
        self.matrix = None;
        self.schedule.buy(cost);
    }
}

/// The direction to these values of the set's coefficients, and its first-order change.
fn spread(at: &Point, penalty: &Penalty, set: &[usize], values: &[f64]) -> (Vec<f64>, f64) {
    let (mut direction, mut slope) = (vec![0.0; at.coefficients.len()], 0.0);
    for (&j, &value) in set.iter().zip(values) {
        direction[j] = value - at.coefficients[j];
        slope += at.gradient[j] * direction[j] + penalty.change(j, at.coefficients[j], value);
    }
    (direction, slope)
}

fn times(matrix: &Array2<f64>, v: &[f64]) -> Vec<f64> {
    let rows = matrix.as_slice().expect("row-major").chunks_exact(v.len().max(1));
    rows.map(|row| dot(row, v)).collect()
}
