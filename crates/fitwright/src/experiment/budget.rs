//! Keeping to an estimator's `seconds` where the options fit it several times.

use fitwright_core::view::Leaderboard;
use fitwright_core::{AnyEstimator, Context, Fit, Predict, Registry, Result, Spec, Stopwatch};

use super::{ExperimentOptions, TableTask, TrainTest};

/// What a search against the clock chose.
pub(super) struct Chosen<T: TableTask> {
    /// It fits the chosen members, with no clock.
    pub(super) estimator: AnyEstimator<T>,
    pub(super) leaderboard: Option<Leaderboard>,
    pub(super) seconds: f64,
}

impl ExperimentOptions {
    /// How many times a run fits its estimator, with five folds.
    fn n_fits(&self) -> usize {
        let has_folds = self.calibrate || (self.threshold.is_none() && !self.costs.is_empty());
        (if has_folds { 6 } else { 1 }) * (1 + usize::from(self.refit))
    }
}

impl<T: TableTask> TrainTest<T> {
    /// Lets an estimator that has `seconds` choose once, in the share of them that leaves time for
    /// every fit of its choice. `None` if it has no clock, or is fitted only once.
    pub(super) fn choose_once(
        &self,
        estimator: &impl Fit<T>,
        registry: &Registry,
        cx: &Context<'_>,
    ) -> Result<Option<Chosen<T>>> {
        let (n_fits, start) = (self.options.n_fits(), Stopwatch::start());
        let spec =
            estimator.spec().ok().filter(|spec: &Spec| n_fits > 1 && spec.get("seconds").is_some());
        let Some(spec) = spec else { return Ok(None) };
        let seconds = spec.argument::<f64>("seconds", registry)? / (1 + n_fits) as f64;
        let search: AnyEstimator<T> = registry.build(&spec.with("seconds", seconds))?;
        let found = search.fit_with(self.train(), cx)?.diagnostics();
        let Some(resolved) = found.resolved else { return Ok(None) };
        let (estimator, seconds) = (registry.build(&resolved)?, start.elapsed().as_secs_f64());
        Ok(Some(Chosen { estimator, leaderboard: found.leaderboard, seconds }))
    }
}
