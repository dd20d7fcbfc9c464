//! One-hot encoding.

use std::collections::HashMap;

use fitwright_core::view::OneHotColumn;
use fitwright_core::{ColumnRef, Learns, Needs, Result, Schema, bail, check_memory, ensure};
use rayon::prelude::*;

use super::{OneHotModel, columns_per_task, level_weights};
use crate::steps::training::TrainingRows;
use crate::steps::{names, step};

/// Dense output beyond this many elements is large.
const LARGE: usize = 1 << 23;

/// Replaces each category column by a 0/1 column `name=level` for each level that has training
/// rows, and `name=(missing)` if some are missing.
///
/// A level with no training rows is unseen. It counts as rare if any levels were, and is
/// otherwise 0 in every column. Declare numeric codes to be categories with
/// [`Dataset::with_categories`](fitwright_core::Dataset::with_categories).
#[derive(Debug, Clone, Default, PartialEq)]
pub struct OneHot {
    drop_first: bool,
    min_count: usize,
    max_levels: Option<usize>,
    references: Vec<(ColumnRef, String)>,
    refuse_unseen: bool,
    unseen_as_commonest: bool,
    sparse: Option<bool>,
    max_dense_levels: Option<usize>,
}

fitwright_core::settings! {
    impl OneHot as "one-hot", "Replaces each category by a 0/1 column for each level" {
        /// Whether the first level gets no column, and so is the one that coefficients compare with.
        /// An unseen level that cannot count as rare is then an error, as it would pass for that one.
        drop_first: bool => drop_first;
        /// For each of some categories, the level that gets no column.
        reference => references;
        /// Whether an unseen level that cannot count as rare is encoded as the commonest level. It
        /// is then no error beside a reference level. The default is that it is not.
        unseen_as_commonest: bool => unseen_as_commonest;
        /// Levels with fewer rows than this, or less weight, share one column `name=(rare)`.
        min_count: usize => min_count;
        /// Only this many of the commonest levels of a category stay apart; the others are rare.
        max_levels: usize => max_levels;
        /// Whether an unseen level is an error that names it. The default is that it is not.
        refuse_unseen: bool => refuse_unseen;
        /// Whether the encoded matrix is sparse. By default it is if the training rows would make over
        /// eight million elements, of which at least three quarters are zeros.
        sparse: bool => sparse;
        /// The matrix is also sparse, however few its rows, if there are more 0/1 columns than this
        /// and than the input has columns. `sparse` overrides it.
        max_dense_levels: usize => max_dense_levels;
    }
}

impl OneHot {
    /// The encoder that keeps every level.
    pub fn new() -> Self {
        Self::default()
    }

    /// The encoder for a linear model, which works on sparse rows. Beyond 100 levels in all, a row
    /// holds one entry for each category, and no zeros.
    pub fn for_linear_model() -> Self {
        Self::new().max_dense_levels(100)
    }

    /// Gives this level of a category no column, so that coefficients compare with it, as
    /// [`drop_first`](Self::drop_first) does with the first. Call it once for each category.
    #[must_use]
    pub fn reference(mut self, column: impl Into<ColumnRef>, level: impl Into<String>) -> Self {
        self.references.push((column.into(), level.into()));
        self
    }

    fn learn(&self, rows: &TrainingRows<'_>) -> Result<OneHotModel> {
        let x = rows.x;
        ensure!(
            self.max_levels != Some(0),
            Setting("max_levels"),
            "max_levels must be at least 1, but is 0"
        );
        let schema = x.schema().clone();
        let references = self.reference_codes(&schema)?;
        if schema.categories().len() == 0 {
            return Ok(OneHotModel::new(schema.clone(), schema, Vec::new(), false));
        }
        let plan = |(column, totals): (usize, Vec<f64>)| {
            let levels = schema.levels(column).map(|levels| levels.names()).unwrap_or_default();
            self.plan(&schema.name(column), &levels, &totals, references.get(&column).copied())
        };
        let totals = level_weights(rows)?.into_par_iter();
        let plans: Vec<_> = totals.with_min_len(columns_per_task(x)).map(plan).collect();
        let mut plans = plans.into_iter();
        let (mut names, mut columns) = (Vec::new(), Vec::new());
        for (column, name) in names::all(&schema).enumerate() {
            let first = names.len();
            columns.push(match schema.levels(column).and_then(|_| plans.next()) {
                Some(Plan { names: added, mut ones, refused }) => {
                    names.extend(added);
                    ones.iter_mut().flatten().for_each(|place| *place += first);
                    OneHotColumn::Encoded { ones, refused }
                }
                None => {
                    names.push(name);
                    OneHotColumn::Kept(first)
                }
            });
        }
        let is_large = rows.n_rows.saturating_mul(names.len()) > LARGE;
        let n_indicators = names.len() - (x.n_columns() - schema.categories().len());
        let has_many_levels =
            self.max_dense_levels.is_some_and(|most| n_indicators > most.max(x.n_columns()));
        let sparse =
            self.sparse.unwrap_or(has_many_levels || is_large && names.len() >= 4 * x.n_columns());
        if !sparse && is_large {
            check_memory::<f32>("a dense one-hot encoding", &[x.n_rows(), names.len()])?;
        }
        Ok(OneHotModel::new(schema, names::distinct(names)?, columns, sparse))
    }

    /// The code of the reference level of each column that was given one.
    fn reference_codes(&self, schema: &Schema) -> Result<HashMap<usize, usize>> {
        let code = |(column, level): &(ColumnRef, String)| {
            let column = schema.position(column.clone())?;
            let name = schema.describe(column);
            let Some(levels) = schema.levels(column) else {
                bail!(
                    Column(schema.name(column)),
                    "{name} has a reference level, but is not a category"
                );
            };
            match levels.names().iter().position(|known| known == level) {
                Some(code) => Ok((column, code)),
                None => {
                    bail!(Setting("reference"), "{name} has no level `{level}` to be the reference")
                }
            }
        };
        self.references.iter().map(code).collect()
    }

    /// Which levels are rare depends on the rows. A level without rows only gives a column of zeros.
    fn what_it_learns(&self) -> Learns {
        match self.min_count > 1 || self.max_levels.is_some() {
            true => Learns::Features,
            false => Learns::Nothing,
        }
    }

    /// Gives each entry of one category its place.
    fn plan(
        &self,
        name: &str,
        levels: &[String],
        totals: &[f64],
        reference: Option<usize>,
    ) -> Plan {
        let seen: Vec<usize> = (0..totals.len()).filter(|&at| totals[at] > 0.0).collect();
        let mut common = seen.clone();
        common.retain(|&at| totals[at] >= self.min_count as f64);
        if let Some(most) = self.max_levels {
            common.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
            common.truncate(most);
            common.sort_unstable();
        }

        // A reference that has no rows here, as in a fold, gives way to the first level.
        let has_reference = self.drop_first || reference.is_some();
        let dropped = common.iter().position(|&at| Some(at) == reference).unwrap_or(0);
        let (mut names, mut position) = (Vec::new(), 0..);
        let mut add = |level: &str| {
            if position.next() == Some(dropped) && has_reference {
                return None;
            }
            names.push([name, "=", level].concat());
            Some(names.len() - 1)
        };
        let places: Vec<_> =
            common.iter().map(|&at| add(levels.get(at).map_or("(missing)", |l| l))).collect();
        let rare = (common.len() < seen.len()).then(|| add("(rare)"));
        let commonest =
            common.iter().zip(&places).rev().max_by(|a, b| totals[*a.0].total_cmp(&totals[*b.0]));
        let unseen =
            rare.or(commonest.filter(|_| self.unseen_as_commonest).map(|(_, &place)| place));
        let refuses = self.refuse_unseen || (has_reference && unseen.is_none() && !seen.is_empty());
        let mut ones = vec![unseen.flatten(); levels.len() + 2];
        let mut refused = vec![refuses; levels.len() + 2];
        common.into_iter().zip(places).for_each(|(at, place)| ones[at] = place);
        seen.into_iter().for_each(|at| refused[at] = false);
        Plan { names, ones, refused }
    }
}

/// The columns that one category makes, and its [`OneHotColumn::Encoded`] counted from the first.
struct Plan {
    names: Vec<String>,
    ones: Vec<Option<usize>>,
    refused: Vec<bool>,
}

step!(OneHot => OneHotModel, |_, next| Needs { encoding: false, ..next }, OneHot::what_it_learns);
