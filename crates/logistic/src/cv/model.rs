//! What cross-validating the penalty returns.

use std::sync::Arc;

use fitwright_core::select::{Candidate, SearchModel, SearchResults};
use fitwright_core::view::{Diagnostics, TuningCurve, View, Wrapper};
use fitwright_core::{
    Classification, DecisionScores, Features, Label, Part, Persist, Predict, PredictProba, Result,
    Schema, ensure,
};
use ndarray::Array2;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::LogisticModel;
use crate::model::Fitted;

/// How one penalty scored over the folds.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct LogisticCvPoint {
    /// The inverse of its strength.
    pub c: f64,
    /// Its share of L1.
    pub l1_ratio: f64,
    /// The mean score.
    pub mean: f64,
    /// The standard error of that mean.
    pub standard_error: f64,
}

/// A fitted [`LogisticCv`](crate::LogisticCv). It predicts as its [`model`](Self::model) does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(bound(serialize = "", deserialize = "L: Label + DeserializeOwned"))]
pub struct LogisticCvModel<L> {
    model: LogisticModel<L>,
    results: SearchResults,
    /// The `c` of each candidate, or `None` for no penalty, and its `l1_ratio`.
    candidates: Vec<(Option<f64>, f64)>,
    path: Vec<Arc<Fitted>>,
}

impl<L: Label> LogisticCvModel<L> {
    pub(super) fn new(
        chosen: &SearchModel<LogisticModel<L>>,
        candidates: &[(f64, f64)],
        path: Vec<Arc<Fitted>>,
    ) -> Self {
        let stored = |&(c, l1_ratio): &(f64, f64)| (c.is_finite().then_some(c), l1_ratio);
        let candidates = candidates.iter().map(stored).collect();
        Self { model: chosen.model().clone(), results: chosen.results().clone(), candidates, path }
    }

    /// The chosen penalty's fit to all rows. `find::<LogisticModel<L>>()` also reaches it.
    pub fn model(&self) -> &LogisticModel<L> {
        &self.model
    }

    /// The chosen `c`.
    pub fn c(&self) -> f64 {
        self.model.c()
    }

    /// The chosen `l1_ratio`.
    pub fn l1_ratio(&self) -> f64 {
        self.model.l1_ratio()
    }

    /// The chosen penalty with its score, which is optimistic for having chosen it.
    pub fn best(&self) -> LogisticCvPoint {
        self.point(self.results.winner()).expect("a winner has scores")
    }

    /// The score of each penalty that did not fail, by ascending `l1_ratio` and then `c`.
    pub fn curve(&self) -> Vec<LogisticCvPoint> {
        let mut curve: Vec<_> =
            self.results.ranked().iter().filter_map(|c| self.point(c)).collect();
        curve.sort_by(|a, b| a.l1_ratio.total_cmp(&b.l1_ratio).then(a.c.total_cmp(&b.c)));
        curve
    }

    /// Whether the chosen `c` is the least or the greatest that was scored, so that a better one
    /// may lie beyond.
    pub fn is_at_grid_end(&self) -> bool {
        let mut curve = self.curve();
        curve.retain(|point| point.l1_ratio == self.l1_ratio());
        !(curve.iter().any(|point| point.c < self.c())
            && curve.iter().any(|point| point.c > self.c()))
    }

    /// Every penalty, ranked, with its score in each fold or why it failed. It prints as a table.
    pub fn results(&self) -> &SearchResults {
        &self.results
    }

    /// The fits to all rows at the chosen `l1_ratio`, by ascending `c`, without any that failed.
    pub fn path(&self) -> impl ExactSizeIterator<Item = LogisticModel<L>> + DoubleEndedIterator {
        self.path.iter().map(|fitted| self.model.with(fitted))
    }

    fn point(&self, candidate: &Candidate) -> Option<LogisticCvPoint> {
        let (c, l1_ratio) = self.candidates[candidate.position];
        let scores = candidate.outcome.as_ref().ok()?.test();
        let (mean, standard_error) = (scores.mean(), scores.standard_error());
        Some(LogisticCvPoint { c: c.unwrap_or(f64::INFINITY), l1_ratio, mean, standard_error })
    }
}

impl<L: Label> Predict for LogisticCvModel<L> {
    type Task = Classification<L>;

    fn schema(&self) -> &Schema {
        self.model.schema()
    }

    fn task(&self) -> &Classification<L> {
        self.model.task()
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<u32>> {
        self.model.compute(x)
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.model.compute_proba(x)
    }

    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.model.compute_scores(x)
    }

    fn predict_one(&self, row: &[f64]) -> Result<L> {
        self.model.predict_one(row)
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }

    fn view(&self) -> View<'_> {
        View::Wrapper(Wrapper::new(&self.model).holding(&self.results))
    }

    fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = self.model.diagnostics();
        let points = self.curve().into_iter().filter(|point| point.l1_ratio == self.l1_ratio());
        let (values, means, standard_errors) =
            points.map(|point| (point.c, point.mean, point.standard_error)).collect();
        let (metric, chosen) = (self.results.scores().metrics()[0].name.clone(), self.c());
        diagnostics.curves.push(TuningCurve {
            setting: "c",
            values,
            metric,
            means,
            standard_errors,
            chosen,
        });
        if self.is_at_grid_end() {
            let caution = "The chosen c is at the end of its grid; a wider grid may do better.";
            diagnostics.cautions.push(caution.to_owned());
        }
        diagnostics.search = Some(self.results.clone());
        diagnostics
    }
}

impl<L: Label> DecisionScores for LogisticCvModel<L> {}
impl<L: Label> PredictProba for LogisticCvModel<L> {}

impl<L: Label> Persist for LogisticCvModel<L> {
    const KIND: &'static str = "logistic_cv";

    fn validate(&self) -> Result<()> {
        let is_listed = |candidate: &Candidate| candidate.position < self.candidates.len();
        ensure!(self.results.ranked().iter().all(is_listed), Format, "a score has no penalty");
        self.path().try_for_each(|model| model.validate())?;
        self.model.validate()
    }
}
