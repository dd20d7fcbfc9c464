//! What cross-validating a penalty returns.

use std::fmt;
use std::ops::Deref;

use fitwright_core::metric::MetricInfo;
use fitwright_core::text::rounded;
use fitwright_core::view::{CoefficientPaths, Diagnostics, ModelRef, TuningCurve, View};
use fitwright_core::{
    Code, DecisionScores, Error, ErrorKind, Features, FromPart, Load, OffsetUse, Part, Predict,
    PredictProba, Registry, Result, Schema, Value,
};
use ndarray::Array2;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::path::PathFits;
use super::results::squared_error;
use super::{CvPoint, CvResults, FailedAlpha, GridEnd, PathModel, PenaltyName, PenaltyPath};

/// A path of more coefficients than this is not saved whole, as it would dwarf its model.
const MAX_SAVED_COEFFICIENTS: usize = 2048;
/// The most coefficients of a path that diagnostics hold.
const MAX_REPORTED_COEFFICIENTS: usize = 1 << 20;

/// The model at the penalty with the best held-out score, fitted on all rows, and how it was
/// chosen. Among equal scores the strongest penalty wins.
///
/// It predicts as its [`model`](Self::model) does, and has that model's methods through `Deref`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "Saved<M>", try_from = "Saved<M>")]
#[serde(bound(serialize = "", deserialize = "M: Deserialize<'de>"))]
pub struct CvModel<M: PathModel> {
    model: M,
    path: PenaltyPath<M>,
    results: CvResults,
    /// The part that it was read from, if that has an earlier layout. It is saved again as it came.
    earlier_part: Option<Part>,
}

impl<M: PathModel> CvModel<M> {
    /// The chosen model, with the path that it lies on and the results that chose it.
    #[doc(hidden)]
    pub fn new(model: M, path: PenaltyPath<M>, results: CvResults) -> Self {
        Self { model, path, results, earlier_part: None }
    }

    /// The chosen model.
    pub fn model(&self) -> &M {
        &self.model
    }

    /// The fits on all rows at every penalty, for the chosen `l1_ratio`.
    ///
    /// A model file keeps a path of up to 2,048 coefficients. Of a larger one it keeps only the fit
    /// at the [`one_standard_error_alpha`](Self::one_standard_error_alpha).
    pub fn path(&self) -> &PenaltyPath<M> {
        &self.path
    }

    /// Every penalty's held-out scores. They print as a table.
    pub fn results(&self) -> &CvResults {
        &self.results
    }

    /// The strength of the chosen penalty. In logistic regression it is `1 / c`.
    pub fn alpha(&self) -> f64 {
        self.best().alpha
    }

    /// The chosen penalty with its score, which is optimistic for having chosen it.
    pub fn best(&self) -> &CvPoint {
        self.results.best()
    }

    /// Every penalty's scores: for each `l1_ratio` in turn, from the strongest penalty down.
    pub fn curve(&self) -> &[CvPoint] {
        self.results.curve()
    }

    /// The penalties that failed in some fold.
    pub fn failures(&self) -> &[FailedAlpha] {
        self.results.failures()
    }

    /// The strongest penalty, at the chosen `l1_ratio`, whose score is within one standard error
    /// of the best. [`PenaltyPath::model_at`] gives its model.
    pub fn one_standard_error_alpha(&self) -> f64 {
        self.results.one_standard_error_alpha()
    }

    /// The end of the grid at which the chosen penalty lies, if it does and is not 0.
    pub fn grid_end(&self) -> Option<GridEnd> {
        self.results.grid_end()
    }

    /// Whether the chosen penalty is at an end of the grid, so that a better one may lie beyond.
    pub fn is_at_grid_end(&self) -> bool {
        self.grid_end().is_some()
    }

    fn coefficient_paths(&self) -> Option<CoefficientPaths> {
        let fitted = ModelRef::new(&self.model).final_model();
        let (View::Linear(linear), penalty) = (fitted.view(), self.results.penalty) else {
            return None;
        };
        let size = self.path.alphas().len() * linear.slopes.len();
        if linear.slopes.nrows() > 1
            || self.path.alphas().len() < 2
            || size > MAX_REPORTED_COEFFICIENTS
        {
            return None;
        }
        Some(CoefficientPaths {
            setting: penalty.name(),
            values: self.path.alphas().iter().map(|&alpha| penalty.value(alpha)).collect(),
            names: (0..linear.slopes.ncols())
                .map(|j| fitted.schema().name(j).into_owned())
                .collect(),
            coefficients: self.path.coefficients().ok()?,
            chosen: penalty.value(self.alpha()),
        })
    }
}

impl<M: PathModel> Deref for CvModel<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.model
    }
}

impl<M: PathModel> Predict for CvModel<M> {
    type Task = M::Task;

    fn schema(&self) -> &Schema {
        self.model.schema()
    }

    fn task(&self) -> &M::Task {
        self.model.task()
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<Code<M>>> {
        self.model.compute(x)
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.model.compute_proba(x)
    }

    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.model.compute_scores(x)
    }

    fn predict_one(&self, row: &[f64]) -> Result<Value<M>> {
        self.model.predict_one(row)
    }

    fn offset_use(&self) -> OffsetUse {
        self.model.offset_use()
    }

    fn to_part(&self) -> Result<Part> {
        if let Some(part) = &self.earlier_part {
            return Ok(part.clone());
        }
        let mut saved = Saved::from(self.clone());
        if self.path.n_stored() > MAX_SAVED_COEFFICIENTS {
            saved.path = self.path.only_at(self.one_standard_error_alpha());
        }
        Part::wrapping(M::CV_KIND, &saved, Vec::new())
    }

    fn view(&self) -> View<'_> {
        View::same_as(&self.model)
    }

    fn diagnostics(&self) -> Diagnostics {
        let (mut diagnostics, penalty) = (self.model.diagnostics(), self.results.penalty);
        // No penalty is an infinite `c`, which has no place on an axis.
        let points = self.results.at_best_ratio().filter(|p| penalty.value(p.alpha).is_finite());
        diagnostics.curves.push(TuningCurve {
            setting: penalty.name(),
            values: points.clone().map(|point| penalty.value(point.alpha)).collect(),
            metric: self.results.metric().name.clone(),
            means: points.clone().map(|point| point.mean_error).collect(),
            standard_errors: points.map(|point| point.standard_error).collect(),
            chosen: penalty.value(self.alpha()),
        });
        diagnostics.paths = self.coefficient_paths();
        diagnostics.cautions.extend(self.results.caution());
        if let [first, ..] = self.failures() {
            let (count, reason) = (self.failures().len(), &first.reason);
            diagnostics
                .cautions
                .push(format!("{count} of the penalties failed; the first: {reason}."));
        }
        diagnostics
    }
}

impl<M: PathModel + DecisionScores> DecisionScores for CvModel<M> {}
impl<M: PathModel + PredictProba> PredictProba for CvModel<M> {}

impl<M: PathModel + DeserializeOwned> FromPart for CvModel<M> {
    const KIND: &'static str = M::CV_KIND;

    fn from_part(part: &Part, _: &Registry) -> Result<Self> {
        let Some(earlier) = M::from_earlier_layout(part) else { return part.content(M::CV_KIND) };
        let checked = earlier.and_then(|model| Self::try_from(Saved::from(model)));
        let invalid =
            |error| Error::new(ErrorKind::Format, format!("invalid `{}`: {error}", M::CV_KIND));
        Ok(Self { earlier_part: Some(part.clone()), ..checked.map_err(invalid)? })
    }
}

impl<M: PathModel + DeserializeOwned> Load for CvModel<M> {}

impl<M: PathModel + fmt::Display> fmt::Display for CvModel<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (best, CvResults { penalty, .. }) = (self.best(), &self.results);
        write!(f, "{} {}", penalty.name(), rounded(penalty.value(best.alpha)))?;
        if let Some(l1_ratio) = best.l1_ratio {
            write!(f, ", l1_ratio {l1_ratio}")?;
        }
        let (mean, error) = (rounded(best.mean_error), rounded(best.standard_error));
        writeln!(f, ": held-out {} {mean} ± {error}", self.results.metric().name)?;
        self.diagnostics().cautions.iter().try_for_each(|caution| writeln!(f, "{caution}"))?;
        write!(f, "\n{}", self.model)
    }
}

/// A [`CvModel`] as files hold it.
#[derive(Serialize, Deserialize)]
#[serde(bound(serialize = "", deserialize = "M: Deserialize<'de>"))]
struct Saved<M: PathModel> {
    model: M,
    path: PathFits<M::Fit>,
    curve: Vec<CvPoint>,
    best: usize,
    failures: Vec<FailedAlpha>,
    /// The penalty's name and the metrics, unless they are `alpha` and the mean squared error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    criterion: Option<(PenaltyName, Vec<MetricInfo>)>,
}

impl<M: PathModel> From<CvModel<M>> for Saved<M> {
    fn from(CvModel { model, path, results, .. }: CvModel<M>) -> Self {
        let CvResults { penalty, metrics, curve, best, failures } = results;
        let criterion =
            Some((penalty, metrics)).filter(|own| *own != (PenaltyName::Alpha, squared_error()));
        Self { model, path: path.fits, curve, best, failures, criterion }
    }
}

impl<M: PathModel> TryFrom<Saved<M>> for CvModel<M> {
    type Error = Error;

    fn try_from(Saved { model, path, curve, best, failures, criterion }: Saved<M>) -> Result<Self> {
        let (penalty, metrics) = criterion.unwrap_or((PenaltyName::Alpha, squared_error()));
        let results = CvResults { penalty, metrics, curve, best, failures };
        results.validate()?;
        let path = PenaltyPath::checked(model.clone(), path)?;
        Ok(Self::new(model, path, results))
    }
}
