//! Working through the portfolio, and blending the best.
//!
//! Every candidate is a bag over the same folds, whose test rows give the blend its weights. The
//! bags themselves are the members, so nothing is fitted twice. Rows with times are an exception:
//! no fold trains on the latest of them, so the members are fitted again on all rows. So are classes
//! with offsets, which a mean of probabilities cannot take: one member is fitted on all rows.

use std::ops::{ControlFlow, Range};
use std::sync::{Arc, OnceLock};

use fitwright_core::split::{Fold, KFold, PredefinedFolds, Splitter};
use fitwright_core::view::{Leaderboard, LeaderboardEntry};
use fitwright_core::{
    AnyEstimator, AnyModel, AnyTransform, Context, Dataset, Fit, PipelineModel, Predict, Progress,
    Result, Stopwatch, map_bounded,
};
use fitwright_ensemble::{Bagged, Selection};

use crate::AutoModel;
use crate::assemble::{Member, after_steps, in_each_fold};
use crate::candidate::{Candidate, Kind, Members};
use crate::clock::{Budget, Overrun, Timer};
use crate::derived::{Derived, DerivedFold};
use crate::estimator::Settings;
use crate::interrupt::CANDIDATES;
use crate::portfolio::{default_booster, portfolio};

/// The share of the time in which fits run. The rest is for the last of them to wind up.
const FITTING: f64 = 0.93;
/// That share where the members are yet to be fitted on all rows.
const BEFORE_REFITTING: f64 = 0.4;
/// The rounds of greedy selection, and so the least weight, and the most members.
const ROUNDS: usize = 20;
const MOST_MEMBERS: usize = 6;
/// Under so many rows, the selection is often wrong.
const FEW_ROWS: usize = 200;
/// A smaller factor on the predictions is not worth a member.
const LEAST_STRETCH: f64 = 1.005;
/// The search ends once so many candidates in a row have each lowered the loss by less than this.
const PATIENCE: usize = 4;
const LEAST_GAIN: f64 = 5e-4;
/// The share of the time left that a network's epochs may fill, and the rows that they are timed on.
const FOR_A_NETWORK: f64 = 0.65;
const TIMED_ROWS: usize = 6144;
/// A network is left out unless it has time for so many epochs, or to see so many rows.
const LEAST_TRAINING: (usize, usize) = (12, 1_000_000);
/// Of folds that go forward in time, only the latest are like the rows to come.
const MOST_FORWARD_FOLDS: usize = 3;

/// A candidate that has been fitted.
struct Entry<T: Members> {
    candidate: Candidate,
    /// What fits each of the `models`.
    estimator: AnyEstimator<T>,
    /// One for each fold, or one of all rows.
    models: Vec<AnyModel<T>>,
    /// The rounds or epochs that the latest fold kept.
    kept: Option<usize>,
    loss: f64,
}

/// A fold's model, and its predictions for the fold's test rows.
type FoldFit<T> = (AnyModel<T>, Vec<f64>);

/// A search under way.
struct Run<'a, T: Members> {
    data: &'a Dataset<'a, T>,
    cx: &'a Context<'a>,
    budget: Budget,
    splitter: Arc<dyn Splitter>,
    /// The folds in use, the latest first.
    folds: Vec<Fold>,
    /// Their rows, if each has derived its own columns.
    derived: Option<Vec<DerivedFold<'a, T>>>,
    /// Whether a fold's test rows are its validation rows.
    validates: bool,
    progress: Progress,
    most_members: usize,
}

/// The best blend for the `raw` rows that the budget allows.
pub(crate) fn search<T: Members>(
    settings: Settings,
    budget: Budget,
    raw: &Dataset<'_, T>,
    cx: &Context<'_>,
) -> Result<AutoModel<T>> {
    let whole = Derived::new(raw, settings.derive, cx)?;
    let (data, seed, has_times) = (&whole.rows, settings.seed, raw.rows().times.is_some());
    let Some(splitter) = splitter(data, seed) else {
        let estimator = default_booster(data, seed).estimator();
        let models = vec![estimator.fit_with(data, cx)?];
        let only = Member { estimator, models, weight: 1.0 };
        return after_steps(&whole.steps, settings.derive, vec![only]);
    };
    let takes_one = data.offsets().is_some() && !data.task().class_names().is_empty();
    let refits = has_times || takes_one;
    let share = if refits { BEFORE_REFITTING } else { FITTING };
    let mut candidates = portfolio(data, settings.seconds * share / FITTING, seed);
    candidates.truncate(settings.max_candidates.unwrap_or(usize::MAX));
    let mut run = Run {
        data,
        cx,
        budget: budget.share(share),
        splitter,
        folds: Vec::new(),
        derived: None,
        validates: candidates[0].validates,
        progress: Progress::new(CANDIDATES, 0, candidates.len()),
        most_members: if takes_one { 1 } else { MOST_MEMBERS },
    };
    let bag = run.bag((), if has_times { MOST_FORWARD_FOLDS } else { usize::MAX });
    run.folds = bag.member_folds(data)?;
    if settings.derive && !refits && whole.is_worth_repeating(run.folds.len(), budget) {
        let folds = bag.member_folds(raw)?;
        if let Some(derived) = whole.in_folds(raw, &folds, run.validates, cx) {
            (run.folds, run.derived) = (folds, Some(derived));
        }
    }

    let (mut entries, selection, was_cut_short) = run.try_all(&candidates)?;
    let (counts, _) = selection.choose(ROUNDS, run.most_members);
    let mut weights: Vec<f64> = counts.into_iter().map(|count| count as f64).collect();
    if (has_times || data.n_rows() < FEW_ROWS) && !takes_one {
        // Few rows, or a few past periods, are weak evidence, so the first booster keeps half.
        weights[0] += weights.iter().sum::<f64>();
    }
    let loss = selection.loss(&weights);
    let first = run.derived.as_ref().map_or(&whole, |folds| &folds[0].train);
    let first_booster = PipelineModel::new(first.steps.clone(), entries[0].models[0].clone());
    run.budget = budget.share(FITTING);
    let is_refitted = refits && run.refit(&mut entries, &mut weights);
    // The search is over, so it no longer matters whether the caller wants to stop.
    _ = cx.report(Progress::new(CANDIDATES, candidates.len(), candidates.len()));
    let leaderboard = leaderboard(&selection, &entries, &weights, loss);

    // Past periods and a few rows say little of how far the predictions fall short.
    let may_stretch = !refits && data.offsets().is_none() && data.n_rows() >= FEW_ROWS;
    let counterweight = may_stretch.then(|| run.counterweight(&selection, &weights)).flatten();
    let chosen = entries.into_iter().zip(weights).filter(|(_, weight)| *weight > 0.0);
    let member = |(Entry { estimator, models, .. }, weight)| Member { estimator, models, weight };
    let members = chosen.map(member).chain(counterweight).collect();
    let mut model = match is_refitted {
        true => after_steps(&whole.steps, settings.derive, members)?,
        false => run.bagged(&whole.steps, settings.derive, members)?,
    };
    (model.choice.leaderboard, model.choice.was_cut_short) = (leaderboard, was_cut_short);
    if model.diagnostics().importances.is_none() {
        model.choice.importances = first_booster.diagnostics().importances;
    }
    Ok(model)
}

/// The data's own folds, or eight, or on many rows as many as test some 10,000 rows each. There
/// are none if the rows cannot be divided.
fn splitter<T: Members>(data: &Dataset<'_, T>, seed: u64) -> Option<Arc<dyn Splitter>> {
    const FEWEST_ROWS: usize = 20;
    if data.rows().folds.is_some() {
        return Some(Arc::new(PredefinedFolds));
    }
    let most = if data.rows().times.is_some() { 8 } else { (data.n_rows() / 10_000).clamp(8, 32) };
    let count = data.rows().default_folds(most, seed).ok()?.len();
    (count >= 2 && data.n_rows() >= FEWEST_ROWS)
        .then(|| Arc::new(KFold::new(count).seed(seed)) as _)
}

impl<T: Members> Run<'_, T> {
    fn bag<E>(&self, estimator: E, n_folds: usize) -> Bagged<E> {
        let bag = Bagged::new(estimator).folds(self.splitter.clone());
        bag.max_folds(n_folds).validate(self.validates)
    }

    /// The model of members that are bags. The `steps` of all rows serve unless each fold has its own.
    fn bagged(
        &self,
        steps: &AnyTransform,
        derive: bool,
        mut members: Vec<Member<T>>,
    ) -> Result<AutoModel<T>> {
        let n_folds = members[0].models.len();
        if let Some(folds) = &self.derived {
            return in_each_fold(folds, members, |blend| self.bag(blend, n_folds));
        }
        for member in &mut members {
            member.estimator = self.bag(member.estimator.clone(), n_folds).boxed();
        }
        after_steps(steps, derive, members)
    }

    fn timer(&self, overrun: Overrun) -> Timer<'_> {
        Timer::new(self.budget, self.cx, self.progress, overrun)
    }

    fn fit_folds(
        &self,
        estimator: &AnyEstimator<T>,
        folds: Range<usize>,
        timer: &Timer<'_>,
    ) -> Vec<Result<FoldFit<T>>> {
        let (bag, cx) = (self.bag(estimator, self.folds.len()), Context::observed_by(timer));
        map_bounded(folds.len(), |k| {
            let (model, test) = match &self.derived {
                None => bag.fit_member(self.data, &self.folds[folds.start + k], &cx)?,
                Some(derived) => {
                    let DerivedFold { train, test } = &derived[folds.start + k];
                    (cx.check().and_then(|()| estimator.fit_with(&train.rows, &cx))?, test.clone())
                }
            };
            let predictions = Selection::predictions(&model, &test)?;
            Ok((model, predictions))
        })
    }

    fn fit_every_fold(
        &self,
        estimator: &AnyEstimator<T>,
        overrun: Overrun,
    ) -> Result<Vec<FoldFit<T>>> {
        self.fit_folds(estimator, 0..self.folds.len(), &self.timer(overrun)).into_iter().collect()
    }

    /// The mean target as a member. Its negative weight moves the blend's predictions away from it,
    /// as far as the held-out rows ask.
    fn counterweight(&self, selection: &Selection, weights: &[f64]) -> Option<Member<T>> {
        let factor = selection.stretch(weights);
        let estimator = T::mean().filter(|_| factor >= LEAST_STRETCH)?;
        let fits = self.fit_every_fold(&estimator, Overrun::Allow).ok()?;
        let weight = weights.iter().sum::<f64>() * (factor.recip() - 1.0);
        Some(Member { estimator, models: fits.into_iter().map(|fit| fit.0).collect(), weight })
    }

    /// Fits the first candidate, whose first fold shows how many folds the time allows. It gives
    /// the rounds at which that fold was cut short, if it was.
    fn fit_first(&mut self, candidate: &Candidate) -> Result<(Vec<FoldFit<T>>, Option<usize>)> {
        let overrun = if candidate.validates { Overrun::Finish } else { Overrun::Allow };
        let (start, timer) = (self.budget.spent(), self.timer(overrun));
        let estimator = candidate.estimator();
        let mut fits = vec![self.fit_folds(&estimator, 0..1, &timer).swap_remove(0)?];
        let cut_short = timer.finished_at();
        // Three candidates on some of the folds do better than one on all.
        let affordable = self.budget.left() / (self.budget.spent() - start);
        let n_folds = if affordable < 1.0 {
            1
        } else {
            ((affordable / 2.5) as usize).clamp(2, self.folds.len().max(2))
        };
        let others = 1..if cut_short.is_none() { n_folds.min(self.folds.len()) } else { 1 };
        fits.extend(
            self.fit_folds(&estimator, others, &self.timer(Overrun::Cancel))
                .into_iter()
                .map_while(Result::ok),
        );
        self.folds.truncate(fits.len());
        Ok((fits, cut_short))
    }

    fn enter(
        &self,
        candidate: Candidate,
        mut fits: Vec<FoldFit<T>>,
        selection: &mut Selection,
    ) -> Result<Entry<T>> {
        let predictions = fits.iter_mut().flat_map(|fit| std::mem::take(&mut fit.1));
        let loss = selection.add(predictions.collect())?;
        // Where only one model will do, the first stands in until all rows are fitted.
        fits.truncate(if self.most_members == 1 { 1 } else { fits.len() });
        let models: Vec<_> = fits.into_iter().map(|fit| fit.0).collect();
        Ok(Entry {
            candidate,
            estimator: candidate.estimator(),
            kept: models[0].diagnostics().history.map(|history| history.kept),
            models,
            loss,
        })
    }

    /// The candidate as the time left allows it, if at all. A network gets fewer epochs.
    fn affordable(&self, candidate: Candidate, first_seconds: f64) -> Option<Candidate> {
        let (left, n_rows) = (self.budget.left(), self.data.n_rows());
        let Kind::Network(layers) = candidate.kind else {
            return (candidate.cost * first_seconds <= left).then_some(candidate);
        };
        if left.is_infinite() {
            return Some(candidate);
        }
        let waves = self.folds.len().div_ceil(fitwright_core::thread_budget());
        let per_epoch = self.seconds_per_row(candidate)? * (n_rows * waves) as f64;
        // Reading the rows and scoring them take about two epochs more.
        let epochs = ((FOR_A_NETWORK * left / per_epoch - 2.0) as usize).min(layers.epochs);
        (epochs >= LEAST_TRAINING.0.min(LEAST_TRAINING.1.div_ceil(n_rows)))
            .then(|| candidate.lasting(epochs))
    }

    /// The time that a network's second epoch takes for each row, on some of the rows.
    fn seconds_per_row(&self, network: Candidate) -> Option<f64> {
        let rows = self.data.take_rows(&Vec::from_iter(0..self.data.n_rows().min(TIMED_ROWS)));
        let (rows, second_epoch) = (rows.ok()?.without_validation(), OnceLock::new());
        let (timer, seconds) = (self.timer(Overrun::Cancel), OnceLock::new());
        let observer = |progress: &Progress| {
            let elapsed = second_epoch.get_or_init(Stopwatch::start).elapsed().as_secs_f64();
            let is_timed = progress.done == 2 && seconds.set(elapsed).is_ok();
            if is_timed || timer.is_over() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        _ = network.estimator().fit_with(&rows, &Context::observed_by(&observer));
        Some(seconds.get()? / rows.n_rows() as f64)
    }

    /// Fits candidates while there is time and they help. It also tells whether the first was cut short.
    fn try_all(&mut self, candidates: &[Candidate]) -> Result<(Vec<Entry<T>>, Selection, bool)> {
        self.cx.report(self.progress)?;
        let start = self.budget.spent();
        let (fits, cut_short) = self.fit_first(&candidates[0])?;
        let first_seconds = self.budget.spent() - start;
        let rows = self.folds.iter().map(Fold::test).collect::<Vec<_>>().concat();
        let mut selection = Selection::new(self.data, &rows);
        let first = cut_short.map_or(candidates[0], |rounds| candidates[0].lasting(rounds));
        let mut entries = vec![self.enter(first, fits, &mut selection)?];
        let (mut loss, mut stalled) = (entries[0].loss, 0);
        let mut candidates = candidates.to_vec();
        for done in 1..candidates.len() {
            self.progress = Progress::new(CANDIDATES, done, candidates.len())
                .with_loss(selection.reported(loss));
            if self.cx.report(self.progress).is_err()
                || self.timer(Overrun::Cancel).is_over()
                || stalled == PATIENCE
            {
                break;
            }
            let Some(candidate) = self.affordable(candidates[done], first_seconds) else {
                continue;
            };
            // A candidate that runs out of time, or cannot take these rows, is left out.
            let fits = self.fit_every_fold(&candidate.estimator(), Overrun::Cancel);
            entries.extend(fits.and_then(|fits| self.enter(candidate, fits, &mut selection)));
            let before =
                std::mem::replace(&mut loss, selection.choose(ROUNDS, self.most_members).1);
            stalled = if loss < before * (1.0 - LEAST_GAIN) { 0 } else { stalled + 1 };
            // Where a network leads, the wide one goes next, before others take the time that it needs.
            let best = entries.iter().min_by(|a, b| a.loss.total_cmp(&b.loss));
            if best.is_some_and(|best| matches!(best.candidate.kind, Kind::Network(_))) {
                candidates[done + 1..].sort_by_key(|next| !next.is_wide_network());
            }
        }
        Ok((entries, selection, cut_short.is_some()))
    }

    /// Fits the chosen members on all rows, the heaviest first. Those for which there is no time
    /// lose their weight, unless that is all of them. It tells whether any was fitted.
    fn refit(&self, entries: &mut [Entry<T>], weights: &mut [f64]) -> bool {
        let mut chosen: Vec<usize> = (0..weights.len()).filter(|&at| weights[at] > 0.0).collect();
        chosen.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        let (timer, mut late) = (self.timer(Overrun::Cancel), Vec::new());
        let cx = Context::observed_by(&timer);
        for &at in &chosen {
            let entry = &mut entries[at];
            let estimator = entry.candidate.for_all_rows(entry.kept);
            match cx.check().and_then(|()| estimator.fit_with(self.data, &cx)) {
                Ok(model) => (entry.estimator, entry.models) = (estimator, vec![model]),
                Err(_) => late.push(at),
            }
        }
        let has_any = late.len() < chosen.len();
        if has_any {
            late.into_iter().for_each(|at| weights[at] = 0.0);
        }
        has_any
    }
}

fn leaderboard<T: Members>(
    selection: &Selection,
    entries: &[Entry<T>],
    weights: &[f64],
    loss: f64,
) -> Leaderboard {
    let total: f64 = weights.iter().sum();
    let entry = |(entry, weight): (&Entry<T>, &f64)| LeaderboardEntry {
        name: entry.candidate.name.to_owned(),
        loss: selection.reported(entry.loss),
        weight: weight / total,
    };
    let mut entries: Vec<_> = entries.iter().zip(weights).map(entry).collect();
    entries.sort_by(|a, b| a.loss.total_cmp(&b.loss));
    Leaderboard { metric: selection.metric().to_owned(), loss: selection.reported(loss), entries }
}
