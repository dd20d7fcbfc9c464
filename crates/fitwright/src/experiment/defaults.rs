//! What an experiment does for each task unless it is told otherwise.

use fitwright_calibrate::ThresholdModel;
use fitwright_core::Task;
use fitwright_core::spec::Value;
use fitwright_glm::{Family, Glm, GlmClassifier, Link};
use fitwright_metrics::prelude::*;
use fitwright_preprocess::{Function, TransformedTarget};

use super::decisions::{Fitter, fit_classifier, fit_regressor};
use super::{Classes, ExperimentOptions, TaskKind};

/// The part of a [`TableTask`](super::TableTask) that only experiments use.
pub trait Defaults: Task {
    /// Which task it is.
    const KIND: TaskKind;
    /// The metric of the usual loss.
    const USUAL_METRIC: &'static str;
    /// One estimator of each family, to compare.
    const FAMILIES: &'static [&'static str];

    /// The data with its positive class second, if it has two classes. The default is the class
    /// that says yes, and otherwise the rarer.
    fn with_positive<'a>(data: Dataset<'a, Self>, class: Option<&str>)
    -> Result<Dataset<'a, Self>>;

    /// Fits the estimator, with whatever the options put around it.
    fn fit(
        fitter: Fitter<'_, Self>,
        options: &ExperimentOptions,
        data: &Dataset<'_, Self>,
        cx: &Context<'_>,
    ) -> Result<AnyModel<Self>>;

    /// The model that ignores the features: the mean, or the shares of the classes.
    fn baseline(data: &Dataset<'_, Self>) -> Result<AnyModel<Self>>;

    /// The estimator of an intercept under this link, which is the baseline where rows have offsets.
    fn intercept_only(link: Link, data: &Dataset<'_, Self>) -> Fitter<'static, Self>;

    /// The same estimator, fitted to a function of the target.
    fn with_target_function(
        fitter: Fitter<'_, Self>,
        function: Function,
    ) -> Result<Fitter<'_, Self>>;

    /// A fairer baseline for one score, with its key: the cheaper of always and never acting for
    /// the cost, or a quantile for its pinball loss.
    fn special_baseline(
        data: &Dataset<'_, Self>,
        options: &ExperimentOptions,
        own_metric: Option<&Spec>,
    ) -> Result<Option<(&'static str, AnyModel<Self>)>>;
}

impl Defaults for Regression {
    const KIND: TaskKind = TaskKind::Regression;
    const USUAL_METRIC: &'static str = "rmse";
    const FAMILIES: &'static [&'static str] =
        &["baseline", "ols", "ridge-cv", "lasso-cv", "tree", "forest", "boost", "knn"];

    fn with_positive<'a>(data: Dataset<'a, Self>, _: Option<&str>) -> Result<Dataset<'a, Self>> {
        Ok(data)
    }

    fn fit(
        fitter: Fitter<'_, Self>,
        options: &ExperimentOptions,
        data: &Dataset<'_, Self>,
        cx: &Context<'_>,
    ) -> Result<AnyModel<Self>> {
        fit_regressor(fitter, options, data, cx)
    }

    fn baseline(data: &Dataset<'_, Self>) -> Result<AnyModel<Self>> {
        MeanBaseline::new().fit(data).map(AnyModel::new)
    }

    fn intercept_only(link: Link, data: &Dataset<'_, Self>) -> Fitter<'static, Self> {
        let family = match link {
            // This gives the total of the targets over the total exposure.
            Link::Log if data.y().iter().all(|&y| y >= 0.0) => Family::Poisson,
            _ if link.gives_probabilities() => Family::Binomial,
            _ => Family::Gaussian,
        };
        Fitter::new(Glm::new().family(family).link(link))
    }

    fn with_target_function(
        fitter: Fitter<'_, Self>,
        function: Function,
    ) -> Result<Fitter<'_, Self>> {
        Ok(Fitter::new(TransformedTarget::new(function, fitter)))
    }

    fn special_baseline(
        data: &Dataset<'_, Self>,
        _: &ExperimentOptions,
        own_metric: Option<&Spec>,
    ) -> Result<Option<(&'static str, AnyModel<Self>)>> {
        let (key, quantile) = match own_metric.map(|spec| (spec.name(), spec.get("quantile"))) {
            Some(("mae", _)) => ("mae", 0.5),
            Some((_, Some(&Value::Number(quantile)))) => ("pinball", quantile),
            _ => return Ok(None),
        };
        Ok(Some((key, AnyModel::new(QuantileBaseline::default().quantile(quantile).fit(data)?))))
    }
}

impl Defaults for Classes {
    const KIND: TaskKind = TaskKind::Classification;
    const USUAL_METRIC: &'static str = "log_loss";
    const FAMILIES: &'static [&'static str] =
        &["baseline", "logistic", "tree", "forest", "boost", "knn"];

    fn with_positive<'a>(
        data: Dataset<'a, Self>,
        class: Option<&str>,
    ) -> Result<Dataset<'a, Self>> {
        const YES: [&str; 6] = ["1", "+1", "1.0", "true", "yes", "y"];
        let classes = data.task().clone();
        let names = classes.classes();
        let find = |text: &str| names.iter().find(|name| name.eq_ignore_ascii_case(text));
        let class = match (class, names) {
            (Some(class), _) if names.iter().any(|name| name == class) => class,
            (Some(class), _) => find(class).map_or(class, String::as_str),
            (None, [_, _]) => {
                let totals = data.class_totals();
                let rarer = &names[usize::from(totals[1] <= totals[0])];
                YES.into_iter().find_map(find).unwrap_or(rarer)
            }
            (None, _) => return Ok(data),
        };
        data.with_positive(class).map_err(|error| error.within("positive"))
    }

    fn fit(
        fitter: Fitter<'_, Self>,
        options: &ExperimentOptions,
        data: &Dataset<'_, Self>,
        cx: &Context<'_>,
    ) -> Result<AnyModel<Self>> {
        fit_classifier(fitter, options, data, cx)
    }

    fn baseline(data: &Dataset<'_, Self>) -> Result<AnyModel<Self>> {
        PriorBaseline::new().fit(data).map(AnyModel::new)
    }

    fn intercept_only(link: Link, _: &Dataset<'_, Self>) -> Fitter<'static, Self> {
        Fitter::new(GlmClassifier::new().link(link))
    }

    fn with_target_function(_: Fitter<'_, Self>, _: Function) -> Result<Fitter<'_, Self>> {
        fitwright_core::bail!(
            Setting("formula"),
            "a function of the target is for regression, but this is classification"
        )
    }

    fn special_baseline(
        data: &Dataset<'_, Self>,
        options: &ExperimentOptions,
        _: Option<&Spec>,
    ) -> Result<Option<(&'static str, AnyModel<Self>)>> {
        let Some(costs) = options.decision_cost()? else { return Ok(None) };
        let positive = data.classes()[1].clone();
        let model = ThresholdModel::new(Self::baseline(data)?, positive, costs.break_even()?)?;
        Ok(Some(("cost", AnyModel::new(model))))
    }
}
