//! From the arguments to an experiment's options.

use fitwright::core::spec::{Construct, Value};
use fitwright::core::{bail, ensure};
use fitwright::experiment::ExperimentOptions;
use fitwright::prelude::*;

use crate::args::ExperimentArgs;
use crate::terminal;

impl ExperimentArgs {
    /// The options for fitting or comparing `specs`: those of any configuration file, and over them
    /// the arguments. Where the task is a guess, the user is told.
    pub(super) fn options(
        &self,
        configured: Option<Value>,
        table: &Table,
        specs: &[Spec],
    ) -> Result<ExperimentOptions> {
        let options = self.merged(configured, table)?;
        if let (_, Some(remark)) = options.find_task(table, specs, &fitwright::registry())? {
            terminal::tell(&format!("note: {remark}; if they are amounts, add --task regression"));
        }
        Ok(options)
    }

    /// The table, with only the columns that are used if the features are named.
    pub(super) fn table(&self, configured: Option<&Value>) -> Result<Table> {
        let used =
            |head: &Table| self.merged(configured.cloned(), head).ok()?.columns_used(head).ok()?;
        self.input.read_to_fit((!self.features.is_empty()).then_some(used))
    }

    fn merged(&self, configured: Option<Value>, table: &Table) -> Result<ExperimentOptions> {
        let mut configured = match configured {
            None => Vec::new(),
            Some(Value::Map(pairs)) => pairs,
            Some(_) => bail!(Setting("experiment"), "`experiment` must be a table of options"),
        };
        // Either way of choosing the test rows replaces the other.
        let is_split = self.test_size.is_some() || self.split_column.is_some();
        configured.retain(|(key, _)| {
            key != "name" && !(is_split && ["test_size", "split_column"].contains(&&**key))
        });
        let all = configured.into_iter().chain(self.given(table));
        let spec = all.fold(Spec::new("experiment"), |spec, (key, value)| spec.with(&key, value));
        ensure!(
            spec.get("target").or(spec.get("formula")).is_some(),
            Setting("target"),
            "name the column to predict with --target"
        );
        ExperimentOptions::from_spec(&spec, &fitwright::registry())
    }

    /// The options that were given, under the library's names for them.
    fn given(&self, table: &Table) -> Vec<(String, Value)> {
        fn one(value: &Option<impl Clone + Into<Value>>) -> Option<Value> {
            value.clone().map(Into::into)
        }
        fn list(items: Vec<impl Into<Value>>) -> Option<Value> {
            (!items.is_empty()).then(|| items.into())
        }
        let flag = |is_given: bool, value: bool| is_given.then(|| value.into());
        let costs = self.costs.iter().map(|(name, cost)| [name.as_str(), cost]);
        let all = [
            ("target", one(&self.target)),
            ("task", one(&self.task)),
            ("features", list(column_list(&self.features, table))),
            ("drop", list(column_list(&self.drop, table))),
            ("weights", one(&self.weights)),
            ("formula", one(&self.formula)),
            ("exposure", one(&self.exposure)),
            ("offset", one(&self.offset)),
            (
                "reference",
                list(self.reference.iter().flat_map(|pair| level_pairs(pair, table)).collect()),
            ),
            ("errors", one(&self.errors)),
            ("missing_markers", list(self.input.missing.clone())),
            ("scale", flag(self.no_scale, false)),
            ("derive", flag(self.no_derive, false)),
            ("test_size", one(&self.test_size)),
            ("split_column", one(&self.split_column)),
            ("fold_column", one(&self.fold_column)),
            ("groups", one(&self.groups)),
            ("time", one(&self.time)),
            ("split_copies", flag(self.split_copies, true)),
            ("seed", one(&self.seed)),
            ("metrics", list(self.metric.clone())),
            ("positive", one(&self.positive)),
            ("costs", list(costs.collect())),
            ("threshold", one(&self.threshold)),
            ("calibrate", flag(self.calibrate, true)),
            ("interval", one(&self.interval)),
            ("refit", flag(self.refit, true)),
            ("notes", list(self.note.clone())),
        ];
        all.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
    }
}

/// The names in lists separated by commas. A name that itself holds commas stays whole.
fn column_list(lists: &[String], table: &Table) -> Vec<String> {
    let (known, mut names) = (table.names(), Vec::new());
    for list in lists {
        let mut pieces = &list.split(',').collect::<Vec<_>>()[..];
        while !pieces.is_empty() {
            let name = |count: usize| pieces[..count].join(",").trim().to_owned();
            let count =
                (1..=pieces.len()).rfind(|&count| known.contains(&&*name(count))).unwrap_or(1);
            names.push(name(count));
            pieces = &pieces[count..];
        }
    }
    names
}

/// The pairs in `a=x,b=y`. A comma starts a new one only before a column's name and `=`.
fn level_pairs((column, levels): &(String, String), table: &Table) -> Vec<[String; 2]> {
    let (known, mut pieces) = (table.names(), levels.split(','));
    let mut pairs = vec![[column.clone(), pieces.next().unwrap_or_default().to_owned()]];
    for piece in pieces {
        match (piece.split_once('='), pairs.last_mut()) {
            (Some((name, level)), _) if known.contains(&name.trim()) => {
                pairs.push([name.trim(), level].map(str::to_owned))
            }
            (_, last) => last.into_iter().for_each(|[_, level]| *level += &format!(",{piece}")),
        }
    }
    pairs
}
