//! Ordinal encoding.

use std::collections::{HashMap, HashSet};

use fitwright_core::{ColumnRef, Learns, Levels, Needs, Result, bail, ensure};
use ndarray::Array2;

use super::{LevelTable, LevelTableModel, level_weights};
use crate::steps::step;
use crate::steps::training::TrainingRows;

/// Replaces each level by its rank 0, 1, 2, ... among the levels of its category.
///
/// A missing value stays missing, and a level that the category did not list becomes missing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Ordinal {
    orders: Vec<(ColumnRef, Vec<String>)>,
    refuse_unseen: bool,
}

fitwright_core::settings! {
    impl Ordinal as "ordinal", "Replaces each level by its rank" {
        /// For each of some columns, its levels in the order of their ranks.
        order => orders;
        /// Whether a level that has no rank is an error that names it, instead of a missing value.
        refuse_unseen: bool => refuse_unseen;
    }
}

impl Ordinal {
    /// The encoder that ranks levels in the order in which the data lists them.
    pub fn new() -> Self {
        Self::default()
    }

    /// Ranks the levels of one column in this order, which must hold all that have training rows.
    #[must_use]
    pub fn order(
        mut self,
        column: impl Into<ColumnRef>,
        levels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.orders.push((column.into(), levels.into_iter().map(Into::into).collect()));
        self
    }

    fn learn(&self, rows: &TrainingRows<'_>) -> Result<LevelTableModel> {
        let mut schema = rows.schema().clone();
        let mut ranks: HashMap<usize, HashMap<&String, u32>> = HashMap::new();
        for (column, order) in &self.orders {
            let column = schema.position(column.clone())?;
            let name = schema.describe(column);
            let Some(levels) = schema.levels(column) else {
                bail!(Column(schema.name(column)), "{name} has an order, but is not a category");
            };
            let rank: HashMap<&String, u32> = order.iter().zip(0..).collect();
            ensure!(
                rank.len() == order.len(),
                Setting("order"),
                "the order of {name} repeats a level"
            );
            schema = schema.clone().with_levels(column, extended(levels, order))?;
            ranks.insert(column, rank);
        }
        let table = |(column, totals): (usize, Vec<f64>)| {
            let levels = schema.levels(column).map(|levels| levels.names()).unwrap_or_default();
            let mut values = Array2::from_elem((levels.len() + 2, 1), f64::NAN);
            for (at, level) in levels.iter().enumerate() {
                match ranks.get(&column).map_or(Some(at as u32), |rank| rank.get(level).copied()) {
                    Some(rank) => values[[at, 0]] = rank.into(),
                    None => ensure!(
                        totals[at] == 0.0,
                        Setting("order"),
                        "the order of {} lacks the level `{level}`",
                        schema.describe(column)
                    ),
                }
            }
            Ok(LevelTable { column, values })
        };
        let tables = level_weights(rows)?.into_iter().map(table).collect::<Result<_>>()?;
        LevelTableModel::new(&schema, tables, &[], self.refuse_unseen)
    }
}

/// `levels`, followed by those that only `order` has, so that new data can hold them.
fn extended(levels: &Levels, order: &[String]) -> Levels {
    let names = levels.names();
    let known: HashSet<&String> = names.iter().collect();
    let added = order.iter().filter(|level| !known.contains(level));
    match levels {
        Levels::Text(_) => Levels::text(names.iter().chain(added)),
        Levels::Numbers(numbers) => {
            let parse = |name: &String| name.parse::<f64>().ok().filter(|n| n.to_string() == *name);
            Levels::Numbers(numbers.iter().copied().chain(added.filter_map(parse)).collect())
        }
    }
}

step!(Ordinal => LevelTableModel, |_, next| Needs { encoding: false, ..next }, |_| Learns::Nothing);
