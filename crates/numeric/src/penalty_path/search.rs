//! The driver that cross-validates a path of penalties.

use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright_core::metric::{Evaluation, MetricInfo, Metrics};
use fitwright_core::partitioned::Partitioned;
use fitwright_core::split::{Fold, Splitter};
use fitwright_core::{
    Context, Dataset, Error, Needs, Predict, Prepare, Progress, Result, Task, bail, check_memory,
    ensure, map_bounded,
};

use super::{
    CvModel, CvPoint, CvResults, FailedAlpha, Fits, Grid, PathModel, PenaltyName, PenaltyPath,
    squared_error,
};

/// The most times that a grid is extended to weaker penalties.
const MAX_EXTENSIONS: usize = 6;

/// One fold's scores: for each penalty of each grid in turn, the score by each metric.
pub type FoldScores = Vec<Result<Vec<f64>>>;

/// Gives the scores of every fold along these grids.
type ScoreFolds<'a> = &'a dyn Fn(&[Grid]) -> Result<Vec<FoldScores>>;

/// Gives a model's score by each metric.
type Measure<'a, M> = &'a dyn Fn(&M) -> Result<Vec<Result<f64>>>;

/// Training rows that are ready to be fitted along any grid.
pub trait PathProblem {
    /// What each fit is.
    type Model: PathModel;

    /// A model of these rows with any coefficients, from which those of a path are made.
    fn template(&self) -> Self::Model;

    /// The fit at each penalty.
    fn fit_grid(&self, grid: &Grid, cx: &Context<'_>) -> Result<Fits<Self::Model>>;

    /// The model of the chosen fit. A path's fits may be less exact than a single fit.
    fn final_model(
        &self,
        chosen: &CvPoint,
        fit: &<Self::Model as PathModel>::Fit,
        _: &Context<'_>,
    ) -> Result<Self::Model> {
        Ok(self.template().with_fit(chosen.alpha, chosen.l1_ratio, fit))
    }

    /// Weaker penalties than the grid's, if its `last` fit leaves enough unexplained that they may
    /// do clearly better than the `best` so far.
    fn extension(
        &self,
        _: &Grid,
        _last: &<Self::Model as PathModel>::Fit,
        _best: &CvPoint,
    ) -> Vec<f64> {
        Vec::new()
    }

    /// Fits each grid, and measures every model on the `test` rows.
    fn scores(
        &self,
        grids: &[Grid],
        test: &Dataset<'_, <Self::Model as Predict>::Task>,
        metrics: &dyn Metrics<Self::Model>,
        cx: &Context<'_>,
    ) -> Result<FoldScores> {
        self.scores_by(grids, cx, &|model| {
            Ok(metrics.measure_all(&mut Evaluation::new(model, test)))
        })
    }

    /// Fits each grid, and lets `measure` score every model. An error of its own ends the fold.
    fn scores_by(
        &self,
        grids: &[Grid],
        cx: &Context<'_>,
        measure: Measure<'_, Self::Model>,
    ) -> Result<FoldScores> {
        let (template, mut scores) = (self.template(), Vec::new());
        for grid in grids {
            for (&alpha, fit) in grid.alphas.iter().zip(self.fit_grid(grid, cx)?) {
                cx.check()?;
                scores.push(match fit {
                    Ok(fit) => measure(&template.with_fit(alpha, grid.l1_ratio, &fit))?
                        .into_iter()
                        .collect(),
                    Err(error) => Err(error),
                });
            }
        }
        Ok(scores)
    }
}

/// One cross-validation of a path: the rows, their folds, and what is measured.
#[derive(Debug)]
pub struct PathSearch<'a, T: Task> {
    /// The rows, unless they are partitioned.
    data: Option<&'a Dataset<'a, T>>,
    folds: Vec<Fold>,
    penalty: PenaltyName,
    metrics: Vec<MetricInfo>,
    cx: &'a Context<'a>,
}

impl<'a, T: Task> PathSearch<'a, T> {
    /// The search for the `alpha` with the least mean squared error, on those of the splitter's
    /// folds that test any weight.
    pub fn new(
        data: &'a Dataset<'a, T>,
        splitter: &dyn Splitter,
        cx: &'a Context<'a>,
    ) -> Result<Self> {
        let mut folds = data.folds(splitter)?;
        let n_present = (0..data.n_rows()).filter(|&row| data.weight(row) > 0.0).count();
        let present = |rows: &[usize]| rows.iter().filter(|&&row| data.weight(row) > 0.0).count();
        for (k, fold) in folds.iter().enumerate() {
            let n_train = match fold.trains_on_the_rest() {
                true => n_present - present(fold.test()),
                false => present(&fold.train()),
            };
            ensure!(n_train > 0, Data, "the weights of all training rows of fold {k} are zero");
        }
        folds.retain(|fold| present(fold.test()) > 0);
        ensure!(!folds.is_empty(), Data, "the weights of all test rows of all folds are zero");
        Ok(Self { data: Some(data), ..Self::on_folds(folds, cx) })
    }

    /// The same search on the [folds of partitions](fitwright_core::partitioned::Partitioned::folds).
    pub fn on_folds(folds: Vec<Fold>, cx: &'a Context<'a>) -> Self {
        Self { data: None, folds, penalty: PenaltyName::Alpha, metrics: squared_error(), cx }
    }

    /// Says what the penalty is called, and what the folds' scores are. The first metric chooses.
    pub fn measuring(self, penalty: PenaltyName, metrics: Vec<MetricInfo>) -> Result<Self> {
        ensure!(!metrics.is_empty(), Setting("metric"), "the list of metrics is empty");
        Ok(Self { penalty, metrics, ..self })
    }

    /// The folds.
    pub fn folds(&self) -> &[Fold] {
        &self.folds
    }

    /// The training and test rows of fold `k`, after any steps, which are fitted inside it.
    pub fn fold_rows(
        &self,
        k: usize,
        steps: Option<(&dyn Prepare<T>, Needs)>,
    ) -> Result<(Dataset<'a, T>, Dataset<'a, T>)> {
        let Some(data) = self.data else { bail!(Other, "the rows of this search are partitioned") };
        let (data, fold) = (data.without_validation(), &self.folds[k]);
        match steps {
            Some((prepare, needs)) => prepare.fit_fold(needs, &data, fold, self.cx),
            None => data.take_fold(fold),
        }
    }

    /// [`fold_rows`](Self::fold_rows) for the partitions whose folds these are. It exchanges.
    pub fn fold_partitions<'d>(
        &'d self,
        k: usize,
        data: &Partitioned<'d, T>,
        steps: Option<(&dyn Prepare<T>, Needs)>,
    ) -> Result<(Partitioned<'d, T>, Partitioned<'d, T>)> {
        let fold = &self.folds[k];
        let Some((prepare, needs)) = steps else { return data.take_fold(fold) };
        data.transformed(&prepare.fit_fold_partitioned(needs, data, fold, self.cx)?)?
            .take_fold(fold)
    }

    /// Scores the grids in every fold, and fits the `whole` of the rows along the best one.
    pub fn run<P: PathProblem>(
        &self,
        whole: &P,
        grids: &[Grid],
        score_fold: impl Fn(usize, &[Grid]) -> Result<FoldScores> + Sync,
    ) -> Result<CvModel<P::Model>> {
        self.choose(whole, grids, &|grids| {
            let done = AtomicUsize::new(0);
            let score = |k| self.in_fold(k, &done, || score_fold(k, grids));
            map_bounded(self.folds.len(), score).into_iter().collect()
        })
    }

    /// [`run`](Self::run) with one fold after another on this thread, so that they may exchange
    /// with other workers.
    pub fn run_in_turn<P: PathProblem>(
        &self,
        whole: &P,
        grids: &[Grid],
        score_fold: impl Fn(usize, &[Grid]) -> Result<FoldScores>,
    ) -> Result<CvModel<P::Model>> {
        self.choose(whole, grids, &|grids| {
            let done = AtomicUsize::new(0);
            (0..self.folds.len()).map(|k| self.in_fold(k, &done, || score_fold(k, grids))).collect()
        })
    }

    /// Scores fold `k`, and reports that one more is `done`.
    fn in_fold(
        &self,
        k: usize,
        done: &AtomicUsize,
        score: impl FnOnce() -> Result<FoldScores>,
    ) -> Result<FoldScores> {
        self.cx.check()?;
        let scores = score().map_err(|error| in_fold(k, error))?;
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        self.cx.report(Progress::new("folds", done, self.folds.len())).map(|()| scores)
    }

    fn choose<P: PathProblem>(
        &self,
        whole: &P,
        grids: &[Grid],
        score_folds: ScoreFolds<'_>,
    ) -> Result<CvModel<P::Model>> {
        let (mut curve, mut failures) = (Vec::new(), Vec::new());
        if let Some(error) = self.score(grids, score_folds, &mut curve, &mut failures)? {
            return Err(error);
        }
        let mut results = self.results(curve, failures)?;
        let l1_ratio = results.best().l1_ratio;
        let mut grid =
            grids.iter().find(|grid| grid.l1_ratio == l1_ratio).expect("the best's").clone();
        let mut fits = whole.fit_grid(&grid, self.cx)?;
        for _ in 0..MAX_EXTENSIONS {
            let weakest = results.at_best_ratio().last().expect("the best is among them");
            let Some(Ok(last)) =
                fits.last().filter(|_| results.is_within_one_standard_error(weakest))
            else {
                break;
            };
            let more = [Grid { l1_ratio, alphas: whole.extension(&grid, last, results.best()) }];
            if more[0].alphas.is_empty() {
                break;
            }
            let (mut curve, mut failures) = (results.curve().to_vec(), results.failures().to_vec());
            let after =
                curve.iter().rposition(|point| point.l1_ratio == l1_ratio).map_or(0, |at| at + 1);
            let of_later_grids = curve.split_off(after);
            self.score(&more, score_folds, &mut curve, &mut failures)?;
            curve.extend(of_later_grids);
            results = self.results(curve, failures)?;
            fits.extend(whole.fit_grid(&more[0], self.cx)?);
            grid.alphas.extend(&more[0].alphas);
        }
        self.finish(whole, &grid, fits, results)
    }

    /// The results of this curve.
    pub fn results(&self, curve: Vec<CvPoint>, failures: Vec<FailedAlpha>) -> Result<CvResults> {
        let results = CvResults::new(self.penalty, self.metrics.clone(), curve, failures)?;
        let is_finite = results.best().mean_error.is_finite();
        ensure!(is_finite, Data, "the held-out errors overflow; rescale the data");
        Ok(results)
    }

    /// The chosen model, from the `fits` of all rows along the grid that it lies on.
    pub fn finish<P: PathProblem>(
        &self,
        whole: &P,
        grid: &Grid,
        fits: Fits<P::Model>,
        results: CvResults,
    ) -> Result<CvModel<P::Model>> {
        let best = results.best();
        let fit = fits[grid.alphas.partition_point(|&alpha| alpha > best.alpha)].as_ref();
        let model = whole.final_model(best, fit.map_err(Clone::clone)?, self.cx)?;
        let path = PenaltyPath::new(model.clone(), grid, fits)?;
        Ok(CvModel::new(model, path, results))
    }

    /// Adds each penalty to `curve` if every fold could fit it, and otherwise to `failures`. Gives
    /// the first error if the curve stays empty.
    fn score(
        &self,
        grids: &[Grid],
        score_folds: ScoreFolds<'_>,
        curve: &mut Vec<CvPoint>,
        failures: &mut Vec<FailedAlpha>,
    ) -> Result<Option<Error>> {
        let n_folds = self.folds.len();
        let n_penalties = grids.iter().map(|grid| grid.alphas.len()).sum();
        check_memory::<[Result<f64>; 2]>("a table of held-out errors", &[n_folds, n_penalties])?;
        self.cx.report(Progress::new("folds", 0, n_folds))?;
        let by_fold = score_folds(grids)?;

        // Within a fold of one row its weight cancels, so there it weighs the fold instead.
        let are_rows = self.folds.iter().all(|fold| fold.n_test() == 1);
        let weight = |fold: &Fold| {
            self.data.filter(|_| are_rows).map_or(1.0, |data| data.weight(fold.test()[0]))
        };
        let total: f64 = self.folds.iter().map(weight).sum();
        let shares: Vec<f64> = self.folds.iter().map(|fold| weight(fold) / total).collect();
        let penalties =
            grids.iter().flat_map(|grid| grid.alphas.iter().map(|&a| (a, grid.l1_ratio)));
        let mut first_error = None;
        for (position, (alpha, l1_ratio)) in penalties.enumerate() {
            let scores = by_fold.iter().enumerate().map(|(k, fold)| {
                fold[position].as_deref().map_err(|error| in_fold(k, error.clone()))
            });
            match scores.collect::<Result<Vec<_>>>() {
                Ok(scores) => curve.push(summarise(alpha, l1_ratio, &scores, &shares, !are_rows)),
                Err(error) => {
                    failures.push(FailedAlpha::new(alpha, l1_ratio, &error));
                    first_error.get_or_insert(error);
                }
            }
        }
        Ok(first_error.filter(|_| curve.is_empty()))
    }
}

fn in_fold(k: usize, error: Error) -> Error {
    error.within(format_args!("fold {k}"))
}

/// The point of one penalty, from each fold's scores and its share of the weight.
fn summarise(
    alpha: f64,
    l1_ratio: Option<f64>,
    scores: &[&[f64]],
    shares: &[f64],
    keeps_folds: bool,
) -> CvPoint {
    let by_metric = |metric: usize| scores.iter().map(move |scores| scores[metric]).zip(shares);
    let mean_of = |metric| by_metric(metric).map(|(score, share)| score * share).sum::<f64>();
    let mean = mean_of(0);
    let deviation =
        by_metric(0).fold(0.0, |sum: f64, (score, share)| sum.hypot((score - mean) * share.sqrt()));
    let standard_error = deviation / ((scores.len().max(2) - 1) as f64).sqrt();
    let mut point = CvPoint::new(alpha, l1_ratio, mean, standard_error);
    point.fold_errors = by_metric(0).map(|(score, _)| score).filter(|_| keeps_folds).collect();
    point.other_means = (1..scores[0].len()).map(mean_of).collect();
    point
}
