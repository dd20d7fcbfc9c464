//! Finding the column that puts the rows in order of time.

use fitwright_core::{Result, bail, ensure};
use fitwright_table::{Column, ColumnKind, Table};

use super::ExperimentOptions;
use super::identifiers::Name;
use super::split::Sides;

impl ExperimentOptions {
    /// The time column, if the user named one.
    pub(super) fn named_time(&self) -> Option<&String> {
        self.time.as_ref().filter(|name| *name != "none")
    }

    /// The column that splits should follow: the one named, or one that the rows are in order of.
    pub(super) fn time_column<'t>(
        &self,
        table: &'t Table,
        sides: Option<&Sides>,
    ) -> Result<Option<&'t Column>> {
        if let Some(name) = self.named_time() {
            ensure!(
                *name != self.target,
                Column(name),
                "column `{name}` cannot be both the target and the time"
            );
            return table.column(name).map(Some);
        }
        // Groups and given folds say how the user wants the rows divided. So do given sides,
        // unless they follow time themselves.
        if self.time.is_some() || self.groups.is_some() || self.fold_column.is_some() {
            return Ok(None);
        }
        let found = detect(table, self.has_no_role(table)?);
        let Some((column, (train, test))) = found.zip(sides) else { return Ok(found) };
        let times = times(column)?;
        let last = train.iter().map(|&row| times[row]).fold(f64::MIN, f64::max);
        Ok(test.iter().all(|&row| times[row] >= last).then_some(column))
    }
}

/// The column of dates that the rows follow, if there is one.
///
/// They may run from earliest to latest or the other way. They may also start again now and then,
/// as the series of several shops do when one is written after another.
fn detect(table: &Table, is_free: impl Fn(&str) -> bool) -> Option<&Column> {
    let dates = table.columns().iter().filter(|column| is_free(column.name()) && is_date(column));
    let ordered = dates.filter_map(|column| Some((disorder(&column.numbers().ok()?)?, column)));
    ordered.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, column)| column)
}

/// Whether it holds dates, or numbers such as 20230403 or Unix times under the name of a date.
pub(super) fn is_date(column: &Column) -> bool {
    let any_above = |least: f64| column.numbers().is_ok_and(|all| all.iter().any(|&v| v > least));
    match column.kind() {
        // A time of day is a date on day 0.
        ColumnKind::Date => any_above(1.0),
        ColumnKind::Number => {
            let name = Name::of(column);
            (name.has_any(&["date", "datetime", "timestamp"]) && any_above(1e4))
                || (name.has_any(&["time"]) && any_above(1e8))
        }
        _ => false,
    }
}

/// The share of the steps from row to row that go against the others, if the rows are in order.
fn disorder(times: &[f64]) -> Option<f64> {
    let known = || times.iter().filter(|time| time.is_finite());
    let steps = || known().zip(known().skip(1));
    let (up, down) =
        (steps().filter(|(a, b)| a < b).count(), steps().filter(|(a, b)| a > b).count());
    let (n_known, n_steps, against) = (known().count(), up + down, up.min(down));
    // In random order half of the steps go each way. Short series over the same few dates go back
    // often too, but always to where the first began.
    let restarts = steps().filter(|&(a, b)| a != b && *b == times[0]).count();
    let are_short_series = n_steps >= 100 && 3 * against <= n_steps && 10 * restarts >= 9 * against;
    let is_ordered = n_steps >= 4 && (10 * against <= n_steps || are_short_series);
    (is_ordered && n_known >= 10 && 10 * n_known >= 9 * times.len())
        .then(|| against as f64 / n_steps as f64)
}

/// The time of each row. A row that has none takes that of the row above, which is right for a
/// detected column; the rows that a named column leaves empty have been left out.
pub(super) fn times(column: &Column) -> Result<Vec<f64>> {
    let mut times = column.numbers().map_err(|error| error.within("time"))?.into_owned();
    let Some(mut last) = times.iter().copied().find(|time| time.is_finite()) else {
        bail!(Data, "the time column `{}` has no finite value", column.name());
    };
    for time in &mut times {
        last = if time.is_nan() { last } else { *time };
        *time = last;
    }
    Ok(times)
}
