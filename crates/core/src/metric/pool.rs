//! Scores of rows that are measured a partition at a time.

use std::any::Any;
use std::collections::BTreeMap;

use ndarray::{Array2, s};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Evaluation, Labels, Metric, Metrics, Probabilities, Scores, Values};
use crate::partitioned::{Partitions, Workers};
use crate::{Context, Error, ErrorKind, Predict, Result, bail, check_memory, ensure};

/// How little a metric needs to keep of a partition.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pooling {
    /// Its score and weight, since it is a weighted mean over the rows or the root of one.
    Mean,
    /// For [`Labels`], the weight of each pair of true and predicted class. For [`Values`], the
    /// mean and variance of the truth and of the error.
    Summary,
    /// The truth and the prediction of every row, which every worker then gathers.
    Rows,
}

/// Each metric's score on the rows of all workers, from one pass. All workers get the same.
///
/// As on one machine, a score is an error if it is undefined or needs what the model does not
/// give. Any other error ends the pass. See [`Pooling`] for the memory that it takes.
pub fn score_partitions<M: Predict>(
    model: &M,
    metrics: &(impl Metrics<M> + ?Sized),
    partitions: &dyn Partitions<M::Task>,
    workers: Workers<'_>,
    cx: &Context<'_>,
) -> Result<Vec<Result<f64>>> {
    let mut all =
        score_partitions_each(std::slice::from_ref(model), metrics, partitions, workers, cx)?;
    Ok(all.swap_remove(0))
}

/// [`score_partitions`] for each of several models, which share one pass. Where a metric keeps
/// [every row](Pooling::Rows), each has a pass of its own, so that memory does not grow with them.
pub fn score_partitions_each<M: Predict>(
    models: &[M],
    metrics: &(impl Metrics<M> + ?Sized),
    partitions: &dyn Partitions<M::Task>,
    workers: Workers<'_>,
    cx: &Context<'_>,
) -> Result<Vec<Vec<Result<f64>>>> {
    let mut all = Vec::new();
    while all.len() < models.len() {
        // A pass makes no exchange, so a worker with no rows may take fewer of them.
        let mut pass: Vec<_> = models[all.len()..].iter().map(|m| (m, Pools::default())).collect();
        partitions.for_each(&mut |_, data| {
            let weight = (0..data.n_rows()).map(|row| data.weight(row)).sum();
            for (at, (model, pools)) in pass.iter_mut().enumerate() {
                (pools.next, pools.weight) = (0, weight);
                pools.pools.iter_mut().for_each(|pool| pool.is_current = false);
                let outcomes = metrics.measure_all(&mut Evaluation::pooled(
                    *model,
                    Some(data),
                    pools,
                    workers,
                ));
                outcomes.into_iter().try_for_each(|outcome| outcome.map(drop))?;
                if pools.pools.iter().any(|pool| pool.pooling == Pooling::Rows) {
                    pass.truncate(at + 1);
                    break;
                }
            }
            cx.check()
        })?;
        for (model, mut pools) in pass {
            pools.next = 0;
            let scores =
                metrics.measure_all(&mut Evaluation::pooled(model, None, &mut pools, workers));
            match scores
                .iter()
                .filter_map(|score| score.as_ref().err())
                .find(|e| !spoils_one_score(e))
            {
                Some(error) => return Err(error.clone()),
                None => all.push(scores),
            }
        }
    }
    Ok(all)
}

fn spoils_one_score(error: &Error) -> bool {
    [ErrorKind::Undefined, ErrorKind::Unsupported].contains(&error.kind())
}

/// What the metrics have kept so far. They come in the same order for every partition.
#[derive(Default)]
pub(super) struct Pools {
    totals: Vec<Total>,
    /// The position in `totals` of the next metric.
    next: usize,
    /// The weight of the current partition.
    weight: f64,
    pools: Vec<Pool>,
}

/// One metric's share of the rows of one worker.
#[derive(Default, Serialize, Deserialize)]
struct Total {
    weight: f64,
    /// The weighted sum of the scores, or of their squares if they are roots.
    sum: f64,
    /// Why there is no score, and whether that is because it is undefined.
    failure: Option<(String, bool)>,
}

/// The input of all metrics that have one type of input and one pooling.
struct Pool {
    pooling: Pooling,
    input: Box<dyn Any>,
    /// Whether it has the current partition.
    is_current: bool,
    /// Whether it has the rows of all workers.
    is_whole: bool,
}

impl Pools {
    fn next_total(&mut self) -> &mut Total {
        self.next += 1;
        self.totals.resize_with(self.totals.len().max(self.next), Total::default);
        &mut self.totals[self.next - 1]
    }

    /// Takes in a partition for one metric.
    pub(super) fn add<A: Metric + ?Sized>(
        &mut self,
        metric: &A,
        input: Result<&A::Input>,
    ) -> Result<()> {
        let score = input.and_then(|input| match metric.pooling() {
            Pooling::Mean => metric.measure(input),
            pooling => self.keep(input, pooling).map(|()| 0.0),
        });
        let (weight, total) = (self.weight, self.next_total());
        total.weight += weight;
        match score {
            Ok(score) => total.sum += weight * if metric.is_root() { score * score } else { score },
            Err(error) if spoils_one_score(&error) => {
                let is_undefined = error.kind() == ErrorKind::Undefined;
                total.failure.get_or_insert((format!("in a partition, {error}"), is_undefined));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// One metric's score on all rows. It exchanges.
    pub(super) fn finish<A: Metric + ?Sized>(
        &mut self,
        metric: &A,
        workers: Workers<'_>,
    ) -> Result<f64> {
        let own = std::mem::take(self.next_total());
        let totals = workers.gather(own)?;
        match totals.iter().find_map(|total| total.failure.as_ref()) {
            Some((message, true)) => bail!(Undefined, "{message}"),
            Some((message, false)) => bail!(Unsupported, "{message}"),
            None => {}
        }
        let weight: f64 = totals.iter().map(|total| total.weight).sum();
        ensure!(weight > 0.0, Shape, "there are 0 rows to measure");
        let pooling = metric.pooling();
        if pooling == Pooling::Mean {
            let mean = totals.iter().map(|total| total.sum).sum::<f64>() / weight;
            return Ok(if metric.is_root() { mean.sqrt() } else { mean });
        }
        self.gather::<Values, A::Input>(pooling, workers)?;
        self.gather::<Labels, A::Input>(pooling, workers)?;
        self.gather::<Scores, A::Input>(pooling, workers)?;
        self.gather::<Probabilities, A::Input>(pooling, workers)?;
        let mut pools = self.pools.iter().filter(|pool| pool.pooling == pooling);
        match pools.find_map(|pool| pool.input.downcast_ref()) {
            Some(input) => metric.measure(input),
            None => bail!(Unsupported, "{} cannot be measured over partitions", metric.name()),
        }
    }

    fn keep(&mut self, input: &dyn Any, pooling: Pooling) -> Result<()> {
        self.keep_if::<Values>(input, pooling)?;
        self.keep_if::<Labels>(input, pooling)?;
        self.keep_if::<Scores>(input, pooling)?;
        self.keep_if::<Probabilities>(input, pooling)
    }

    fn pool_of<I: Input>(&mut self, pooling: Pooling) -> &mut Pool {
        let is_it = |pool: &Pool| pool.pooling == pooling && pool.input.is::<I>();
        let at = self.pools.iter().position(is_it).unwrap_or_else(|| {
            let input = Box::new(I::default());
            self.pools.push(Pool { pooling, input, is_current: false, is_whole: false });
            self.pools.len() - 1
        });
        &mut self.pools[at]
    }

    /// Adds a partition's input to its pool, if it is an `I`.
    fn keep_if<I: Input>(&mut self, input: &dyn Any, pooling: Pooling) -> Result<()> {
        let Some(input) = input.downcast_ref::<I>() else { return Ok(()) };
        let pool = self.pool_of::<I>(pooling);
        let is_new = !std::mem::replace(&mut pool.is_current, true);
        let Some(all) = pool.input.downcast_mut::<I>().filter(|_| is_new) else { return Ok(()) };
        let summary = (pooling == Pooling::Summary).then(|| input.summary()).flatten();
        all.append(summary.as_ref().unwrap_or(input))
    }

    /// Makes the pool of `I` whole, if that is the input that is `Wanted`.
    fn gather<I: Input, Wanted: 'static>(
        &mut self,
        pooling: Pooling,
        workers: Workers<'_>,
    ) -> Result<()> {
        if std::any::TypeId::of::<I>() != std::any::TypeId::of::<Wanted>() || workers.is_alone() {
            return Ok(());
        }
        let pool = self.pool_of::<I>(pooling);
        let is_partial = !std::mem::replace(&mut pool.is_whole, true);
        let Some(all) = pool.input.downcast_mut::<I>().filter(|_| is_partial) else {
            return Ok(());
        };
        workers.gather(std::mem::take(all))?.into_iter().try_for_each(|theirs| all.append(&theirs))
    }
}

/// An input of metrics that can be put together from parts.
trait Input: Default + Serialize + DeserializeOwned + 'static {
    fn append(&mut self, more: &Self) -> Result<()>;

    /// A few weighted rows that have the same [summary](Pooling::Summary).
    fn summary(&self) -> Option<Self> {
        None
    }
}

impl Input for Values {
    fn append(&mut self, more: &Self) -> Result<()> {
        let counts = (self.truth.len(), more.truth.len());
        append_or_ones(&mut self.weights, more.weights.as_deref(), counts)?;
        append_or_ones(&mut self.exposure, more.exposure.as_deref(), counts)?;
        append(&mut self.truth, more.truth.iter().copied())?;
        append(&mut self.predicted, more.predicted.iter().copied())
    }

    /// Two rows, a deviation to either side of the mean.
    fn summary(&self) -> Option<Self> {
        let weight = |row: usize| self.weights.as_ref().map_or(1.0, |all| all[row]);
        let total: f64 = (0..self.truth.len()).map(weight).sum();
        let mean = |term: &dyn Fn(usize) -> f64| {
            (0..self.truth.len()).map(|row| weight(row) * term(row)).sum::<f64>() / total
        };
        let ends = |value: &dyn Fn(usize) -> f64| {
            // Taken from the first value, the mean of a constant is exact.
            let centre = value(0) + mean(&|row| value(row) - value(0));
            let deviation = mean(&|row| (value(row) - centre).powi(2)).sqrt();
            [centre - deviation, centre + deviation]
        };
        let truth = ends(&|row| self.truth[row]);
        let errors = ends(&|row| self.truth[row] - self.predicted[row]);
        Some(Self {
            predicted: vec![truth[0] - errors[0], truth[1] - errors[1]],
            truth: truth.to_vec(),
            weights: Some(vec![total / 2.0; 2]),
            exposure: None,
        })
    }
}

impl Input for Labels {
    fn append(&mut self, more: &Self) -> Result<()> {
        let (codes, counts) =
            (unite(&mut self.classes, &more.classes), (self.truth.len(), more.truth.len()));
        append_or_ones(&mut self.weights, more.weights.as_deref(), counts)?;
        append(&mut self.truth, more.truth.iter().map(|&class| codes[class as usize]))?;
        append(&mut self.predicted, more.predicted.iter().map(|&class| codes[class as usize]))
    }

    /// A row for each cell of the confusion matrix that has any weight.
    fn summary(&self) -> Option<Self> {
        let mut cells = BTreeMap::<(u32, u32), f64>::new();
        for (row, (&truth, &predicted)) in self.truth.iter().zip(&self.predicted).enumerate() {
            let weight = self.weights.as_ref().map_or(1.0, |all| all[row]);
            *cells.entry((truth, predicted)).or_default() += weight;
        }
        let ((truth, predicted), weights) = cells.into_iter().unzip();
        Some(Self { classes: self.classes.clone(), truth, predicted, weights: Some(weights) })
    }
}

/// The two inputs that have a column for each class, and what a class gets that the model lacks.
macro_rules! by_class {
    ($($type:ty { $cells:ident: $absent:expr })*) => {$(
        impl Input for $type {
            fn append(&mut self, more: &Self) -> Result<()> {
                let codes = unite(&mut self.classes, &more.classes);
                let counts = (self.truth.len(), more.truth.len());
                append_or_ones(&mut self.weights, more.weights.as_deref(), counts)?;
                append(&mut self.truth, more.truth.iter().map(|&class| codes[class as usize]))?;
                append_rows(&mut self.$cells, &more.$cells, &codes, self.classes.len(), $absent)
            }
        }
    )*};
}

by_class! {
    Scores { scores: f64::NEG_INFINITY }
    Probabilities { probabilities: 0.0 }
}

/// Adds the classes that `all` lacks, and gives the position in it of each of `more`.
fn unite(all: &mut Vec<String>, more: &[String]) -> Vec<u32> {
    let position = |(at, name): (usize, &String)| {
        let known =
            if all.get(at) == Some(name) { Some(at) } else { all.iter().position(|n| n == name) };
        known.unwrap_or_else(|| {
            all.push(name.clone());
            all.len() - 1
        }) as u32
    };
    more.iter().enumerate().map(position).collect()
}

/// Grows by an eighth, since doubling would waste as much as the rows take.
fn append<V>(all: &mut Vec<V>, more: impl ExactSizeIterator<Item = V>) -> Result<()> {
    if all.len() + more.len() > all.capacity() {
        let added = more.len().max(all.len() / 8);
        check_memory::<V>("the predictions that a metric sorts", &[added])?;
        all.reserve_exact(added);
    }
    all.extend(more);
    Ok(())
}

/// Appends numbers that are 1 wherever they are not given.
fn append_or_ones(
    all: &mut Option<Vec<f64>>,
    more: Option<&[f64]>,
    (n_before, n_more): (usize, usize),
) -> Result<()> {
    if all.is_none() && more.is_none() {
        return Ok(());
    }
    let all = all.get_or_insert_with(|| vec![1.0; n_before]);
    append(all, (0..n_more).map(|row| more.map_or(1.0, |more| more[row])))
}

/// Appends rows whose columns go to these `places` among `width`.
fn append_rows(
    all: &mut Array2<f64>,
    more: &Array2<f64>,
    places: &[u32],
    width: usize,
    absent: f64,
) -> Result<()> {
    let n_before = all.nrows();
    if all.ncols() < width {
        let mut wider = Array2::from_elem((n_before, width), absent);
        wider.slice_mut(s![.., ..all.ncols()]).assign(all);
        *all = wider;
    }
    let mut cells = std::mem::take(all).into_raw_vec_and_offset().0;
    append(&mut cells, std::iter::repeat_n(absent, more.nrows() * width))?;
    for ((row, column), &value) in more.indexed_iter() {
        cells[(n_before + row) * width + places[column] as usize] = value;
    }
    *all = Array2::from_shape_vec((n_before + more.nrows(), width), cells).map_err(Error::other)?;
    Ok(())
}
