//! Turning the table into training and test datasets.

use std::fmt;

use fitwright_core::ndarray::Array2;
use fitwright_core::split::{Fold, Holdout};
use fitwright_core::{Dataset, Features, Result, bail, ensure};
use fitwright_table::{Column, ColumnKind, Table};

use super::identifiers::names_a_subject;
use super::{Experiment, ExperimentOptions, TableTask, leaks, time};

/// The training and test rows of an [`Experiment`], before any preprocessing.
#[derive(Clone)]
pub struct TrainTest<T: TableTask> {
    pub(super) options: ExperimentOptions,
    /// The target in every row of the table, which knows the line of each.
    pub(super) target_column: Column,
    train: Dataset<'static, T>,
    test: Option<Dataset<'static, T>>,
    /// Both sides together, if the model is to be refitted on them.
    pub(super) all: Option<Dataset<'static, T>>,
    /// The position in the table of each training row, and then of each test row. A fit in batches
    /// keeps none, and no target column.
    pub(super) rows: Vec<usize>,
    /// Which rows are the test, as a phrase.
    basis: Option<String>,
    time: Option<String>,
    /// Whether the times are dates.
    pub(super) has_dates: bool,
    notes: Vec<String>,
}

/// It shows the sizes, and none of the rows.
impl<T: TableTask> fmt::Debug for TrainTest<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TrainTest")
            .field("options", &self.options)
            .field("n_train", &self.train.n_rows())
            .field("n_test", &self.test.as_ref().map_or(0, Dataset::n_rows))
            .finish_non_exhaustive()
    }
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

    /// The column that puts the rows in order of time, if the splits follow one.
    pub fn time(&self) -> Option<&str> {
        self.time.as_deref()
    }

    /// The positive class, if there are two. It is the second of the classes.
    pub fn positive(&self) -> Option<&str> {
        match self.train.task().class_names() {
            [_, positive] => Some(positive),
            _ => None,
        }
    }

    /// One sentence on the task, the rows, and how they were split.
    pub fn headline(&self) -> String {
        self.headline_for(self.train.n_columns())
    }

    pub(super) fn headline_for(&self, n_columns: usize) -> String {
        let columns =
            if n_columns == 1 { "1 column".into() } else { format!("{n_columns} columns") };
        format!("Task: {} from {columns}, with {}.", self.task_phrase(), self.split_phrase())
    }

    pub(super) fn task_phrase(&self) -> String {
        let positive = self.positive().map(|class| format!(" (positive class `{class}`)"));
        format!("{} of `{}`{}", T::NAME, self.options.target, positive.unwrap_or_default())
    }

    pub(super) fn split_phrase(&self) -> String {
        let test = match (self.test().zip(self.basis.as_ref()), &self.time) {
            (Some((test, basis)), _) => format!("{} test rows, {basis}", test.n_rows()),
            (None, Some(time)) => format!("0 test rows; folds go forward by `{time}`"),
            (None, None) => "0 test rows".to_owned(),
        };
        format!("{} training rows and {test}", self.train.n_rows())
    }

    /// Any column that may leak the target, and then what was left out and why, a sentence each.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// The rows of an experiment before they are split.
pub(super) struct UsableRows<T: TableTask> {
    data: Dataset<'static, T>,
    /// The position of each in the table.
    kept: Vec<usize>,
    /// The test rows, if a column names them.
    given_test: Option<Vec<usize>>,
    time: Option<String>,
    has_dates: bool,
    notes: Vec<String>,
}

impl<T: TableTask> UsableRows<T> {
    /// The split with no feature columns, and for each of the table's `n_rows` whether it is a test
    /// row, unless it is left out. Each list is freed before the next is made.
    pub(super) fn split_without_features(
        mut self,
        options: ExperimentOptions,
        n_rows: usize,
    ) -> Result<(TrainTest<T>, Vec<Option<bool>>)> {
        let mut parts = vec![None; n_rows];
        std::mem::take(&mut self.kept).into_iter().for_each(|row| parts[row] = Some(false));
        let fold = self.draw(&options)?;
        let mut tested = fold.iter().flat_map(Fold::test).peekable();
        for (row, is_test) in parts.iter_mut().flatten().enumerate() {
            *is_test = tested.next_if_eq(&&row).is_some();
        }
        let no_columns = Features::from(Array2::<f32>::zeros((self.data.n_rows(), 0)));
        self.data = self.data.map_features(no_columns, |x| Ok(x.clone()))?;
        Ok((self.divide(options, fold.as_ref())?, parts))
    }

    fn is_shuffled(&self, options: &ExperimentOptions) -> bool {
        let is_drawn = options.split_column.is_none() && options.test_size != Some(0.0);
        is_drawn && self.time.is_none() && options.groups.is_none()
    }

    /// The test rows, if there are any.
    fn draw(&mut self, options: &ExperimentOptions) -> Result<Option<Fold>> {
        let (rows, n_rows) = (self.data.rows(), self.data.n_rows());
        let n_copies = if self.is_shuffled(options) { rows.n_copies() } else { 0 };
        if n_copies > n_rows / 100 {
            self.notes
                .push(format!("{n_copies} rows are copies of others, and stay on their side."));
        }
        match (self.given_test.take(), options.test_size) {
            (Some(test), _) => (!test.is_empty()).then(|| Fold::testing(n_rows, test)).transpose(),
            (None, Some(0.0)) => Ok(None),
            (None, size) => {
                let fold = Holdout::new(size.unwrap_or(0.25)).seed(options.seed).fold(&rows);
                fold.map(Some).map_err(|e| e.within("test size"))
            }
        }
    }

    /// The two sides, which do not yet know their places in the table.
    fn divide(self, options: ExperimentOptions, fold: Option<&Fold>) -> Result<TrainTest<T>> {
        let Self { data, time, has_dates, notes, .. } = self;
        let (train, test) = match fold {
            None => (data, None),
            Some(fold) => data.into_fold(fold).map(|(train, test)| (train, Some(test)))?,
        };
        let basis = fold.map(|_| match (&options.split_column, &time, &options.groups) {
            (Some(name), ..) => format!("as `{name}` says"),
            (_, Some(time), None) => format!("the latest by `{time}`"),
            (_, Some(time), Some(groups)) => format!("the latest groups of `{groups}` by `{time}`"),
            (_, None, Some(groups)) => format!("whole groups of `{groups}`"),
            (None, None, None) => "drawn at random".to_owned(),
        });
        let (target_column, rows) = (Column::from_numbers(&options.target, []), Vec::new());
        Ok(TrainTest {
            options,
            target_column,
            train,
            test,
            all: None,
            rows,
            basis,
            time,
            has_dates,
            notes,
        })
    }
}

impl<T: TableTask> Experiment<'_, T> {
    /// The datasets that [`fit`](Self::fit) would use.
    pub fn split(&self) -> Result<TrainTest<T>> {
        self.options.split(self.table.clone())
    }
}

impl ExperimentOptions {
    /// Splits a table, and frees its feature columns unless something else holds them.
    pub(super) fn split<T: TableTask>(&self, table: Table) -> Result<TrainTest<T>> {
        let options = &self.completed(&table)?;
        let target_column = table.column(&options.target).cloned();
        let (table, mut usable) = options.usable::<T>(table)?;
        let kept = std::mem::take(&mut usable.kept);
        let fold = usable.draw(options)?;
        let is_shuffled = usable.is_shuffled(options);
        let all = (options.refit && fold.is_some()).then(|| usable.data.clone());
        let mut split = usable.divide(options.clone(), fold.as_ref())?;
        let train_rows = fold.as_ref().map_or_else(|| (0..kept.len()).collect(), Fold::train);
        split.all = all;
        if let Some(name) = &options.fold_column {
            let column = table.column(name)?;
            split.train = split.train.with_folds(labels(column, &train_rows)?)?;
            // Test rows that have no fold make one of their own.
            split.all = split.all.map(|all| all.with_folds(column.text()?.codes())).transpose()?;
        }

        let mut cautions = Vec::from_iter(leaks::giveaways(&split.train, &options.target)?);
        if is_shuffled {
            let is_free = options.has_no_role(&table)?;
            cautions.extend(leaks::repeated_subject(&table, &train_rows, &split.train, is_free));
        }
        let rows = train_rows.iter().chain(fold.iter().flat_map(Fold::test));
        split.rows = rows.map(|&row| kept[row]).collect();
        split.target_column = target_column?;
        split.notes.splice(..0, cautions);
        Ok(split)
    }

    /// The rows that can be used: the columns that have a role or name a subject, and the dataset.
    pub(super) fn usable<T: TableTask>(&self, mut table: Table) -> Result<(Table, UsableRows<T>)> {
        let mut notes = Vec::new();
        let is_plain = self.test_size.is_none() || self.split_column.is_none();
        ensure!(is_plain, Setting("test_size"), "give a test size or a split column, not both");
        let kept = self.usable_rows(&table, &mut notes)?;
        if kept.len() < table.n_rows() {
            table = table.take_rows(&kept)?;
        }
        let mut columns = self.model_columns(&table, &mut notes)?;
        let given_sides = self.split_column.as_ref().map(|name| sides(table.column(name)?));
        let given_sides = given_sides.transpose()?;
        let time = self.time_column(&table, given_sides.as_ref())?.cloned();
        columns.push(self.target.clone());
        let of_model = table.select(columns)?;
        let is_free = self.has_no_role(&table)?;
        let others = table.columns().iter().filter(|c| !is_free(c.name()) || names_a_subject(c));
        let others = table.select(others.map(Column::name))?;
        drop(is_free);
        drop(table);
        let time = time.as_ref();
        let usable = UsableRows {
            data: self.dataset(of_model, &others, time)?,
            kept,
            given_test: given_sides.map(|(_, test)| test),
            time: time.map(|column| column.name().to_owned()),
            has_dates: time.is_some_and(|column| column.kind() == ColumnKind::Date),
            notes,
        };
        Ok((others, usable))
    }

    /// The features and target `of_model`, with whatever travels beside them in `table`.
    fn dataset<T: TableTask>(
        &self,
        of_model: Table,
        table: &Table,
        time: Option<&Column>,
    ) -> Result<Dataset<'static, T>> {
        let data = T::dataset(of_model, &self.target)?;
        self.check_decisions(T::KIND, data.task().class_names())?;
        let mut data = T::with_positive(data, self.positive.as_deref())?;
        if let Some(name) = &self.weights {
            data = data.with_weights(weights(table.column(name)?)?)?;
        }
        if let Some(name) = &self.groups {
            let all: Vec<usize> = (0..data.n_rows()).collect();
            data = data.with_groups(labels(table.column(name)?, &all)?)?;
        }
        if let Some(column) = time {
            let at_line = |error: fitwright_core::Error| match error.row() {
                Some(row) => error.with_row_called(column.describe_row(row)),
                None => error,
            };
            data = data.with_times(time::times(column)?).map_err(at_line)?;
        }
        let data = self.designed(data, table)?;
        Ok(if self.split_copies { data.splitting_copies() } else { data })
    }

    /// The rows that have a target, any side and time that columns give, and a formula's values.
    fn usable_rows(&self, table: &Table, notes: &mut Vec<String>) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = (0..table.n_rows()).collect();
        ensure!(!rows.is_empty(), Shape, "the table has 0 rows");
        let ExperimentOptions { target, split_column, .. } = self;
        for name in [Some(target), split_column.as_ref(), self.named_time()]
            .into_iter()
            .flatten()
            .chain(&self.formula_columns()?)
        {
            let (column, before) = (table.column(name)?, rows.len());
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

/// The positions of the training rows, and of the test rows.
pub(super) type Sides = (Vec<usize>, Vec<usize>);

/// The sides that a column names.
fn sides(column: &Column) -> Result<Sides> {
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
