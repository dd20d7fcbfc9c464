//! Experiments whose estimator is a spec, and whose task is found at run time.

use std::fmt;
use std::path::Path;

use fitwright_core::metric::AnyMetric;
use fitwright_core::spec::{SettingValue, Value};
use fitwright_core::{
    AnyEstimator, Context, Fit, Registry, Regression, Result, Spec, Task, bail, ensure,
};
use fitwright_plot::Page;
use fitwright_table::{ColumnKind, Table};

use super::{Classes, ExperimentOptions, Leaderboard, Run, TableTask, TaskKind, TrainTest};

/// A [`Run`] of either task. It prints and serialises as that does.
#[derive(Debug, Clone, serde::Serialize)]
#[serde(untagged)]
pub enum AnyRun {
    /// The target was numbers.
    Regression(Box<Run<Regression>>),
    /// The target was labels.
    Classification(Box<Run<Classes>>),
}

macro_rules! either {
    ($any:expr, $run:ident => $result:expr) => {
        match $any {
            AnyRun::Regression($run) => $result,
            AnyRun::Classification($run) => $result,
        }
    };
}

impl AnyRun {
    /// [`Run::save`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        either!(self, run => run.save(path))
    }

    /// [`Run::predictions`].
    pub fn predictions(&self) -> Result<Table> {
        either!(self, run => run.predictions())
    }

    /// [`Run::report_with`].
    pub fn report_with(&self, cx: &Context<'_>) -> Result<Page> {
        either!(self, run => run.report_with(cx))
    }
}

impl fmt::Display for AnyRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        either!(self, run => run.fmt(f))
    }
}

impl ExperimentOptions {
    /// Runs the experiment with the estimator that `spec` names. A table that is given by value is
    /// freed as its columns become features.
    pub fn fit(
        &self,
        table: impl Into<Table>,
        spec: &Spec,
        registry: &Registry,
        cx: &Context<'_>,
    ) -> Result<AnyRun> {
        let table = table.into();
        let (kind, _) = self.find_task(&table, std::slice::from_ref(spec), registry)?;
        let job = Job { options: self, table, registry, cx };
        match kind {
            TaskKind::Regression => job.fit(spec).map(Box::new).map(AnyRun::Regression),
            TaskKind::Classification => job.fit(spec).map(Box::new).map(AnyRun::Classification),
        }
    }

    /// Ranks the estimators that `specs` name by cross-validation on the training rows. With no
    /// specs, it ranks one estimator of each family.
    pub fn compare(
        &self,
        table: &Table,
        specs: &[Spec],
        registry: &Registry,
        cx: &Context<'_>,
    ) -> Result<Leaderboard> {
        let (kind, _) = self.find_task(table, specs, registry)?;
        let job = Job { options: self, table: table.clone(), registry, cx };
        match kind {
            TaskKind::Regression => job.compare::<Regression>(specs),
            TaskKind::Classification => job.compare::<Classes>(specs),
        }
    }

    /// The task that was asked for, that the specs and options allow, or that the target suggests.
    /// A guess comes with a remark for the user.
    pub fn find_task(
        &self,
        table: &Table,
        specs: &[Spec],
        registry: &Registry,
    ) -> Result<(TaskKind, Option<String>)> {
        // Whole numbers with at most this many values are taken for codes, as digits would be.
        const FEW: usize = 10;
        let completed = self.completed(table)?;
        if let Some(task) = completed.task {
            return Ok((task, None));
        }
        let column = table.column(&completed.target)?;
        column.check()?;
        let by_model = specs.iter().find_map(|spec| Some((spec, only_task(spec, registry)?)));
        if let (Some((spec, TaskKind::Regression)), ColumnKind::Text) = (by_model, column.kind()) {
            bail!(
                Setting,
                "{} predicts numbers, but the target `{}` is text; try logistic, tree, forest, boost or knn",
                spec.model_name(),
                completed.target
            );
        }
        let by_option = self
            .task_options()
            .map(|(_, task)| task)
            .chain(completed.exposure.map(|_| TaskKind::Regression));
        let by_metric = self.metrics.iter().filter_map(|name| {
            let spec = Spec::new(name);
            let of_numbers = registry.build::<AnyMetric<Regression>>(&spec).is_ok();
            let of_classes = registry.build::<AnyMetric<Classes>>(&spec).is_ok();
            let task = if of_numbers { TaskKind::Regression } else { TaskKind::Classification };
            (of_numbers != of_classes).then_some(task)
        });
        let n_values = if column.is_whole() { column.n_distinct() } else { usize::MAX };
        let n_rows = column.n_rows() - column.n_missing();
        let are_few = n_values <= FEW && 2 * n_values <= n_rows;
        Ok(match (by_model, column.kind(), by_option.chain(by_metric).next()) {
            (Some((_, task)), ..) => (task, None),
            (_, ColumnKind::Text | ColumnKind::Boolean, _) => (TaskKind::Classification, None),
            (.., Some(task)) if are_few => (task, None),
            _ if are_few => {
                let remark =
                    format!("chose classification, as the target has only {n_values} whole values");
                (TaskKind::Classification, Some(remark))
            }
            _ => (TaskKind::Regression, None),
        })
    }
}

/// The task of a spec whose model, settings or metric suit only one.
fn only_task(spec: &Spec, registry: &Registry) -> Option<TaskKind> {
    let of_numbers = registry.build::<AnyEstimator<Regression>>(spec);
    let is_regression = match (of_numbers, registry.build::<AnyEstimator<Classes>>(spec)) {
        (Ok(_), Err(_)) => true,
        (Err(_), Ok(_)) => false,
        // The task in which a setting is at fault, and not the model's name, gives the better message.
        (Err(a), Err(b)) if a.setting().is_some() != b.setting().is_some() => a.setting().is_some(),
        _ => return None,
    };
    Some(if is_regression { TaskKind::Regression } else { TaskKind::Classification })
}

/// What fitting and comparing need, once the task is known.
struct Job<'a> {
    options: &'a ExperimentOptions,
    table: Table,
    registry: &'a Registry,
    cx: &'a Context<'a>,
}

impl Job<'_> {
    fn build<T: Task>(&self, spec: &Spec) -> Result<AnyEstimator<T>> {
        let spec = self.options.spec_for_formula(spec)?;
        self.registry.build(&self.registry.seeded(&spec, self.options.seed))
    }

    fn split<T: TableTask>(&mut self) -> Result<TrainTest<T>> {
        self.options.split(std::mem::take(&mut self.table))
    }

    fn fit<T: TableTask>(mut self, spec: &Spec) -> Result<Run<T>> {
        let entry = self.registry.named::<AnyEstimator<T>>(spec.name());
        let has = |key| entry.is_some_and(|entry| entry.settings().iter().any(|s| s.name == key));
        // An estimator that prepares its own columns is told what the options say of that.
        let spec = &match has("derive") && !self.options.derive {
            true => spec.clone().with("derive", false),
            false => spec.clone(),
        };
        let mut estimator = self.build::<T>(spec)?;
        let split = self.split::<T>()?;
        let chooses = has("metric");
        let classes = split.train().task().class_names();
        let metrics = self.options.choosing_metrics(classes, estimator.own_metric().as_ref())?;
        if chooses && spec.get("metric").is_none() && !metrics.is_empty() {
            let n_taken = if spec.name().ends_with("search") { metrics.len() } else { 1 };
            let metrics = Value::one_or_list(metrics[..n_taken].to_vec());
            estimator = self.build(&spec.clone().with("metric", metrics))?;
        }
        let run = split.run(&estimator, self.registry, self.cx)?;
        Ok(Run { spec: Some(spec.clone()), ..run })
    }

    fn compare<T: TableTask>(mut self, specs: &[Spec]) -> Result<Leaderboard> {
        let families = T::FAMILIES.iter().copied().map(Spec::new);
        let families =
            families.filter(|spec| self.registry.named::<AnyEstimator<T>>(spec.name()).is_some());
        let specs =
            match (specs, self.options.completed(&self.table)?.families_for_exposure(&self.table)?)
            {
                ([], Some(for_exposure)) => for_exposure,
                ([], None) => families.collect(),
                _ => specs.to_vec(),
            };
        let build = |spec: &Spec| Ok((spec.to_string(), self.build::<T>(spec)?));
        let estimators = specs.iter().map(build).collect::<Result<Vec<_>>>()?;
        for (position, spec) in specs.iter().enumerate() {
            ensure!(!specs[..position].contains(spec), Setting, "`{spec}` is listed twice");
        }
        let split = self.split::<T>()?;
        // A baseline or a rival has the usual loss, so one that has another says what is wanted.
        let own = estimators.iter().find_map(|(_, estimator)| estimator.own_metric());
        let mut metrics =
            self.options.choosing_metrics(split.train().task().class_names(), own.as_ref())?;
        if metrics.is_empty() {
            metrics.push(own.unwrap_or_else(|| T::USUAL_METRIC.into()));
        }
        let metrics = AnyMetric::<T>::from_value(&metrics.into(), self.registry)?;
        Ok(Leaderboard::new(split.compare_with(&estimators, metrics, self.cx)?, &split, specs))
    }
}
