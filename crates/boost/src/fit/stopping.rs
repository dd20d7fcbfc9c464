//! Deciding how many rounds to keep.

use fitwright_core::{Context, Progress, Result};

use super::run::Run;
use crate::grow::TreeSettings;
use crate::threads;
use fitwright_models::boost::Booster;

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
        if cx.should_finish() {
            break;
        }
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

    /// Whether under 1% of the loss is left.
    pub(super) fn is_nearly_exact(&self) -> bool {
        self.is_exact || (0.0..0.01 * self.losses[0]).contains(&self.losses[self.best])
    }

    pub(super) fn beats(&self, other: &Self) -> bool {
        self.losses[self.best] < other.losses[other.best]
    }
}

/// Grows rounds on all folds in step while their mean loss falls.
pub(super) fn in_step(
    mut runs: Vec<Run<'_>>,
    tree_settings: TreeSettings,
    stop: StoppingRule,
    cx: &Context<'_>,
) -> Result<Trial> {
    let matrix = runs[0].problem.matrix;
    let total: f64 = runs.iter().map(|run| run.weights[1]).sum();
    let mut curve = Curve::default();
    loop {
        let rounds = runs[0].rounds();
        for round in curve.losses.len()..=rounds {
            let shares =
                runs.iter().map(|run| run.weights[1] / total * run.history.validation[round]);
            curve.push(shares.sum(), stop);
            if curve.has_ended(stop) {
                return Ok(Trial::new(tree_settings, curve, &runs, stop.patience));
            }
        }
        cx.report(Progress::new("trial rounds", rounds, None).with_loss(curve.losses[rounds]))?;
        let stride = STRIDE.min(stop.most_rounds - rounds);
        let work = matrix.rows.shared_work(4 * stride * runs.len() * matrix.work());
        let advanced = threads::map(work, runs.iter_mut(), |run| {
            run.forget_trees();
            (0..stride).try_for_each(|_| cx.check().and_then(|()| run.advance()))
        });
        advanced.into_iter().collect::<Result<()>>()?;
    }
}
