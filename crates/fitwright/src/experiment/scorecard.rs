//! Which metrics a model is scored by, and what each is called.

use fitwright_calibrate::PredictIntervals;
use fitwright_core::metric::{AnyMetric, Direction, Evaluation, Metrics, score_partitions};
use fitwright_core::partitioned::{Partitions, Workers};
use fitwright_core::{AnyModel, Context, Dataset, ErrorKind, Registry, Result, Spec, Task, bail};

use super::decisions::with_intervals;
use super::{ExperimentOptions, TableTask};

/// The metrics that a run reports: the usual ones for its task, the one of its estimator's loss,
/// the cost if there are costs, and any that were named.
#[derive(Debug, Clone)]
pub struct Scorecard<T: Task> {
    /// Each metric under its key in the results.
    metrics: Vec<(String, AnyMetric<T>)>,
    pub(super) main: String,
    /// The metric of the estimator's loss, if that is not the task's usual one.
    pub(super) own: Option<Spec>,
}

/// The key of a score, and its value or the reason for having none.
pub(super) type Outcome = (String, Result<f64>);

impl<T: TableTask> Scorecard<T> {
    /// The metrics for a model of this task, whose estimator has this
    /// [own metric](fitwright_core::Fit::own_metric).
    pub fn new(
        task: &T,
        options: &ExperimentOptions,
        own: Option<Spec>,
        registry: &Registry,
    ) -> Result<Self> {
        let classes = task.class_names();
        let usual: &[&str] = match classes.len() {
            0 => &["rmse", "mae", "r2"],
            2 => &[
                "accuracy",
                "f1_macro",
                "log_loss",
                "roc_auc",
                "average_precision",
                "precision",
                "recall",
                "f1",
                "lift",
            ],
            _ => &["accuracy", "f1_macro", "log_loss", "roc_auc"],
        };
        let own_key = own.as_ref().map(key_of_own);
        let cost = (!options.costs.is_empty()).then_some("cost");
        let chief =
            options.metrics.iter().map(String::as_str).chain(cost).chain(own_key.as_deref());
        let mut card = Self { metrics: Vec::new(), main: T::USUAL_METRIC.to_owned(), own };
        for (position, name) in chief.enumerate() {
            let key = card.add(name, classes, options, registry)?;
            card.main = if position == 0 { key } else { card.main };
        }
        for name in usual {
            card.add(name, classes, options, registry)?;
        }
        Ok(card)
    }

    /// Adds a metric unless it is there, and gives its key.
    fn add(
        &mut self,
        name: &str,
        classes: &[String],
        options: &ExperimentOptions,
        registry: &Registry,
    ) -> Result<String> {
        let mut spec = metric_spec(name, classes, options, self.own.as_ref())?;
        let key = plain(name);
        if let (true, Some(costs)) = (key == "cost", options.decision_cost()?) {
            // A fitted model has its threshold, so its own decisions are counted.
            spec = Spec::of(&costs.between(&classes[0], &classes[1]))?;
        }
        let metric: AnyMetric<T> = registry.build(&spec).map_err(|e| e.about_setting("metrics"))?;
        if self.metrics.iter().all(|(known, _)| *known != key) {
            self.metrics.push((key.clone(), metric));
        }
        Ok(key)
    }

    /// The scores that a model has on these rows. A model with intervals also gets their
    /// `coverage` and mean `interval_width`.
    pub fn scores(&self, model: &AnyModel<T>, data: &Dataset<'_, T>) -> Result<Vec<(String, f64)>> {
        let outcomes = self.outcomes(model, data)?.into_iter();
        Ok(outcomes.filter_map(|(key, score)| Some((key, score.ok()?))).collect())
    }

    /// Every score, or why it is undefined or beyond the model.
    pub(super) fn outcomes(
        &self,
        model: &AnyModel<T>,
        data: &Dataset<'_, T>,
    ) -> Result<Vec<Outcome>> {
        let (mut evaluation, mut outcomes) = (Evaluation::new(model, data), Vec::new());
        let scores = self.all().measure_all(&mut evaluation);
        for ((key, _), score) in self.metrics.iter().zip(scores) {
            match score {
                Err(e) if ![ErrorKind::Undefined, ErrorKind::Unsupported].contains(&e.kind()) => {
                    return Err(e);
                }
                score => outcomes.push((key.clone(), score)),
            }
        }
        if let Some(((model, _), truth)) = with_intervals(model).zip(T::as_numbers(data.y())) {
            let (mut covered, mut width, mut total) = (0.0, 0.0, 0.0);
            for (row, interval) in model.predict_intervals(data.features())?.iter().enumerate() {
                covered += data.weight(row) * f64::from(interval.contains(truth[row]));
                width += data.weight(row) * (interval.upper - interval.lower);
                total += data.weight(row);
            }
            outcomes.push(("coverage".into(), Ok(covered / total)));
            outcomes.push(("interval_width".into(), Ok(width / total)));
        }
        Ok(outcomes)
    }

    /// [`outcomes`](Self::outcomes) for rows that are read a partition at a time.
    pub(super) fn outcomes_of_partitions(
        &self,
        model: &AnyModel<T>,
        partitions: &dyn Partitions<T>,
        cx: &Context<'_>,
    ) -> Result<Vec<Outcome>> {
        let scores = score_partitions(model, &self.all(), partitions, Workers::ALONE, cx)?;
        Ok(self.metrics.iter().map(|(key, _)| key.clone()).zip(scores).collect())
    }

    fn all(&self) -> AnyMetric<T> {
        self.metrics.iter().map(|(_, metric)| metric.clone()).collect()
    }

    /// Which way the main metric improves.
    pub(super) fn direction(&self) -> Direction {
        let main = self.metrics.iter().filter(|(key, _)| *key == self.main);
        let mut described = main.flat_map(|(_, metric)| Metrics::<AnyModel<T>>::describe(metric));
        described.next().map_or(Direction::Minimize, |metric| metric.direction)
    }
}

impl ExperimentOptions {
    /// The metrics that choose among candidates, of which the first decides. There are none unless
    /// metrics or costs are given.
    pub(super) fn choosing_metrics(
        &self,
        classes: &[String],
        own: Option<&Spec>,
    ) -> Result<Vec<Spec>> {
        let cost = (self.metrics.is_empty() && !self.costs.is_empty()).then_some("cost");
        let names = self.metrics.iter().map(String::as_str).chain(cost);
        names.map(|name| metric_spec(name, classes, self, own)).collect()
    }
}

/// A metric's name as a key, as in `log_loss`. What follows a colon is left as it is.
fn plain(name: &str) -> String {
    let (name, setting) = name.split_at(name.find(':').unwrap_or(name.len()));
    name.trim().to_lowercase().replace('-', "_") + setting
}

/// A deviance or a pinball loss has one key, whatever its family or quantile.
fn key_of_own(own: &Spec) -> String {
    let kind = ["deviance", "pinball"].into_iter().find(|kind| own.name().contains(kind));
    kind.map_or_else(|| plain(own.name()), str::to_owned)
}

/// What a name means in a run. Of two classes, `f1` and its kin are for the positive one.
fn metric_spec(
    name: &str,
    classes: &[String],
    options: &ExperimentOptions,
    own: Option<&Spec>,
) -> Result<Spec> {
    const BY_CLASS: [&str; 6] =
        ["precision", "recall", "specificity", "f1", "f_beta", "average_precision"];
    let key = plain(name);
    let is_by_class = |stem: &str| BY_CLASS.contains(&stem) && (stem == key || stem == "f_beta");
    match (own, classes) {
        (Some(own), _) if key == key_of_own(own) => Ok(own.clone()),
        _ if key == "cost" => match options.decision_cost()? {
            Some(costs) => Spec::of(&costs),
            None => bail!(Setting("metrics"), "the metric `cost` needs `costs`"),
        },
        (_, [_, positive]) if key.split(':').next().is_some_and(is_by_class) => {
            Ok(Spec::new(name).with("average", [positive.as_str()]))
        }
        _ => Ok(Spec::new(name)),
    }
}
