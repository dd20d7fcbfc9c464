//! Logistic models along a path of penalties.

use std::sync::Arc;

use crate::penalty_path::{
    CvModel, CvPoint, CvResults, FailedAlpha, Grid, PathModel, PenaltyName, PenaltyPath,
};
use fitwright_core::select::SearchResults;
use fitwright_core::{Label, Part, Predict, Result, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Fitted, LogisticModel};

/// A fitted `LogisticCv`. Its `alpha` is `1 / c`.
pub type LogisticCvModel<L> = CvModel<LogisticModel<L>>;

impl<L: Label> PathModel for LogisticModel<L> {
    type Fit = Arc<Fitted>;
    const CV_KIND: &'static str = "logistic_cv";

    fn with_fit(&self, _: f64, _: Option<f64>, fit: &Arc<Fitted>) -> Self {
        self.with(fit)
    }

    fn slopes_of(fit: &Arc<Fitted>) -> impl Iterator<Item = (usize, f64)> {
        fit.slopes.iter().copied().enumerate()
    }

    fn intercepts_of(fit: &Arc<Fitted>) -> &[f64] {
        &fit.intercepts
    }

    fn validate_fit(&self, fit: &Arc<Fitted>) -> Result<()> {
        fit.validate(self.schema().n_columns(), self.task().n_classes())
    }

    fn from_earlier_layout(part: &Part) -> Option<Result<CvModel<Self>>>
    where
        Self: DeserializeOwned,
    {
        part.content(Self::CV_KIND).ok().map(Format1::upgrade)
    }
}

/// A cross-validated model as files of format 1 hold it.
#[derive(Deserialize)]
struct Format1<M> {
    model: M,
    results: SearchResults,
    /// The `c` of each candidate, or `None` for no penalty, and its `l1_ratio`.
    candidates: Vec<(Option<f64>, f64)>,
    path: Vec<Arc<Fitted>>,
}

impl<L: Label> Format1<LogisticModel<L>> {
    fn upgrade(self) -> Result<LogisticCvModel<L>> {
        let alpha_of = |c: Option<f64>| c.map_or(0.0, f64::recip);
        let mut candidates: Vec<_> = self.results.ranked().iter().collect();
        candidates.sort_by_key(|candidate| candidate.position);
        let (mut curve, mut failures) = (Vec::new(), Vec::new());
        for candidate in candidates {
            let Some(&(c, l1_ratio)) = self.candidates.get(candidate.position) else {
                bail!(Format, "a score has no penalty")
            };
            match &candidate.outcome {
                Ok(scores) => {
                    let test = scores.test();
                    let mut point = CvPoint::new(
                        alpha_of(c),
                        Some(l1_ratio),
                        test.mean(),
                        test.standard_error(),
                    );
                    point.fold_errors = test.values().to_vec();
                    let others = scores.metrics()[1..]
                        .iter()
                        .map(|metric| Ok(scores.test_by(&metric.name)?.mean()));
                    point.other_means = others.collect::<Result<_>>()?;
                    curve.push(point);
                }
                Err(reason) => failures.push(FailedAlpha::new(alpha_of(c), Some(l1_ratio), reason)),
            }
        }
        curve.sort_by(|a, b| b.l1_ratio.unwrap_or(0.0).total_cmp(&a.l1_ratio.unwrap_or(0.0)));
        let results = CvResults::new(
            PenaltyName::C,
            self.results.scores().metrics().to_vec(),
            curve,
            failures,
        )?;
        let alphas = self.path.iter().map(|fit| alpha_of(fit.c)).collect();
        let grid = Grid { l1_ratio: Some(self.model.l1_ratio()), alphas };
        let path =
            PenaltyPath::new(self.model.clone(), &grid, self.path.into_iter().map(Ok).collect())?;
        Ok(CvModel::new(self.model, path, results))
    }
}
