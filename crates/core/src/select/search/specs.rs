//! Searches as data: `grid-search`, `random-search`, and `search`, which lists its candidates.

use std::sync::Arc;

use super::{Choice, Distribution, Draws, Halving, Integer, LogUniform, Space, Uniform};
use crate::metric::{AnyMetric, Metrics};
use crate::registry::Entry;
use crate::spec::{Configure, Construct, Kind, SettingInfo, SettingValue, Value, same_name};
use crate::split::{DefaultFolds, Splitter};
use crate::{AnyEstimator, Fit, Random, Registry, Result, Spec, Task, bail, ensure, settings};

/// Far more candidates than could be cross-validated, and few enough to list at once.
const MAX_CANDIDATES: usize = 100_000;

pub(crate) fn entries<T: Task>() -> [Entry; 3] {
    [
        Entry::new::<GridSearch, _>(|spec, all| GridSearch::from_spec(spec, all)?.build::<T>(all)),
        Entry::new::<RandomSearch, _>(|spec, all| {
            RandomSearch::from_spec(spec, all)?.build::<T>(all)
        }),
        Entry::new::<Search, _>(|spec, all| Search::from_spec(spec, all)?.build::<T>(all)),
    ]
}

/// How candidates are judged.
#[derive(Clone)]
struct Judging {
    metric: Option<Value>,
    folds: Arc<dyn Splitter>,
    halving: Option<Halving>,
}

impl Default for Judging {
    fn default() -> Self {
        Self { metric: None, folds: Arc::new(DefaultFolds), halving: None }
    }
}

settings! {
    fn judging_settings for GridSearch, RandomSearch, Search {
        /// The metric that chooses. With a list, the first chooses and the others are recorded.
        /// The default follows the candidates' loss: for most it is RMSE, or log loss.
        metric => judging.metric;
        /// How to make the folds.
        folds => judging.folds;
        /// Weeds out candidates on a share of the rows first, keeping one in this many each round.
        halving => judging.halving;
    }
}

struct GridSearch {
    estimator: Spec,
    grid: Vec<(String, Vec<Value>)>,
    judging: Judging,
}

settings! {
    impl GridSearch as "grid-search", "Cross-validates every combination of settings, and refits the best",
        with [judging_settings] {}
}

impl Construct for GridSearch {
    fn arguments() -> Vec<SettingInfo> {
        let doc = "For each setting of the estimator, the values to try. By default they are those \
                   that suit its family, for the settings that it is not given.";
        vec![SettingInfo::estimator(), SettingInfo::new::<Vec<(String, Vec<Value>)>>("grid", doc)]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        let (estimator, grid) =
            (spec.argument("estimator", registry)?, spec.argument("grid", registry)?);
        Ok(Self { estimator, grid, judging: Judging::default() })
    }
}

/// The default grid of the model inside any pipelines and wrappers, less the settings it is given.
fn default_grid<T: Task>(spec: &Spec, registry: &Registry) -> Vec<(String, Vec<Value>)> {
    let key = if spec.is_pipeline() { "model" } else { "estimator" };
    if let Some(Ok(inner)) = spec.get(key).cloned().map(Spec::try_from) {
        let prefix = if spec.is_pipeline() { "" } else { "estimator." };
        let grid = default_grid::<T>(&inner, registry).into_iter();
        return grid.map(|(key, values)| (format!("{prefix}{key}"), values)).collect();
    }
    let entry = registry.named::<AnyEstimator<T>>(spec.name());
    let grid = entry.into_iter().flat_map(Entry::default_grid);
    let open = grid.filter(|(key, _)| spec.get(key).is_none());
    open.map(|(key, values)| (key.to_owned(), values.items())).collect()
}

impl GridSearch {
    fn build<T: Task>(mut self, registry: &Registry) -> Result<AnyEstimator<T>> {
        if self.grid.is_empty() {
            // A fault in the estimator, such as being for the other task, comes first.
            registry.build::<AnyEstimator<T>>(&self.estimator)?;
            self.grid = default_grid::<T>(&self.estimator, registry);
            ensure!(
                !self.grid.is_empty(),
                Setting("grid"),
                "{} has nothing that is usually searched; give a grid, or fit it as it is",
                self.estimator.model_name()
            );
        }
        let count =
            self.grid.iter().fold(1, |count, (_, values)| values.len().saturating_mul(count));
        check_count("grid", count)?;
        let combinations = self.grid.iter().fold(vec![Vec::new()], |so_far, (_, values)| {
            let extend = |start: &Vec<Value>| -> Vec<_> {
                values
                    .iter()
                    .map(|value| [&start[..], std::slice::from_ref(value)].concat())
                    .collect()
            };
            so_far.iter().flat_map(extend).collect()
        });
        let grid = self.grid.iter().map(|(key, values)| (key.clone(), values.clone().into()));
        let spec = Spec::of(&self)?.with("estimator", self.estimator.clone());
        let names = self.grid.iter().map(|(key, _)| key.clone()).collect();
        let listed = Search::varying(&self.estimator, names, combinations, self.judging)?;
        listed.build_as(spec.with("grid", Value::Map(grid.collect())), registry)
    }
}

struct RandomSearch {
    estimator: Spec,
    space: Vec<(String, Range)>,
    count: usize,
    seed: u64,
    judging: Judging,
}

settings! {
    impl RandomSearch as "random-search", "Cross-validates settings drawn at random, and refits the best",
        with [judging_settings] {
        /// How many distinct candidates to draw.
        count => count;
        /// The seed of the draws.
        seed => seed;
    }
}

impl Construct for RandomSearch {
    fn arguments() -> Vec<SettingInfo> {
        let doc = "For each setting of the estimator, a list of values, or a range such as \
                   `{ log_uniform = [0.01, 10] }`, `{ uniform = [0, 1] }` or `{ integer = [2, 12] }`.";
        vec![SettingInfo::estimator(), SettingInfo::new::<Vec<(String, Range)>>("space", doc)]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        let (estimator, space) =
            (spec.argument("estimator", registry)?, spec.argument("space", registry)?);
        Ok(Self { estimator, space, count: 20, seed: 0, judging: Judging::default() })
    }
}

impl RandomSearch {
    fn build<T: Task>(self, registry: &Registry) -> Result<AnyEstimator<T>> {
        check_count("count", self.count)?;
        let spec = Spec::of(&self)?.with("estimator", self.estimator.clone());
        let space = self.space.iter().map(|(key, range)| Ok((key.clone(), range.to_value()?)));
        let spec = spec.with("space", Value::Map(space.collect::<Result<_>>()?));
        let (names, ranges): (_, Vec<Range>) = self.space.into_iter().unzip();
        let draws =
            Draws { distribution: ranges, count: self.count, seed: self.seed }.candidates()?;
        Search::varying(&self.estimator, names, draws, self.judging)?.build_as(spec, registry)
    }
}

fn check_count(setting: &str, count: usize) -> Result<()> {
    ensure!(
        (1..=MAX_CANDIDATES).contains(&count),
        Setting(setting),
        "a search needs from 1 to {MAX_CANDIDATES} candidates, but `{setting}` makes {count}"
    );
    Ok(())
}

/// The values that a random search draws one setting from.
enum Range {
    Listed(Vec<Value>),
    Uniform([f64; 2]),
    LogUniform([f64; 2]),
    Integer(usize, usize),
}

impl Distribution for Vec<Range> {
    type Value = Vec<Value>;

    fn draw(&self, random: &mut Random) -> Result<Vec<Value>> {
        let draw = |range: &Range| match *range {
            Range::Listed(ref values) => Choice::of(values.clone()).draw(random),
            Range::Uniform([low, high]) => Uniform(low..=high).draw(random).map(Value::from),
            Range::LogUniform([low, high]) => LogUniform(low..=high).draw(random).map(Value::from),
            Range::Integer(low, high) => Integer(low..=high).draw(random).map(Value::from),
        };
        self.iter().map(draw).collect()
    }
}

impl SettingValue for Range {
    fn kind() -> Kind {
        Kind::Any
    }

    fn to_value(&self) -> Result<Value> {
        let (shape, ends) = match *self {
            Self::Listed(ref values) => return Ok(values.clone().into()),
            Self::Uniform(ends) => ("uniform", ends.into()),
            Self::LogUniform(ends) => ("log_uniform", ends.into()),
            Self::Integer(low, high) => ("integer", [low, high].into()),
        };
        Ok(Value::Map(vec![(shape.to_owned(), ends)]))
    }

    fn from_value(value: &Value, all: &Registry) -> Result<Self> {
        let Value::Map(pairs) = value else { return Ok(Self::Listed(value.items())) };
        match &pairs[..] {
            [(shape, ends)] if same_name(shape, "uniform") => {
                SettingValue::from_value(ends, all).map(Self::Uniform)
            }
            [(shape, ends)] if same_name(shape, "log_uniform") => {
                SettingValue::from_value(ends, all).map(Self::LogUniform)
            }
            [(shape, ends)] if same_name(shape, "integer") => {
                SettingValue::from_value(ends, all).map(|(low, high)| Self::Integer(low, high))
            }
            _ => bail!(
                Setting,
                "expected a list, or `uniform`, `log_uniform` or `integer` with two ends"
            ),
        }
    }
}

/// A search whose candidates are spelt out, as a typed search gives itself back.
#[derive(Default)]
struct Search {
    candidates: Vec<Spec>,
    names: Vec<String>,
    params: Vec<Vec<String>>,
    complexities: Option<Vec<f64>>,
    judging: Judging,
}

settings! {
    impl Search as "search", "Cross-validates a list of estimators, and refits the best",
        with [judging_settings] {
        /// The estimators to choose among.
        candidates => candidates;
        /// The titles of the columns that tell the candidates apart in the results.
        names => names;
        /// For each candidate, what those columns hold. By default there is one, with its spec.
        params => params;
        /// A number for each candidate. The least within one standard error of the best wins.
        complexities => complexities;
    }
}

impl Search {
    /// One candidate for each list of values of the settings `names`.
    fn varying(
        estimator: &Spec,
        names: Vec<String>,
        values: Vec<Vec<Value>>,
        judging: Judging,
    ) -> Result<Self> {
        for (position, name) in names.iter().enumerate() {
            let is_new = !names[..position].iter().any(|earlier| same_name(earlier, name));
            ensure!(is_new, Setting(name), "`{name}` is set more than once");
        }
        let vary = |values: &Vec<Value>| {
            let mut spec = estimator.clone();
            names.iter().zip(values).try_for_each(|(key, value)| spec.set(key, value.clone()))?;
            Ok(spec)
        };
        let candidates = values.iter().map(vary).collect::<Result<_>>()?;
        let params = values.iter().map(|all| all.iter().map(Value::to_string).collect()).collect();
        Ok(Self { candidates, names, params, complexities: None, judging })
    }

    fn build<T: Task>(mut self, registry: &Registry) -> Result<AnyEstimator<T>> {
        let spec = Spec::of(&self)?;
        if self.names.is_empty() && self.params.is_empty() {
            self.names = vec!["model".to_owned()];
            self.params = self.candidates.iter().map(|spec| vec![spec.to_string()]).collect();
        }
        self.build_as(spec, registry)
    }

    /// The search, which gives `spec` as its own.
    fn build_as<T: Task>(self, spec: Spec, registry: &Registry) -> Result<AnyEstimator<T>> {
        let Self { candidates, names, params, complexities, judging } = self;
        let count = candidates.len();
        check_count("candidates", count)?;
        ensure!(
            params.len() == count && params.iter().all(|params| params.len() == names.len()),
            Setting("params"),
            "`params` needs a value for each of the `names` and each candidate"
        );
        let estimators: Vec<AnyEstimator<T>> =
            candidates.iter().map(|spec| registry.build(spec)).collect::<Result<_>>()?;
        let usual = Spec::new(if T::as_numbers(&[]).is_some() { "rmse" } else { "log-loss" });
        let own = super::shared_metric(estimators.iter().map(Fit::own_metric));
        let metric = judging.metric.unwrap_or_else(|| own.unwrap_or(usual).into());
        let metric =
            AnyMetric::<T>::from_value(&metric, registry).map_err(|e| e.about_setting("metric"))?;
        let mut search = super::GridSearch::new(0..count, move |at| estimators[at].clone())
            .metric(metric)
            .folds(judging.folds)
            .describe(names, move |&at| params[at].clone());
        if let Some(complexities) = complexities {
            let is_whole = complexities.len() == count;
            ensure!(
                is_whole,
                Setting("complexities"),
                "`complexities` needs a number for each candidate"
            );
            search = search.one_standard_error(move |&at| complexities[at]);
        }
        (search.options.halving, search.options.spec) = (judging.halving, Some(spec));
        Ok(search.boxed())
    }
}

impl<S: Space, F: Fn(S::Params) -> E, E, M> super::Search<S, F, M> {
    /// The spec that this was built from, or one that lists the candidates' own.
    pub(super) fn to_spec<T: Task>(&self) -> Result<Spec>
    where
        E: Fit<T>,
        M: Metrics<E::Model>,
    {
        let options = &self.options;
        if let Some(spec) = &options.spec {
            return Ok(spec.clone());
        }
        let params = self.space.candidates()?;
        let metric = Some(Value::one_or_list(self.metrics.specs()?));
        Spec::of(&Search {
            candidates: params
                .iter()
                .map(|p| (self.build)(p.clone()).spec())
                .collect::<Result<_>>()?,
            names: options.names.clone(),
            params: params.iter().map(|params| options.describe(params)).collect::<Result<_>>()?,
            complexities: options.complexity.as_ref().map(|of| params.iter().map(&**of).collect()),
            judging: Judging { metric, folds: options.splitter.clone(), halving: options.halving },
        })
    }
}

/// The factor alone, or a table of the settings.
impl SettingValue for Halving {
    fn kind() -> Kind {
        Kind::Either(vec![Kind::Integer, Kind::Map(Box::new(Kind::Integer))])
    }

    fn to_value(&self) -> Result<Value> {
        Ok(Value::Map(Spec::of(self)?.settings().to_vec()))
    }

    fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
        let spec = Spec::new(Self::NAME);
        let spec = match value {
            Value::Map(pairs) => {
                pairs.iter().fold(spec, |spec, (key, value)| spec.with(key, value.clone()))
            }
            factor => spec.with("factor", factor.clone()),
        };
        Self::from_spec(&spec, registry)
    }
}
