//! What a model says of itself.

use std::fmt;

use fitwright_core::spec::Value;
use fitwright_core::text::{TextTable, printable};
use fitwright_core::{FeatureKind, Predict, Record, Spec, Task};
use serde::Serialize;

/// A model's columns, and its [`Record`] if it has one. It prints as `fitwright info` does, and
/// serialises as that command's JSON.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Info {
    /// `regression` or `classification`.
    pub task: &'static str,
    /// The name of the target.
    pub target: Option<String>,
    /// The classes; none for regression.
    pub classes: Vec<String>,
    /// The `steps`, the `model` and any `experiment`, as `--config` takes them.
    pub spec: Option<Value>,
    /// The version of fitwright that fitted it.
    pub version: Option<String>,
    /// The number of training rows.
    pub rows: Option<usize>,
    /// A hash of those rows.
    pub data_hash: Option<String>,
    /// The user's own notes.
    pub notes: Vec<String>,
    /// The columns that it reads.
    pub columns: Vec<ColumnInfo>,
}

/// A column that a model reads.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ColumnInfo {
    /// Its name.
    pub name: String,
    /// What it holds.
    pub kind: FeatureKind,
    /// The levels of a category.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<String>,
}

impl Info {
    /// What this model says of itself.
    pub fn of(model: &impl Predict) -> Self {
        let (schema, record) = (model.schema(), model.find::<Record>());
        let column = |column| ColumnInfo {
            name: schema.name(column).into_owned(),
            kind: schema.kind(column),
            levels: schema
                .levels(column)
                .map(|levels| levels.names().into_owned())
                .unwrap_or_default(),
        };
        let classes = model.task().class_names().to_vec();
        Self {
            task: if classes.is_empty() { "regression" } else { "classification" },
            target: record.and_then(|record| record.target.clone()),
            classes,
            spec: record.and_then(config),
            version: record.map(|record| record.version.clone()),
            rows: record.map(|record| record.n_rows),
            data_hash: record.and_then(|record| record.data_hash.clone()),
            notes: record.map(|record| record.notes.clone()).unwrap_or_default(),
            columns: (0..schema.n_columns()).map(column).collect(),
        }
    }
}

fn config(record: &Record) -> Option<Value> {
    let config = Spec::pipeline([], record.spec.clone()?);
    let options = record.experiment.iter().map(|options| Value::Map(options.settings().to_vec()));
    Some(options.fold(config, |config, options| config.with("experiment", options)).into())
}

/// The first few of some names, and how many more there are.
fn first_few(names: &[String]) -> String {
    const SHOWN: usize = 6;
    match names.split_at_checked(SHOWN) {
        Some((first, more)) if more.len() > 1 => {
            format!("{} and {} more", first.join(", "), more.len())
        }
        _ => names.join(", "),
    }
}

impl fmt::Display for Info {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_COLUMNS: usize = 40;
        let spec = self.spec.clone().and_then(|spec| Spec::try_from(spec).ok());
        let facts = [
            ("Task", Some(self.task.to_owned())),
            ("Target", self.target.clone()),
            ("Classes", (!self.classes.is_empty()).then(|| first_few(&self.classes))),
            ("Model", spec.as_ref().map(Spec::to_string)),
            ("Experiment", spec.and_then(|spec| spec.get("experiment").map(Value::to_string))),
            ("Training rows", self.rows.map(|rows| rows.to_string())),
            ("Their hash", self.data_hash.clone()),
            ("Fitted by", self.version.as_ref().map(|version| format!("fitwright {version}"))),
        ];
        let notes = self.notes.iter().map(|note| ("Note", Some(note.clone())));
        for (title, fact) in facts.into_iter().chain(notes) {
            fact.iter().try_for_each(|fact| writeln!(f, "{title}: {}", printable(fact)))?;
        }
        if self.version.is_none() {
            writeln!(f, "This model has no record of how it was made.")?;
        }
        let mut table = TextTable::new(["column", "kind", "levels"]);
        for ColumnInfo { name, kind, levels } in self.columns.iter().take(SHOWN_COLUMNS) {
            table.push([name.clone(), format!("{kind:?}").to_lowercase(), first_few(levels)]);
        }
        write!(f, "\n{table}")?;
        match self.columns.len().saturating_sub(SHOWN_COLUMNS) {
            0 => Ok(()),
            more => write!(f, "\nand {more} more columns"),
        }
    }
}
