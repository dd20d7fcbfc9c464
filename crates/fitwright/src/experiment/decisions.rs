//! What is put around a model so that it can be acted on: calibration, a threshold, or intervals.

use fitwright_boost::prelude::*;
use fitwright_calibrate::prelude::*;
use fitwright_calibrate::{DecisionCost, Threshold};
use fitwright_core::spec::Construct;
use fitwright_core::{Needs, Registry, Task, ensure};

use super::{Classes, ExperimentOptions, TaskKind};

/// An estimator with its preprocessing, whose type is hidden although it is borrowed.
pub struct Fitter<'a, T: Task>(Box<FitFn<'a, T>>);

type FitFn<'a, T> = dyn Fn(&Dataset<'_, T>, &Context<'_>) -> Result<AnyModel<T>> + Send + Sync + 'a;

impl<'a, T: Task> Fitter<'a, T> {
    pub(super) fn new(estimator: impl Fit<T> + 'a) -> Self {
        Self(Box::new(move |data, cx| estimator.fit_with(data, cx).map(AnyModel::new)))
    }
}

impl<T: Task> Fit<T> for Fitter<'_, T> {
    type Model = AnyModel<T>;

    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<AnyModel<T>> {
        self.0(data, cx)
    }

    fn needs(&self) -> Needs {
        Needs::AS_GIVEN
    }
}

impl<T: Task> std::fmt::Debug for Fitter<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Fitter")
    }
}

impl ExperimentOptions {
    /// The options given that suit only one task, each with that task.
    pub(super) fn task_options(&self) -> impl Iterator<Item = (&'static str, TaskKind)> {
        let given = [
            ("interval", TaskKind::Regression, self.interval.is_some()),
            ("positive", TaskKind::Classification, self.positive.is_some()),
            ("costs", TaskKind::Classification, !self.costs.is_empty()),
            ("threshold", TaskKind::Classification, self.threshold.is_some()),
            ("calibrate", TaskKind::Classification, self.calibrate),
        ];
        given.into_iter().filter(|option| option.2).map(|(name, task, _)| (name, task))
    }

    /// Whether any option acts only on the model that is kept, and so on no comparison.
    pub fn concern_the_final_model(&self) -> bool {
        self.interval.is_some() || self.threshold.is_some() || self.calibrate || self.refit
    }

    /// Refuses decisions that cannot be made for these classes, before anything is fitted.
    pub(super) fn check_decisions(&self, kind: TaskKind, classes: &[String]) -> Result<()> {
        for (name, task) in self.task_options().chain(self.task.map(|task| ("task", task))) {
            let [task, kind] = [task, kind].map(|task| format!("{task:?}").to_lowercase());
            ensure!(task == kind, Setting(name), "`{name}` is for {task}, but this is {kind}");
            ensure!(
                classes.len() == 2 || !["costs", "threshold"].contains(&name),
                Setting(name),
                "`{name}` needs a target of 2 classes, but it has {}",
                classes.len()
            );
        }
        if let Some(share) = self.interval {
            let is_share = share > 0.0 && share < 1.0;
            ensure!(
                is_share,
                Setting("interval"),
                "interval must lie between 0 and 1, such as 0.9, but is {share}"
            );
        }
        if let Some(p) = self.threshold {
            let is_probability = (0.0..=1.0).contains(&p);
            ensure!(
                is_probability,
                Setting("threshold"),
                "threshold must be from 0 to 1, but is {p}"
            );
        }
        self.decision_cost().map(drop)
    }

    pub(super) fn decision_cost(&self) -> Result<Option<DecisionCost>> {
        if self.costs.is_empty() {
            return Ok(None);
        }
        let with = |spec: Spec, (name, cost): &(String, f64)| spec.with(name, *cost);
        let spec = self.costs.iter().fold(Spec::new("costs"), with);
        ensure!(
            spec.settings().len() == self.costs.len(),
            Setting("costs"),
            "a cost is given twice"
        );
        let cost = DecisionCost::from_spec(&spec, &Registry::new())?;
        cost.break_even().map(|_| Some(cost))
    }
}

/// Fits a regressor, with any intervals.
pub(super) fn fit_regressor(
    fitter: Fitter<'_, Regression>,
    options: &ExperimentOptions,
    data: &Dataset<'_, Regression>,
    cx: &Context<'_>,
) -> Result<AnyRegressor> {
    let Some(coverage) = options.interval else { return fitter.fit_with(data, cx) };
    // The gamma loss suits a size, whose own noise is in proportion to it. Small trees keep the
    // widths from following single rows.
    let spread = BoostRegressor::new().loss(Loss::Gamma).max_leaves(6).min_samples_leaf(20);
    let intervals = AdaptiveConformal::new(fitter, spread.learning_rate(0.1).seed(options.seed));
    intervals.coverage(coverage).fit_with(data, cx).map(AnyModel::new)
}

/// Fits a classifier, with any calibration and threshold.
pub(super) fn fit_classifier(
    fitter: Fitter<'_, Classes>,
    options: &ExperimentOptions,
    data: &Dataset<'_, Classes>,
    cx: &Context<'_>,
) -> Result<AnyClassifier> {
    let (costs, classes) = (options.decision_cost()?, data.classes());
    let model = match (options.calibrate, options.threshold, costs) {
        (true, ..) => AnyModel::new(Calibrated::new(fitter).fit_with(data, cx)?),
        (false, None, Some(costs)) => {
            let tuned = TunedThreshold::new(fitter, costs.between(&classes[0], &classes[1]));
            return tuned.fit_with(data, cx).map(AnyModel::new);
        }
        (false, ..) => fitter.fit_with(data, cx)?,
    };
    // Probabilities that come true need no search: the costs alone give their best threshold.
    match options.threshold.or(costs.map(|costs| costs.break_even()).transpose()?) {
        Some(p) => ThresholdModel::new(model, classes[1].clone(), p).map(AnyModel::new),
        None => Ok(model),
    }
}

/// The probability above which a model predicts its positive class, if it has been given one.
pub(super) fn threshold<T: Task>(model: &AnyModel<T>) -> Option<f64> {
    model.find().map(Threshold::value)
}

/// The model as a regressor with intervals, and the share of rows that they are meant to cover.
pub(super) fn with_intervals<T: Task>(model: &AnyModel<T>) -> Option<(&AnyRegressor, f64)> {
    let regressor: &AnyRegressor = (model as &dyn std::any::Any).downcast_ref()?;
    Some((regressor, regressor.interval_coverage()?))
}
