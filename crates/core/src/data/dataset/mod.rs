//! Features, targets and the rest as one checked value.

mod offsets;
mod storage;
mod target;

use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use offsets::Offsets;
pub use target::Target;
use target::sorted_codes;

use super::{
    Buffer, Classification, ColumnRef, Features, IntoFeatures, Label, Schema, Sequence, Signature,
    Task, check_weights,
};
use crate::split::{Copies, CopyFinder, CopySource, Fold, Holdout, Rows, Splitter};
use crate::{Result, check_memory, ensure};

/// Features and targets, with any weights, offsets, groups, times, folds and validation rows.
///
/// A dataset always has at least one row, finite targets, and weights that are finite, not
/// negative and not all zero. It borrows or shares its values, so a clone is cheap.
///
/// ```
/// use fitwright_core::prelude::*;
///
/// let x = [[39.1, 18.7], [46.5, 17.9], [46.1, 13.2]];
/// let data = Dataset::new(&x, ["Adelie", "Chinstrap", "Gentoo"])?
///     .with_names(["bill length", "bill depth"])?
///     .with_weights([1.0, 2.0, 1.0])?;
/// assert_eq!(data.take_rows(&[2, 0])?.targets(), ["Gentoo", "Adelie"]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Dataset<'a, T: Task> {
    features: Features<'a>,
    task: T,
    y: Buffer<'a, T::Code>,
    weights: Option<Buffer<'a, f64>>,
    offsets: Offsets,
    groups: Option<Buffer<'static, u32>>,
    folds: Option<Buffer<'static, u32>>,
    times: Option<Buffer<'a, f64>>,
    /// The copies among these rows, once a splitter has asked; `None` if they are to be ignored.
    copies: Option<Arc<OnceLock<Option<Copies>>>>,
    validation: Option<Arc<Dataset<'a, T>>>,
}

impl<'a, T: Task> Dataset<'a, T> {
    /// A dataset for regression if the targets are floats, and for classification otherwise.
    pub fn new<Y>(x: impl IntoFeatures<'a>, y: Y) -> Result<Self>
    where
        Y: Sequence<'a, Item: Target<T>>,
    {
        let (features, y) = (x.into_features()?, y.into_buffer());
        check_size(&features, y.len())?;
        let (task, y) = Y::Item::encode(y)?;
        Ok(Self::plain(features, task, y))
    }

    fn plain(features: Features<'a>, task: T, y: Buffer<'a, T::Code>) -> Self {
        Self {
            features,
            task,
            y,
            weights: None,
            offsets: Offsets::default(),
            groups: None,
            folds: None,
            times: None,
            copies: Some(Arc::default()),
            validation: None,
        }
    }

    /// Weights the rows: 0 means absent, and k means k copies.
    pub fn with_weights(self, weights: impl Sequence<'a, Item = f64>) -> Result<Self> {
        let weights = weights.into_buffer();
        check_weights(&weights, self.n_rows())?;
        Self { weights: Some(weights), ..self }.without_unexposed_rows()
    }

    /// Says which rows belong together, such as those of one patient. Splitters that shuffle
    /// keep each group on one side.
    pub fn with_groups<'g>(self, groups: impl Sequence<'g, Item: Ord + Hash>) -> Result<Self> {
        Ok(Self { groups: Some(self.encode_ids(groups, "groups")?), ..self })
    }

    /// Says when each row was observed, in any unit and any order. Hold-outs then test the latest
    /// rows, and folds go forward. Rows of one time stay on one side; if there are groups as well,
    /// those stay whole instead, in order of their mean times.
    pub fn with_times(self, times: impl Sequence<'a, Item = f64>) -> Result<Self> {
        let times = times.into_buffer();
        check_length(self.n_rows(), times.len(), "times")?;
        if let Some(row) = times.iter().position(|time| !time.is_finite()) {
            crate::bail!(
                Data { row: row },
                "times must be finite, but row {row} has {}",
                times[row]
            );
        }
        Ok(Self { times: Some(times), ..self })
    }

    /// Lets splitters put rows with equal features on different sides, as is right where new rows
    /// will repeat these too.
    #[must_use]
    pub fn splitting_copies(self) -> Self {
        Self { copies: None, ..self }
    }

    /// For other features or targets, whose copies are not yet known.
    fn unknown_copies(&self) -> Option<Arc<OnceLock<Option<Copies>>>> {
        self.copies.as_ref().map(|_| Arc::default())
    }

    /// Says in which fold each row is tested. Whatever cross-validates these rows uses those
    /// folds, unless it is given a splitter.
    pub fn with_folds<'f>(self, folds: impl Sequence<'f, Item: Ord + Hash>) -> Result<Self> {
        Ok(Self { folds: Some(self.encode_ids(folds, "fold labels")?), ..self })
    }

    fn encode_ids<'i>(
        &self,
        ids: impl Sequence<'i, Item: Ord + Hash>,
        what: &str,
    ) -> Result<Buffer<'static, u32>> {
        let ids = ids.into_buffer();
        check_length(self.n_rows(), ids.len(), what)?;
        Ok(sorted_codes(&ids).1.into())
    }

    /// Adds held-out rows for early stopping. Every step of a pipeline transforms them too.
    ///
    /// # Errors
    /// If they lack one of these columns, or hold a class that is not one of these.
    pub fn with_validation(self, validation: &Dataset<'a, T>) -> Result<Self> {
        let aligned = validation.without_validation().aligned_to(&self.signature());
        let aligned = aligned.map_err(|error| error.within("validation rows"))?;
        Ok(Self { validation: Some(Arc::new(aligned)), ..self })
    }

    /// The same rows with their columns, levels and classes in the order of a model's.
    ///
    /// # Errors
    /// If they lack one of its columns, or hold a class that it lacks.
    pub fn aligned_to(&self, signature: &Signature<T>) -> Result<Self> {
        let aligned = Self {
            features: signature.schema.align(&self.features)?,
            y: signature.task.recode(&self.task, &self.y)?.into(),
            task: signature.task.clone(),
            copies: self.unknown_copies(),
            ..self.without_validation()
        };
        match self.validation() {
            Some(validation) => aligned.with_validation(validation),
            None => Ok(aligned),
        }
    }

    /// The same rows with no validation rows attached.
    #[must_use]
    pub fn without_validation(&self) -> Self {
        Self { validation: None, ..self.clone() }
    }

    /// [Names](Features::with_names) the columns.
    pub fn with_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        let name = |x: &Features<'a>| x.clone().with_names(&names);
        self.map_features(name(&self.features)?, name)
    }

    /// [Declares](Features::with_levels) that a column holds positions in a list of level names.
    pub fn with_levels(
        self,
        column: impl Into<ColumnRef>,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        let (column, names) =
            (column.into(), names.into_iter().map(Into::into).collect::<Vec<_>>());
        let declare = |x: &Features<'a>| x.clone().with_levels(column.clone(), &names);
        self.map_features(declare(&self.features)?, declare)
    }

    /// [Declares](Features::with_categories) that the numbers in these columns are names.
    pub fn with_categories(
        self,
        columns: impl IntoIterator<Item = impl Into<ColumnRef>>,
    ) -> Result<Self> {
        self.map_features(self.features.clone().with_categories(columns)?, |x| Ok(x.clone()))
    }

    /// The same rows with other `features`. Any validation rows get theirs from `validation`.
    pub fn map_features(
        &self,
        features: Features<'a>,
        validation: impl FnOnce(&Features<'a>) -> Result<Features<'a>>,
    ) -> Result<Self> {
        check_size(&features, self.n_rows())?;
        let mapped = Self { features, copies: self.unknown_copies(), ..self.without_validation() };
        let Some(held_out) = self.validation() else { return Ok(mapped) };
        let features = validation(&held_out.features).map_err(|e| e.within("validation rows"))?;
        check_length(features.n_rows(), held_out.n_rows(), "validation targets")?;
        mapped.with_validation(&Self { features, ..held_out.clone() })
    }

    /// The same rows with other targets, which may be for another task. Validation rows are
    /// left behind, since they need other targets too.
    pub fn with_targets<U: Task, Y>(&self, y: Y) -> Result<Dataset<'a, U>>
    where
        Y: Sequence<'a, Item: Target<U>>,
    {
        let Self { weights, offsets, groups, folds, times, .. } = self.clone();
        let copies = self.unknown_copies();
        Ok(Dataset {
            weights,
            offsets,
            groups,
            folds,
            times,
            copies,
            ..Dataset::new(&self.features, y)?
        })
    }

    /// The features.
    pub fn features(&self) -> &Features<'a> {
        &self.features
    }

    /// The names and levels of the columns.
    pub fn schema(&self) -> &Schema {
        self.features.schema()
    }

    /// The task, with its classes.
    pub fn task(&self) -> &T {
        &self.task
    }

    /// What a model fitted on these rows takes and gives.
    pub fn signature(&self) -> Signature<T> {
        Signature { schema: self.schema().clone(), task: self.task.clone() }
    }

    /// The targets as estimators see them: numbers, or positions in the list of classes.
    pub fn y(&self) -> &[T::Code] {
        &self.y
    }

    /// A copy of the targets as they were given.
    pub fn targets(&self) -> Vec<T::Value> {
        // The codes were made by this task, so they all decode.
        self.task.decode(self.y.to_vec()).unwrap_or_default()
    }

    /// The weights, if any were given.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The weight of a row, which is 1 if none were given.
    ///
    /// # Panics
    /// If there are weights and no such row.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights().map_or(1.0, |weights| weights[row])
    }

    /// The validation rows, aligned to these columns and classes.
    pub fn validation(&self) -> Option<&Dataset<'a, T>> {
        self.validation.as_deref()
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.y.len()
    }

    /// The number of feature columns.
    pub fn n_columns(&self) -> usize {
        self.features.n_columns()
    }

    /// What a [`Splitter`] needs to know of the rows.
    pub fn rows(&self) -> Rows<'_> {
        Rows {
            count: self.n_rows(),
            classes: T::as_classes(&self.y),
            groups: self.groups.as_deref(),
            folds: self.folds.as_deref(),
            times: self.times.as_deref(),
            keyed: None,
            copies: self.copies.as_deref().map(|found| {
                CopySource::Search(CopyFinder {
                    features: &self.features,
                    classes: T::as_classes(&self.y),
                    numbers: T::as_numbers(&self.y),
                    found,
                })
            }),
        }
    }

    /// A copy of these rows, in this order, with the same classes, levels and validation rows.
    ///
    /// # Errors
    /// If a row does not exist, there are none, or all of them have weight zero.
    pub fn take_rows(&self, rows: &[usize]) -> Result<Self> {
        let taken = self.take_rows_unweighted(rows)?;
        match &self.weights {
            Some(weights) => taken.with_weights(weights.take(rows)),
            None => Ok(taken),
        }
    }

    pub(crate) fn take_rows_unweighted(&self, rows: &[usize]) -> Result<Self> {
        check_length(rows.len(), rows.len(), "targets")?;
        Ok(Self {
            features: self.features.take_rows(rows)?,
            task: self.task.clone(),
            y: self.y.take(rows),
            weights: None,
            offsets: self.offsets.take(rows),
            groups: self.groups.as_ref().map(|groups| groups.take(rows)),
            folds: self.folds.as_ref().map(|folds| folds.take(rows)),
            times: self.times.as_ref().map(|times| times.take(rows)),
            copies: self.unknown_copies(),
            validation: self.validation.clone(),
        })
    }

    /// The rows that have any weight. They are copied only if some row has none.
    pub fn present_rows(&self) -> Result<Self> {
        if !self.weights().is_some_and(|weights| weights.contains(&0.0)) {
            return Ok(self.clone());
        }
        self.take_rows(
            &(0..self.n_rows()).filter(|&row| self.weight(row) > 0.0).collect::<Vec<_>>(),
        )
    }

    /// The training and test rows of a hold-out.
    pub fn split(&self, holdout: Holdout) -> Result<(Self, Self)> {
        self.take_fold(&holdout.fold(&self.rows())?)
    }

    /// The folds that a splitter makes of these rows.
    pub fn folds(&self, splitter: &(impl Splitter + ?Sized)) -> Result<Vec<Fold>> {
        let folds = splitter.folds(&self.rows())?;
        ensure!(!folds.is_empty(), Setting("folds"), "the splitter made no folds");
        let n_rows = self.n_rows();
        if let Some(other) = folds.iter().map(Fold::n_rows).find(|&other| other != n_rows) {
            crate::bail!(Shape, "the folds are for {other} rows, but the data has {n_rows}");
        }
        Ok(folds)
    }

    /// The training and test rows of a fold.
    pub fn take_fold(&self, fold: &Fold) -> Result<(Self, Self)> {
        let train = self.take_rows(&fold.train()).map_err(|e| e.within("training rows"))?;
        let test = self.take_rows(fold.test()).map_err(|e| e.within("test rows"))?;
        Ok((train, test.without_validation()))
    }

    /// [`take_fold`](Self::take_fold) for data that is no longer needed whole. If nothing else holds
    /// a table's values, the training rows stay in their memory, and only the test rows are copied.
    pub fn into_fold(mut self, fold: &Fold) -> Result<(Self, Self)> {
        check_length(self.n_rows(), fold.n_rows(), "rows in the fold")?;
        let test = self.take_rows(fold.test()).map_err(|e| e.within("test rows"))?;
        let no_columns = Features::from(ndarray::Array2::<f32>::zeros((self.n_rows(), 0)));
        let (features, rows) = (std::mem::replace(&mut self.features, no_columns), fold.train());
        let train = self.take_rows(&rows).map_err(|e| e.within("training rows"))?;
        Ok((Self { features: features.keep_rows(&rows), ..train }, test.without_validation()))
    }

    /// The results of `job(0)` to `job(count - 1)`, each of which copies a fold of these rows.
    ///
    /// However many threads there are, no more jobs are under way than have 256 MB of copies
    /// between them. A fit on that much data keeps the threads busy by itself.
    pub fn map_folds<R: Send>(&self, count: usize, job: impl Fn(usize) -> R + Sync) -> Vec<R> {
        const COPIED_BYTES: usize = 256 << 20;
        crate::parallel::map_at_most(COPIED_BYTES / self.features.n_bytes().max(1), count, job)
    }

    /// The same data, free of any borrow.
    pub fn into_owned(self) -> Dataset<'static, T> {
        Dataset {
            features: self.features.into_owned(),
            task: self.task,
            y: self.y.into_owned(),
            weights: self.weights.map(Buffer::into_owned),
            offsets: self.offsets,
            groups: self.groups,
            folds: self.folds,
            times: self.times.map(Buffer::into_owned),
            copies: self.copies,
            validation: self.validation.map(|v| Arc::new(Arc::unwrap_or_clone(v).into_owned())),
        }
    }
}

impl<'a, L: Label> Dataset<'a, Classification<L>> {
    /// A dataset whose targets are already positions in the classes of `task`.
    pub fn from_codes(
        x: impl IntoFeatures<'a>,
        task: Classification<L>,
        codes: impl Sequence<'a, Item = u32>,
    ) -> Result<Self> {
        let (features, y) = (x.into_features()?, codes.into_buffer());
        check_size(&features, y.len())?;
        task.decode_one(y.iter().copied().max().unwrap_or(0))?;
        Ok(Self::plain(features, task, y))
    }

    /// Makes this the second of two classes, which is the one that scores, coefficients, SHAP
    /// values and monotone constraints speak of. A model keeps the order of its classes.
    ///
    /// # Errors
    /// Unless there are two classes, and one has this [name](Label::name).
    pub fn with_positive(self, class: &str) -> Result<Self> {
        let (code, n_classes) = (self.task.code_of(class)?, self.task.n_classes());
        ensure!(
            n_classes == 2,
            Setting("positive"),
            "a positive class is one of 2, but there are {n_classes}"
        );
        if code == 1 {
            return Ok(self);
        }
        let task = Classification::new(self.classes().iter().rev().cloned())?;
        self.aligned_to(&Signature { schema: self.schema().clone(), task })
    }

    /// The classes, in the order of their codes.
    pub fn classes(&self) -> &[L] {
        self.task.classes()
    }

    /// The total weight of each class, which is 0 for a class with no rows here.
    pub fn class_totals(&self) -> Vec<f64> {
        let mut totals = vec![0.0; self.task.n_classes()];
        for (row, &class) in self.y.iter().enumerate() {
            totals[class as usize] += self.weight(row);
        }
        totals
    }
}

impl<'a, T: Task> IntoFeatures<'a> for &Dataset<'a, T> {
    fn into_features(self) -> Result<Features<'a>> {
        Ok(self.features().clone())
    }
}

/// A sparse matrix costs nothing to make wide, but every estimator keeps numbers for each column.
fn check_size(features: &Features<'_>, n_targets: usize) -> Result<()> {
    check_length(features.n_rows(), n_targets, "targets")?;
    match features.is_sparse() {
        true => check_memory::<f64>("a table of the columns", &[features.n_columns(), 16]),
        false => Ok(()),
    }
}

fn check_length(n_rows: usize, count: usize, what: &str) -> Result<()> {
    ensure!(n_rows == count, Shape, "there are {n_rows} rows but {count} {what}");
    ensure!(n_rows > 0, Shape, "the data has 0 rows");
    Ok(())
}
