//! What the columns are called, and what they hold.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashSet, HashSetExt};
use serde::{Deserialize, Serialize};

use super::{FeatureKind, InputColumn};
use crate::{Error, Result, bail, ensure};

/// The levels of a category column. The column holds positions in this list, or NaN if missing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Levels {
    /// Levels that came as text.
    Text(Arc<[String]>),
    /// Levels that came as numbers, such as postcodes. New data may hold the numbers themselves.
    Numbers(Arc<[f64]>),
}

impl Levels {
    /// Levels with these names.
    pub fn text(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::Text(names.into_iter().map(Into::into).collect())
    }

    /// The number of levels.
    pub fn len(&self) -> usize {
        match self {
            Self::Text(names) => names.len(),
            Self::Numbers(numbers) => numbers.len(),
        }
    }

    /// Whether there are no levels, as in a column that is missing throughout.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The name of each level.
    pub fn names(&self) -> Cow<'_, [String]> {
        match self {
            Self::Text(names) => Cow::Borrowed(names),
            Self::Numbers(numbers) => numbers.iter().map(f64::to_string).collect(),
        }
    }
}

/// A column, by position or by name. Integers and strings convert into it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ColumnRef {
    /// The position, from 0.
    Position(usize),
    /// The name.
    Name(String),
}

impl From<usize> for ColumnRef {
    fn from(position: usize) -> Self {
        Self::Position(position)
    }
}

impl From<&str> for ColumnRef {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<String> for ColumnRef {
    fn from(name: String) -> Self {
        Self::Name(name)
    }
}

/// The number of columns, their names if they have any, and the levels of the category columns.
///
/// The schema of a table also knows each column's [kind](Self::kind) and [how it was
/// written](Self::input). Neither changes what a matrix holds, so equality ignores them.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Schema {
    n_columns: usize,
    names: Option<Arc<[String]>>,
    categories: BTreeMap<usize, Levels>,
    /// The columns that are neither plain numbers nor plain categories.
    #[serde(skip_serializing_if = "Option::is_none")]
    kinds: Option<Arc<BTreeMap<usize, FeatureKind>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inputs: Option<Arc<[Arc<InputColumn>]>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Arc<InputColumn>>,
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.n_columns == other.n_columns
            && self.names == other.names
            && self.categories == other.categories
    }
}

impl Schema {
    /// Numeric columns without names.
    pub fn new(n_columns: usize) -> Self {
        Self {
            n_columns,
            names: None,
            categories: BTreeMap::new(),
            kinds: None,
            inputs: None,
            target: None,
        }
    }

    /// Numeric columns with these names, which must differ.
    pub fn named(names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        Self::new(names.len()).with_names(names)
    }

    /// Names the columns.
    pub fn with_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let names: Arc<[String]> = names.into_iter().map(Into::into).collect();
        let (n_columns, n_names) = (self.n_columns, names.len());
        ensure!(n_names == n_columns, Shape, "there are {n_columns} columns but {n_names} names");
        if let Some(name) = first_repeat(&names) {
            bail!(Column(name), "two columns are both called `{name}`");
        }
        Ok(Self { names: Some(names), ..self })
    }

    /// Makes a column a category with these levels, which must differ.
    pub fn with_levels(mut self, column: impl Into<ColumnRef>, levels: Levels) -> Result<Self> {
        let column = self.position(column)?;
        let ascends = matches!(&levels, Levels::Numbers(all) if all.is_sorted_by(|a, b| a < b));
        if !ascends && let Some(level) = first_repeat(&levels.names()) {
            bail!(
                Column(self.name(column)),
                "{} lists the level `{level}` twice",
                self.describe(column)
            );
        }
        self.categories.insert(column, levels);
        Ok(self)
    }

    /// Says what a column's values stand for. A column of text gets its levels first.
    ///
    /// # Errors
    /// If the column has levels and the kind has none, or the other way round.
    pub fn with_kind(mut self, column: impl Into<ColumnRef>, kind: FeatureKind) -> Result<Self> {
        let column = self.position(column)?;
        let has_levels = self.levels(column).is_some();
        ensure!(
            has_levels == kind.has_levels(),
            Column(self.name(column)),
            "{} has {}levels, so it cannot be of kind {kind:?}",
            self.describe(column),
            if has_levels { "" } else { "no " }
        );
        if self.kind(column) != kind {
            Arc::make_mut(self.kinds.get_or_insert_default()).insert(column, kind);
        }
        Ok(self)
    }

    /// Records the table that the columns came from, with one entry for each.
    pub fn with_inputs(self, inputs: impl IntoIterator<Item = InputColumn>) -> Result<Self> {
        let inputs: Arc<[_]> = inputs.into_iter().map(Arc::new).collect();
        let (n_columns, given) = (self.n_columns, inputs.len());
        ensure!(given == n_columns, Shape, "there are {n_columns} columns but {given} inputs");
        Ok(Self { inputs: Some(inputs), ..self })
    }

    /// Records the table's column of targets, so that true values for new rows are read alike.
    #[must_use]
    pub fn with_target_input(self, target: InputColumn) -> Self {
        Self { target: Some(Arc::new(target)), ..self }
    }

    /// The table's column of targets, if the features came with one.
    pub fn target_input(&self) -> Option<&InputColumn> {
        self.target.as_deref()
    }

    /// The schema without its record of the table, for values that are no longer the table's.
    #[must_use]
    pub fn without_inputs(self) -> Self {
        Self { inputs: None, target: None, ..self }
    }

    /// What a column's values stand for.
    pub fn kind(&self, column: usize) -> FeatureKind {
        let has_levels = self.levels(column).is_some();
        let stated = self.kinds.as_ref().and_then(|kinds| kinds.get(&column).copied());
        let plain = if has_levels { FeatureKind::Category } else { FeatureKind::Number };
        stated.filter(|kind| kind.has_levels() == has_levels).unwrap_or(plain)
    }

    /// The table's column that this one came from. Features that came from a matrix have none, nor
    /// has a model of file format 1.
    pub fn input(&self, column: usize) -> Option<&Arc<InputColumn>> {
        self.inputs.as_ref()?.get(column)
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// The names that the columns were given, if any.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// A column's name, or `x0`, `x1`, ... where there are no names.
    pub fn name(&self, column: usize) -> Cow<'_, str> {
        match self.names().and_then(|names| names.get(column)) {
            Some(name) => Cow::Borrowed(name),
            None => Cow::Owned(format!("x{column}")),
        }
    }

    /// A column as messages mention it: ``column `age` `` or `column 3`.
    pub fn describe(&self, column: usize) -> String {
        match self.names {
            Some(_) => format!("column `{}`", self.name(column)),
            None => format!("column {column}"),
        }
    }

    /// The position of a column.
    pub fn position(&self, column: impl Into<ColumnRef>) -> Result<usize> {
        match (column.into(), self.names()) {
            (ColumnRef::Position(position), _) => {
                let n = self.n_columns;
                ensure!(position < n, Column, "there is no column {position} among {n} columns");
                Ok(position)
            }
            (ColumnRef::Name(name), Some(names)) => {
                match names.iter().position(|known| *known == name) {
                    Some(position) => Ok(position),
                    None => bail!(Column(name), "there is no column `{name}`"),
                }
            }
            (ColumnRef::Name(name), None) => {
                bail!(Column(name), "there is no column `{name}`: the columns have no names")
            }
        }
    }

    /// A column's levels, if it is a category.
    pub fn levels(&self, column: usize) -> Option<&Levels> {
        self.categories.get(&column)
    }

    /// The position and levels of each category column, in order.
    pub fn categories(&self) -> impl ExactSizeIterator<Item = (usize, &Levels)> {
        self.categories.iter().map(|(&column, levels)| (column, levels))
    }

    /// The schema of these columns, in this order.
    pub fn select(&self, columns: &[usize]) -> Result<Self> {
        let mut selected = Self::new(columns.len());
        for (position, &column) in columns.iter().enumerate() {
            if let Some(levels) = self.levels(self.position(column)?) {
                selected.categories.insert(position, levels.clone());
            }
            selected = selected.with_kind(position, self.kind(column))?;
        }
        selected.target = self.target.clone();
        selected.inputs = (self.inputs.as_ref())
            .map(|inputs| columns.iter().map(|&column| inputs[column].clone()).collect());
        match self.names() {
            Some(names) => selected.with_names(columns.iter().map(|&column| &names[column])),
            None => Ok(selected),
        }
    }

    /// Refuses category columns on behalf of `who`, an estimator that would read codes as amounts.
    pub fn check_numeric(&self, who: &str) -> Result<()> {
        if let Some((column, _)) = self.categories().next() {
            let (name, column) = (self.name(column), self.describe(column));
            bail!(Column(name), "{who} needs numbers, but {column} is a category; encode it first");
        }
        Ok(())
    }
}

#[derive(Deserialize)]
struct Unchecked {
    n_columns: usize,
    names: Option<Vec<String>>,
    categories: BTreeMap<usize, Levels>,
    #[serde(default)]
    kinds: Option<Arc<BTreeMap<usize, FeatureKind>>>,
    #[serde(default)]
    inputs: Option<Vec<InputColumn>>,
    #[serde(default)]
    target: Option<Arc<InputColumn>>,
}

impl TryFrom<Unchecked> for Schema {
    type Error = Error;

    fn try_from(saved: Unchecked) -> Result<Self> {
        let mut schema =
            Self { kinds: saved.kinds, target: saved.target, ..Self::new(saved.n_columns) };
        if let Some(inputs) = saved.inputs {
            schema = schema.with_inputs(inputs)?;
        }
        if let Some(names) = saved.names {
            schema = schema.with_names(names)?;
        }
        let mut categories = saved.categories.into_iter();
        categories.try_fold(schema, |schema, (column, levels)| schema.with_levels(column, levels))
    }
}

pub(super) fn first_repeat(names: &[String]) -> Option<&String> {
    if names.is_sorted_by(|a, b| a < b) {
        return None;
    }
    let mut seen = HashSet::with_capacity(names.len());
    names.iter().find(|name| !seen.insert(*name))
}
