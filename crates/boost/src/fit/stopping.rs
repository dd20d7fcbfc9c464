//! Deciding how many rounds to keep.

use fitwright_core::split::{Fold, Holdout, KFold, PredefinedFolds, Rows, Splitter};
use fitwright_core::{Context, Progress, Result};

use super::Problem;
use super::run::{Monitor, Run};
use crate::booster::Booster;
use crate::grow::TreeSettings;
use crate::threads;

/// The rounds that each fold grows between two looks at their mean loss.
const STRIDE: usize = 10;

/// When to give up on further rounds.
#[derive(Debug, Clone, Copy)]
pub(super) struct StoppingRule {
    pub(super) most_rounds: usize,
    /// The rounds to wait for a lower loss.
    pub(super) patience: usize,
    /// The least fall that counts as an improvement is the sum of these shares of the present loss
    /// and of the first.
    pub(super) min_delta: [f64; 2],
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
    fn push(&mut self, loss: f64, stop: StoppingRule) {
        let round = self.losses.len();
        self.losses.push(loss);
        if loss < self.losses[self.best] {
            self.best = round;
        }
        let min_delta = stop.min_delta[0] * loss.abs() + stop.min_delta[1] * self.losses[0].abs();
        if loss + min_delta < self.losses[self.improved] {
            self.improved = round;
        }
    }

    fn has_ended(&self, stop: StoppingRule) -> bool {
        let rounds = self.losses.len() - 1;
        rounds >= stop.most_rounds || rounds - self.improved >= stop.patience
    }
}

/// Grows rounds while the monitored loss falls, and keeps those up to its lowest point.
pub(super) fn early(mut run: Run<'_>, stop: StoppingRule, cx: &Context<'_>) -> Result<Booster> {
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

/// How some settings did on the folds.
#[derive(Debug)]
pub(super) struct Trial {
    pub(super) tree_settings: TreeSettings,
    /// The mean held-out loss after each round.
    pub(super) losses: Vec<f64>,
    /// The rounds to keep.
    pub(super) best: usize,
    /// Whether the loss of two folds in three was still halving at the end.
    ///
    /// The target is then free of noise, and the loss that remains is from rows next to a step,
    /// which no fold could place. Stopping early would hedge against those at the cost of all.
    pub(super) is_exact: bool,
}

impl Trial {
    fn new(tree_settings: TreeSettings, curve: Curve, runs: &[Run<'_>], patience: usize) -> Self {
        let last = curve.losses.len() - 1;
        let halves = |run: &&Run<'_>| {
            let losses = &run.history.validation;
            last > patience && (0.0..losses[last - patience] / 2.0).contains(&losses[last])
        };
        let is_exact = 3 * runs.iter().filter(halves).count() >= 2 * runs.len();
        Self {
            tree_settings,
            best: if is_exact { last } else { curve.best },
            losses: curve.losses,
            is_exact,
        }
    }

    pub(super) fn beats(&self, other: &Self) -> bool {
        self.losses[self.best] < other.losses[other.best]
    }
}

/// Grows rounds on all folds in step while their mean loss falls.
pub(super) fn cross_validated(
    problem: &Problem<'_>,
    tree_settings: TreeSettings,
    folds: &[Fold],
    stop: StoppingRule,
    cx: &Context<'_>,
) -> Result<Trial> {
    let runs = folds.iter().map(|fold| Run::new(problem, &tree_settings, holding_out(fold)));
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
                return Ok(Trial::new(tree_settings.clone(), curve, &runs, stop.patience));
            }
        }
        cx.report(Progress::new("trial rounds", rounds, None).with_loss(curve.losses[rounds]))?;
        let stride = STRIDE.min(stop.most_rounds - rounds);
        let work = 4 * stride * runs.len() * problem.matrix.work();
        let advanced = threads::map(work, runs.iter_mut().collect(), |run| {
            run.forget_trees();
            (0..stride).try_for_each(|_| cx.check().and_then(|()| run.advance()))
        });
        advanced.into_iter().collect::<Result<()>>()?;
    }
}

pub(super) fn holding_out(fold: &Fold) -> Monitor<'static> {
    let mut held_out = vec![false; fold.n_rows()];
    fold.test().iter().for_each(|&row| held_out[row] = true);
    Monitor::HeldOut(held_out)
}

/// The folds that choose the number of rounds: up to ten of the data's own if it has any, and
/// otherwise `wanted` out of six. There are none if the rows cannot be divided.
pub(super) fn folds(rows: &Rows<'_>, wanted: usize, seed: u64) -> Vec<Fold> {
    let (folds, wanted) = match PredefinedFolds.folds(rows) {
        Ok(own) => (Some(own), 10),
        Err(_) if rows.count < 10 => (None, 0),
        Err(_) => ((2..=6).rev().find_map(|n| KFold::new(n).seed(seed).folds(rows).ok()), wanted),
    };
    folds.into_iter().flatten().take(wanted).collect()
}

/// The hold-out of data so large that a second run on all of it would add little.
pub(super) fn ample_holdout(rows: &Rows<'_>, seed: u64) -> Option<Fold> {
    let share = (10_000.0 / rows.count as f64).max(0.03);
    (share <= 0.1 && rows.folds.is_none())
        .then(|| Holdout::new(share).seed(seed).fold(rows).ok())?
}
