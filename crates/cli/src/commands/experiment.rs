//! From the arguments to an `Experiment`.

use fitwright::core::bail;
use fitwright::experiment::TableTask;
use fitwright::prelude::*;

use crate::args::{ExperimentArgs, TaskName};
use crate::{models, terminal};

impl ExperimentArgs {
    pub(super) fn experiment<'a, T: TableTask>(&self, table: &'a Table) -> Experiment<'a, T> {
        let mut experiment = Experiment::new(table, &self.target)
            .drop(column_list(&self.drop, table))
            .missing_markers(&self.input.missing)
            .split_copies(self.split_copies)
            .scale(!self.no_scale)
            .seed(self.seed);
        if !self.features.is_empty() {
            experiment = experiment.features(column_list(&self.features, table));
        }
        experiment = self.test_size.into_iter().fold(experiment, Experiment::test_size);
        macro_rules! given {
            ($($column:ident),*) => {$(
                experiment = self.$column.as_deref().into_iter().fold(experiment, Experiment::$column);
            )*};
        }
        given!(split_column, fold_column, weights, groups, time, positive);
        experiment
    }

    /// The task that was asked for, that the models allow, or that the target suggests. Where it
    /// is a guess, the user is told so.
    pub(super) fn task(&self, table: &Table, specs: &[Spec]) -> Result<TaskName> {
        // Whole numbers with at most this many values are taken for codes, as digits would be.
        const FEW: usize = 10;
        if let Some(task) = self.task {
            return Ok(task);
        }
        let column = table.column(&self.target)?;
        column.check()?;
        let fixed =
            specs.iter().find_map(|spec| Some((spec.model_name(), models::only_task(spec)?)));
        let (n_values, n_rows) = (column.n_distinct(), column.n_rows() - column.n_missing());
        match (fixed, column.kind()) {
            (Some((model, TaskName::Regression)), ColumnKind::Text) => bail!(
                Setting,
                "{model} predicts numbers, but the target `{}` is text; try logistic, tree, forest, boost or knn",
                self.target
            ),
            (Some((_, task)), _) => Ok(task),
            (None, ColumnKind::Text | ColumnKind::Boolean) => Ok(TaskName::Classification),
            (None, ColumnKind::Number)
                if column.is_whole() && n_values <= FEW && 2 * n_values <= n_rows =>
            {
                terminal::tell(&format!(
                    "note: chose classification, as the target has only {n_values} whole values; \
                     if they are amounts, add --task regression"
                ));
                Ok(TaskName::Classification)
            }
            (None, _) => Ok(TaskName::Regression),
        }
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
