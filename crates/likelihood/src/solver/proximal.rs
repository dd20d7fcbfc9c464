//! Proximal Newton and quasi-Newton steps, for penalties with an L1 part.
//!
//! Each step minimises a quadratic model plus the penalty, over a working set: the coefficients
//! that are not zero, and those nearest to leaving zero. A small set gets a Hessian, which BFGS
//! updates until it is recomputed, and the lasso's solver. A large one gets coordinate descent.

use fitwright_core::{Result, bail};
use fitwright_numeric::{Quadratic, add_scaled, dot};
use ndarray::Array2;

use super::Solver;
use super::coordinate;
use super::model::{DIAGONAL_SAFETY_FACTOR, QuadraticModel, SAFETY_FACTOR, Step};
use super::quasi_newton::fix_class_sum;
use super::schedule::{HessianSchedule, MAX_HESSIAN_SIZE};
use crate::problem::{Iterate, Penalty, Problem, Storage, columns_of};

/// The share of the present subgradients that a step from an approximate Hessian may leave.
const INNER_TOLERANCE: f64 = 0.02;
const MAX_SWEEPS: usize = 200;
/// The sweeps between two centrings of the classes, and the coefficients that pay for such a round.
const SWEEPS_PER_ROUND: usize = 2;
const COEFFICIENTS_PER_ROUND: usize = 24;
/// The most sparse columns that all go in the working set.
const MAX_TALL_COLUMNS: usize = 1000;

/// A Hessian over a working set.
struct WorkingHessian {
    set: Vec<usize>,
    entries: Array2<f64>,
    is_fresh_and_exact: bool,
}

pub(super) struct Proximal<'a> {
    problem: &'a Problem<'a>,
    penalty: &'a Penalty,
    solver: Solver,
    schedule: HessianSchedule,
    /// Whether the Hessian is still approximated by a Kronecker product.
    uses_kronecker: bool,
    hessian: Option<WorkingHessian>,
    /// The most that a Hessian may cost on sparse data. It grows with the time spent on coordinate
    /// descent.
    hessian_budget: f64,
}

impl<'a> Proximal<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, penalty: &'a Penalty, solver: Solver) -> Self {
        Self {
            problem,
            penalty,
            solver,
            schedule: HessianSchedule::new(2.0 * problem.shape.pass_cost()),
            uses_kronecker: problem.outputs > 1 && solver != Solver::Newton,
            hessian: None,
            hessian_budget: 2.0 * problem.shape.pass_cost(),
        }
    }

    /// The nonzero and unpenalised coefficients, and the others with the excess of their gradient
    /// over the L1 penalty. An excess above zero violates the optimality conditions.
    fn split_by_support(&self, at: &Iterate) -> (Vec<usize>, Vec<(f64, usize)>) {
        let (mut support, mut zeros) = (Vec::new(), Vec::with_capacity(at.gradient.len()));
        let outputs = self.problem.outputs;
        let squares = &self.problem.squares;
        for column in (0..squares.len()).filter(|&column| squares[column] > 0.0) {
            for j in column * outputs..(column + 1) * outputs {
                if at.coefficients[j] != 0.0 || j >= self.penalty.n_slopes {
                    support.push(j);
                } else {
                    zeros.push((at.gradient[j].abs() - self.penalty.l1, j));
                }
            }
        }
        (support, zeros)
    }

    /// On dense data a working set may double, or grow as far as a few passes pay for.
    fn dense_working_set_size(&self, n_nonzero: usize) -> usize {
        let n_rows = self.problem.shape.n_rows;
        let columns = (6.0 * self.problem.shape.pass_cost() / n_rows as f64).sqrt() as usize;
        let least = (columns * self.problem.outputs).min(n_rows / 4).clamp(32, 640);
        least.max(n_nonzero + n_nonzero.min(100 + n_nonzero / 4))
    }

    /// Whether sparse rows are short, and far outnumber the columns, as with encoded categories.
    fn is_tall(&self) -> bool {
        let size = self.problem.n_coefficients();
        self.problem.outputs == 1
            && size <= MAX_TALL_COLUMNS
            && self.problem.shape.n_rows >= 100 * size
            && self.problem.shape.hessian_cost(size) <= 8.0 * self.problem.shape.pass_cost()
    }

    fn cost(&self, set: &[usize]) -> f64 {
        match self.uses_kronecker {
            true => self.problem.shape.gram_cost(columns_of(set, self.problem.outputs).len()),
            false => self.problem.shape.hessian_cost(set.len()),
        }
    }

    fn build(&mut self, at: &Iterate, set: Vec<usize>) -> Result<()> {
        let problem = self.problem;
        self.hessian = None;
        self.uses_kronecker &= !self.schedule.is_cheap(problem.shape.hessian_cost(set.len()));
        let mut entries = if self.uses_kronecker {
            problem.kronecker_hessian(at, &set)?
        } else {
            problem.hessian(at, &set)?
        };
        if problem.outputs > 1 && problem.constant != 0.0 {
            fix_class_sum(&mut entries, set.len() - problem.outputs, problem.outputs);
        }
        entries.diag_mut().mapv_inplace(|entry| entry * (1.0 + 1e-13));
        self.schedule.record_recompute(self.cost(&set));
        self.hessian =
            Some(WorkingHessian { set, entries, is_fresh_and_exact: !self.uses_kronecker });
        Ok(())
    }

    /// Whether the present Hessian should serve for this step too.
    fn keeps_hessian(&mut self, needed: &[usize]) -> bool {
        let Some(WorkingHessian { set, .. }) = &self.hessian else { return false };
        let exact_cost = self.problem.shape.hessian_cost(needed.len());
        if self.uses_kronecker && self.schedule.should_upgrade(exact_cost) {
            self.uses_kronecker = false;
            return false;
        }
        self.solver != Solver::Newton
            && (self.uses_kronecker || !self.schedule.should_recompute(self.cost(set), true))
            && needed.iter().all(|j| set.binary_search(j).is_ok())
    }

    /// Minimises the model on the working set. A gap within `target` is solved for exactly.
    fn solve(&self, at: &Iterate, target: f64) -> Step {
        let WorkingHessian { set, entries, is_fresh_and_exact } =
            self.hessian.as_ref().expect("built first");
        let start: Vec<f64> = set.iter().map(|&j| at.coefficients[j]).collect();
        let products = times(entries, &start).into_iter().zip(set);
        let linear: Vec<f64> = products.map(|(excess, &j)| excess - at.gradient[j]).collect();
        let (l1, l2): (Vec<f64>, Vec<f64>) = set.iter().map(|&j| self.penalty.on(j)).unzip();
        let penalty = fitwright_numeric::Penalty { l1: &l1, l2: &l2, positive: false };
        let scales: Vec<f64> =
            entries.diag().iter().zip(&l2).map(|(h, l2)| (h + l2).sqrt()).collect();
        let subgradients = set.iter().zip(&scales).map(|(&j, scale)| {
            self.penalty.subgradient(j, at.coefficients[j], at.gradient[j]).abs() / scale
        });
        let worst = subgradients.filter(|v| v.is_finite()).fold(0.0, f64::max);

        let (mut quadratic, mut end) = (Quadratic::new(entries.view(), &linear), start.clone());
        let mut solve_to = |share: f64| {
            let slack: Vec<f64> = scales.iter().map(|scale| share * worst * scale).collect();
            // With several classes the loss is flat along each column's sum. Sweeps only creep
            // that way, so they alternate with centring for as long as a factorisation would take.
            let n_rounds =
                if self.problem.outputs > 1 { set.len() / COEFFICIENTS_PER_ROUND } else { 0 };
            for _ in 0..n_rounds {
                if quadratic.minimize(&penalty, &slack, &mut end, SWEEPS_PER_ROUND) {
                    break;
                }
                self.centre_classes(set, &mut end);
            }
            quadratic.minimize(&penalty, &slack, &mut end, MAX_SWEEPS);
            let moved: Vec<f64> = end.iter().zip(&start).map(|(end, start)| end - start).collect();
            let (direction, slope) = full_direction(at, self.penalty, set, &end);
            let decrease = (-slope - 0.5 * dot(&moved, &times(entries, &moved))).abs();
            let gap = if *is_fresh_and_exact { decrease } else { SAFETY_FACTOR * decrease };
            Step { direction, slope, gap, exact: *is_fresh_and_exact }
        };
        let step = solve_to(if *is_fresh_and_exact {
            INNER_TOLERANCE * INNER_TOLERANCE
        } else {
            INNER_TOLERANCE
        });
        if step.gap <= target { solve_to(0.0) } else { step }
    }

    /// Centres the `values` of each column that has all its classes in the working `set`.
    fn centre_classes(&self, set: &[usize], mut values: &mut [f64]) {
        let outputs = self.problem.outputs;
        for of_column in set.chunk_by(|a, b| a / outputs == b / outputs) {
            let values = values.split_off_mut(..of_column.len()).expect("one for each");
            if values.len() == outputs && of_column[0] < self.penalty.n_slopes {
                self.penalty.centre_classes(values, outputs, false);
            }
        }
    }

    fn coordinate_step(&mut self, at: &Iterate, set: &[usize]) -> Result<Step> {
        self.hessian = None;
        let Some(rows) = self.problem.in_memory() else {
            let crate::Wording { model, penalise_more, .. } = self.problem.wording;
            bail!(
                Unsupported,
                "over partitions, {model} with an L1 penalty can work on {MAX_HESSIAN_SIZE} \
                 coefficients at a time, but needs {}; {penalise_more}, or set l1_ratio to 0",
                set.len()
            );
        };
        let descent = coordinate::descend(rows, self.penalty, at, set)?;
        self.hessian_budget += descent.cost / 4.0;
        let (direction, slope) = full_direction(at, self.penalty, set, &descent.values);
        // Coordinate descent can stall on correlated columns, but the subgradients then stay large.
        // Those are judged against the penalty, as a duality gap would judge them.
        let subgradients = at.subgradients(self.penalty);
        let slopes = &subgradients[..self.penalty.n_slopes];
        let worst = slopes.iter().fold(0.0, |worst, v| v.abs().max(worst)) / self.penalty.l1;
        let by_l1 = at.objective(self.penalty) * worst * worst / SAFETY_FACTOR;
        let hidden = by_l1.min(dot(slopes, slopes) / (2.0 * self.penalty.l2));
        let gap = hidden.max(2.0 * descent.decrease).min(DIAGONAL_SAFETY_FACTOR * descent.decrease);
        Ok(Step { direction, slope, gap, exact: false })
    }
}

impl QuadraticModel for Proximal<'_> {
    fn propose(&mut self, at: &Iterate, target: f64) -> Result<Step> {
        let (support, mut zeros) = self.split_by_support(at);
        let with = |more: &mut dyn Iterator<Item = &(f64, usize)>| {
            let mut set: Vec<usize> =
                more.map(|&(_, j)| j).chain(support.iter().copied()).collect();
            set.sort_unstable();
            set
        };
        let needed = with(&mut zeros.iter().filter(|(excess, _)| *excess > 0.0));
        let is_too_large = |size: usize| size > MAX_HESSIAN_SIZE;
        // Descent and SAGA find most of the support, so a Hessian needs few coefficients beyond it.
        let tight_size = needed.len() + 16 + needed.len() / 8;
        let shape = &self.problem.shape;
        let (working_set_size, uses_coordinate_descent) = match shape.storage != Storage::Dense {
            // On many rows, a Hessian of all columns costs little more than one of a few.
            true if self.is_tall() => (self.problem.n_coefficients(), false),
            true if !shape.is_partitioned => {
                let working_set_size = tight_size;
                let cost = self.problem.shape.hessian_cost(working_set_size)
                    + (working_set_size as f64).powi(3);
                let is_costly = cost > self.hessian_budget && !self.schedule.is_cheap(cost);
                (working_set_size, is_too_large(needed.len()) || is_costly)
            }
            _ => {
                let most = if self.solver == Solver::Saga { tight_size } else { usize::MAX };
                let working_set_size = self.dense_working_set_size(support.len()).min(most);
                (working_set_size, is_too_large(needed.len().min(working_set_size)))
            }
        };
        if uses_coordinate_descent {
            return self.coordinate_step(at, &needed);
        }

        let keeps = self.keeps_hessian(&needed);
        if !keeps {
            let n_entering = (working_set_size - support.len()).min(zeros.len());
            if n_entering < zeros.len() {
                let (squares, outputs) = (&self.problem.squares, self.problem.outputs);
                zeros.iter_mut().for_each(|(excess, j)| *excess /= squares[*j / outputs].sqrt());
                zeros.select_nth_unstable_by(n_entering, |a, b| b.0.total_cmp(&a.0));
            }
            self.build(at, with(&mut zeros[..n_entering].iter()))?;
        }
        let mut step = self.solve(at, target);
        if !keeps && needed.len() > working_set_size && step.gap <= target {
            // The working set left some violations out, so its gap is not the whole.
            if is_too_large(needed.len()) {
                return self.coordinate_step(at, &needed);
            }
            self.build(at, needed)?;
            step = self.solve(at, target);
        }
        self.schedule.record_step(step.gap, target);
        Ok(step)
    }

    fn update(&mut self, moved: Vec<f64>, change: Vec<f64>) {
        let Some(WorkingHessian { set, entries, is_fresh_and_exact }) = &mut self.hessian else {
            return;
        };
        *is_fresh_and_exact = false;
        let [moved, change] =
            [moved, change].map(|all| set.iter().map(|&j| all[j]).collect::<Vec<_>>());
        let expected = times(entries, &moved);
        let (seen, assumed) = (dot(&moved, &change), dot(&moved, &expected));
        if !(seen > 1e-6 * assumed && assumed > f64::MIN_POSITIVE) {
            self.hessian = None;
            return;
        }
        let rows = entries.as_slice_mut().expect("row-major").chunks_exact_mut(set.len());
        for (a, row) in rows.enumerate() {
            add_scaled(row, change[a] / seen, &change);
            add_scaled(row, -expected[a] / assumed, &expected);
        }
    }

    fn reset(&mut self, cost: f64) {
        self.hessian = None;
        self.schedule.record_recompute(cost);
    }
}

/// The direction to these values of the set's coefficients, and its first-order change.
fn full_direction(
    at: &Iterate,
    penalty: &Penalty,
    set: &[usize],
    values: &[f64],
) -> (Vec<f64>, f64) {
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
