//! From a dataset to the solver's problem, and from its optimum back to a model.

use std::borrow::Cow;
use std::sync::Arc;

use fitwright_core::{Context, Dataset, Link, Result, Signature, Task, bail, ensure};
use fitwright_likelihood::{Data, Distribution, Observations, Optimum, Problem, Response, Wording};
use fitwright_numeric::penalty_path::{Fits, Grid, PathProblem};
use fitwright_preprocess::OneHotModel;

use crate::GlmModel;
use crate::settings::Settings;
use fitwright_models::glm::{Coefficients, LinearScores};

const WORDING: Wording =
    Wording { model: crate::NAME, score: "scores", penalise_more: "raise alpha" };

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
    encoder: Option<Arc<OneHotModel>>,
    signature: Signature<T>,
    pub(crate) problem: Problem<'a>,
}

impl<'a, T: Task> Training<'a, T> {
    /// `data` has been through the `encoder`.
    pub(crate) fn new(
        settings: &'a Settings,
        encoder: &Option<Arc<OneHotModel>>,
        data: Data<'a, T>,
    ) -> Result<Self> {
        let (signature, family, link) = (data.signature(), settings.family, settings.link());
        let classes = signature.task.class_names();
        check_task(settings, classes.len())?;
        let problem = Problem::new(
            &data,
            Distribution::Family(family, link),
            move |rows| {
                let y = targets(rows);
                family.check_targets(&y, rows.weights())?;
                Observations::new(rows, Response::of_family(family, link, &y))
            },
            settings.fit_intercept,
            WORDING,
        )?;
        check_mean(settings, problem.target_mean(), classes)?;
        Ok(Self { settings, encoder: encoder.clone(), signature: signature.clone(), problem })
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
            ensure!(
                divergence.n_rows < self.problem.n_present_rows(),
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
            signature: self.signature.clone(),
            family: self.settings.family,
            link: self.settings.link(),
            has_intercept: self.settings.fit_intercept,
            means: self.problem.column_means().clone(),
            coefficients,
        };
        GlmModel { encoder: self.encoder.clone(), scores }
    }
}

impl<T: Task> PathProblem for Training<'_, T> {
    type Model = GlmModel<T>;

    fn template(&self) -> GlmModel<T> {
        self.model(self.coefficients(0.0, 0.0, &self.problem.placeholder()))
    }

    fn fit_grid(&self, grid: &Grid, cx: &Context<'_>) -> Result<Fits<Self::Model>> {
        let l1_ratio = grid.l1_ratio.unwrap_or(0.0);
        self.problem.along_path(
            &grid.alphas,
            |alpha, latest| self.fit(alpha, l1_ratio, latest, cx),
            cx,
        )
    }
}

/// Checks that the settings suit so many classes, or with none numbers.
fn check_task(settings: &Settings, n_classes: usize) -> Result<()> {
    if n_classes == 0 { settings.check() } else { settings.check_for_classes() }?;
    ensure!(
        n_classes <= 2,
        Data,
        "{} takes two classes, but there are {n_classes}; logistic regression takes more",
        crate::NAME
    );
    Ok(())
}

/// Checks that the settings allow the targets' mean as a prediction.
fn check_mean(settings: &Settings, mean: f64, classes: &[String]) -> Result<()> {
    let (family, link) = (settings.family, settings.link());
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
