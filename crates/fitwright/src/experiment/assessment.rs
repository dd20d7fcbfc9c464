//! A saved model judged on new rows.

use std::fmt;

use fitwright_core::spec::Construct;
use fitwright_core::text::{TextTable, brief, printable};
use fitwright_core::{
    AnyEstimator, AnyModel, Dataset, ErrorKind, FeatureKind, Features, Fit, Levels, Predict,
    Record, Result, Schema, Summary, ensure,
};
use fitwright_table::{Column, Drift, Table, spell};
use serde::{Serialize, Serializer};

use super::{ExperimentOptions, Scorecard, TableTask};

/// How a model does on new rows, and how far they are from its training rows. It prints as
/// `fitwright score` does, and serialises as that command's JSON.
///
/// ```
/// use fitwright::experiment::Assessment;
/// use fitwright::prelude::*;
///
/// let table = Table::read_csv("../datasets/data/penguins.csv")?;
/// let run = Experiment::classification(&table, "sex").fit(Logistic::new())?;
///
/// let grams = table.column("body_mass_g")?.numbers()?.into_owned();
/// let kilograms = Column::from_numbers("body_mass_g", grams.iter().map(|mass| mass / 1000.0));
/// let assessment = Assessment::of(run.model(), &table.with_column(kilograms)?, None)?;
/// assert_eq!(assessment.drift[0].column, "body_mass_g");
/// assert!(assessment.score("accuracy").unwrap() < 0.7);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Assessment {
    /// The number of rows in the table.
    pub rows: usize,
    /// The metrics that the model's own run reported, if the table has the target.
    #[serde(serialize_with = "scores_by_name")]
    pub scores: Vec<(String, f64)>,
    /// The drift of each of the model's columns, the largest first.
    #[serde(serialize_with = "distances_by_name")]
    pub drift: Vec<Drift>,
    /// What was left out or could not be done, a sentence each.
    pub notes: Vec<String>,
    #[serde(skip)]
    schema: Schema,
}

fn scores_by_name<S: Serializer>(
    scores: &[(String, f64)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(scores.iter().map(|(name, score)| (name, score)))
}

fn distances_by_name<S: Serializer>(drift: &[Drift], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(drift.iter().map(|drift| (&drift.column, drift.distance)))
}

impl Assessment {
    /// Judges the model on the table. The true values are in the column `target`, or else in the one
    /// that the model's [`Record`] names, if the table has it. Rows are weighted as the model's run
    /// weighted them. A column that is empty or recoded is no error here: it has a large drift.
    pub fn of<T: TableTask>(
        model: &AnyModel<T>,
        table: &Table,
        target: Option<&str>,
    ) -> Result<Self> {
        ensure!(table.n_rows() > 0, Shape, "the table has 0 rows");
        let (table, schema) = (table.allow_changed(table.names())?, model.schema().clone());
        let (x, record) = (table.align(&schema)?.0, model.find::<Record>());
        let drift = Drift::of(&schema, &x)?;
        let mut assessment =
            Self { rows: table.n_rows(), scores: Vec::new(), drift, notes: Vec::new(), schema };
        if assessment.drift.is_empty() {
            assessment
                .notes
                .push("No drift: the model has no summary of its training table.".into());
        }
        let name = target.or(record.and_then(|record| record.target.as_deref()));
        match name.map(|name| (name, truth(model, &table, name))) {
            None => assessment.notes.push("No scores: the model does not name its target.".into()),
            Some((name, Err(error))) if target.is_none() && error.kind() == ErrorKind::Column => {
                assessment.notes.push(format!("No scores: the table has no column `{name}`."));
            }
            Some((_, truth)) => assessment.add_scores(model, &table, truth?, &x)?,
        }
        Ok(assessment)
    }

    fn add_scores<T: TableTask>(
        &mut self,
        model: &AnyModel<T>,
        table: &Table,
        truth: Column,
        x: &Features<'_>,
    ) -> Result<()> {
        let (name, registry, record) =
            (truth.name().to_owned(), crate::registry(), model.find::<Record>());
        let rows: Vec<usize> = (0..table.n_rows()).filter(|&row| !truth.is_missing(row)).collect();
        if rows.len() < table.n_rows() {
            self.notes.push(format!(
                "{} of {} rows have a `{name}` to score.",
                rows.len(),
                table.n_rows()
            ));
        }
        if rows.is_empty() {
            return Ok(());
        }
        let options = record.and_then(|record| record.experiment.as_ref());
        let options = options
            .map(|spec| ExperimentOptions::from_spec(spec, &registry))
            .transpose()?
            .unwrap_or_default();
        // An estimator from another crate cannot be built here, and is scored by the usual metrics.
        let estimator =
            record.and_then(|record| registry.build::<AnyEstimator<T>>(record.spec.as_ref()?).ok());
        let card = Scorecard::new(
            model.task(),
            &options,
            estimator.and_then(|it| it.own_metric()),
            &registry,
        )?;
        let score = |data: Dataset<'_, T>| card.scores(model, &data);
        let scores = || {
            let targets = Table::new([truth])?.take_rows(&rows)?;
            let data = T::dataset(targets.clone(), &name)?
                .map_features(x.take_rows(&rows)?, |x| Ok(x.clone()))?;
            match options.weights.as_ref().map(|name| (name, table.column(name))) {
                None => score(data),
                Some((_, Ok(weights))) => {
                    let weights = weights.numbers()?;
                    score(data.with_weights(Vec::from_iter(rows.iter().map(|&row| weights[row])))?)
                }
                Some((name, Err(_))) => {
                    self.notes.push(format!(
                        "The scores are unweighted: the table has no column `{name}`."
                    ));
                    score(data)
                }
            }
        };
        self.scores =
            scores().map_err(|error| match error.row().and_then(|row| rows.get(row)) {
                Some(&row) => error.with_row_called(table.describe_row(row)),
                None => error,
            })?;
        Ok(())
    }

    /// One of the [`scores`](Self::scores).
    pub fn score(&self, metric: &str) -> Option<f64> {
        self.scores.iter().find(|(name, _)| name == metric).map(|(_, score)| *score)
    }

    /// A column before or now, in a few words.
    fn describe(&self, drift: &Drift, summary: &Summary, unseen: usize) -> String {
        let Ok(column) = self.schema.position(drift.column.as_str()) else { return String::new() };
        let (kind, mean) = (self.schema.kind(column), summary.tenth_means().sum::<f64>() / 10.0);
        let percent =
            |rows: usize| format!("{:.0}%", 100.0 * rows as f64 / summary.rows.max(1) as f64);
        let commonest = summary.commonest.first().and_then(|&(level, rows)| {
            match self.schema.levels(column)? {
                Levels::Text(names) => Some(format!(
                    "{} {}",
                    percent(rows),
                    names.get(level as usize)?.chars().take(24).collect::<String>()
                )),
                Levels::Numbers(_) => None,
            }
        });
        let usual = match (kind, summary.range) {
            (FeatureKind::Date, Some(ends)) => {
                Some(ends.map(|day| spell(kind, day.floor())).join(" to "))
            }
            (FeatureKind::Time, Some(_)) => {
                Some(format!("mean {}", spell(kind, (mean * 86_400.0).round() / 86_400.0)))
            }
            (_, Some(_)) => Some(format!("mean {}, sd {}", brief(mean), brief(summary.sd))),
            (_, None) => commonest,
        };
        let counted = [(unseen, "unseen"), (summary.missing, "missing")]
            .into_iter()
            .filter(|part| 200 * part.0 > summary.rows);
        Vec::from_iter(
            usual
                .into_iter()
                .chain(counted.map(|(rows, word)| format!("{} {word}", percent(rows)))),
        )
        .join(", ")
    }
}

/// The true values, read as the training targets were. A class takes the model's spelling.
fn truth<T: TableTask>(model: &AnyModel<T>, table: &Table, name: &str) -> Result<Column> {
    let (mut schema, classes) = (Schema::named([name])?, model.task().class_names());
    if !classes.is_empty() {
        schema = schema.with_levels(0, Levels::text(classes))?;
    }
    if let Some(input) = model.schema().target_input() {
        schema = schema.with_inputs([input.clone()])?;
    }
    let (x, _) = table.align(&schema)?;
    let values = x.column(0)?.into_iter();
    Ok(match x.schema().levels(0).map(Levels::names) {
        Some(names) => Column::from_optional_text(
            name,
            values.map(|code| (!code.is_nan()).then(|| &names[code as usize])),
        ),
        None => Column::from_numbers(name, values),
    })
}

/// How many times as large a column's values are, if its mean and its spread agree on a large factor.
fn change_of_unit(Drift { before, now, .. }: &Drift) -> Option<f64> {
    let (spread, mean) =
        (now.sd / before.sd, now.tenth_means().sum::<f64>() / before.tenth_means().sum::<f64>());
    (mean.is_finite() && mean.ln().abs() > 2.0_f64.ln() && (spread / mean).ln().abs() < 0.4)
        .then_some(mean)
}

impl fmt::Display for Assessment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 20;
        write!(f, "{} {}.", self.rows, if self.rows == 1 { "row" } else { "rows" })?;
        self.notes.iter().try_for_each(|note| write!(f, "\n{}", printable(note)))?;
        for drift in self.drift.iter().take(SHOWN).filter(|drift| drift.distance > 0.5) {
            if let Some(factor) = change_of_unit(drift) {
                let (name, way) =
                    (printable(&drift.column), if factor > 1.0 { "large" } else { "small" });
                write!(
                    f,
                    "\n`{name}` is {} times as {way} as in training. Has its unit changed?",
                    brief(factor.max(1.0 / factor))
                )?;
            }
        }
        if !self.scores.is_empty() {
            let mut table = TextTable::new(["metric", "score"]);
            self.scores.iter().for_each(|(name, score)| table.push([name.clone(), brief(*score)]));
            write!(f, "\n\n{table}")?;
        }
        if !self.drift.is_empty() {
            let mut table = TextTable::new(["column", "drift", "training", "now"]);
            for drift in self.drift.iter().take(SHOWN) {
                let (before, now) = (
                    self.describe(drift, &drift.before, 0),
                    self.describe(drift, &drift.now, drift.unseen),
                );
                table.push([drift.column.clone(), format!("{:.2}", drift.distance), before, now]);
            }
            write!(f, "\n\n{table}")?;
        }
        match self.drift.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, "\nand {more} more"),
        }
    }
}
