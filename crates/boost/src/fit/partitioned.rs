//! Fitting rows that are read a partition at a time, perhaps by several workers.
//!
//! The first pass keeps all but the features. Later ones choose the bins and keep only those.

use std::ops::Range;
use std::sync::Arc;

use fitwright_core::partitioned::{Partitioned, Workers};
use fitwright_core::split::{GatheredRows, LocalRows};
use fitwright_core::{Context, Dataset, Features, Result, Schema, Task, ensure};

use super::problem::{Rows, class_factors, weighted_by_class};
use super::{Estimator, Problem};
use crate::bins::{Parts, gather_rows};
use crate::grow::{BinnedMatrix, check_row_count};
use crate::objective::Objective;
use crate::own_rows::OwnRows;
use fitwright_models::boost::Booster;

/// Fits this worker's partitions together with those of all others.
pub(crate) fn from_partitions<T: Task>(
    estimator: &impl Estimator<T>,
    data: &Partitioned<'_, T>,
    cx: &Context<'_>,
) -> Result<Booster> {
    let (settings, signature, workers) = (estimator.settings(), data.signature(), data.workers());
    check_row_count(data.n_rows())?;
    settings.check(&signature.schema)?;
    estimator.check_task(&signature.task)?;
    if settings.holds_rows_out() {
        data.check_ids("to choose the rounds by; set n_estimators, without early stopping")?;
    }
    let mut survey = Survey::read(estimator, data, cx)?;
    let targets = (&signature.task, &survey.y[..]);
    if let Some(factors) = class_factors(estimator, targets, survey.weights.as_deref(), workers)? {
        survey.weights =
            Some(weighted_by_class::<T>(&survey.y, survey.weights.as_deref(), &factors));
    }
    survey.drop_absent_rows();
    let (own, ranges) = survey.number_rows(workers)?;
    let own = Arc::new(own);
    let extents = std::mem::take(&mut survey.extents);
    let parts = Reader { data, extents: &extents, own: &own, cx };
    let rows = match settings.holds_rows_out() {
        true => survey.gather(&parts, &ranges)?,
        false => GatheredRows::counted(own.n_all),
    };
    let (targets, weights) =
        (estimator.targets(&signature.task, &survey.y), survey.weights.as_deref());
    let training = Rows {
        x: None,
        objective: Objective::new(targets, weights, survey.offsets.as_deref(), workers)?,
    };
    training.check_memory(1)?;
    let matrix = BinnedMatrix::of_parts(&parts, own.clone(), weights, settings.max_bins)?;
    let problem = Problem::new(&matrix, &signature.schema, training, None, None)?;
    // Not from inside the pool, whose threads must never wait for another worker.
    problem.solve(settings, &rows.rows(), cx)
}

/// Where one of a worker's partitions is.
#[derive(Debug)]
struct Extent {
    /// The number of its first row among all, weightless ones included.
    first: usize,
    n_rows: usize,
    /// The rows that have weight, unless all do.
    present: Option<Vec<usize>>,
}

impl Extent {
    fn n_present(&self) -> usize {
        self.present.as_ref().map_or(self.n_rows, Vec::len)
    }
}

/// All of a worker's rows but their features.
struct Survey<T: Task> {
    extents: Vec<Extent>,
    y: Vec<T::Code>,
    weights: Option<Vec<f64>>,
    offsets: Option<Vec<f64>>,
    times: Option<Vec<f64>>,
    groups: Option<Vec<u32>>,
    /// A hash of each row's features, if copies are to be kept together.
    hashes: Option<Vec<u64>>,
}

impl<T: Task> Survey<T> {
    fn read(
        estimator: &impl Estimator<T>,
        data: &Partitioned<'_, T>,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let (holds_rows_out, n_own) = (estimator.settings().holds_rows_out(), data.n_own_rows());
        let (mut extents, mut y) = (Vec::new(), Vec::with_capacity(n_own));
        let (mut weights, mut offsets, mut times, mut groups, mut hashes) =
            (None, None, None, None, None);
        fn append<V: Copy>(all: &mut Option<Vec<V>>, more: Option<&[V]>, n_own: usize) {
            if let Some(more) = more {
                all.get_or_insert_with(|| Vec::with_capacity(n_own)).extend_from_slice(more);
            }
        }
        data.for_each(cx, |first, data| {
            check_covered(data)?;
            estimator.check_targets(data)?;
            if data.weights().is_some() || weights.is_some() {
                let all = weights.get_or_insert_with(|| vec![1.0; n_own]);
                (0..data.n_rows()).for_each(|row| all[y.len() + row] = data.weight(row));
            }
            let (rows, link) = (data.rows(), estimator.targets(data.task(), data.y()).link());
            y.extend_from_slice(data.y());
            append(&mut offsets, data.offsets_for(link)?, n_own);
            append(&mut times, rows.times.filter(|_| holds_rows_out), n_own);
            append(&mut groups, rows.groups.filter(|_| holds_rows_out), n_own);
            if holds_rows_out && rows.looks_for_copies() {
                append(&mut hashes, Some(&GatheredRows::hashes(data.features())), n_own);
            }
            extents.push(Extent { first, n_rows: data.n_rows(), present: None });
            Ok(())
        })?;
        // A worker with no rows must take the same steps as the others.
        let mut counts = [
            weights.is_some(),
            offsets.is_some(),
            times.is_some(),
            groups.is_some(),
            hashes.is_some(),
        ]
        .map(u64::from);
        data.workers().sum(&mut counts)?;
        let [has_weights, has_offsets, has_times, has_groups, has_hashes] =
            counts.map(|count| count > 0);
        if let Some(weights) = &mut weights {
            weights.truncate(y.len());
        }
        Ok(Self {
            weights: has_weights.then(|| weights.unwrap_or_else(|| vec![1.0; y.len()])),
            offsets: has_offsets.then(|| offsets.unwrap_or_default()),
            times: has_times.then(|| times.unwrap_or_default()),
            groups: has_groups.then(|| groups.unwrap_or_default()),
            hashes: has_hashes.then(|| hashes.unwrap_or_default()),
            extents,
            y,
        })
    }

    fn drop_absent_rows(&mut self) {
        let Some(weights) = self.weights.as_mut().filter(|all| all.contains(&0.0)) else { return };
        let mut rest = &weights[..];
        for extent in &mut self.extents {
            let own = rest.split_off(..extent.n_rows).unwrap_or_default();
            let present = || (0..own.len()).filter(|&row| own[row] > 0.0).collect();
            extent.present = own.contains(&0.0).then(present);
        }
        fn keep_present<V>(values: &mut Vec<V>, weights: &[f64]) {
            let mut weights = weights.iter();
            values.retain(|_| weights.next() != Some(&0.0));
        }
        keep_present(&mut self.y, weights);
        self.times.iter_mut().chain(&mut self.offsets).for_each(|all| keep_present(all, weights));
        self.groups.iter_mut().for_each(|all| keep_present(all, weights));
        self.hashes.iter_mut().for_each(|all| keep_present(all, weights));
        weights.retain(|&weight| weight > 0.0);
    }

    /// Finds where this worker's rows lie among those of all.
    fn number_rows<'w>(&self, workers: Workers<'w>) -> Result<(OwnRows<'w>, Vec<Range<usize>>)> {
        let own: Vec<_> =
            self.extents.iter().map(|e| (e.first, e.n_present(), workers.index())).collect();
        let mut all = workers.gather(own)?.concat();
        all.sort_unstable();
        let n_all = all.iter().map(|&(_, n_rows, _)| n_rows).sum();
        ensure!(n_all > 0, Data, "the weights of all rows are zero");
        let (mut ranges, mut first) = (Vec::new(), 0);
        for (_, n_rows, worker) in all {
            ranges.extend((worker == workers.index()).then_some(first..first + n_rows));
            first += n_rows;
        }
        let numbers = (!workers.is_alone()).then(|| {
            let mut numbers = Vec::with_capacity(self.y.len());
            numbers.extend(ranges.iter().cloned().flatten().map(|row| row as u32));
            numbers
        });
        Ok((OwnRows { workers, n_all, n_own: self.y.len(), numbers }, ranges))
    }

    /// Hands over to the splitters what only they need.
    fn gather(&mut self, parts: &dyn Parts, ranges: &[Range<usize>]) -> Result<GatheredRows> {
        let (groups, times, hashes) = (self.groups.take(), self.times.take(), self.hashes.take());
        let local = LocalRows {
            workers: parts.own_rows().workers,
            n_all: parts.own_rows().n_all,
            ranges,
            classes: T::as_classes(&self.y),
            numbers: T::as_numbers(&self.y),
            groups: groups.as_deref(),
            times: times.as_deref(),
            hashes: hashes.as_deref(),
        };
        GatheredRows::for_default_folds(&local, |rows| Ok(gather_rows(parts, rows)?.into()))
    }
}

/// Refuses what a partitioned fit cannot do as a fit in memory would.
fn check_covered<T: Task>(data: &Dataset<'_, T>) -> Result<()> {
    let refusal = "a booster that is fitted from partitions does not take";
    ensure!(!data.features().is_sparse(), Unsupported, "{refusal} sparse features");
    ensure!(
        data.validation().is_none(),
        Unsupported,
        "{refusal} validation rows; set validation_fraction"
    );
    Ok(())
}

/// Reads the features of the rows that have weight.
struct Reader<'a, T: Task> {
    data: &'a Partitioned<'a, T>,
    extents: &'a [Extent],
    own: &'a OwnRows<'a>,
    cx: &'a Context<'a>,
}

impl<T: Task> Parts for Reader<'_, T> {
    fn schema(&self) -> &Schema {
        self.data.schema()
    }

    fn own_rows(&self) -> &OwnRows<'_> {
        self.own
    }

    fn for_each(&self, visit: &mut dyn FnMut(usize, &Features<'_>) -> Result<()>) -> Result<()> {
        let (mut extents, mut first) = (self.extents.iter(), 0);
        self.data.for_each(self.cx, |_, data| {
            let Some(extent) = extents.next() else { return Ok(()) };
            match &extent.present {
                None => visit(first, data.features())?,
                Some(rows) if rows.is_empty() => {}
                Some(rows) => visit(first, &data.features().take_rows(rows)?)?,
            }
            first += extent.n_present();
            Ok(())
        })
    }
}
