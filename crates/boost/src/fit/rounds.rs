//! Choosing the number of rounds, and growing the model.

use fitwright_core::split::{self, Fold};
use fitwright_core::{Context, Progress, Result, bail};

use super::Problem;
use super::defaults::{Defaults, SLOW_FIT};
use super::folds::{self, Folds};
use super::run::{Monitor, Run};
use super::stopping::{self, Trial};
use crate::grow::TreeSettings;
use crate::settings::Settings;
use fitwright_models::boost::Booster;

/// Starts a run with these settings on the fold at a position.
type StartRun<'s, 'a> = &'s dyn Fn(usize, &TreeSettings) -> Result<Run<'a>>;

impl Problem<'_> {
    /// The number of rounds, if the settings leave no choice.
    pub(super) fn fixed_rounds(&self, settings: &Settings) -> Option<usize> {
        let has_trees = !self.training.objective.outputs.is_empty();
        let may_stop = settings.holds_rows_out() || self.validation.is_some();
        settings.n_estimators.filter(|_| has_trees && !may_stop)
    }

    /// Any rows that are held out are drawn from `rows`, which are those of all workers.
    pub(super) fn solve(
        &self,
        settings: &Settings,
        rows: &split::Rows<'_>,
        cx: &Context<'_>,
    ) -> Result<Booster> {
        let defaults = Defaults::new(settings, self)?;
        let usual = defaults.usual();
        if self.training.objective.outputs.is_empty() {
            return self.start(None);
        } else if let Some(rounds) = self.fixed_rounds(settings) {
            return self.fixed(usual, rounds, cx);
        }
        let stop_early = |monitor| {
            stopping::early(Run::new(self, usual.clone(), monitor)?, defaults.stop(&usual), cx)
        };
        match (&self.validation, settings.validation_fraction) {
            (Some(rows), None) => return stop_early(Monitor::Validation(rows)),
            (Some(_), Some(_)) => bail!(
                Setting("validation_fraction"),
                "validation_fraction is set, but the data has validation rows of its own"
            ),
            (None, Some(share)) => {
                return stop_early(self.holding_out(&folds::holdout(rows, share, settings.seed)?));
            }
            (None, None) => {}
        }
        let mut rows_needed = 0;
        if let Some(fold) = folds::ample_holdout(rows, settings.seed) {
            let model = stop_early(self.holding_out(&fold))?;
            // A continued model has little left to learn, however strong the signal.
            if self.earlier.is_none() {
                rows_needed = folds::rows_needed(&model.history.validation);
            }
            if rows_needed <= fold.n_test() {
                return Ok(model);
            }
        }
        let mut folds = Folds::new(rows, defaults.n_folds(), settings.seed);
        folds.least = folds.enough_for(rows_needed);
        let start_run = |fold: usize, settings: &TreeSettings| {
            Run::new(self, settings.clone(), self.holding_out(&folds.all[fold]))
        };
        self.cross_validated(&defaults, &folds, &start_run, cx)
    }

    fn holding_out(&self, fold: &Fold) -> Monitor<'static> {
        Monitor::HeldOut(folds::roles(fold, &self.matrix.rows))
    }

    fn fixed(&self, settings: TreeSettings, rounds: usize, cx: &Context<'_>) -> Result<Booster> {
        let mut run = Run::new(self, settings, Monitor::Nothing)?;
        for round in 1..=rounds {
            run.advance()?;
            let loss = run.history.training[round];
            cx.report(Progress::new("rounds", round, rounds).with_loss(loss))?;
        }
        run.model(rounds)
    }

    /// Chooses the rounds, and among the defaults, on folds; then fits all rows.
    pub(super) fn cross_validated(
        &self,
        defaults: &Defaults<'_>,
        folds: &Folds,
        start_run: StartRun<'_, '_>,
        cx: &Context<'_>,
    ) -> Result<Booster> {
        let usual = defaults.usual();
        if folds.all.is_empty() {
            return self.fixed(usual.clone(), defaults.blind_rounds(&usual), cx);
        }
        let trial = |settings: TreeSettings, n_folds: usize| -> Result<Trial> {
            self.training.check_memory(n_folds)?;
            let runs = (0..n_folds).map(|fold| start_run(fold, &settings));
            let (runs, stop) = (runs.collect::<Result<_>>()?, defaults.stop(&settings));
            stopping::in_step(runs, settings, stop, cx)
        };
        let mut chosen = trial(usual.clone(), folds.least)?;
        let n_folds = folds.enough_for(folds::rows_needed(&chosen.losses));
        if n_folds > folds.least {
            chosen = trial(usual, n_folds)?;
        }
        if chosen.is_nearly_exact()
            && let Some(sharp) = defaults.sharp()
        {
            let sharp = trial(sharp, n_folds)?;
            if sharp.is_exact || sharp.beats(&chosen) {
                chosen = sharp;
            }
        }
        for settings in defaults.alternatives() {
            // Each is simpler than the last, which is no help where the fit is exact or slow.
            if chosen.is_exact || chosen.best as f64 * settings.learning_rate > SLOW_FIT {
                break;
            }
            match trial(settings, n_folds)? {
                simpler if simpler.beats(&chosen) => chosen = simpler,
                _ => break,
            }
        }
        let mut model =
            self.fixed(chosen.tree_settings, defaults.rounds_for_all_rows(chosen.best), cx)?;
        if self.earlier.is_none() {
            model.history.validation = chosen.losses;
        }
        Ok(model)
    }
}
