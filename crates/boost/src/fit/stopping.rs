//! Deciding how many rounds to keep.

use fitwright_core::split::{Fold, Holdout, KFold, PredefinedFolds, Rows, Splitter};
use fitwright_core::{Context, Progress, Result};

use super::Problem;
use super::run::{Run, Watch};
use crate::booster::Booster;
use crate::grow::Rules;
use crate::work;

/// The rounds that each fold grows between two looks at their mean loss.
const STRIDE: usize = 10;

/// When to give up on further rounds.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stop {
    pub(super) most_rounds: usize,
    /// The rounds to wait for a lower loss.
    pub(super) patience: usize,
    /// Whether a fall too small to matter counts as none.
    pub(super) ignores_crumbs: bool,
}

/// Follows a curve of held-out losses.
#[derive(Debug, Default)]
struct Curve {
    losses: Vec<f64>,
    best: usize,
    /// The last round that restarted the wait.
    improved: usize,
}

impl Curve {
    fn push(&mut self, loss: f64, stop: Stop) {
        let round = self.losses.len();
        self.losses.push(loss);
        if loss < self.losses[self.best] {
            self.best = round;
        }
        let crumb = 2e-4 * loss.abs() + 1e-10 * self.losses[0].abs();
        if loss + if stop.ignores_crumbs { crumb } else { 0.0 } < self.losses[self.improved] {
            self.improved = round;
        }
    }

    fn has_ended(&self, stop: Stop) -> bool {
        let rounds = self.losses.len() - 1;
        rounds >= stop.most_rounds || rounds - self.improved >= stop.patience
    }
}

/// Grows rounds while the watched loss falls, and keeps those up to its lowest point.
pub(super) fn early(mut run: Run<'_>, stop: Stop, cx: &Context<'_>) -> Result<Booster> {
    let mut curve = Curve::default();
    curve.push(run.history.validation[0], stop);
    while !curve.has_ended(stop) {
        run.advance()?;
        let loss = run.history.validation[run.rounds()];
        curve.push(loss, stop);
        cx.report(Progress::new("rounds", run.rounds(), stop.most_rounds).with_loss(loss))?;
    }
    run.model(curve.best)
}

/// The mean held-out loss of the folds after each round, and the round where it is lowest.
pub(super) fn cross_validated(
    problem: &Problem<'_>,
    rules: &Rules,
    folds: &[Fold],
    stop: Stop,
    cx: &Context<'_>,
) -> Result<(Vec<f64>, usize)> {
    let runs = folds.iter().map(|fold| Run::new(problem, rules, holding_out(fold)));
    let mut runs = runs.collect::<Result<Vec<_>>>()?;
    let total: f64 = runs.iter().map(|run| run.weights[1]).sum();
    let mut curve = Curve::default();
    loop {
        let rounds = runs[0].rounds();
        for round in curve.losses.len()..=rounds {
            let shares =
                runs.iter().map(|run| run.weights[1] / total * run.history.validation[round]);
            curve.push(shares.sum(), stop);
            if curve.has_ended(stop) {
                return Ok((curve.losses, curve.best));
            }
        }
        cx.report(Progress::new("trial rounds", rounds, None).with_loss(curve.losses[rounds]))?;
        let stride = STRIDE.min(stop.most_rounds - rounds);
        let work = 4 * stride * runs.len() * problem.matrix.work();
        let advanced = work::map(work, runs.iter_mut().collect(), |run| {
            run.forget_trees();
            (0..stride).try_for_each(|_| cx.check().and_then(|()| run.advance()))
        });
        advanced.into_iter().collect::<Result<()>>()?;
    }
}

pub(super) fn holding_out(fold: &Fold) -> Watch<'static> {
    let mut held_out = vec![false; fold.n_rows()];
    fold.test().iter().for_each(|&row| held_out[row] = true);
    Watch::HeldOut(held_out)
}

/// The folds that choose the number of rounds: the data's own if it has any, and otherwise fewer
/// as there are more rows. There are none if the rows cannot be divided.
pub(super) fn folds(rows: &Rows<'_>, seed: u64) -> Vec<Fold> {
    let wanted = match rows.count {
        ..10 => return Vec::new(),
        10..5_000 => 6,
        5_000..20_000 => 4,
        _ => 2,
    };
    let own = rows.folds.and_then(|_| PredefinedFolds.folds(rows).ok());
    own.unwrap_or_else(|| {
        let even = (2..=6).rev().find_map(|count| KFold::new(count).seed(seed).folds(rows).ok());
        even.into_iter().flatten().take(wanted).collect()
    })
}

/// The hold-out of data so large that a second run on all of it would add little.
pub(super) fn ample_holdout(rows: &Rows<'_>, seed: u64) -> Option<Fold> {
    let share = (10_000.0 / rows.count as f64).max(0.03);
    (share <= 0.1 && rows.folds.is_none())
        .then(|| Holdout::new(share).seed(seed).fold(rows).ok())?
}
