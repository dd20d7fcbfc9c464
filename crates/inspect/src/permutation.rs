//! How much worse a model does when a column is shuffled.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright_core::metric::{Direction, Gives, Metric};
use fitwright_core::text::TextTable;
use fitwright_core::{
    ColumnRef, Context, Dataset, Features, Progress, Random, Result, check_memory, ensure,
    map_bounded,
};

use crate::outputs::ranking;
use crate::varied::Varied;

/// Threads take columns of their own while their copies of the features fit in this many bytes.
/// Beyond that there are rows enough for them to share each prediction.
const COPIED_BYTES: usize = 128 << 20;

/// Measures how much a score worsens when each of a model's own input columns is shuffled.
///
/// The shuffle comes before any preprocessing, so a category is one column however it is encoded.
/// Use rows that the model has not seen: on training rows, a memorised column looks important.
///
/// ```
/// # use fitwright_core::prelude::*;
/// # use fitwright_inspect::prelude::*;
/// # use fitwright_metrics::prelude::*;
/// # use fitwright_tree::prelude::*;
/// let (train, test) = fitwright_datasets::iris_split();
/// let model = TreeClassifier::new().fit(&train)?;
/// let importances = PermutationImportance::new(Accuracy).of(&model, &test)?;
/// assert!(importances.means().iter().any(|&loss| loss > 0.1));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct PermutationImportance<S> {
    metric: S,
    repeats: usize,
    seed: u64,
    columns: Option<Vec<ColumnRef>>,
}

impl<S: Metric> PermutationImportance<S> {
    /// Five shuffles of each column, measured by this metric.
    pub fn new(metric: S) -> Self {
        Self { metric, repeats: 5, seed: 0, columns: None }
    }

    /// The number of shuffles of each column. The default is 5.
    #[must_use]
    pub fn repeats(self, repeats: usize) -> Self {
        Self { repeats, ..self }
    }

    /// The seed of the shuffles. The default is 0.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Shuffles only these columns. By default each of the model's takes its turn.
    #[must_use]
    pub fn columns(self, columns: impl IntoIterator<Item = impl Into<ColumnRef>>) -> Self {
        Self { columns: Some(columns.into_iter().map(Into::into).collect()), ..self }
    }

    /// The importances on these rows. A row's weight counts both in the score and in how often
    /// its values are dealt to other rows.
    pub fn of<M: Gives<S::Input>>(
        &self,
        model: &M,
        data: &Dataset<'_, M::Task>,
    ) -> Result<Importances> {
        self.of_with(model, data, &Context::new())
    }

    /// [`of`](Self::of), reporting each finished column to `cx`.
    pub fn of_with<M: Gives<S::Input>>(
        &self,
        model: &M,
        data: &Dataset<'_, M::Task>,
        cx: &Context<'_>,
    ) -> Result<Importances> {
        ensure!(self.repeats >= 1, Setting("repeats"), "repeats must be at least 1, but is 0");
        let data = data.without_validation().present_rows()?;
        let x = model.schema().align(data.features())?;
        let score = |x: Features<'_>| {
            let score =
                self.metric.measure(&model.give(&data.map_features(x, |x| Ok(x.clone()))?)?)?;
            ensure!(score.is_finite(), Undefined, "{} is {score}", self.metric.name());
            Ok(score)
        };
        check_memory::<usize>("the shuffles", &[self.repeats, x.n_rows()])?;
        let shuffle = |repeat| donors(x.n_rows(), data.weights(), Random::new(self.seed, repeat));
        let shuffles: Vec<Vec<usize>> = (0..self.repeats as u64).map(shuffle).collect();
        let columns: Vec<usize> = match &self.columns {
            Some(chosen) => chosen
                .iter()
                .map(|column| x.schema().position(column.clone()))
                .collect::<Result<_>>()?,
            None => (0..x.n_columns()).collect(),
        };
        let (baseline, losses) =
            measure(&x, &columns, &shuffles, self.metric.direction(), &score, cx)?;
        Ok(Importances {
            metric: self.metric.name(),
            baseline,
            names: columns.iter().map(|&column| x.schema().name(column).into_owned()).collect(),
            losses,
        })
    }
}

/// The score as it is, and for each column how much each shuffle worsens it.
fn measure(
    x: &Features<'_>,
    columns: &[usize],
    shuffles: &[Vec<usize>],
    direction: Direction,
    score: &(dyn Fn(Features<'_>) -> Result<f64> + Sync),
    cx: &Context<'_>,
) -> Result<(f64, Vec<Vec<f64>>)> {
    // It is stored as the shuffled features are, so that an unused column loses exactly nothing.
    let baseline = match x.is_sparse() {
        true => score(x.clone())?,
        false => score(Features::from(x.to_array()?).with_schema(x.schema().clone())?)?,
    };
    let loss = |score: f64| match direction {
        Direction::Minimize => score - baseline,
        Direction::Maximize => baseline - score,
    };
    let done = AtomicUsize::new(0);
    let of_column = |varied: &mut Varied<'_>, column: usize| {
        let values = x.column(column)?;
        let shuffled = |from: &Vec<usize>| {
            cx.check()?;
            score(varied.with(column, |row| values[from[row]])?).map(loss)
        };
        let losses = shuffles.iter().map(shuffled).collect::<Result<Vec<f64>>>();
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        cx.report(Progress::new("columns", done, columns.len()))?;
        losses.map_err(|e| e.within(format_args!("shuffling {}", x.schema().describe(column))))
    };
    let copies = (COPIED_BYTES / Varied::size(x).max(1)).clamp(1, rayon::current_num_threads());
    let per_copy = columns.len().div_ceil(copies).max(1);
    let parts = map_bounded(columns.len().div_ceil(per_copy), |part| {
        let mut varied = Varied::new(x)?;
        let columns = columns[part * per_copy..].iter().take(per_copy);
        columns.map(|&column| of_column(&mut varied, column)).collect::<Result<Vec<_>>>()
    });
    Ok((baseline, parts.into_iter().collect::<Result<Vec<_>>>()?.concat()))
}

/// The row whose value each row gets. Systematic sampling gives each its share by weight, and is a
/// plain permutation where the weights are equal.
fn donors(n_rows: usize, weights: Option<&[f64]>, mut random: Random) -> Vec<usize> {
    let (mut donors, offset): (Vec<usize>, _) = ((0..n_rows).collect(), random.uniform());
    if let Some(weights) = weights {
        let step = weights.iter().map(|weight| weight / n_rows as f64).sum::<f64>();
        let (mut row, mut reach) = (0, weights[0] / step);
        for (place, donor) in donors.iter_mut().enumerate() {
            while reach <= place as f64 + offset && row + 1 < n_rows {
                row += 1;
                reach += weights[row] / step;
            }
            *donor = row;
        }
    }
    random.shuffle(&mut donors);
    donors
}

/// What [`PermutationImportance`] found. It prints as a ranking.
#[derive(Debug, Clone, PartialEq)]
pub struct Importances {
    metric: String,
    baseline: f64,
    names: Vec<String>,
    losses: Vec<Vec<f64>>,
}

impl Importances {
    /// The name of the metric.
    pub fn metric(&self) -> &str {
        &self.metric
    }

    /// The score with nothing shuffled.
    pub fn baseline(&self) -> f64 {
        self.baseline
    }

    /// The columns that were shuffled, in the order that the other lists share.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// For each column, how much each shuffle worsened the score. Positive is always worse.
    pub fn losses(&self) -> &[Vec<f64>] {
        &self.losses
    }

    /// Each column's mean loss: its importance.
    pub fn means(&self) -> Vec<f64> {
        self.losses.iter().map(|losses| ndarray::aview1(losses).mean().unwrap_or(0.0)).collect()
    }

    /// The standard deviation of each column's losses.
    pub fn spreads(&self) -> Vec<f64> {
        self.losses.iter().map(|losses| ndarray::aview1(losses).std(0.0)).collect()
    }

    /// The columns with their means and spreads, the most important first.
    pub fn table(&self) -> TextTable {
        let title = format!("{} worsens by", self.metric);
        ranking(&self.names, &[(&title, &self.means()), ("spread", &self.spreads())])
    }
}

impl fmt::Display for Importances {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)
    }
}
