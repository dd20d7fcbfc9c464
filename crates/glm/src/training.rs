//! From a dataset to the solver's problem, and from its optimum back to a model.

use std::borrow::Cow;
use std::sync::Arc;

use fitwright_core::{Context, Dataset, FitTransform, Link, Result, Task, Transform, bail, ensure};
use fitwright_likelihood::{Optimum, Problem, Response, Wording};
use fitwright_numeric::penalty_path::{Fits, Grid, PathProblem};
use fitwright_preprocess::{OneHot, OneHotModel};

use crate::GlmModel;
use crate::settings::Settings;
use fitwright_models::glm::{Coefficients, LinearScores};

const WORDING: Wording =
    Wording { model: crate::NAME, score: "scores", penalise_more: "raise alpha" };

/// Categories are encoded sparsely once they make this many columns for each column given.
const SPARSE_FROM: usize = 4;

/// Rows whose categories have become indicator columns.
pub(crate) struct Encoded<'a, T: Task> {
    pub(crate) encoder: Option<OneHotModel>,
    pub(crate) data: Dataset<'a, T>,
}

impl<'a, T: Task> Encoded<'a, T> {
    pub(crate) fn new(
        settings: &Settings,
        is_penalised: bool,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let (schema, data) = (data.schema(), data.without_validation());
        if schema.categories().len() == 0 && settings.references.is_empty() {
            return Ok(Self { encoder: None, data });
        }
        let n_levels: usize = schema.categories().map(|(_, levels)| levels.len()).sum();
        let mut one_hot = OneHot::new().sparse(n_levels >= SPARSE_FROM * schema.n_columns());
        if !is_penalised {
            // Without an intercept, the first category's levels stand in for one.
            for (column, levels) in schema.categories().skip(usize::from(!settings.fit_intercept)) {
                one_hot = levels
                    .names()
                    .first()
                    .into_iter()
                    .fold(one_hot, |all, first| all.reference(column, first));
            }
        }
        for (column, level) in &settings.references {
            one_hot = one_hot.reference(column.clone(), level);
        }
        let has_references = !is_penalised || !settings.references.is_empty();
        let (encoder, data) = one_hot.unseen_as_commonest(has_references).fit_dataset(&data, cx)?;
        Ok(Self { encoder: Some(encoder), data })
    }

    /// Other rows, encoded as these were.
    pub(crate) fn like<'b>(&self, rows: &Dataset<'b, T>) -> Result<Dataset<'b, T>> {
        let features = match &self.encoder {
            Some(encoder) => encoder.transform(rows)?,
            None => self.data.schema().align(rows.features())?,
        };
        rows.without_validation().map_features(features, |x| Ok(x.clone()))
    }
}

/// The targets as numbers. The second of two classes is 1.
pub(crate) fn targets<'d, T: Task>(data: &'d Dataset<'_, T>) -> Cow<'d, [f64]> {
    match T::as_numbers(data.y()) {
        Some(numbers) => numbers.into(),
        None => data.y().iter().map(|&class| T::number_from(class)).collect(),
    }
}

/// Rows that are ready to be fitted with any penalty.
pub(crate) struct Training<'a, T: Task> {
    settings: &'a Settings,
    encoded: &'a Encoded<'a, T>,
    pub(crate) problem: Problem<'a>,
    means: Arc<[f64]>,
}

impl<'a, T: Task> Training<'a, T> {
    pub(crate) fn new(settings: &'a Settings, encoded: &'a Encoded<'a, T>) -> Result<Self> {
        let (data, family, link) = (&encoded.data, settings.family, settings.link());
        let y = targets(data);
        check(settings, data, &y)?;
        let (response, offsets) = (Response::of_family(family, link, &y), data.offsets_for(link)?);
        let problem = Problem::new(
            data.features(),
            response,
            data.weights(),
            offsets,
            settings.fit_intercept,
            WORDING,
        )?;
        Ok(Self { settings, encoded, means: problem.column_means().into(), problem })
    }

    /// The fit at this penalty. It starts from `latest`, and replaces that if it succeeds.
    pub(crate) fn fit(
        &self,
        alpha: f64,
        l1_ratio: f64,
        latest: &mut Option<Optimum>,
        cx: &Context<'_>,
    ) -> Result<Coefficients> {
        let strength = alpha * self.problem.total_weight();
        let optimum =
            self.problem.fit(strength, l1_ratio, latest.as_ref(), &self.settings.options, cx)?;
        if let Some(divergence) = &optimum.divergence {
            let data = &self.encoded.data;
            ensure!(
                divergence.rows.len()
                    < (0..data.n_rows()).filter(|&row| data.weight(row) > 0.0).count(),
                Convergence,
                "the outcomes are separable, so without a penalty the coefficients grow without \
                 limit and no estimate exists; add a penalty with an alpha above 0"
            );
        }
        Ok(self.coefficients(alpha, l1_ratio, latest.insert(optimum)))
    }

    fn coefficients(&self, alpha: f64, l1_ratio: f64, optimum: &Optimum) -> Coefficients {
        let (slopes, intercept) = self.problem.coefficients(optimum, 0);
        let diverging = optimum.divergence.as_ref().map(|divergence| divergence.columns.clone());
        Coefficients {
            slopes,
            intercept,
            alpha,
            l1_ratio,
            convergence: optimum.convergence,
            diverging,
        }
    }

    pub(crate) fn model(&self, coefficients: Coefficients) -> GlmModel<T> {
        let scores = LinearScores {
            signature: self.encoded.data.signature(),
            family: self.settings.family,
            link: self.settings.link(),
            has_intercept: self.settings.fit_intercept,
            means: self.means.clone(),
            coefficients,
        };
        GlmModel { encoder: self.encoded.encoder.clone().map(Arc::new), scores }
    }
}

impl<T: Task> PathProblem for Training<'_, T> {
    type Model = GlmModel<T>;

    fn template(&self) -> GlmModel<T> {
        self.model(self.coefficients(0.0, 0.0, &self.problem.placeholder()))
    }

    fn fit_grid(&self, grid: &Grid, cx: &Context<'_>) -> Result<Fits<Self::Model>> {
        let (mut latest, l1_ratio) = (None, grid.l1_ratio.unwrap_or(0.0));
        let fits =
            grid.alphas.iter().map(|&alpha| self.fit(alpha, l1_ratio, &mut latest, cx)).collect();
        cx.check().map(|()| fits)
    }
}

/// Checks the settings, and that some mean which they allow fits the targets.
fn check<T: Task>(settings: &Settings, data: &Dataset<'_, T>, y: &[f64]) -> Result<()> {
    let (family, link, classes) = (settings.family, settings.link(), data.task().class_names());
    if classes.is_empty() {
        settings.check()?
    } else {
        settings.check_for_classes()?
    }
    ensure!(
        classes.len() <= 2,
        Data,
        "{} takes two classes, but there are {}; logistic regression takes more",
        crate::NAME,
        classes.len()
    );
    family.check_targets(y, data.weights())?;
    let rows = || y.iter().enumerate().map(|(row, y)| (data.weight(row), y));
    let total: f64 = rows().map(|(weight, _)| weight).sum();
    let mean = rows().map(|(weight, y)| weight * y).sum::<f64>() / total;
    if !family.allows_mean(mean) {
        match classes.get(mean as usize) {
            Some(only) => bail!(
                Data,
                "{} needs two classes, but there is only one class, `{only}`",
                crate::NAME
            ),
            None if mean.is_finite() => {
                bail!(Data, "every target is {mean}, so the family {family} has no estimates")
            }
            None => bail!(Data, "the targets are too large to add up; scale them down"),
        }
    }
    ensure!(
        link == Link::Identity || link.score_of(mean).is_finite(),
        Data,
        "the mean of the targets is {mean}, which this link cannot predict"
    );
    Ok(())
}
