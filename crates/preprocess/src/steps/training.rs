//! The rows that a step learns from, whether they are one dataset or partitions on many workers.

use fitwright_core::partitioned::{Partitioned, Workers};
use fitwright_core::{Context, Dataset, Features, Result, Schema, Task};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::statistics::{moments, summaries};

/// Is shown the features and any weights of a partition.
type Visit<'v> = dyn FnMut(&Features<'_>, Option<&[f64]>) -> Result<()> + 'v;

type Pass<'a> = dyn Fn(&mut Visit<'_>) -> Result<()> + 'a;

pub(crate) struct TrainingRows<'a> {
    /// All the features of a dataset, or the columns of partitions with no rows.
    pub(crate) x: &'a Features<'a>,
    pub(crate) weights: Option<&'a [f64]>,
    /// The rows of all workers.
    pub(crate) n_rows: usize,
    pub(crate) workers: Workers<'a>,
    pass: Option<&'a Pass<'a>>,
}

/// What is known of the values of a column that are present. If there are none, all is 0.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct ColumnStatistics {
    pub(crate) weight: f64,
    pub(crate) min: f64,
    pub(crate) max: f64,
    pub(crate) mean: f64,
    pub(crate) deviation: f64,
    pub(crate) has_missing: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Statistics {
    pub(crate) columns: Vec<ColumnStatistics>,
    pub(crate) is_sparse: bool,
}

impl<'a> TrainingRows<'a> {
    pub(crate) fn of<T: Task>(data: &'a Dataset<'a, T>) -> Self {
        let (x, weights) = (data.features(), data.weights());
        Self { x, weights, n_rows: data.n_rows(), workers: Workers::ALONE, pass: None }
    }

    /// What `learn` makes of these partitions.
    pub(crate) fn of_partitions<T: Task, R>(
        data: &Partitioned<'_, T>,
        cx: &Context<'_>,
        learn: impl FnOnce(&TrainingRows<'_>) -> Result<R>,
    ) -> Result<R> {
        let pass = |visit: &mut Visit<'_>| {
            data.for_each(cx, |_, rows| visit(rows.features(), rows.weights()))
        };
        learn(&TrainingRows {
            x: &data.no_rows()?,
            weights: None,
            n_rows: data.n_rows(),
            workers: data.workers(),
            pass: Some(&pass),
        })
    }

    pub(crate) fn schema(&self) -> &'a Schema {
        self.x.schema()
    }

    /// Whether `x` has all the rows.
    pub(crate) fn is_whole(&self) -> bool {
        self.pass.is_none()
    }

    /// Makes a pass over this worker's rows.
    pub(crate) fn for_each(
        &self,
        mut visit: impl FnMut(&Features<'_>, Option<&[f64]>) -> Result<()>,
    ) -> Result<()> {
        match self.pass {
            Some(pass) => pass(&mut visit),
            None => visit(self.x, self.weights),
        }
    }

    /// Merges a statistic of each partition, in an order that gives all workers the same bits.
    pub(crate) fn reduce<S: Serialize + DeserializeOwned>(
        &self,
        of_partition: impl Fn(&Features<'_>, Option<&[f64]>) -> Result<S>,
        merge: impl Fn(S, S) -> S,
    ) -> Result<S> {
        let mut own = None;
        self.for_each(|x, weights| {
            let more = of_partition(x, weights)?;
            own = own.take().into_iter().chain([more]).reduce(&merge);
            Ok(())
        })?;
        let all = self.workers.gather(own)?.into_iter().flatten().reduce(&merge);
        all.map_or_else(|| of_partition(self.x, None), Ok)
    }

    /// The statistics of each column, with a mean and deviation only if it `has_moments`. An
    /// infinite value is refused on behalf of `who`.
    pub(crate) fn statistics(&self, who: &str, has_moments: bool) -> Result<Statistics> {
        let of_partition = |x: &Features<'_>, weights: Option<&[f64]>| {
            let total = weights.map_or(x.n_rows() as f64, |all| all.iter().sum());
            let summaries = summaries(x, weights, who)?;
            let moments = if has_moments { moments(x, weights, &summaries) } else { Vec::new() };
            let columns = summaries.iter().enumerate().map(|(column, of)| {
                let (mean, deviation) = moments.get(column).copied().unwrap_or_default();
                let (min, max, has_missing) = (of.min, of.max, of.has_missing);
                ColumnStatistics {
                    weight: total * of.share,
                    min,
                    max,
                    mean,
                    deviation,
                    has_missing,
                }
            });
            Ok(Statistics { columns: columns.collect(), is_sparse: x.is_sparse() })
        };
        self.reduce(of_partition, |a, b| Statistics {
            columns: a.columns.into_iter().zip(b.columns).map(|(a, b)| a.merged(b)).collect(),
            is_sparse: a.is_sparse || b.is_sparse,
        })
    }
}

impl ColumnStatistics {
    /// Chan, Golub and LeVeque's update, on deviations so that no square overflows.
    fn merged(self, other: Self) -> Self {
        let has_missing = self.has_missing || other.has_missing;
        let (heavy, light) = if self.weight < other.weight { (other, self) } else { (self, other) };
        if light.weight == 0.0 {
            return Self { has_missing, ..heavy };
        }
        let (weight, between) = (heavy.weight + light.weight, light.mean - heavy.mean);
        let (most, least) = (heavy.weight / weight, light.weight / weight);
        let within = (heavy.deviation * most.sqrt()).hypot(light.deviation * least.sqrt());
        Self {
            weight,
            min: heavy.min.min(light.min),
            max: heavy.max.max(light.max),
            mean: heavy.mean + between * least,
            deviation: within.hypot(between * (most * least).sqrt()),
            has_missing,
        }
    }
}
