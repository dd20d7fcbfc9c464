//! An epoch over sparse rows, in which a step costs only the row's own entries.
//!
//! Between two rows that hold a column, its coefficients feel only the mean gradient and the
//! penalty, neither of which changes. So they are updated lazily when next needed, in one proximal step as
//! long as all those that they missed.

use fitwright_core::SparseRows;
use fitwright_kernel::{prefetch_row, vectorized};

use super::Epoch;
use crate::problem::{Iterate, soft_threshold};

/// How many draws ahead a row is fetched.
const AHEAD: usize = 4;
/// Rows that are looked up together, so that their cache misses overlap.
const BATCH: usize = 128;

pub(super) fn run(epoch: &mut Epoch<'_>, x: &SparseRows<'_>, at: &mut Iterate) {
    vectorized(
        #[inline(always)]
        || match epoch.rows.outputs {
            // A copy for two classes has no loops over the outputs.
            1 => take_steps(epoch, x, at, &mut [0.0]),
            outputs => take_steps(epoch, x, at, &mut vec![0.0; outputs]),
        },
    );
}

/// A column's state is its step length and the number of steps that it has caught up with, and
/// then each coefficient's value and mean gradient.
#[inline(always)]
fn apply_lazy_updates(state: &mut [[f64; 2]], (l1, l2): (f64, f64), now: f64) {
    let [step, then] = state[0];
    let length = step * (now - then);
    let decay = f64::recip(1.0 + length * l2);
    for [value, gradient] in &mut state[1..] {
        *value = decay * soft_threshold(*value - length * *gradient, length * l1);
    }
    state[0][1] = now;
}

#[inline(always)]
fn add_scores(scores: &mut [f64], entry: f64, state: &[[f64; 2]]) {
    scores.iter_mut().zip(&state[1..]).for_each(|(score, [value, _])| *score += entry * value);
}

#[inline(always)]
fn correct(state: &mut [[f64; 2]], entry: f64, changes: &[f64], multiplicity: f64) {
    // The next lazy update applies the new mean gradient, which holds this change once.
    let correction = state[0][0] * (multiplicity - 1.0) * entry;
    for ([value, gradient], change) in state[1..].iter_mut().zip(changes) {
        *value -= correction * change;
        *gradient += entry * change;
    }
}

/// `changes` is room for a number for each output.
#[inline(always)]
fn take_steps(epoch: &mut Epoch<'_>, x: &SparseRows<'_>, at: &mut Iterate, changes: &mut [f64]) {
    let (outputs, penalty) = (changes.len(), epoch.penalty);
    let (stride, constant) = (outputs + 1, epoch.rows.design.constant);
    let mut states = Vec::with_capacity(epoch.steps.len() * stride);
    for (&step, first) in epoch.steps.iter().zip((0..).step_by(outputs)) {
        states.push([step, 0.0]);
        states.extend((first..first + outputs).map(|j| [at.coefficients[j], at.gradient[j]]));
    }
    let (slopes, intercepts) = states.split_at_mut(x.n_columns() * stride);
    let (order, on_slopes) = (std::mem::take(&mut epoch.order), penalty.on(0));
    let mut found = Vec::with_capacity(BATCH + AHEAD);
    for (now, &row) in order.iter().enumerate() {
        if now % BATCH == 0 {
            found.clear();
            found.extend(order[now..].iter().take(BATCH + AHEAD).map(|&row| x.row(row)));
        }
        if let Some((columns, values)) = found.get(now % BATCH + AHEAD) {
            prefetch_row(columns);
            prefetch_row(values);
            epoch.prefetch(order[now + AHEAD]);
        }
        let (columns, values) = found[now % BATCH];
        changes.fill(0.0);
        for (&column, &entry) in columns.iter().zip(values) {
            let state = &mut slopes[column as usize * stride..][..stride];
            apply_lazy_updates(state, on_slopes, now as f64);
            add_scores(changes, entry, state);
        }
        apply_lazy_updates(intercepts, (0.0, 0.0), now as f64);
        add_scores(changes, constant, intercepts);
        let multiplicity = epoch.draw(row, changes);
        for (&column, &entry) in columns.iter().zip(values) {
            correct(
                &mut slopes[column as usize * stride..][..stride],
                entry,
                changes,
                multiplicity,
            );
        }
        correct(intercepts, constant, changes, multiplicity);
    }
    let columns = states.chunks_exact_mut(stride).zip(at.coefficients.chunks_exact_mut(outputs));
    for (column, (state, to)) in columns.enumerate() {
        apply_lazy_updates(state, penalty.on(column * outputs), order.len() as f64);
        to.iter_mut().zip(&state[1..]).for_each(|(to, [value, _])| *to = *value);
    }
}
