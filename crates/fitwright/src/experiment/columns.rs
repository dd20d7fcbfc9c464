//! Choosing the feature columns.

use fitwright_core::{Result, bail, ensure};
use fitwright_table::{Column, ColumnKind, Table};

use super::ExperimentOptions;
use super::identifiers::why_useless;

impl ExperimentOptions {
    /// The names of the features in `table`, with a note for each column that is left out unasked.
    pub(super) fn feature_names(
        &self,
        table: &Table,
        notes: &mut Vec<String>,
    ) -> Result<Vec<String>> {
        let roles = self.roles(table)?;
        let dropped = self.drop.iter().map(|name| table.column(name).map(Column::name));
        let dropped = dropped.collect::<Result<Vec<_>>>()?;
        let role_of =
            |name: &str| roles.iter().find(|(_, taken)| *taken == name).map(|(role, _)| role);

        let (mut names, mut left_out) = (Vec::new(), Vec::new());
        for name in self.features.iter().flatten() {
            let name = table.column(name)?.name();
            match role_of(name) {
                _ if dropped.contains(&name) => {}
                Some(role) => {
                    bail!(Column(name), "column `{name}` cannot be both a feature and the {role}")
                }
                None => names.push(name.to_owned()),
            }
        }
        for column in table.columns().iter().filter(|_| self.features.is_none()) {
            let name = column.name().to_owned();
            if role_of(&name).is_some() || dropped.contains(&&*name) {
                continue;
            }
            match why_useless(column, table) {
                Some(why) => left_out.push(format!("column `{name}`: {why}")),
                None => names.push(name),
            }
        }
        let reasons: String =
            left_out.iter().map(|column| format!("; left out {column}")).collect();
        ensure!(!names.is_empty(), Column, "there are no feature columns to learn from{reasons}");
        notes.extend(left_out.iter().map(|column| format!("Left out {column}.")));
        Ok(names)
    }

    /// Tells whether a column is free of any role, such as being the target or the weights.
    pub(super) fn has_no_role<'t>(
        &self,
        table: &'t Table,
    ) -> Result<impl Fn(&str) -> bool + use<'t>> {
        let roles = self.roles(table)?;
        Ok(move |name: &str| roles.iter().all(|&(_, taken)| taken != name))
    }

    /// The only columns that a fit would look at, judged from a table's first rows, if the features are
    /// named. Dates and subjects are among them, since they bear on the split.
    pub fn columns_used(&self, head: &Table) -> Result<Option<Vec<String>>> {
        let Some(features) = &self.features else { return Ok(None) };
        let named = features.iter().chain(&self.drop).chain(self.named_time());
        let named = named
            .map(|name| head.column(name).map(|column| column.name()))
            .collect::<Result<Vec<_>>>()?;
        let is_free = self.has_no_role(head)?;
        let used = head.columns().iter().filter(|column| {
            named.contains(&column.name())
                || !is_free(column.name())
                || column.kind() == ColumnKind::Date
                || super::time::is_date(column)
                || super::identifiers::names_a_subject(column)
        });
        Ok(Some(used.map(|column| column.name().to_owned()).collect()))
    }

    /// Each role that a column has been given, and that column, which must exist.
    fn roles<'t>(&self, table: &'t Table) -> Result<Vec<(&'static str, &'t str)>> {
        let others = [
            ("split", &self.split_column),
            ("folds", &self.fold_column),
            ("weights", &self.weights),
            ("groups", &self.groups),
            ("exposure", &self.exposure),
            ("offset", &self.offset),
        ];
        let mut roles = vec![("target", table.column(&self.target)?.name())];
        for (role, name) in
            others.into_iter().filter_map(|(role, name)| Some((role, name.as_ref()?)))
        {
            let name = table.column(name)?.name();
            ensure!(
                name != roles[0].1,
                Column(name),
                "column `{name}` cannot be both the target and the {role}"
            );
            roles.push((role, name));
        }
        Ok(roles)
    }
}
