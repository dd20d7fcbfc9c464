//! Cross-validation folds of partitioned rows.

use ndarray::Array2;

use super::{Partitioned, refusal};
use crate::split::{DefaultFolds, Fold, GatheredRows, LeaveOneOut, LocalRows, Splitter};
use crate::{Context, Error, Features, Result, Task, check_memory, ensure};

/// Each fold costs passes over the rows, or a matrix.
const MOST_FOLDS: usize = 200;

/// Refuses by name a splitter that makes a fold of every row.
pub fn check_splitter(splitter: &dyn Splitter) -> Result<()> {
    match is(splitter, &LeaveOneOut) {
        true => Err(refusal::<LeaveOneOut>(splitter.spec())),
        false => Ok(()),
    }
}

fn is(splitter: &dyn Splitter, other: &dyn Splitter) -> bool {
    splitter.spec().is_ok_and(|spec| other.spec().is_ok_and(|other| spec.name() == other.name()))
}

impl<'a, T: Task> Partitioned<'a, T> {
    /// The folds that a splitter makes of all rows end to end, without any that tests no weight.
    /// It makes a pass or two, and exchanges. A fold may list only this worker's rows.
    ///
    /// [`DefaultFolds`] takes memory only for the own rows. Any other splitter takes about 40 bytes
    /// for each row of all workers.
    pub fn folds(&self, splitter: &dyn Splitter, cx: &Context<'_>) -> Result<Vec<Fold>> {
        check_splitter(splitter)?;
        let (extras, n_own) = (self.extras, self.n_own_rows());
        self.check_ids("to make folds by")?;
        let (mut y, mut is_present) = (vec![T::Code::default(); n_own], vec![false; n_own]);
        let (mut groups, mut times, mut hashes) = (
            extras.groups.then(|| vec![0; n_own]),
            extras.times.then(|| vec![0.0; n_own]),
            extras.looks_for_copies.then(|| vec![0; n_own]),
        );
        let (mut ranges, mut end) = (self.own_rows().iter(), 0);
        self.for_each(cx, |first, data| {
            // A partition that has no weight is not shown.
            ranges.any(|rows| {
                end += rows.len();
                rows.start == first
            });
            let (own, rows) = (end - data.n_rows()..end, data.rows());
            y[own.clone()].copy_from_slice(data.y());
            own.clone().for_each(|at| is_present[at] = data.weight(at - own.start) > 0.0);
            if let Some((all, more)) = groups.as_mut().zip(rows.groups) {
                all[own.clone()].copy_from_slice(more);
            }
            if let Some((all, more)) = times.as_mut().zip(rows.times) {
                all[own.clone()].copy_from_slice(more);
            }
            if let Some(all) = &mut hashes {
                all[own].copy_from_slice(&GatheredRows::hashes(data.features()));
            }
            Ok(())
        })?;
        let local = LocalRows {
            workers: self.workers(),
            n_all: self.n_rows(),
            ranges: self.own_rows(),
            classes: T::as_classes(&y),
            numbers: T::as_numbers(&y),
            groups: groups.as_deref(),
            times: times.as_deref(),
            hashes: hashes.as_deref(),
        };
        let take_rows = |rows: &[usize]| self.gather_rows(rows, cx);
        let gathered = match is(splitter, &DefaultFolds) {
            true => GatheredRows::for_default_folds(&local, take_rows)?,
            false => GatheredRows::all(&local, take_rows)?,
        };
        drop((y, groups, times, hashes));
        let folds = splitter.folds(&gathered.rows())?;
        ensure!(
            (1..=MOST_FOLDS).contains(&folds.len()),
            Setting("folds"),
            "partitions take from 1 to {MOST_FOLDS} folds, but there are {}",
            folds.len()
        );
        self.with_weight(folds, &is_present)
    }

    /// Refuses groups and folds that cannot be matched between partitions.
    pub fn check_ids(&self, purpose: &str) -> Result<()> {
        let has_own_groups = self.extras.groups && !self.extras.numbers_groups_alike;
        for (name, is_refused) in [("groups", has_own_groups), ("folds", self.extras.folds)] {
            ensure!(
                !is_refused,
                Unsupported,
                "each partition numbers its {name} for itself, so there are none {purpose}"
            );
        }
        Ok(())
    }

    /// The folds that test any weight. All must train on some.
    fn with_weight(&self, folds: Vec<Fold>, is_present: &[bool]) -> Result<Vec<Fold>> {
        let present = || {
            let rows = self.own_rows().iter().cloned().flatten().zip(is_present);
            rows.filter_map(|(row, &is_present)| is_present.then_some(row))
        };
        let has_weight = |fold: &Fold| {
            [present().any(|row| fold.trains_on(row)), present().any(|row| fold.tests(row))]
                .map(u64::from)
        };
        let mut counts = Vec::from_iter(folds.iter().map(has_weight));
        self.workers().sum(counts.as_flattened_mut())?;
        let mut kept = Vec::new();
        for (k, (fold, [trains, tests])) in folds.into_iter().zip(counts).enumerate() {
            ensure!(trains > 0, Data, "the weights of all training rows of fold {k} are zero");
            kept.extend((tests > 0).then_some(fold));
        }
        ensure!(!kept.is_empty(), Data, "the weights of all test rows of all folds are zero");
        Ok(kept)
    }

    /// The training and test rows of a fold. It exchanges.
    pub fn take_fold(&self, fold: &'a Fold) -> Result<(Self, Self)> {
        Ok((self.keep_rows(|row| fold.trains_on(row))?, self.keep_rows(|row| fold.tests(row))?))
    }

    /// The features of a few ascending rows, whoever holds them. It makes a pass, and exchanges.
    fn gather_rows(&self, rows: &[usize], cx: &Context<'_>) -> Result<Features<'static>> {
        let shape = (rows.len(), self.schema().n_columns());
        check_memory::<f64>("a sample of the rows", &[shape.0, shape.1])?;
        let mut values = vec![0.0; shape.0 * shape.1];
        self.for_each(cx, |first, data| {
            let place = |row: usize| rows.partition_point(|&other| other < row);
            for at in place(first)..place(first + data.n_rows()) {
                data.features().copy_row(rows[at] - first, &mut values[at * shape.1..][..shape.1]);
            }
            Ok(())
        })?;
        self.workers().sum(bytemuck::cast_slice_mut(&mut values))?;
        Array2::from_shape_vec(shape, values).map(Features::from).map_err(Error::other)
    }
}
