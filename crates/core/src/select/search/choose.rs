//! Running a search: scoring the candidates, choosing one, and refitting it.

use super::{Options, Search, Space};
use crate::metric::Metrics;
use crate::partitioned::Workers;
use crate::select::run::Run;
use crate::select::{Candidate, CvScores, SearchModel, SearchResults};
use crate::{
    AnyTransform, Context, Dataset, Error, Fit, Learns, Needs, PipelineModel, Prepare, Result,
    Spec, Task, ensure,
};

impl<S: Space, F: Fn(S::Params) -> E, E, M> Search<S, F, M> {
    /// Ranks the candidates without refitting the winner.
    pub fn evaluate<T: Task>(&self, data: &Dataset<'_, T>) -> Result<SearchResults>
    where
        E: Fit<T>,
        M: Metrics<E::Model>,
    {
        Ok(self.choose(None, data, &Context::new())?.1)
    }

    fn choose<T: Task>(
        &self,
        prepare: Option<&dyn Prepare<T>>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<(E, SearchResults)>
    where
        E: Fit<T>,
        M: Metrics<E::Model>,
    {
        let params = self.space.candidates()?;
        let mut estimators: Vec<E> = params.iter().cloned().map(&self.build).collect();
        let alone = cx.shared_by(Workers::ALONE);
        let mut run = Run::new(data, &*self.options.splitter, &alone)?;
        (run.prepare, run.workers) = (prepare, cx.workers());
        let results = self.options.rank(&params, run.n_train(), &mut |positions, fraction| {
            run.fraction = fraction;
            run.score(&positions.iter().map(|&i| &estimators[i]).collect::<Vec<_>>(), &self.metrics)
        })?;
        Ok((estimators.swap_remove(results.winner().position), results))
    }
}

impl<T, S, F, E, M> Fit<T> for Search<S, F, M>
where
    T: Task,
    S: Space,
    F: Fn(S::Params) -> E + Send + Sync,
    E: Fit<T>,
    M: Metrics<E::Model>,
{
    type Model = SearchModel<E::Model>;

    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<Self::Model> {
        let (winner, results) = self.choose(None, data, cx)?;
        let model = winner.fit_with(data, &for_refit(&winner, cx)).map_err(refitting)?;
        Ok(SearchModel { model, results })
    }

    fn needs(&self) -> Needs {
        let candidates = self.space.candidates().unwrap_or_default().into_iter();
        let needs = candidates.map(|params| (self.build)(params).needs());
        needs.reduce(Needs::and).unwrap_or(Needs::NOTHING)
    }

    fn refits(&self, learns: Learns) -> bool {
        learns != Learns::Nothing
    }

    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        let (winner, results) = self.choose(Some(prepare), data, cx)?;
        let refitted = winner.fit_prepared(prepare, data, &for_refit(&winner, cx));
        let (step, model) = refitted.map_err(refitting)?.into_parts();
        Ok(PipelineModel::new(step, SearchModel { model, results }))
    }

    fn check_spreads(&self) -> Result<()> {
        Ok(())
    }

    fn own_metric(&self) -> Option<Spec> {
        let candidates = self.space.candidates().ok()?.into_iter();
        super::shared_metric(candidates.map(|params| (self.build)(params).own_metric()))
    }

    fn spec(&self) -> Result<Spec> {
        self.to_spec()
    }
}

/// Workers refit the winner together if it can spread its work, and otherwise each for itself.
fn for_refit<'a, T: Task>(winner: &impl Fit<T>, cx: &'a Context<'_>) -> Context<'a> {
    cx.shared_by(winner.check_spreads().map_or(Workers::ALONE, |()| cx.workers()))
}

fn refitting(error: Error) -> Error {
    error.within("refitting the winner")
}

/// Scores the candidates at these positions on this share of the training rows.
type Scorer<'a> = dyn FnMut(&[usize], f64) -> Result<Vec<Result<CvScores>>> + 'a;

impl<P: std::fmt::Debug> Options<P> {
    fn rank(&self, params: &[P], n_train: usize, score: &mut Scorer<'_>) -> Result<SearchResults> {
        ensure!(!params.is_empty(), Setting("candidates"), "the search has no candidates");
        let shown = params.iter().map(|p| self.describe(p)).collect::<Result<Vec<_>>>()?;
        let early = self.halving.map(|halving| halving.early_rounds(params.len(), n_train));
        let rounds = early.transpose()?.into_iter().flatten().chain([(1.0, 0)]);

        let (mut ranked, mut running) = (Vec::new(), (0..params.len()).collect::<Vec<_>>());
        for (round, (fraction, survivors)) in rounds.enumerate() {
            let outcomes = score(&running, fraction)?;
            if let (true, Some(Err(error))) =
                (outcomes.iter().all(Result::is_err), outcomes.first())
            {
                if survivors > 0 {
                    // A share of the rows can be too few for every candidate. That judges none.
                    continue;
                }
                let first = shown[running[0]].join(", ");
                let why = format!("no candidate has a score, so there is no winner; for {first}");
                return Err(error.clone().within(why));
            }
            let candidate = |(&position, outcome): (&usize, Result<CvScores>)| {
                let outcome =
                    outcome.map(CvScores::without_timings).map_err(|error| error.to_string());
                Candidate { position, params: shown[position].clone(), round, outcome }
            };
            let mut judged: Vec<Candidate> = running.iter().zip(outcomes).map(candidate).collect();
            judged.sort_by(Candidate::order);
            let kept = judged.iter().take(survivors).take_while(|c| c.outcome.is_ok()).count();
            running = judged.drain(..kept).map(|candidate| candidate.position).collect();
            running.sort_unstable();
            ranked.extend(judged);
        }
        ranked.sort_by(Candidate::order);
        let winner = self.simplest(params, &ranked).unwrap_or(0);
        SearchResults::new(self.names.clone(), ranked, winner)
    }

    /// The rank that the one-standard-error rule chooses, if it is in use.
    fn simplest(&self, params: &[P], ranked: &[Candidate]) -> Option<usize> {
        let (complexity, best) = (self.complexity.as_ref()?, ranked.first()?);
        let scores = best.outcome.as_ref().ok()?.test();
        let is_close = |candidate: &&Candidate| {
            let is_close =
                |other: &CvScores| (other.mean() - scores.mean()).abs() <= scores.standard_error();
            candidate.round == best.round && candidate.outcome.as_ref().is_ok_and(is_close)
        };
        let close = ranked.iter().take_while(is_close).map(|c| complexity(&params[c.position]));
        close.enumerate().min_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(rank, _)| rank)
    }
}

impl Candidate {
    /// Better first: a later round, then a better mean, then an earlier position.
    fn order(&self, other: &Self) -> std::cmp::Ordering {
        let by_outcome = match (&self.outcome, &other.outcome) {
            (Ok(a), Ok(b)) => (other.round.cmp(&self.round))
                .then_with(|| a.metrics()[0].direction.order(a.mean(), b.mean())),
            (a, b) => a.is_err().cmp(&b.is_err()),
        };
        by_outcome.then(self.position.cmp(&other.position))
    }
}

impl CvScores {
    fn without_timings(mut self) -> Self {
        self.folds.iter_mut().for_each(|fold| (fold.fit_seconds, fold.score_seconds) = (0.0, 0.0));
        self
    }
}
