//! The one loop that fits and scores candidates on folds.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{CvScores, FoldScores};
use crate::metric::{Evaluation, Metrics};
use crate::partitioned::Workers;
use crate::split::{Fold, Holdout, Rows, Splitter};
use crate::{
    Context, Dataset, Error, ErrorKind, Fit, Predict, Prepare, Progress, Result, Stopwatch, Task,
    Transform, ensure, group_alike,
};

/// Rows, their folds, and how to fit on them.
pub(super) struct Run<'a, T: Task> {
    pub(super) data: &'a Dataset<'a, T>,
    pub(super) cx: &'a Context<'a>,
    /// Each fold with its position among the splitter's, for messages.
    folds: Vec<(usize, Fold)>,
    pub(super) prepare: Option<&'a dyn Prepare<T>>,
    /// Those who share the fits. Each has all the rows.
    pub(super) workers: Workers<'a>,
    pub(super) training_scores: bool,
    /// The share of each fold's training rows to fit on.
    pub(super) fraction: f64,
}

impl<'a, T: Task> Run<'a, T> {
    pub(super) fn new(
        data: &'a Dataset<'a, T>,
        splitter: &dyn Splitter,
        cx: &'a Context<'a>,
    ) -> Result<Self> {
        let mut folds: Vec<_> = data.folds(splitter)?.into_iter().enumerate().collect();
        // Rows of weight zero are absent, and so is a fold that tests no others.
        folds.retain(|(_, fold)| fold.test().iter().any(|&row| data.weight(row) > 0.0));
        ensure!(!folds.is_empty(), Data, "the test rows of every fold have weights of zero");
        let workers = Workers::ALONE;
        Ok(Self { data, cx, folds, workers, prepare: None, training_scores: false, fraction: 1.0 })
    }

    /// The fewest training rows of any fold.
    pub(super) fn n_train(&self) -> usize {
        self.folds.iter().map(|(_, fold)| fold.n_train()).min().unwrap_or(0)
    }

    /// The scores of each candidate, or the error of the first fold in which it failed.
    ///
    /// The outer error is for what is no candidate's fault: bad folds, or cancellation.
    pub(super) fn score<E: Fit<T>>(
        &self,
        candidates: &[&E],
        metrics: &dyn Metrics<E::Model>,
    ) -> Result<Vec<Result<CvScores>>> {
        let described = metrics.describe();
        ensure!(!described.is_empty(), Setting("metric"), "the list of metrics is empty");
        // The fits are numbered fold by fold, so that most of a worker's can share their work.
        let (count, total) = (candidates.len(), candidates.len() * self.folds.len());
        let (own, done) = (self.workers.share_of(total), AtomicUsize::new(0));
        let tick = || {
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            self.cx.report(Progress::new("fits", done * total / own.len(), total))
        };
        let in_each_fold = self.folds.iter().zip(0..).map(|(fold, position)| {
            let place = |fit: usize| fit.saturating_sub(position * count).min(count);
            (fold, &candidates[place(own.start)..place(own.end)])
        });
        let jobs: Vec<_> = in_each_fold.filter(|(_, candidates)| !candidates.is_empty()).collect();
        let by_fold = self.data.map_folds(jobs.len(), |job| {
            let ((number, fold), candidates) = jobs[job];
            let in_fold = |error: Error| error.within(format_args!("fold {number}"));
            let scores = self.score_fold(fold, candidates, metrics, &tick).map_err(in_fold)?;
            Ok(scores.into_iter().map(|scores| scores.map_err(in_fold)).collect::<Vec<_>>())
        });
        self.cx.check()?;
        let own = by_fold.into_iter().collect::<Result<Vec<_>>>()?.concat();
        let all = self.workers.gather(own)?.concat();
        let gather = |candidate: usize| {
            let folds = all[candidate..].iter().step_by(count).cloned().collect::<Result<_>>()?;
            let scores = CvScores { metrics: described.clone(), folds };
            ensure!(
                !scores.mean().is_nan(),
                Undefined,
                "the mean score over the folds is undefined"
            );
            Ok(scores)
        };
        Ok((0..candidates.len()).map(gather).collect())
    }

    /// [`score`](Self::score) for a single estimator, whose failure is the caller's.
    pub(super) fn score_one<E: Fit<T>>(
        &self,
        estimator: &E,
        metrics: &dyn Metrics<E::Model>,
    ) -> Result<CvScores> {
        self.score(&[estimator], metrics)?.swap_remove(0)
    }

    fn score_fold<E: Fit<T>>(
        &self,
        fold: &Fold,
        candidates: &[&E],
        metrics: &dyn Metrics<E::Model>,
        tick: &(dyn Fn() -> Result<()> + Sync),
    ) -> Result<Vec<Result<FoldScores>>> {
        self.cx.check()?;
        let fold = self.thin(fold)?;
        let slots: Vec<OnceLock<Result<FoldScores>>> =
            candidates.iter().map(|_| OnceLock::new()).collect();
        let start = Stopwatch::start();
        let record = |candidate: usize, scores| _ = slots[candidate].set(tick().and(scores));
        let fit_together = |group: &[usize], (train, test): (Dataset<'_, T>, Dataset<'_, T>)| {
            let members: Vec<&E> = group.iter().map(|&i| candidates[i]).collect();
            E::fit_many(&members, &train, self.cx, &|i, model| {
                let measure = |model| self.measure(&model, metrics, &fold, (&train, &test), start);
                record(group[i], model.map_err(|e| fold.training_error(e)).and_then(measure));
            });
        };
        let refits =
            |one: &E| self.prepare.is_some_and(|steps| one.refits(steps.learns(one.needs())));
        let share_steps = |a: &&E, b: &&E| {
            self.prepare.is_none() || (a.needs() == b.needs() && !refits(a) && !refits(b))
        };
        for group in group_alike(candidates, share_steps) {
            let first = candidates[group[0]];
            match self.prepare {
                None => fit_together(&group, self.data.take_fold(&fold)?),
                Some(steps) if refits(first) => {
                    let (train, test) = self.data.take_fold(&fold)?;
                    let scores = first
                        .fit_prepared(steps, &train, self.cx)
                        .map_err(|e| fold.training_error(e))
                        .and_then(|model| {
                            let (step, model) = model.into_parts();
                            let (train, test) = (
                                transformed(&step, &train)?,
                                transformed(&step, &test).map_err(|e| fold.test_error(e))?,
                            );
                            self.measure(&model, metrics, &fold, (&train, &test), start)
                        });
                    record(group[0], scores);
                }
                Some(steps) => match steps.fit_fold(first.needs(), self.data, &fold, self.cx) {
                    Ok(sides) => fit_together(&group, sides),
                    Err(error) => group.iter().for_each(|&i| record(i, Err(error.clone()))),
                },
            }
        }
        let skipped = || Err(Error::new(ErrorKind::Other, "`fit_many` skipped this candidate"));
        let mut scores: Vec<_> =
            slots.into_iter().map(|slot| slot.into_inner().unwrap_or_else(skipped)).collect();
        let fitting = scores.iter().flatten().map(|scores| scores.fit_seconds).fold(0.0, f64::max);
        scores.iter_mut().flatten().for_each(|s| s.fit_seconds = fitting / candidates.len() as f64);
        Ok(scores)
    }

    /// The fold with a stratified [`fraction`](Self::fraction) of its training rows.
    fn thin(&self, fold: &Fold) -> Result<Fold> {
        if self.fraction >= 1.0 {
            return Ok(fold.clone());
        }
        let train = fold.train();
        let classes = self.data.rows().classes;
        let classes =
            classes.map(|classes| train.iter().map(|&row| classes[row]).collect::<Vec<_>>());
        let rows = Rows::independent(train.len(), classes.as_deref());
        let kept = Holdout::training_on(self.fraction).fold(&rows)?.train();
        Fold::new(fold.n_rows(), kept.iter().map(|&i| train[i]).collect(), fold.test().to_vec())
    }

    fn measure<M: Predict<Task = T>>(
        &self,
        model: &M,
        metrics: &dyn Metrics<M>,
        fold: &Fold,
        (train, test): (&Dataset<'_, T>, &Dataset<'_, T>),
        start: Stopwatch,
    ) -> Result<FoldScores> {
        let (fit_seconds, fitted) = (start.elapsed().as_secs_f64(), Stopwatch::start());
        let measure = |rows: &Dataset<'_, T>| -> Result<Vec<f64>> {
            metrics.measure_all(&mut Evaluation::new(model, rows)).into_iter().collect()
        };
        Ok(FoldScores {
            n_train: train.n_rows(),
            n_test: test.n_rows(),
            row_weight: test.weights().filter(|all| all.len() == 1).map(|all| all[0]),
            test: measure(test).map_err(|e| fold.test_error(e))?,
            train: self
                .training_scores
                .then(|| measure(train).map_err(|e| fold.training_error(e)))
                .transpose()?,
            fit_seconds,
            score_seconds: fitted.elapsed().as_secs_f64(),
        })
    }
}

fn transformed<'a, T: Task>(
    step: &impl Transform,
    rows: &Dataset<'a, T>,
) -> Result<Dataset<'a, T>> {
    rows.map_features(step.transform(rows)?, |x| step.transform(x))
}
