//! How far new rows are from those that a model was fitted on.

use fitwright_core::{Features, Levels, Result, Schema, Summary};
use rayon::prelude::*;

use crate::{Table, summary};

/// How far one column has moved since training.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Drift {
    /// The column's name.
    pub column: String,
    /// 0 for no change, and more for more. It is the change in the share of missing cells, plus:
    ///
    /// - for values, the mean distance between the old and the new sorted values (Wasserstein's,
    ///   by tenths), in units of the geometric mean of their standard deviations;
    /// - for a category, the share of rows that would have to change level (the total variation
    ///   distance), with all but the commonest levels taken together.
    pub distance: f64,
    /// The column in training.
    pub before: Summary,
    /// The column in the new rows.
    pub now: Summary,
    /// The rows whose level training did not have.
    pub unseen: usize,
}

impl Table {
    /// The drift of each of a model's columns, the largest first. A model with no
    /// [record of its table](Schema::input) has none.
    ///
    /// # Errors
    /// As [`align`](Self::align), except that a column may be empty or recoded.
    pub fn drift(&self, schema: &Schema) -> Result<Vec<Drift>> {
        Drift::of(schema, &self.allow_changed(self.names())?.align(schema)?.0)
    }
}

impl Drift {
    /// [`Table::drift`] for features that are [aligned](Table::align) to the schema.
    pub fn of(schema: &Schema, x: &Features<'_>) -> Result<Vec<Self>> {
        let drift = |column| -> Option<Result<Self>> {
            let before = &schema.input(column)?.summary;
            Some(
                x.column(column)
                    .map(|cells| Self::of_column(schema, x.schema(), column, before, &cells)),
            )
        };
        let mut all: Vec<Self> =
            (0..schema.n_columns()).into_par_iter().filter_map(drift).collect::<Result<_>>()?;
        all.sort_by(|a, b| b.distance.total_cmp(&a.distance));
        Ok(all)
    }

    fn of_column(
        schema: &Schema,
        given: &Schema,
        column: usize,
        before: &Summary,
        cells: &[f64],
    ) -> Self {
        let (now, moved, unseen) = match (schema.levels(column), given.levels(column)) {
            (Some(Levels::Text(known)), Some(all)) => {
                let mut counts = vec![0; all.len().max(known.len())];
                cells
                    .iter()
                    .filter(|code| !code.is_nan())
                    .for_each(|&code| counts[code as usize] += 1);
                let now = summary::of_levels(&counts, cells.len());
                // Free text has no levels to compare.
                let is_compared =
                    !known.is_empty() && schema.kind(column) != fitwright_core::FeatureKind::Text;
                let unseen = if is_compared { counts[known.len()..].iter().sum() } else { 0 };
                (
                    now,
                    if is_compared { between_levels(before, &counts, unseen) } else { 0.0 },
                    unseen,
                )
            }
            (_, levels) => {
                let now = match levels {
                    Some(Levels::Numbers(numbers)) => {
                        let number =
                            |&code: &f64| if code.is_nan() { code } else { numbers[code as usize] };
                        summary::of_values(&Vec::from_iter(cells.iter().map(number)))
                    }
                    _ => summary::of_values(cells),
                };
                let moved = between_values(before, &now);
                (now, moved, 0)
            }
        };
        let gaps = share(now.missing, now.rows) - share(before.missing, before.rows);
        let distance = if cells.is_empty() { 0.0 } else { (moved + gaps.abs()).min(f64::MAX) };
        Self {
            column: schema.name(column).into_owned(),
            distance,
            before: before.clone(),
            now,
            unseen,
        }
    }
}

fn share(rows: usize, of: usize) -> f64 {
    rows as f64 / of.max(1) as f64
}

fn between_values(before: &Summary, now: &Summary) -> f64 {
    let gap: f64 =
        before.tenth_means().zip(now.tenth_means()).map(|(a, b)| (a - b).abs() / 10.0).sum();
    // The geometric mean makes a change of unit look as large in one direction as in the other.
    let spreads = [before.sd.sqrt() * now.sd.sqrt(), before.sd, now.sd, gap];
    spreads.into_iter().find(|&spread| spread > 0.0).map_or(0.0, |spread| gap / spread)
}

fn between_levels(before: &Summary, counts: &[usize], unseen: usize) -> f64 {
    let (n_before, n_now) = (before.rows.saturating_sub(before.missing), counts.iter().sum());
    if n_before == 0 || n_now == 0 {
        return 0.0;
    }
    let change = |&(level, rows): &(u32, usize)| {
        share(counts.get(level as usize).copied().unwrap_or(0), n_now) - share(rows, n_before)
    };
    // Levels that came once in training stand for those that were bound to be new.
    let novel = (share(unseen, n_now) - share(before.singletons, n_before)).max(0.0);
    let changes = before.commonest.iter().map(change).chain([novel]);
    // The other levels together make up for the net change.
    let (net, gross) =
        changes.fold((0.0, 0.0), |(net, gross), change| (net + change, gross + change.abs()));
    (gross + f64::abs(net)) / 2.0
}
