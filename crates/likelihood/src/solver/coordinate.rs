//! Coordinate descent on the exact quadratic model, without forming the Hessian.
//!
//! It keeps the change in every row's scores, so that updating one coefficient reads one column.
//! This is the inner loop of newGLMNET (Yuan, Ho and Lin, 2012), with any number of classes.
//!
//! Sparse columns are not centred, so each is correlated with the intercept's. A slope therefore
//! moves together with its intercept, as if its column were centred.

use fitwright_core::{Random, Result, check_memory};
use rayon::prelude::*;

use crate::problem::{Iterate, Penalty, Rows, add, soft_threshold};
use fitwright_objective::log_loss::{curvature, probability};

/// Descent stops after a sweep that adds less than this share to the decrease.
const MIN_SWEEP_SHARE: f64 = 0.02;
/// The same, far from the optimum, where the model is too rough to be worth solving closely.
const MIN_SWEEP_SHARE_FAR: f64 = 0.2;
/// A zero slope whose gradient is below this share of the penalty leaves the active set.
const SHRINKING_THRESHOLD: f64 = 0.9;

pub(super) struct Descent {
    /// The new value of each coefficient of the set.
    pub(super) values: Vec<f64>,
    /// How far the model fell.
    pub(super) decrease: f64,
    /// The time taken, in the units of the solver's other costs.
    pub(super) cost: f64,
}

type Column<'a> = (&'a [u32], &'a [f64]);

/// The model's second-order term, at the step so far.
enum SecondOrderTerm {
    /// For each row, its weighted curvature, and that times the change in its score.
    Binary { curvatures: Vec<f64>, weighted_changes: Vec<f64> },
    Multinomial {
        /// For each class and row, the probability and the change in the score.
        by_class: Vec<Vec<[f64; 2]>>,
        /// For each row, its weight and the mean change under its probabilities.
        means: Vec<[f64; 2]>,
    },
}

impl SecondOrderTerm {
    fn new(rows: &Rows<'_>, at: &Iterate) -> Self {
        let weights = rows.weights().iter();
        if rows.outputs == 1 {
            let of_row = |(row, w)| w * rows.curvature(at, row, 0);
            let weighted_changes = vec![0.0; weights.len()];
            return Self::Binary {
                curvatures: weights.enumerate().map(of_row).collect(),
                weighted_changes,
            };
        }
        let of_class = |k: usize| {
            let p = |row| probability(rows.residual(at, row, k), rows.classes()[row] as usize == k);
            (0..weights.len()).map(|row| [p(row), 0.0]).collect()
        };
        let by_class = (0..rows.outputs).map(of_class).collect();
        Self::Multinomial { by_class, means: weights.map(|&w| [w, 0.0]).collect() }
    }

    /// The second derivative by one coefficient and by the intercept of the `other` output.
    fn cross(&self, column: Column<'_>, output: usize, other: usize) -> f64 {
        match self {
            Self::Binary { curvatures, .. } => {
                sum_over(column, |row, value| value * curvatures[row])
            }
            Self::Multinomial { by_class, means } => sum_over(column, |row, value| {
                let ([p, _], [q, _]) = (by_class[output][row], by_class[other][row]);
                value * means[row][0] * p * (f64::from(output == other) - q)
            }),
        }
    }

    /// The second derivative by one coefficient.
    fn second_derivative(&self, column: Column<'_>, output: usize) -> f64 {
        match self {
            Self::Binary { curvatures, .. } => {
                sum_over(column, |row, value| value * value * curvatures[row])
            }
            Self::Multinomial { by_class, means } => sum_over(column, |row, value| {
                value * value * means[row][0] * curvature(by_class[output][row][0])
            }),
        }
    }

    /// What the slopes' step so far adds to one coefficient's gradient.
    fn gradient_change(&self, column: Column<'_>, output: usize) -> f64 {
        match self {
            Self::Binary { weighted_changes, .. } => {
                sum_over(column, |row, value| value * weighted_changes[row])
            }
            Self::Multinomial { by_class, means } => {
                let of_class = &by_class[output];
                sum_over(column, |row, value| {
                    let ([p, change], [weight, mean]) = (of_class[row], means[row]);
                    value * weight * p * (change - mean)
                })
            }
        }
    }

    fn apply_step(&mut self, (rows, values): Column<'_>, output: usize, amount: f64) {
        let entries = rows.iter().zip(values).map(|(&row, value)| (row as usize, amount * value));
        match self {
            Self::Binary { curvatures, weighted_changes } => {
                let (curvatures, weighted_changes) =
                    (&curvatures[..weighted_changes.len()], &mut weighted_changes[..]);
                entries.for_each(|(row, by)| weighted_changes[row] += by * curvatures[row]);
            }
            Self::Multinomial { by_class, means } => {
                let of_class = &mut by_class[output];
                for (row, by) in entries {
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
    rows: &Rows<'_>,
    penalty: &Penalty,
    at: &Iterate,
    set: &[usize],
) -> Result<Descent> {
    let (columns, n_rows, outputs) = (rows.by_column()?, rows.design.n_rows(), rows.outputs);
    let (slopes, intercepts) = set.split_at(set.partition_point(|&j| j < penalty.n_slopes));
    let mut second_order = SecondOrderTerm::new(rows, at);
    // A thread's share must cost more than scheduling it.
    let least = (set.len() as f64 * 2e7 / rows.shape().pass_cost()) as usize;
    let diagonal_of =
        |&j: &usize| second_order.second_derivative(columns.row(j / outputs), j % outputs);
    let diagonal: Vec<f64> = slopes.par_iter().with_min_len(least).map(diagonal_of).collect();
    // For each coefficient of the set, its second derivative with each intercept.
    check_memory::<f64>("the cross derivatives", &[set.len(), intercepts.len()])?;
    let ones: (Vec<u32>, Vec<f64>) = ((0..n_rows as u32).collect(), vec![1.0; n_rows]);
    let mixed_of = |&j: &usize| {
        let column =
            if j < penalty.n_slopes { columns.row(j / outputs) } else { (&*ones.0, &*ones.1) };
        let second_order = &second_order;
        (0..intercepts.len()).map(move |other| second_order.cross(column, j % outputs, other))
    };
    let mixed: Vec<f64> = set.par_iter().with_min_len(least).flat_map_iter(mixed_of).collect();
    let cross = |position: usize| &mixed[position * intercepts.len()..][..intercepts.len()];
    let of_intercept = |output: usize| cross(slopes.len() + output);
    // The intercepts' step so far, and the model's gradient by them.
    let mut intercept_steps = vec![0.0; intercepts.len()];
    let mut intercept_gradient: Vec<f64> = intercepts.iter().map(|&j| at.gradient[j]).collect();

    let mut values: Vec<f64> = slopes.iter().map(|&j| at.coefficients[j]).collect();
    // Cyclic order converges slowly on strongly correlated columns, so each sweep is shuffled.
    let (mut order, mut random) = ((0..slopes.len()).collect::<Vec<_>>(), Random::new(0, 0));
    let (mut decrease, mut entries) = (0.0, 0);
    let objective = at.objective(penalty);
    loop {
        let before = decrease;
        for output in
            (0..intercept_steps.len()).filter(|&output| of_intercept(output)[output] > 0.0)
        {
            let intercept_step = -intercept_gradient[output] / of_intercept(output)[output];
            decrease -= 0.5 * intercept_step * intercept_gradient[output];
            intercept_steps[output] += intercept_step;
            add(&mut intercept_gradient, intercept_step, of_intercept(output));
        }
        random.shuffle(&mut order);
        order.retain(|&position| {
            let (j, value, cross) = (slopes[position], values[position], cross(position));
            let (column, output) = (columns.row(j / outputs), j % outputs);
            let through_intercepts: f64 = cross
                .iter()
                .zip(&intercept_steps)
                .map(|(cross, intercept_step)| cross * intercept_step)
                .sum();
            let mut gradient =
                at.gradient[j] + second_order.gradient_change(column, output) + through_intercepts;
            let (mut second_derivative, mut mean) = (diagonal[position], 0.0);
            if !intercept_steps.is_empty() && of_intercept(output)[output] > 0.0 {
                mean = cross[output] / of_intercept(output)[output];
                gradient -= mean * intercept_gradient[output];
                second_derivative =
                    (second_derivative - mean * cross[output]).max(1e-12 * second_derivative);
            }
            let best = soft_threshold(second_derivative * value - gradient, penalty.l1)
                / (second_derivative + penalty.l2);
            let best = if best.is_finite() { best } else { 0.0 };
            entries += column.0.len() + 20;
            if best != value {
                let delta = best - value;
                second_order.apply_step(column, output, delta);
                add(&mut intercept_gradient, delta, cross);
                if mean != 0.0 {
                    intercept_steps[output] -= mean * delta;
                    add(&mut intercept_gradient, -mean * delta, of_intercept(output));
                }
                decrease -= delta * (gradient + 0.5 * second_derivative * delta)
                    + penalty.change(j, value, best);
                values[position] = best;
            }
            best != 0.0 || gradient.abs() > SHRINKING_THRESHOLD * penalty.l1
        });
        let share = (decrease.abs() / objective).sqrt().clamp(MIN_SWEEP_SHARE, MIN_SWEEP_SHARE_FAR);
        let is_worth_more = decrease - before > share * decrease.abs();
        if !is_worth_more {
            values.extend(
                intercepts
                    .iter()
                    .zip(intercept_steps)
                    .map(|(&j, intercept_step)| at.coefficients[j] + intercept_step),
            );
            return Ok(Descent { values, decrease: decrease.abs(), cost: 250.0 * entries as f64 });
        }
    }
}
