//! From settings and rows to a model.

mod defaults;
mod gradients;
mod run;
mod stopping;

use fitwright_core::split::{self, Holdout};
use fitwright_core::trees::{Combine, Ensemble};
use fitwright_core::{
    Context, Dataset, Features, Progress, Result, Task, group_alike, map_bounded,
};

use crate::booster::{Booster, History};
use crate::grow::{BinnedMatrix, TreeSettings};
use crate::objective::Objective;
use crate::settings::Settings;
use crate::threads::SHARED_WORK;
use defaults::Defaults;
use run::{Monitor, Run};

/// With weights further apart than this factor, narrow sums would blur the light rows.
const NARROW_WEIGHT_RATIO: f64 = 64.0;

/// What differs between the regressor and the classifier.
pub(crate) trait Estimator<T: Task>: Sync {
    fn settings(&self) -> &Settings;

    /// Whether `other` has the same loss and weighs the rows alike.
    fn has_objective_of(&self, other: &Self) -> bool;

    /// Checks the targets, and gives the rows their final weights.
    fn weigh<'a>(&self, data: &Dataset<'a, T>) -> Result<Dataset<'a, T>>;

    fn objective<'a>(&'a self, data: &'a Dataset<'_, T>) -> Objective<'a>;
}

/// Rows that all have weight.
#[derive(Debug)]
struct Rows<'a> {
    x: &'a Features<'a>,
    objective: Objective<'a>,
}

impl Rows<'_> {
    /// Checks that one more run on these rows has room for its scores, gradients and row numbers.
    fn check_memory(&self) -> Result<()> {
        let shape = [self.objective.n_rows, self.objective.outputs.len()];
        fitwright_core::check_memory::<[f64; 4]>("the scores and gradients", &shape)
    }
}

/// All that the runs of a fit share.
#[derive(Debug, Clone, Copy)]
struct Problem<'a> {
    matrix: &'a BinnedMatrix,
    training: &'a Rows<'a>,
    validation: Option<&'a Rows<'a>>,
    rows: split::Rows<'a>,
    /// The model that is being continued.
    earlier: Option<&'a Booster>,
    may_narrow: bool,
    seed: u64,
}

/// Fits one estimator, from nothing or on top of an `earlier` model.
pub(crate) fn one<T: Task>(
    estimator: &impl Estimator<T>,
    data: &Dataset<'_, T>,
    earlier: Option<&Booster>,
    cx: &Context<'_>,
) -> Result<Booster> {
    estimator.settings().check(data.schema())?;
    with_problem(estimator, data, earlier, |problem| problem.solve(estimator.settings(), cx))?
}

/// Fits many estimators. Those with the same bins share them, and those that differ only in a
/// fixed number of rounds share one run.
pub(crate) fn many<T: Task, E: Estimator<T>>(
    all: &[&E],
    data: &Dataset<'_, T>,
    cx: &Context<'_>,
    each: &(dyn Fn(usize, Result<Booster>) + Sync),
) {
    let mut valid = Vec::new();
    for (position, estimator) in all.iter().enumerate() {
        match estimator.settings().check(data.schema()) {
            Ok(()) => valid.push((position, *estimator)),
            Err(error) => each(position, Err(error)),
        }
    }
    let shares_bins = |(_, a): &(usize, &E), (_, b): &(usize, &E)| {
        a.has_objective_of(b) && a.settings().max_bins == b.settings().max_bins
    };
    for group in group_alike(&valid, shares_bins) {
        let members: Vec<_> = group.iter().map(|&i| (valid[i].0, valid[i].1.settings())).collect();
        let solve = |problem: Problem<'_>| problem.solve_many(&members, cx, each);
        if let Err(error) =
            cx.check().and_then(|()| with_problem(valid[group[0]].1, data, None, solve))
        {
            members.iter().for_each(|&(position, _)| each(position, Err(error.clone())));
        }
    }
}

/// Bins the rows and hands them to `solve`.
fn with_problem<T: Task, R: Send>(
    estimator: &impl Estimator<T>,
    data: &Dataset<'_, T>,
    earlier: Option<&Booster>,
    solve: impl FnOnce(Problem<'_>) -> R + Send,
) -> Result<R> {
    let data = estimator.weigh(data)?.present_rows()?;
    let validation = data.validation().map(Dataset::present_rows).transpose()?;
    let rows_of = |data| Rows { x: Dataset::features(data), objective: estimator.objective(data) };
    let mut training = rows_of(&data);
    if let Some(earlier) = earlier {
        training.objective.continue_from(earlier.link, earlier.ensemble.base())?;
    }
    let mut validation = validation.as_ref().map(rows_of);
    if let Some(validation) = &mut validation {
        validation.objective.outputs.clone_from(&training.objective.outputs);
    }
    [&training].into_iter().chain(&validation).try_for_each(Rows::check_memory)?;
    let matrix = BinnedMatrix::new(data.features(), data.weights(), estimator.settings().max_bins)?;
    let weights = data.weights().unwrap_or_default().iter().copied();
    let (least, most) = weights.fold((f64::MAX, 0.0), |(a, b), w| (w.min(a), w.max(b)));
    let problem = Problem {
        may_narrow: matrix.suits_narrow_sums() && most / least <= NARROW_WEIGHT_RATIO,
        matrix: &matrix,
        training: &training,
        validation: validation.as_ref(),
        rows: data.rows(),
        earlier,
        seed: 0,
    };
    // From inside the pool, sharing a job costs no sleep and wake-up.
    Ok(if matrix.work() >= SHARED_WORK { rayon::scope(|_| solve(problem)) } else { solve(problem) })
}

impl Problem<'_> {
    /// The model before any round of this fit.
    fn start(&self, held_out: Option<&[bool]>) -> Booster {
        let Rows { x, objective } = self.training;
        self.earlier.cloned().unwrap_or_else(|| Booster {
            ensemble: Ensemble::new(x.n_columns(), Combine::Sum, objective.start(held_out)),
            link: objective.link(),
            trees_per_round: objective.outputs.len(),
            history: History::default(),
        })
    }

    /// The number of rounds, if the settings leave no choice.
    fn fixed_rounds(&self, settings: &Settings) -> Option<usize> {
        let may_stop = settings.patience.is_some() || settings.validation_fraction.is_some();
        let has_trees = !self.training.objective.outputs.is_empty();
        settings.n_estimators.filter(|_| has_trees && !may_stop && self.validation.is_none())
    }

    fn solve(self, settings: &Settings, cx: &Context<'_>) -> Result<Booster> {
        let problem = Self { seed: settings.seed, ..self };
        let defaults = Defaults::new(settings, &self)?;
        let tree_settings = defaults.usual();
        if self.training.objective.outputs.is_empty() {
            return Ok(self.start(None));
        } else if let Some(rounds) = self.fixed_rounds(settings) {
            return problem.fixed(&tree_settings, rounds, cx);
        }
        let holdout = |share| Holdout::new(share).seed(settings.seed).fold(&self.rows);
        let monitor = match (self.validation, settings.validation_fraction) {
            (Some(rows), None) => Monitor::Validation(rows),
            (Some(_), Some(_)) => fitwright_core::bail!(
                Setting,
                "validation_fraction is set, but the data has validation rows of its own"
            ),
            (None, Some(share)) => {
                stopping::holding_out(&holdout(share).map_err(|e| e.within("validation_fraction"))?)
            }
            (None, None) => match stopping::ample_holdout(&self.rows, settings.seed) {
                Some(fold) => stopping::holding_out(&fold),
                None => return problem.cross_validated(&defaults, cx),
            },
        };
        stopping::early(
            Run::new(&problem, &tree_settings, monitor)?,
            defaults.stop(&tree_settings),
            cx,
        )
    }

    fn fixed(
        &self,
        tree_settings: &TreeSettings,
        rounds: usize,
        cx: &Context<'_>,
    ) -> Result<Booster> {
        let mut run = Run::new(self, tree_settings, Monitor::Nothing)?;
        for round in 1..=rounds {
            run.advance()?;
            cx.report(
                Progress::new("rounds", round, rounds).with_loss(run.history.training[round]),
            )?;
        }
        run.model(rounds)
    }

    /// Chooses the rounds, and among the defaults, on folds; then fits all rows.
    fn cross_validated(&self, defaults: &Defaults<'_>, cx: &Context<'_>) -> Result<Booster> {
        let (folds, usual) =
            (stopping::folds(&self.rows, defaults.n_folds(), self.seed), defaults.usual());
        if folds.is_empty() {
            return self.fixed(&usual, defaults.blind_rounds(&usual), cx);
        }
        let trial = |tree_settings| {
            let stop = defaults.stop(&tree_settings);
            stopping::cross_validated(self, tree_settings, &folds, stop, cx)
        };
        let mut chosen = trial(usual)?;
        for tree_settings in defaults.alternatives() {
            // Each is simpler than the last, which is no help where the fit is exact or slow.
            if chosen.is_exact
                || chosen.best as f64 * tree_settings.learning_rate > defaults::SLOW_FIT
            {
                break;
            }
            match trial(tree_settings)? {
                simpler if simpler.beats(&chosen) => chosen = simpler,
                _ => break,
            }
        }
        let mut model =
            self.fixed(&chosen.tree_settings, defaults.rounds_for_all_rows(chosen.best), cx)?;
        if self.earlier.is_none() {
            model.history.validation = chosen.losses;
        }
        Ok(model)
    }

    fn solve_many(
        self,
        members: &[(usize, &Settings)],
        cx: &Context<'_>,
        each: &(dyn Fn(usize, Result<Booster>) + Sync),
    ) {
        let runs = group_alike(members, |(_, a), (_, b)| {
            let are_fixed = self.fixed_rounds(a).and(self.fixed_rounds(b)).is_some();
            are_fixed && **a == Settings { n_estimators: a.n_estimators, ..(*b).clone() }
        });
        map_bounded(runs.len(), |run| {
            let members = runs[run].iter().map(|&member| members[member]);
            let Some((_, longest)) = members.clone().max_by_key(|(_, s)| s.n_estimators) else {
                return;
            };
            let model = cx.check().and_then(|()| self.solve(longest, cx));
            for (position, settings) in members {
                let model = model.as_ref().map_err(Clone::clone);
                let cut = |model: &Booster| match self.fixed_rounds(settings) {
                    Some(rounds) => model.truncated(rounds),
                    None => model.clone(),
                };
                each(position, model.map(cut));
            }
        });
    }
}
