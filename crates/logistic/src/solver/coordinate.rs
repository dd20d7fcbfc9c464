//! Coordinate descent on the exact quadratic model, without its matrix.
//!
//! It keeps the change in every row's scores, so that one coordinate costs one column's cells.
//! This is the inner loop of newGLMNET (Yuan, Ho and Lin, 2012), with any number of classes.
//!
//! Sparse columns are not centred, so each is correlated with the intercept's. A slope therefore
//! moves together with its intercept, as if its column were centred.

use fitwright_core::{Random, Result, check_memory};
use rayon::prelude::*;

use crate::problem::link::{curvature, probability};
use crate::problem::{Penalty, Point, Problem, add, shrink};

/// Descent ends with the first sweep that adds less than this share to the decrease.
const ENOUGH: f64 = 0.02;
/// The same, far from the optimum, where the model is too poor to deserve a close solution.
const ENOUGH_AFAR: f64 = 0.2;
/// A slope at zero whose gradient is within this share of the penalty waits for the next step.
const FIRM: f64 = 0.9;

pub(super) struct Descent {
    /// The new value of each coefficient of the set.
    pub(super) values: Vec<f64>,
    /// How far the model fell.
    pub(super) decrease: f64,
    /// The time taken, in the units of [`Problem::pass_cost`].
    pub(super) cost: f64,
}

type Column<'a> = (&'a [u32], &'a [f64]);

/// The model's second-order term, at the step so far.
enum Rows {
    /// For each row, its weighted curvature, and that times the change in its score.
    Binary { bends: Vec<f64>, pulls: Vec<f64> },
    Multinomial {
        /// For each class and row, the probability and the change in the score.
        by_class: Vec<Vec<[f64; 2]>>,
        /// For each row, its weight and the mean change under its probabilities.
        means: Vec<[f64; 2]>,
    },
}

impl Rows {
    fn new(problem: &Problem<'_>, at: &Point) -> Self {
        let weights = problem.weights().iter();
        if problem.outputs == 1 {
            let of_row = |(row, w)| w * curvature(problem.residual(at, row, 0));
            let pulls = vec![0.0; weights.len()];
            return Self::Binary { bends: weights.enumerate().map(of_row).collect(), pulls };
        }
        let of_class = |k: usize| {
            let p = |row| {
                probability(problem.residual(at, row, k), problem.classes()[row] as usize == k)
            };
            (0..weights.len()).map(|row| [p(row), 0.0]).collect()
        };
        let by_class = (0..problem.outputs).map(of_class).collect();
        Self::Multinomial { by_class, means: weights.map(|&w| [w, 0.0]).collect() }
    }

    /// The second derivative by one coefficient and by the intercept of the `other` output.
    fn cross(&self, column: Column<'_>, output: usize, other: usize) -> f64 {
        match self {
            Self::Binary { bends, .. } => sum_over(column, |row, value| value * bends[row]),
            Self::Multinomial { by_class, means } => sum_over(column, |row, value| {
                let ([p, _], [q, _]) = (by_class[output][row], by_class[other][row]);
                value * means[row][0] * p * (f64::from(output == other) - q)
            }),
        }
    }

    /// The second derivative by one coefficient.
    fn bend(&self, column: Column<'_>, output: usize) -> f64 {
        match self {
            Self::Binary { bends, .. } => sum_over(column, |row, value| value * value * bends[row]),
            Self::Multinomial { by_class, means } => sum_over(column, |row, value| {
                value * value * means[row][0] * curvature(by_class[output][row][0])
            }),
        }
    }

    /// What the slopes' step so far adds to one coefficient's gradient.
    fn pull(&self, column: Column<'_>, output: usize) -> f64 {
        match self {
            Self::Binary { pulls, .. } => sum_over(column, |row, value| value * pulls[row]),
            Self::Multinomial { by_class, means } => {
                let of_class = &by_class[output];
                sum_over(column, |row, value| {
                    let ([p, change], [weight, mean]) = (of_class[row], means[row]);
                    value * weight * p * (change - mean)
                })
            }
        }
    }

    fn shift(&mut self, (rows, values): Column<'_>, output: usize, amount: f64) {
        let cells = rows.iter().zip(values).map(|(&row, value)| (row as usize, amount * value));
        match self {
            Self::Binary { bends, pulls } => {
                let (bends, pulls) = (&bends[..pulls.len()], &mut pulls[..]);
                cells.for_each(|(row, by)| pulls[row] += by * bends[row]);
            }
            Self::Multinomial { by_class, means } => {
                let of_class = &mut by_class[output];
                for (row, by) in cells {
                    of_class[row][1] += by;
                    means[row][1] += by * of_class[row][0];
                }
            }
        }
    }
}

/// The sum of a term for each of a column's rows and values, in four chains of additions.
#[inline(always)]
fn sum_over((rows, values): Column<'_>, term: impl Fn(usize, f64) -> f64) -> f64 {
    let ((rows, last_rows), (values, last_values)) =
        (rows.as_chunks::<4>(), values.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (rows, values) in rows.iter().zip(values) {
        (0..4).for_each(|i| sums[i] += term(rows[i] as usize, values[i]));
    }
    let rest = last_rows.iter().zip(last_values).map(|(&row, &value)| term(row as usize, value));
    sums.into_iter().chain(rest).sum()
}

/// Lowers the model of the objective at a point, by moving the coefficients of `set`.
pub(super) fn descend(
    problem: &Problem<'_>,
    penalty: &Penalty,
    at: &Point,
    set: &[usize],
) -> Result<Descent> {
    let (columns, n_rows, outputs) =
        (problem.by_column()?, problem.design.n_rows(), problem.outputs);
    let (slopes, intercepts) = set.split_at(set.partition_point(|&j| j < penalty.n_slopes));
    let mut rows = Rows::new(problem, at);
    // A thread's share has to outweigh its hand-over.
    let least = (set.len() as f64 * 2e7 / problem.pass_cost()) as usize;
    let bend_of = |&j: &usize| rows.bend(columns.row(j / outputs), j % outputs);
    let diagonal: Vec<f64> = slopes.par_iter().with_min_len(least).map(bend_of).collect();
    // For each coefficient of the set, its second derivative with each intercept.
    check_memory::<f64>("the cross derivatives", &[set.len(), intercepts.len()])?;
    let ones: (Vec<u32>, Vec<f64>) = ((0..n_rows as u32).collect(), vec![1.0; n_rows]);
    let crosses_of = |&j: &usize| {
        let column =
            if j < penalty.n_slopes { columns.row(j / outputs) } else { (&*ones.0, &*ones.1) };
        let rows = &rows;
        (0..intercepts.len()).map(move |other| rows.cross(column, j % outputs, other))
    };
    let crosses: Vec<f64> = set.par_iter().with_min_len(least).flat_map_iter(crosses_of).collect();
    let cross = |position: usize| &crosses[position * intercepts.len()..][..intercepts.len()];
    let of_intercept = |output: usize| cross(slopes.len() + output);
    // The intercepts' step so far, and the model's gradient by them.
    let mut lifts = vec![0.0; intercepts.len()];
    let mut tilts: Vec<f64> = intercepts.iter().map(|&j| at.gradient[j]).collect();

    let mut values: Vec<f64> = slopes.iter().map(|&j| at.coefficients[j]).collect();
    // In a fixed order, columns that share one large direction undo each other's work.
    let (mut order, mut random) = ((0..slopes.len()).collect::<Vec<_>>(), Random::new(0, 0));
    let (mut decrease, mut cells) = (0.0, 0);
    let objective = at.objective(penalty);
    loop {
        let before = decrease;
        for output in (0..lifts.len()).filter(|&output| of_intercept(output)[output] > 0.0) {
            let lift = -tilts[output] / of_intercept(output)[output];
            decrease -= 0.5 * lift * tilts[output];
            lifts[output] += lift;
            add(&mut tilts, lift, of_intercept(output));
        }
        random.shuffle(&mut order);
        order.retain(|&position| {
            let (j, value, cross) = (slopes[position], values[position], cross(position));
            let (column, output) = (columns.row(j / outputs), j % outputs);
            let lifted: f64 = cross.iter().zip(&lifts).map(|(cross, lift)| cross * lift).sum();
            let mut gradient = at.gradient[j] + rows.pull(column, output) + lifted;
            let (mut bend, mut mean) = (diagonal[position], 0.0);
            if !lifts.is_empty() && of_intercept(output)[output] > 0.0 {
                mean = cross[output] / of_intercept(output)[output];
                gradient -= mean * tilts[output];
                bend = (bend - mean * cross[output]).max(1e-12 * bend);
            }
            let best = shrink(bend * value - gradient, penalty.l1) / (bend + penalty.l2);
            let best = if best.is_finite() { best } else { 0.0 };
            cells += column.0.len() + 20;
            if best != value {
                let moved = best - value;
                rows.shift(column, output, moved);
                add(&mut tilts, moved, cross);
                if mean != 0.0 {
                    lifts[output] -= mean * moved;
                    add(&mut tilts, -mean * moved, of_intercept(output));
                }
                decrease -=
                    moved * (gradient + 0.5 * bend * moved) + penalty.change(j, value, best);
                values[position] = best;
            }
            best != 0.0 || gradient.abs() > FIRM * penalty.l1
        });
        let share = (decrease.abs() / objective).sqrt().clamp(ENOUGH, ENOUGH_AFAR);
        let is_worth_more = decrease - before > share * decrease.abs();
        if !is_worth_more {
            values.extend(intercepts.iter().zip(lifts).map(|(&j, lift)| at.coefficients[j] + lift));
            return Ok(Descent { values, decrease: decrease.abs(), cost: 250.0 * cells as f64 });
        }
    }
}
