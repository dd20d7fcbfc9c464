//! Fitting rows that are read a partition at a time, perhaps by several workers.
//!
//! The first pass keeps all but the features. Later ones choose the bins and keep only those.

use std::sync::Arc;

use fitwright_core::partitioned::{MergeTask, Partitions, SignatureUnion, Workers};
use fitwright_core::split::GatheredRows;
use fitwright_core::{
    Context, Dataset, Features, Progress, Result, Schema, Signature, Task, bail, ensure,
};
use serde::{Deserialize, Serialize};

use super::problem::{Rows, class_factors, weighted_by_class};
use super::{Estimator, Problem};
use crate::bins::{Parts, gather_rows};
use crate::grow::{BinnedMatrix, check_row_count};
use crate::objective::Objective;
use crate::own_rows::OwnRows;
use fitwright_models::boost::Booster;

/// Fits this worker's partitions together with those of all others.
pub(crate) fn from_partitions<T: MergeTask>(
    estimator: &impl Estimator<T>,
    partitions: &dyn Partitions<T>,
    workers: Workers<'_>,
    cx: &Context<'_>,
) -> Result<(Signature<T>, Booster)> {
    let settings = estimator.settings();
    let all = workers.gather(format!("{estimator:?}"))?;
    ensure!(
        all.iter().all(|other| *other == all[0]),
        Setting,
        "the workers have different settings"
    );
    let (signature, mut survey) = Survey::read(estimator, partitions, workers, cx)?;
    settings.check(&signature.schema)?;
    estimator.check_task(&signature.task)?;
    let targets = (&signature.task, &survey.y[..]);
    if let Some(factors) = class_factors(estimator, targets, survey.weights.as_deref(), workers)? {
        survey.weights =
            Some(weighted_by_class::<T>(&survey.y, survey.weights.as_deref(), &factors));
    }
    survey.drop_absent_rows();
    let own = Arc::new(survey.number_rows(workers)?);
    let parts =
        Reader { partitions, schema: &signature.schema, extents: &survey.extents, own: &own, cx };
    let rows = match settings.holds_rows_out() {
        true => survey.gather(&parts)?,
        false => GatheredRows::new(own.n_all, None, None),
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
    let booster = problem.solve(settings, &rows.rows(), cx)?;
    Ok((signature, booster))
}

/// Where one of a worker's partitions is.
#[derive(Debug)]
struct Extent {
    position: usize,
    n_rows: usize,
    /// The rows that have weight, unless all do.
    present: Option<Vec<usize>>,
}

impl Extent {
    fn n_present(&self) -> usize {
        self.present.as_ref().map_or(self.n_rows, Vec::len)
    }
}

/// What a partition has besides features, targets and weights. All must agree in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Extras {
    times: bool,
    offsets: bool,
    looks_for_copies: bool,
}

/// All of a worker's rows but their features.
struct Survey<T: Task> {
    extents: Vec<Extent>,
    y: Vec<T::Code>,
    weights: Option<Vec<f64>>,
    offsets: Option<Vec<f64>>,
    times: Option<Vec<f64>>,
    looks_for_copies: bool,
}

impl<T: MergeTask> Survey<T> {
    fn read(
        estimator: &impl Estimator<T>,
        partitions: &dyn Partitions<T>,
        workers: Workers<'_>,
        cx: &Context<'_>,
    ) -> Result<(Signature<T>, Self)> {
        let (mut union, mut extents, mut extras) =
            (SignatureUnion::default(), Vec::<Extent>::new(), Vec::new());
        let (mut tasks, mut y, mut weights, mut times) = (Vec::new(), Vec::new(), None, Vec::new());
        let mut offsets = Vec::<f64>::new();
        partitions.for_each(&mut |position, data| {
            let place =
                |error: fitwright_core::Error| error.within(format_args!("partition {position}"));
            let is_in_order = extents.last().is_none_or(|last| last.position < position);
            ensure!(is_in_order, Setting, "partition {position} is not in ascending order");
            check_covered(data, estimator.settings().holds_rows_out())?;
            estimator.check_targets(data).map_err(place)?;
            union.add(data.signature()).map_err(place)?;
            if data.weights().is_some() || weights.is_some() {
                let own = (0..data.n_rows()).map(|row| data.weight(row));
                weights.get_or_insert_with(|| vec![1.0; y.len()]).extend(own);
            }
            let (rows, own_offsets) =
                (data.rows(), data.offsets_for(estimator.targets(data.task(), data.y()).link())?);
            y.extend_from_slice(data.y());
            times.extend_from_slice(rows.times.unwrap_or_default());
            offsets.extend_from_slice(own_offsets.unwrap_or_default());
            let looks_for_copies = rows.looks_for_copies();
            extras.push(Extras {
                times: rows.times.is_some(),
                offsets: own_offsets.is_some(),
                looks_for_copies,
            });
            tasks.push(data.task().clone());
            extents.push(Extent { position, n_rows: data.n_rows(), present: None });
            cx.report(Progress::new("rows read", y.len(), None))
        })?;
        let signature = union.finish(workers)?;
        let mut rest = &mut y[..];
        for (extent, task) in extents.iter().zip(&tasks) {
            let own = rest.split_off_mut(..extent.n_rows).unwrap_or_default();
            own.copy_from_slice(&signature.task.recode(task, own)?);
        }
        extras.dedup();
        let (extras, are_weighted): (Vec<_>, Vec<_>) =
            workers.gather((extras, weights.is_some()))?.into_iter().unzip();
        let mut extras = extras.concat();
        extras.dedup();
        let [extras] = extras[..] else {
            bail!(
                Data,
                "either all partitions or none must have times, offsets or `splitting_copies`"
            );
        };
        if are_weighted.contains(&true) {
            weights.get_or_insert_with(|| vec![1.0; y.len()]);
        }
        y.shrink_to_fit();
        let (times, offsets) = (extras.times.then_some(times), extras.offsets.then_some(offsets));
        Ok((
            signature,
            Self { extents, y, weights, offsets, times, looks_for_copies: extras.looks_for_copies },
        ))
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
        weights.retain(|&weight| weight > 0.0);
    }

    /// Finds where this worker's rows lie among those of all.
    fn number_rows<'w>(&self, workers: Workers<'w>) -> Result<OwnRows<'w>> {
        let own: Vec<_> =
            self.extents.iter().map(|e| (e.position, e.n_present(), workers.index())).collect();
        let mut all = workers.gather(own)?.concat();
        all.sort_unstable();
        if let Some(pair) = all.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            bail!(Setting, "two workers both hold partition {}", pair[0].0);
        }
        let n_all = all.iter().map(|&(_, n_rows, _)| n_rows).sum();
        ensure!(n_all > 0, Data, "the weights of all rows are zero");
        check_row_count(n_all)?;
        let numbers = (!workers.is_alone()).then(|| {
            let (mut numbers, mut first) = (Vec::with_capacity(self.y.len()), 0);
            for (_, n_rows, worker) in all {
                let rows = first..first + n_rows as u32;
                first = rows.end;
                if worker == workers.index() {
                    numbers.extend(rows);
                }
            }
            numbers
        });
        Ok(OwnRows { workers, n_all, n_own: self.y.len(), numbers })
    }

    /// What the splitters need to know of the rows of all workers.
    fn gather(&self, parts: &dyn Parts) -> Result<GatheredRows> {
        let own = parts.own_rows();
        let floats = |values: &[f64]| -> Result<Vec<f64>> {
            Ok(own
                .gather(values.iter().map(|v| v.to_bits()))?
                .into_iter()
                .map(f64::from_bits)
                .collect())
        };
        let codes = |codes: &[u32]| -> Result<Vec<u32>> {
            Ok(own
                .gather(codes.iter().map(|&code| code.into()))?
                .iter()
                .map(|&code| code as u32)
                .collect())
        };
        let classes = T::as_classes(&self.y).map(codes).transpose()?;
        let mut rows =
            GatheredRows::new(own.n_all, classes, self.times.as_deref().map(floats).transpose()?);
        if self.looks_for_copies {
            let mut hashes = Vec::with_capacity(own.n_own);
            parts.for_each(&mut |_, x| {
                hashes.extend(GatheredRows::hashes(x));
                Ok(())
            })?;
            let hashes = own.gather(hashes.into_iter())?;
            let numbers = T::as_numbers(&self.y).map(floats).transpose()?;
            rows.find_copies(&hashes, numbers.as_deref(), |rows| {
                Ok(gather_rows(parts, rows)?.into())
            })?;
        }
        Ok(rows)
    }
}

/// Refuses what a partitioned fit cannot do as a fit in memory would.
fn check_covered<T: Task>(data: &Dataset<'_, T>, holds_rows_out: bool) -> Result<()> {
    let refusal = "a booster that is fitted from partitions does not take";
    ensure!(!data.features().is_sparse(), Unsupported, "{refusal} sparse features");
    ensure!(
        data.validation().is_none(),
        Unsupported,
        "{refusal} validation rows; set validation_fraction"
    );
    // A dataset keeps only its own numbering of them, which cannot be matched between partitions.
    for (name, ids) in [("groups", data.rows().groups), ("folds", data.rows().folds)] {
        ensure!(
            ids.is_none() || !holds_rows_out,
            Unsupported,
            "{refusal} {name} to choose its rounds by; set n_estimators, without early stopping"
        );
    }
    Ok(())
}

/// Reads the features of the rows that have weight, with the levels of all partitions.
struct Reader<'a, T> {
    partitions: &'a dyn Partitions<T>,
    schema: &'a Schema,
    extents: &'a [Extent],
    own: &'a OwnRows<'a>,
    cx: &'a Context<'a>,
}

impl<T: Task> Parts for Reader<'_, T> {
    fn schema(&self) -> &Schema {
        self.schema
    }

    fn own_rows(&self) -> &OwnRows<'_> {
        self.own
    }

    fn for_each(&self, visit: &mut dyn FnMut(usize, &Features<'_>) -> Result<()>) -> Result<()> {
        const CHANGED: &str = "the partitions changed while they were being fitted";
        let (mut extents, mut first) = (self.extents.iter(), 0);
        self.partitions.for_each(&mut |position, data| {
            let is_same =
                |extent: &&Extent| (extent.position, extent.n_rows) == (position, data.n_rows());
            let Some(extent) = extents.next().filter(is_same) else { bail!(Data, "{CHANGED}") };
            let x = self.schema.align(data.features())?;
            ensure!(x.schema() == self.schema && !x.is_sparse(), Data, "{CHANGED}");
            match &extent.present {
                None => visit(first, &x)?,
                Some(rows) if rows.is_empty() => {}
                Some(rows) => visit(first, &x.take_rows(rows)?)?,
            }
            first += extent.n_present();
            self.cx.report(Progress::new("rows read", first, self.own.n_own))
        })?;
        ensure!(extents.next().is_none(), Data, "{CHANGED}");
        Ok(())
    }
}
