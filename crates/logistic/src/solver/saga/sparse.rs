//! An epoch over sparse rows, in which a step costs only the row's own cells.
//!
//! Between two rows that hold a column, its coefficients feel only the mean gradient and the
//! penalty, neither of which changes. So they catch up when next needed, in one proximal step as
//! long as all those that they missed.

use fitwright_core::SparseRows;
use fitwright_kernel::prefetch_row;

use super::Epoch;
use crate::problem::{Point, shrink};

/// How many draws ahead a row is fetched.
const AHEAD: usize = 4;

pub(super) fn run(epoch: &mut Epoch<'_>, x: &SparseRows<'_>, at: &mut Point) {
    let (outputs, penalty) = (epoch.problem.outputs, epoch.penalty);
    let intercept = (x.n_columns(), epoch.problem.design.constant);
    let (order, steps) = (std::mem::take(&mut epoch.order), std::mem::take(&mut epoch.steps));
    // For each column, its step length and the number of steps that it has caught up with.
    let mut clocks: Vec<(f64, f64)> = steps.into_iter().map(|step| (step, 0.0)).collect();
    // For each coefficient, its value and its mean gradient.
    let mut states: Vec<(f64, f64)> =
        at.coefficients.iter().copied().zip(at.gradient.iter().copied()).collect();
    let catch_up =
        |column: usize, (step, then): &mut (f64, f64), states: &mut [(f64, f64)], now| {
            let (length, (l1, l2)) = (*step * (now - *then), penalty.on(column * outputs));
            let decay = f64::recip(1.0 + length * l2);
            for (value, gradient) in states {
                *value = decay * shrink(*value - length * *gradient, length * l1);
            }
            *then = now;
        };

    let mut changes = vec![0.0; outputs];
    for (now, &row) in order.iter().enumerate() {
        if let Some(&next) = order.get(now + AHEAD) {
            prefetch_row(x.row(next).1);
            epoch.expect(next);
        }
        let (columns, values) = x.row(row);
        let stored = columns.iter().zip(values).map(|(&column, &value)| (column as usize, value));
        let cells = stored.chain([intercept]);
        changes.fill(0.0);
        cells.clone().for_each(|(column, cell)| {
            let states = &mut states[column * outputs..][..outputs];
            catch_up(column, &mut clocks[column], states, now as f64);
            changes.iter_mut().zip(states).for_each(|(score, (value, _))| *score += cell * *value);
        });
        epoch.update_table(row, &mut changes);
        // The next catching up applies the new mean gradient, which holds this change once.
        let rarity = epoch.rarity[row] - 1.0;
        cells.for_each(|(column, cell)| {
            let correction = clocks[column].0 * rarity * cell;
            for ((value, gradient), change) in states[column * outputs..].iter_mut().zip(&changes) {
                *value -= correction * change;
                *gradient += cell * change;
            }
        });
    }
    for (column, states) in states.chunks_exact_mut(outputs).enumerate() {
        catch_up(column, &mut clocks[column], states, order.len() as f64);
    }
    at.coefficients = states.into_iter().map(|(value, _)| value).collect();
}
