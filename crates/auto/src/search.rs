//! Working through the portfolio, and blending the best.
//!
//! Every candidate is a bag over the same folds, whose test rows give the blend its weights. The
//! bags themselves are the members, so nothing is fitted twice. Rows with times are the exception:
//! no fold trains on the latest of them, so the members are fitted again on all rows.

use std::sync::Arc;

use fitwright_core::split::{Fold, KFold, PredefinedFolds, Splitter};
use fitwright_core::view::{Leaderboard, LeaderboardEntry};
use fitwright_core::{
    AnyEstimator, AnyModel, Context, Dataset, Fit, Needs, Predict, Progress, Result, map_bounded,
};
use fitwright_ensemble::{Bagged, Blend, BlendModel, Selection};
use fitwright_preprocess::Prepared;

use crate::AutoModel;
use crate::clock::{Budget, Overrun, Timer};
use crate::estimator::Settings;
use crate::portfolio::{Candidate, Members, portfolio};
use fitwright_models::ensemble::Choice;

/// The share of the time in which fits run. The rest is for the last of them to wind up.
const FITTING: f64 = 0.93;
/// That share where the members are yet to be fitted on all rows.
const BEFORE_REFITTING: f64 = 0.55;
/// The rounds of greedy selection, and so the least weight, and the most members.
const ROUNDS: usize = 16;
const MOST_MEMBERS: usize = 5;
/// The search ends once so many candidates in a row have each lowered the loss by less than this.
const PATIENCE: usize = 4;
const LEAST_GAIN: f64 = 5e-4;
/// Of folds that go forward in time, only the latest are like the rows to come.
const MOST_FORWARD_FOLDS: usize = 3;

/// The estimator that takes the prepared columns.
pub(crate) struct Search {
    pub(crate) settings: Settings,
    pub(crate) budget: Budget,
}

/// A candidate that has been fitted.
struct Entry<T: Members> {
    candidate: Candidate,
    /// What fits `model` again.
    estimator: AnyEstimator<T>,
    model: AnyModel<T>,
    /// The rounds that a booster kept in the latest fold.
    rounds: Option<usize>,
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
    progress: Progress,
}

impl<T: Members> Fit<T> for Search {
    type Model = AutoModel<T>;

    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<AutoModel<T>> {
        let (seed, has_times) = (self.settings.seed, data.rows().times.is_some());
        let Some(splitter) = splitter(data, seed) else {
            let estimator = Candidate::default_booster(seed).estimator(None);
            let members = vec![(estimator.clone(), estimator.fit_with(data, cx)?, 1.0)];
            return self.finish(members, Leaderboard::default(), false);
        };
        let budget = self.budget.share(if has_times { BEFORE_REFITTING } else { FITTING });
        let mut candidates =
            portfolio(data, self.settings.seconds * if has_times { 0.5 } else { 1.0 }, seed);
        candidates.truncate(self.settings.max_candidates.unwrap_or(usize::MAX));
        let progress = Progress::new("candidates", 0, candidates.len());
        let mut run = Run { data, cx, budget, splitter, folds: Vec::new(), progress };
        run.folds = run
            .bag(&candidates[0], None, if has_times { MOST_FORWARD_FOLDS } else { usize::MAX })
            .member_folds(data)?;

        let (mut entries, selection, was_cut_short) = run.try_all(&candidates)?;
        let (counts, loss) = selection.choose(ROUNDS, MOST_MEMBERS);
        let mut weights: Vec<f64> = counts.into_iter().map(|count| count as f64).collect();
        if has_times {
            run.budget = self.budget.share(FITTING);
            run.refit(&mut entries, &mut weights);
        }
        // The search is over, so it no longer matters whether the caller wants to stop.
        _ = cx.report(Progress::new("candidates", candidates.len(), candidates.len()));
        let leaderboard = leaderboard(data, &entries, &weights, loss);
        let chosen = entries.into_iter().zip(weights).filter(|(_, weight)| *weight > 0.0);
        let members = chosen.map(|(entry, weight)| (entry.estimator, entry.model, weight));
        self.finish(members.collect(), leaderboard, was_cut_short)
    }

    fn needs(&self) -> Needs {
        Needs::NOTHING
    }
}

impl Search {
    fn finish<T: Members>(
        &self,
        members: Vec<(AnyEstimator<T>, AnyModel<T>, f64)>,
        leaderboard: Leaderboard,
        was_cut_short: bool,
    ) -> Result<AutoModel<T>> {
        let (estimators, models, weights): (Vec<_>, Vec<_>, Vec<_>) = members.into_iter().collect();
        let model = AnyModel::new(BlendModel::new(models, &weights)?);
        let spec = Prepared::new(Blend::new(estimators).weights(weights))
            .derive(self.settings.derive)
            .spec()?;
        Ok(AutoModel { model, choice: Choice { spec, leaderboard, was_cut_short } })
    }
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
    fn bag(
        &self,
        candidate: &Candidate,
        rounds: Option<usize>,
        n_folds: usize,
    ) -> Bagged<AnyEstimator<T>> {
        let bag = Bagged::new(candidate.estimator(rounds)).folds(self.splitter.clone());
        bag.max_folds(n_folds).validate(candidate.validates())
    }

    fn timer(&self, overrun: Overrun) -> Timer<'_> {
        Timer::new(self.budget, self.cx, self.progress, overrun)
    }

    fn fit_folds(
        &self,
        candidate: &Candidate,
        folds: &[Fold],
        timer: &Timer<'_>,
    ) -> Vec<Result<FoldFit<T>>> {
        let (bag, cx) = (self.bag(candidate, None, folds.len()), Context::observed_by(timer));
        map_bounded(folds.len(), |k| {
            let (model, test) = bag.fit_member(self.data, &folds[k], &cx)?;
            let predictions = Selection::predictions(&model, test.features(), test.y())?;
            Ok((model, predictions))
        })
    }

    /// Fits the first candidate, whose first fold shows how many folds the time allows. It gives
    /// the rounds at which that fold was cut short, if it was.
    fn fit_first(&mut self, candidate: &Candidate) -> Result<(Vec<FoldFit<T>>, Option<usize>)> {
        let overrun = if candidate.validates() { Overrun::Finish } else { Overrun::Allow };
        let (start, timer) = (self.budget.spent(), self.timer(overrun));
        let mut fits = vec![self.fit_folds(candidate, &self.folds[..1], &timer).swap_remove(0)?];
        let cut_short = timer.finished_at();
        // Three candidates on some of the folds do better than one on all.
        let affordable = self.budget.left() / (self.budget.spent() - start);
        let n_folds = if affordable < 1.0 {
            1
        } else {
            ((affordable / 2.5) as usize).clamp(2, self.folds.len().max(2))
        };
        let others = self.folds.get(1..n_folds).filter(|_| cut_short.is_none()).unwrap_or_default();
        fits.extend(
            self.fit_folds(candidate, others, &self.timer(Overrun::Cancel))
                .into_iter()
                .map_while(Result::ok),
        );
        self.folds.truncate(fits.len());
        Ok((fits, cut_short))
    }

    fn enter(
        &self,
        candidate: &Candidate,
        fits: Vec<FoldFit<T>>,
        rounds: Option<usize>,
        selection: &mut Selection,
    ) -> Result<Entry<T>> {
        let (models, predictions): (Vec<_>, Vec<_>) = fits.into_iter().unzip();
        let kept = || Some(models[0].diagnostics().history?.kept);
        Ok(Entry {
            candidate: *candidate,
            estimator: self.bag(candidate, rounds, models.len()).boxed(),
            rounds: if self.data.rows().times.is_some() { kept() } else { None },
            model: AnyModel::new(BlendModel::mean(models)?),
            loss: selection.add(predictions.concat())?,
        })
    }

    /// Fits candidates while there is time and they help. It also tells whether the first was cut short.
    fn try_all(&mut self, candidates: &[Candidate]) -> Result<(Vec<Entry<T>>, Selection, bool)> {
        self.cx.report(self.progress)?;
        let start = self.budget.spent();
        let (fits, cut_short) = self.fit_first(&candidates[0])?;
        let first_seconds = self.budget.spent() - start;
        let rows = self.folds.iter().map(Fold::test).collect::<Vec<_>>().concat();
        let mut selection = Selection::new(self.data, &rows);
        let mut entries = vec![self.enter(&candidates[0], fits, cut_short, &mut selection)?];
        let (mut loss, mut stalled) = (entries[0].loss, 0);
        for (done, candidate) in candidates.iter().enumerate().skip(1) {
            self.progress = Progress::new("candidates", done, candidates.len())
                .with_loss(reported(self.data, loss));
            if self.cx.report(self.progress).is_err()
                || self.timer(Overrun::Cancel).is_over()
                || stalled == PATIENCE
            {
                break;
            }
            if candidate.cost * first_seconds > self.budget.left() {
                continue;
            }
            // A candidate that runs out of time, or cannot take these rows, is left out.
            let fits = self.fit_folds(candidate, &self.folds, &self.timer(Overrun::Cancel));
            let fits = fits.into_iter().collect::<Result<_>>();
            entries.extend(fits.and_then(|fits| self.enter(candidate, fits, None, &mut selection)));
            let before = std::mem::replace(&mut loss, selection.choose(ROUNDS, MOST_MEMBERS).1);
            stalled = if loss < before * (1.0 - LEAST_GAIN) { 0 } else { stalled + 1 };
        }
        Ok((entries, selection, cut_short.is_some()))
    }

    /// Fits the chosen members on all rows, the heaviest first. Those for which there is no time
    /// lose their weight, unless that is all of them.
    fn refit(&self, entries: &mut [Entry<T>], weights: &mut [f64]) {
        let mut chosen: Vec<usize> = (0..weights.len()).filter(|&at| weights[at] > 0.0).collect();
        chosen.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        let (timer, mut late) = (self.timer(Overrun::Cancel), Vec::new());
        let cx = Context::observed_by(&timer);
        for &at in &chosen {
            let entry = &mut entries[at];
            // All rows bear a little more fitting than those of the latest fold.
            let estimator =
                entry.candidate.estimator(entry.rounds.map(|rounds| 1 + rounds + rounds / 8));
            match cx.check().and_then(|()| estimator.fit_with(self.data, &cx)) {
                Ok(model) => (entry.estimator, entry.model) = (estimator, model),
                Err(_) => late.push(at),
            }
        }
        if late.len() < chosen.len() {
            late.into_iter().for_each(|at| weights[at] = 0.0);
        }
    }
}

/// A loss as users know it: the root of a squared error.
fn reported<T: Members>(data: &Dataset<'_, T>, loss: f64) -> f64 {
    if data.task().class_names().is_empty() { loss.sqrt() } else { loss }
}

fn leaderboard<T: Members>(
    data: &Dataset<'_, T>,
    entries: &[Entry<T>],
    weights: &[f64],
    loss: f64,
) -> Leaderboard {
    let total: f64 = weights.iter().sum();
    let entry = |(entry, weight): (&Entry<T>, &f64)| LeaderboardEntry {
        name: entry.candidate.name.to_owned(),
        loss: reported(data, entry.loss),
        weight: weight / total,
    };
    let mut entries: Vec<_> = entries.iter().zip(weights).map(entry).collect();
    entries.sort_by(|a, b| a.loss.total_cmp(&b.loss));
    let metric = if data.task().class_names().is_empty() { "rmse" } else { "log_loss" };
    Leaderboard { metric: metric.to_owned(), loss: reported(data, loss), entries }
}
