//! Choosing the feature columns.

use fitwright_core::{Result, bail, ensure};
use fitwright_table::{Column, ColumnKind, Table};

use super::Experiment;

impl<T> Experiment<'_, T> {
    /// The names of the features in `table`, with a note for each column that is left out unasked.
    pub(super) fn feature_names(
        &self,
        table: &Table,
        notes: &mut Vec<String>,
    ) -> Result<Vec<String>> {
        let roles = self.roles()?;
        let dropped = self.dropped.iter().map(|name| table.column(name).map(Column::name));
        let dropped = dropped.collect::<Result<Vec<_>>>()?;
        let role_of =
            |name: &str| roles.iter().find(|(_, taken)| *taken == name).map(|(role, _)| role);

        let (mut names, mut left_out) = (Vec::new(), Vec::new());
        for name in self.features.iter().flatten() {
            let name = table.column(name)?.name();
            match role_of(name) {
                _ if dropped.contains(&name) => {}
                Some(role) => {
                    bail!(Column, "column `{name}` cannot be both a feature and the {role}")
                }
                None => names.push(name.to_owned()),
            }
        }
        for column in table.columns().iter().filter(|_| self.features.is_none()) {
            let name = column.name().to_owned();
            match why_useless(column) {
                _ if role_of(&name).is_some() || dropped.contains(&&*name) => {}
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

    /// Each role that a column has been given, and that column, which must exist.
    fn roles(&self) -> Result<Vec<(&'static str, &str)>> {
        let others = [
            ("split", &self.split_column),
            ("folds", &self.fold_column),
            ("weights", &self.weights),
            ("groups", &self.groups),
        ];
        let mut roles = vec![("target", self.table.column(&self.target)?.name())];
        for (role, name) in
            others.into_iter().filter_map(|(role, name)| Some((role, name.as_ref()?)))
        {
            let name = self.table.column(name)?.name();
            ensure!(
                name != roles[0].1,
                Column,
                "column `{name}` cannot be both the target and the {role}"
            );
            roles.push((role, name));
        }
        Ok(roles)
    }
}

/// Why a column can say nothing about new rows, if that is plain from the column alone.
fn why_useless(column: &Column) -> Option<&'static str> {
    // In fewer rows than this, all values differing is no sign of anything.
    const ENOUGH: usize = 10;
    let present = column.n_rows() - column.n_missing();
    let is_text = column.kind() == ColumnKind::Text;
    let distinct_share = || column.n_distinct() as f64 / present as f64;
    if present == 0 {
        Some("it is empty")
    } else if is_text && column.n_rows() >= ENOUGH && distinct_share() >= 0.95 {
        Some("nearly every value differs, as in an identifier")
    } else if names_an_identifier(column.name())
        && (is_text || column.is_whole())
        && distinct_share() > 0.5
    {
        // A counter with another name may be a year or a dose, so numbers need the name too.
        Some("its name and values are those of an identifier")
    } else {
        None
    }
}

fn names_an_identifier(name: &str) -> bool {
    const WHOLE: [&str; 8] = ["", "#", "index", "idx", "row", "rownames", "rownumber", "unnamed0"];
    let lower = name.to_lowercase();
    let bare: String = lower.chars().filter(|&c| c.is_alphanumeric() || c == '#').collect();
    let is_camel_id = name
        .strip_suffix("Id")
        .or(name.strip_suffix("ID"))
        .is_some_and(|stem| stem.ends_with(char::is_lowercase));
    WHOLE.contains(&bare.as_str())
        || is_camel_id
        || lower.split(|c: char| !c.is_alphanumeric()).any(|word| word == "id" || word == "uuid")
}
