//! Fitting a dataset that is in memory.

use std::cell::OnceCell;

use fitwright_core::partitioned::Workers;
use fitwright_core::{
    AnyTransform, Context, Dataset, Learns, Needs, Prepare, Result, Signature, Task, group_alike,
    in_pool, map_bounded,
};

use super::defaults::Defaults;
use super::folds::{self, Folds};
use super::problem::{Rows, class_factors, weighted_by_class};
use super::run::{Monitor, Run};
use super::{Estimator, Problem};
use crate::grow::{BinnedMatrix, TreeSettings};
use crate::objective::Objective;
use crate::settings::Settings;
use crate::threads::SHARED_WORK;
use fitwright_models::boost::Booster;

/// The rows of a dataset that have weight once classes are weighted, and their bins.
struct Binned<'a, T: Task> {
    data: Dataset<'a, T>,
    validation: Option<Dataset<'a, T>>,
    matrix: BinnedMatrix<'static>,
}

impl<'a, T: Task> Binned<'a, T> {
    fn new(estimator: &impl Estimator<T>, data: &Dataset<'a, T>) -> Result<Self> {
        estimator.check_task(data.task())?;
        let factors =
            class_factors(estimator, (data.task(), data.y()), data.weights(), Workers::ALONE)?;
        let weigh = |rows: &Dataset<'a, T>| {
            estimator.check_targets(rows)?;
            let Some(factors) = &factors else { return rows.present_rows() };
            let weights = weighted_by_class::<T>(rows.y(), rows.weights(), factors);
            rows.clone().with_weights(weights)?.present_rows()
        };
        let data = weigh(data)?;
        let validation =
            data.validation().map(weigh).transpose().map_err(|e| e.within("validation rows"))?;
        // Too many classes are refused before any time is spent on bins.
        rows_of(estimator, &data)?.check_memory(1)?;
        let matrix =
            BinnedMatrix::new(data.features(), data.weights(), estimator.settings().max_bins)?;
        Ok(Self { data, validation, matrix })
    }

    fn problem<'p>(
        &'p self,
        estimator: &'p impl Estimator<T>,
        earlier: Option<&'p Booster>,
    ) -> Result<Problem<'p>> {
        let validation =
            self.validation.as_ref().map(|rows| rows_of(estimator, rows)).transpose()?;
        Problem::new(
            &self.matrix,
            self.data.schema(),
            rows_of(estimator, &self.data)?,
            validation,
            earlier,
        )
    }

    fn in_pool<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        in_pool(self.matrix.work() >= SHARED_WORK, work)
    }
}

fn rows_of<'a, T: Task>(
    estimator: &'a impl Estimator<T>,
    data: &'a Dataset<'_, T>,
) -> Result<Rows<'a>> {
    let targets = estimator.targets(data.task(), data.y());
    let offsets = data.offsets_for(targets.link())?;
    let objective = Objective::new(targets, data.weights(), offsets, Workers::ALONE)?;
    Ok(Rows { x: Some(data.features()), objective })
}

/// Fits one estimator, from nothing or on top of an `earlier` model.
pub(crate) fn one<T: Task>(
    estimator: &impl Estimator<T>,
    data: &Dataset<'_, T>,
    earlier: Option<&Booster>,
    cx: &Context<'_>,
) -> Result<Booster> {
    estimator.settings().check(data.schema())?;
    let binned = Binned::new(estimator, data)?;
    let problem = binned.problem(estimator, earlier)?;
    binned.in_pool(|| problem.solve(estimator.settings(), &binned.data.rows(), cx))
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
        match estimator
            .settings()
            .check(data.schema())
            .and_then(|()| estimator.check_task(data.task()))
        {
            Ok(()) => valid.push((position, *estimator)),
            Err(error) => each(position, Err(error)),
        }
    }
    let shares_bins = |(_, a): &(usize, &E), (_, b): &(usize, &E)| {
        a.has_objective_of(b) && a.settings().max_bins == b.settings().max_bins
    };
    for group in group_alike(&valid, shares_bins) {
        let members: Vec<_> = group.iter().map(|&i| (valid[i].0, valid[i].1.settings())).collect();
        let solve = |first: &E| {
            cx.check()?;
            let binned = Binned::new(first, data)?;
            let problem = binned.problem(first, None)?;
            let solve = |settings: &Settings| problem.solve(settings, &binned.data.rows(), cx);
            binned.in_pool(|| {
                share_runs(&problem, &members, &|s| cx.check().and_then(|()| solve(s)), each)
            });
            Ok(())
        };
        solve(valid[group[0]].1).unwrap_or_else(|error: fitwright_core::Error| {
            members.iter().for_each(|&(position, _)| each(position, Err(error.clone())));
        });
    }
}

fn share_runs(
    problem: &Problem<'_>,
    members: &[(usize, &Settings)],
    solve: &(dyn Fn(&Settings) -> Result<Booster> + Sync),
    each: &(dyn Fn(usize, Result<Booster>) + Sync),
) {
    let runs = group_alike(members, |(_, a), (_, b)| {
        let are_fixed = problem.fixed_rounds(a).and(problem.fixed_rounds(b)).is_some();
        are_fixed && **a == Settings { n_estimators: a.n_estimators, ..(*b).clone() }
    });
    map_bounded(runs.len(), |run| {
        let members = runs[run].iter().map(|&member| members[member]);
        let Some((_, longest)) = members.clone().max_by_key(|(_, s)| s.n_estimators) else {
            return;
        };
        let model = solve(longest);
        for (position, settings) in members {
            let model = model.as_ref().map_err(Clone::clone);
            let cut = |model: &Booster| match problem.fixed_rounds(settings) {
                Some(rounds) => model.truncated(rounds),
                None => model.clone(),
            };
            each(position, model.map(cut));
        }
    });
}

/// Whether steps that learn this much must be fitted without the booster's held-out rows. Only
/// targets count: trees are as good as blind to the other statistics of a column.
pub(crate) fn refits(settings: &Settings, learns: Learns) -> bool {
    learns == Learns::Targets && settings.holds_rows_out()
}

/// Fits the steps in front of a booster, and the booster. Steps that learn from the targets never
/// see the rows that choose the number of rounds.
pub(crate) fn with_steps<T: Task>(
    estimator: &impl Estimator<T>,
    (prepare, needs): (&dyn Prepare<T>, Needs),
    raw: &Dataset<'_, T>,
    cx: &Context<'_>,
) -> Result<(AnyTransform, Signature<T>, Booster)> {
    let settings = estimator.settings();
    if !refits(settings, prepare.learns(needs)) || raw.validation().is_some() {
        let (steps, data) = prepare.fit(needs, raw, cx)?;
        return Ok((steps, data.signature(), one(estimator, &data, None, cx)?));
    }
    let mut raw = raw.present_rows()?;
    if let Some(share) = settings.validation_fraction {
        let (train, test) = raw.take_fold(&folds::holdout(&raw.rows(), share, settings.seed)?)?;
        raw = train.with_validation(&test)?;
    }
    let (steps, data) = prepare.fit(needs, &raw, cx)?;
    settings.check(data.schema())?;
    let binned = Binned::new(estimator, &data)?;
    let problem = binned.problem(estimator, None)?;
    if problem.validation.is_some() || problem.training.objective.outputs.is_empty() {
        let settings = Settings { validation_fraction: None, ..settings.clone() };
        let booster = binned.in_pool(|| problem.solve(&settings, &binned.data.rows(), cx))?;
        return Ok((steps, data.signature(), booster));
    }
    let booster = binned.in_pool(|| {
        let defaults = Defaults::new(settings, &problem)?;
        let folds = Folds::new(&raw.rows(), defaults.n_folds(), settings.seed);
        let of_folds: Vec<OnceCell<Binned<'_, T>>> =
            folds.all.iter().map(|_| OnceCell::new()).collect();
        let problems: Vec<OnceCell<Problem<'_>>> =
            folds.all.iter().map(|_| OnceCell::new()).collect();
        let start_run = |fold: usize, tree_settings: &TreeSettings| {
            let binned = get_or_make(&of_folds[fold], || {
                let (train, test) = prepare.fit_fold(needs, &raw, &folds.all[fold], cx)?;
                Binned::new(estimator, &train.with_validation(&test)?)
            })?;
            let problem = get_or_make(&problems[fold], || binned.problem(estimator, None))?;
            // The steps may give other columns in each fold.
            let directions = settings.directions(problem.schema)?;
            let monitor = problem.validation.as_ref().map_or(Monitor::Nothing, Monitor::Validation);
            Run::new(problem, TreeSettings { directions, ..tree_settings.clone() }, monitor)
        };
        problem.cross_validated(&defaults, &folds, &start_run, cx)
    })?;
    Ok((steps, data.signature(), booster))
}

fn get_or_make<V>(cell: &OnceCell<V>, make: impl FnOnce() -> Result<V>) -> Result<&V> {
    cell.get().map_or_else(|| make().map(|made| cell.get_or_init(|| made)), Ok)
}
