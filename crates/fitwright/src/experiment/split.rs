//! Turning the table into training and test datasets.

use fitwright_core::metric::Metrics;
use fitwright_core::select::{Comparison, CrossValidation};
use fitwright_core::split::{DefaultFolds, Holdout};
use fitwright_core::{AnyModel, Context, Dataset, Fit, Result, bail, ensure};
use fitwright_table::Column;

use super::preparation::{Preparation, Prepared};
use super::{Experiment, TableTask};

/// The training and test rows of an [`Experiment`], before any preprocessing.
#[derive(Debug, Clone)]
pub struct TrainTest<T: TableTask> {
    pub(super) target: String,
    train: Dataset<'static, T>,
    test: Option<Dataset<'static, T>>,
    /// The position in the table of each training row, and then of each test row.
    pub(super) rows: Vec<usize>,
    notes: Vec<String>,
    scale: bool,
}

impl<T: TableTask> TrainTest<T> {
    /// The training rows.
    pub fn train(&self) -> &Dataset<'static, T> {
        &self.train
    }

    /// The test rows, unless none are held out.
    pub fn test(&self) -> Option<&Dataset<'static, T>> {
        self.test.as_ref()
    }

    /// The test rows, or the training rows if there are none.
    pub fn judged(&self) -> &Dataset<'static, T> {
        self.test().unwrap_or(&self.train)
    }

    /// What was left out and why, a sentence each.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// [`Experiment::compare`] on these rows, reporting progress to `cx`.
    pub fn compare_with<E: Fit<T>>(
        &self,
        estimators: &[(impl AsRef<str>, E)],
        metrics: impl Metrics<AnyModel<T>>,
        cx: &Context<'_>,
    ) -> Result<Comparison> {
        let preparation = self.preparation();
        let prepared: Vec<_> = estimators
            .iter()
            .map(|(name, estimator)| (name, Prepared { estimator, preparation }))
            .collect();
        CrossValidation::new(DefaultFolds, metrics).context(cx).compare(&prepared, &self.train)
    }

    pub(super) fn preparation(&self) -> Preparation {
        Preparation::new(&self.train, self.scale)
    }
}

impl<T: TableTask> Experiment<'_, T> {
    /// The datasets that [`fit`](Self::fit) would use.
    pub fn split(&self) -> Result<TrainTest<T>> {
        let mut notes = Vec::new();
        let kept = self.usable_rows(&mut notes)?;
        let table = if kept.len() == self.table.n_rows() {
            self.table.clone()
        } else {
            self.table.take_rows(&kept)?
        };
        let mut columns = self.feature_names(&table, &mut notes)?;
        columns.push(self.target.clone());

        let mut data = T::dataset(&table.select(columns)?, &self.target)?;
        if let Some(name) = &self.weights {
            data = data.with_weights(weights(table.column(name)?)?)?;
        }
        let all: Vec<usize> = (0..data.n_rows()).collect();
        if let Some(name) = &self.groups {
            data = data.with_groups(labels(table.column(name)?, &all)?)?;
        }
        let (train_rows, test_rows) = match (&self.split_column, self.test_size) {
            (Some(_), Some(_)) => bail!(Setting, "give a test size or a split column, not both"),
            (Some(name), None) => sides(table.column(name)?)?,
            (None, Some(0.0)) => (all, Vec::new()),
            (None, size) => {
                let fold = Holdout::new(size.unwrap_or(0.25)).seed(self.seed).fold(&data.rows());
                fold.map(|fold| (fold.train(), fold.test().to_vec()))
                    .map_err(|e| e.within("test size"))?
            }
        };
        let take = |rows: &[usize], side: &str| data.take_rows(rows).map_err(|e| e.within(side));
        let test = (!test_rows.is_empty()).then(|| take(&test_rows, "test rows")).transpose()?;
        let mut train = if test.is_some() { take(&train_rows, "training rows")? } else { data };
        if let Some(name) = &self.fold_column {
            train = train.with_folds(labels(table.column(name)?, &train_rows)?)?;
        }
        let rows = train_rows.iter().chain(&test_rows).map(|&row| kept[row]).collect();
        Ok(TrainTest { target: self.target.clone(), train, test, rows, notes, scale: self.scale })
    }

    /// The rows that have a target, and a side if a column gives the sides.
    fn usable_rows(&self, notes: &mut Vec<String>) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = (0..self.table.n_rows()).collect();
        ensure!(!rows.is_empty(), Shape, "the table has 0 rows");
        for name in std::iter::once(&self.target).chain(&self.split_column) {
            let (column, before) = (self.table.column(name)?, rows.len());
            column.check()?;
            if column.n_missing() > 0 {
                rows.retain(|&row| !column.is_missing(row));
            }
            ensure!(!rows.is_empty(), Data, "no row has a value in column `{name}`");
            match before - rows.len() {
                0 => {}
                1 => notes.push(format!("Left out 1 row with no `{name}`.")),
                count => notes.push(format!("Left out {count} rows with no `{name}`.")),
            }
        }
        Ok(rows)
    }
}

/// The training rows and the test rows that a column names.
fn sides(column: &Column) -> Result<(Vec<usize>, Vec<usize>)> {
    let (name, mut train, mut test) = (column.name(), Vec::new(), Vec::new());
    for (row, side) in column.text()?.iter().enumerate() {
        match side.unwrap_or_default() {
            side if side.eq_ignore_ascii_case("train") => train.push(row),
            side if side.eq_ignore_ascii_case("test") => test.push(row),
            other => {
                let place = column.describe_row(row);
                bail!(
                    Data,
                    "the split column `{name}` must hold `train` or `test`, but has `{other}` in {place}"
                );
            }
        }
    }
    ensure!(!train.is_empty(), Data, "no row of the split column `{name}` is `train`");
    Ok((train, test))
}

/// A code for the value in each of these rows, none of which may be missing.
fn labels(column: &Column, rows: &[usize]) -> Result<Vec<u32>> {
    if let Some(&row) = rows.iter().find(|&&row| column.is_missing(row)) {
        bail!(Data, "column `{}` needs a value in {}", column.name(), column.describe_row(row));
    }
    let text = column.text()?;
    Ok(rows.iter().map(|&row| text.codes()[row]).collect())
}

/// The weights, checked here so that an error can name the line of the file.
fn weights(column: &Column) -> Result<Vec<f64>> {
    let weights = column.numbers()?.into_owned();
    if let Some(row) = weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
        let (name, place) = (column.name(), column.describe_row(row));
        let cell = column.cell(row).unwrap_or("nothing".into());
        bail!(Data, "the weights in `{name}` must be numbers from 0 up, but {place} has {cell}");
    }
    Ok(weights)
}
