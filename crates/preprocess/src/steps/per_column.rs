//! Different steps for different columns.

use fitwright_core::partitioned::Partitioned;
use fitwright_core::spec::{Kind, SettingValue, Value};
use fitwright_core::{
    AnyStep, AnyTransform, ColumnRef, Context, Dataset, Features, FitTransform, Learns, Needs,
    Registry, Result, Schema, Spec, Step, Task, Transform, ensure,
};

use super::names;
use crate::fitted::matrix::side_by_side;
use crate::fitted::per_column::{PerColumnModel, take};

/// Some columns: a name, a position, an array, `Vec` or range of either, or all of one kind.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Columns {
    /// These columns, in this order.
    Listed(Vec<ColumnRef>),
    /// The numeric columns that are not listed elsewhere.
    Numbers,
    /// The category columns that are not listed elsewhere.
    Categories,
}

macro_rules! listed {
    ($([$($generics:tt)*] $type:ty, $this:ident => $items:expr;)*) => {$(
        impl<$($generics)*> From<$type> for Columns {
            fn from($this: $type) -> Self {
                Self::Listed($items.into_iter().map(Into::into).collect())
            }
        }
    )*};
}

listed! {
    [] &str, name => [name];
    [] usize, position => [position];
    [] std::ops::Range<usize>, positions => positions;
    [C: Into<ColumnRef>] Vec<C>, columns => columns;
    [C: Into<ColumnRef>, const N: usize] [C; N], columns => columns;
}

/// `numbers`, `categories`, or a list of names and positions.
impl SettingValue for Columns {
    fn kind() -> Kind {
        Kind::Either(vec![Kind::Names(&["numbers", "categories"]), Vec::<ColumnRef>::kind()])
    }

    fn to_value(&self) -> Result<Value> {
        match self {
            Self::Listed(columns) => columns.to_value(),
            Self::Numbers => Ok("numbers".into()),
            Self::Categories => Ok("categories".into()),
        }
    }

    fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
        match &*value.to_string() {
            "numbers" => Ok(Self::Numbers),
            "categories" => Ok(Self::Categories),
            _ => Vec::from_value(value, registry).map(Self::Listed),
        }
    }
}

/// Applies each step to its own columns, and puts the results side by side in that order,
/// followed by the columns that no step took.
///
/// ```
/// # use fitwright_core::prelude::*;
/// # use fitwright_preprocess::prelude::*;
/// let data = Dataset::new([[7.0, 100.0, 30.0], [8.0, 1000.0, 50.0]], [0.1, 0.2])?
///     .with_names(["id", "income", "age"])?;
/// let step = PerColumn::new()
///     .on("income", Function::Log10)
///     .on(Columns::Numbers, MinMaxScaler::new())
///     .drop("id");
/// let x = step.fit(&data)?.transform(&data)?;
/// assert_eq!(x.schema().names().unwrap(), ["log10(income)", "age"]);
/// assert_eq!(x.column("age")?, [0.0, 1.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct PerColumn<T: Task> {
    branches: Vec<Branch<T>>,
    drop_rest: bool,
}

/// Columns without a step are dropped.
type Branch<T> = (Columns, Option<AnyStep<T>>);

impl<T: Task> Default for PerColumn<T> {
    fn default() -> Self {
        Self { branches: Vec::new(), drop_rest: false }
    }
}

fitwright_core::settings! {
    impl[T: Task] PerColumn<T> as "per-column", "Applies each step to its own columns" {
        /// Pairs of some columns and their step. Columns whose step is `none` are dropped.
        on => branches;
        /// Whether to drop every column that no step takes. The default is to pass them through.
        drop_rest: bool => drop_rest;
    }
}

impl<T: Task> PerColumn<T> {
    /// The step that passes every column through.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies a step to these columns. A column may be listed for several steps.
    #[must_use]
    pub fn on(mut self, columns: impl Into<Columns>, step: impl FitTransform<T> + 'static) -> Self {
        self.branches.push((columns.into(), Some(step.boxed())));
        self
    }

    /// Keeps these columns from passing through.
    #[must_use]
    pub fn drop(mut self, columns: impl Into<Columns>) -> Self {
        self.branches.push((columns.into(), None));
        self
    }
}

/// The positions that each of `choices` stands for, and those that none does.
fn resolve(choices: &[&Columns], schema: &Schema) -> Result<(Vec<Vec<usize>>, Vec<usize>)> {
    let listed = |choice: &&Columns| match choice {
        Columns::Listed(columns) => columns.iter().map(|at| schema.position(at.clone())).collect(),
        _ => Ok(Vec::new()),
    };
    let mut chosen: Vec<Vec<usize>> = choices.iter().map(listed).collect::<Result<_>>()?;
    let left = |chosen: &[Vec<usize>]| {
        let mut is_left = vec![true; schema.n_columns()];
        chosen.iter().flatten().for_each(|&column| is_left[column] = false);
        (0..is_left.len()).filter(|&column| is_left[column]).collect::<Vec<_>>()
    };
    let (categories, numbers): (Vec<_>, Vec<_>) =
        left(&chosen).into_iter().partition(|&column| schema.levels(column).is_some());
    for (choice, chosen) in choices.iter().zip(&mut chosen) {
        match choice {
            Columns::Numbers => chosen.clone_from(&numbers),
            Columns::Categories => chosen.clone_from(&categories),
            Columns::Listed(_) => {}
        }
    }
    let rest = left(&chosen);
    Ok((chosen, rest))
}

impl<T: Task> Step for PerColumn<T> {
    type Fitted = PerColumnModel;

    fn same_as(&self, other: &Self) -> bool {
        let same = |(a, b): (&Branch<T>, &Branch<T>)| {
            a.0 == b.0
                && a.1
                    .as_ref()
                    .zip(b.1.as_ref())
                    .map_or(a.1.is_some() == b.1.is_some(), |(a, b)| a.same_as(b))
        };
        self.drop_rest == other.drop_rest
            && self.branches.len() == other.branches.len()
            && self.branches.iter().zip(&other.branches).all(same)
    }

    /// The steps are chosen for the columns as they are, so nothing may change those first.
    fn needs(&self, _: Needs) -> Needs {
        Needs::AS_GIVEN
    }

    fn learns(&self) -> Learns {
        let steps = self.branches.iter().filter_map(|(_, step)| step.as_ref());
        // A scaler of some columns is no standardization of all.
        steps.map(|step| step.learns().then(Learns::Nothing)).max().unwrap_or(Learns::Nothing)
    }

    fn check_partitioned(&self) -> Result<()> {
        self.branches
            .iter()
            .filter_map(|(_, step)| step.as_ref())
            .try_for_each(Step::check_partitioned)
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

impl<T: Task> FitTransform<T> for PerColumn<T> {
    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<PerColumnModel> {
        // Only a step's output tells what its columns are called.
        Ok(self.fit_transform(data, cx)?.0)
    }

    fn fit_transform<'a>(
        &self,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(PerColumnModel, Features<'a>)> {
        cx.check()?;
        self.fit_branches(data.features(), |step, columns| {
            let own = data.map_features(take(data.features(), columns)?, |x| take(x, columns))?;
            step.fit_transform(&own, cx)
        })
    }

    fn fit_partitioned(
        &self,
        data: &Partitioned<'_, T>,
        cx: &Context<'_>,
    ) -> Result<PerColumnModel> {
        let no_rows = data.no_rows()?;
        let fitted = self.fit_branches(&no_rows, |step, columns| {
            let x = take(&no_rows, columns)?;
            let own = data.map(x.schema().clone(), |rows| {
                rows.map_features(take(rows.features(), columns)?, |x| take(x, columns))
            })?;
            let fitted = step.fit_partitioned(&own, cx)?;
            fitted.apply(&x).map(|part| (fitted, part))
        });
        Ok(fitted?.0)
    }
}

impl<T: Task> PerColumn<T> {
    /// The model and its output for `x`, given a way to `fit` a step on some columns and apply it.
    fn fit_branches<'a>(
        &self,
        x: &Features<'a>,
        fit: impl Fn(&AnyStep<T>, &[usize]) -> Result<(AnyTransform, Features<'a>)>,
    ) -> Result<(PerColumnModel, Features<'a>)> {
        let choices: Vec<&Columns> = self.branches.iter().map(|(columns, _)| columns).collect();
        let (chosen, rest) = resolve(&choices, x.schema())?;
        let (mut branches, mut parts) = (Vec::new(), Vec::new());
        for (columns, (_, step)) in chosen.into_iter().zip(&self.branches) {
            let Some(step) = step.as_ref().filter(|_| !columns.is_empty()) else { continue };
            let (fitted, part) = fit(step, &columns)?;
            branches.push((columns, fitted));
            parts.push(part);
        }
        if !self.drop_rest && !rest.is_empty() {
            let part = take(x, &rest)?;
            branches.push((rest, AnyTransform::identity(part.schema().clone())));
            parts.push(part);
        }
        ensure!(!parts.is_empty(), Setting, "PerColumn drops all {} columns", x.n_columns());
        let output = names::distinct(parts.iter().flat_map(|part| names::all(part.schema())))?;
        let joined = side_by_side(&parts, x.n_rows(), &output)?;
        let (schema, output) = (x.schema().clone(), joined.schema().clone());
        Ok((PerColumnModel { schema, output, branches }, joined))
    }
}
