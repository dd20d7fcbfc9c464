//! Encoders: steps that turn every category column into numbers, and pass the others through.
//!
//! Each keeps a list with an entry for every fitted level, then one for a missing value, and then
//! one for any level that is new.

mod one_hot;
mod ordinal;
mod target;

use fitwright_core::view::LevelTable;
use fitwright_core::{Features, Result, Schema};
pub(crate) use fitwright_models::steps::entry;
pub use one_hot::OneHot;
pub use ordinal::Ordinal;
use rayon::prelude::*;
pub use target::TargetEncoder;

use super::names;
use super::training::TrainingRows;
use crate::fitted::matrix::weight;
use crate::{LevelTableModel, OneHotModel};

/// The fewest category columns that are worth handing to a thread.
fn columns_per_task(x: &Features<'_>) -> usize {
    (1_usize << 14).div_ceil(x.n_rows().max(1))
}

/// The result of `job(column, number of levels, entry of each row)` on each category column.
fn map_categories<R: Send>(
    x: &Features<'_>,
    job: impl Fn(usize, usize, &[u32]) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let categories: Vec<_> =
        x.schema().categories().map(|(at, levels)| (at, levels.len())).collect();
    let read = |(column, n_levels)| {
        let entries = x.column(column)?.into_iter().map(|code| entry(code, n_levels) as u32);
        job(column, n_levels, &entries.collect::<Vec<_>>())
    };
    categories
        .into_par_iter()
        .with_min_len(columns_per_task(x))
        .map(read)
        .collect::<Vec<_>>()
        .into_iter()
        .collect()
}

/// Each category column, with the weight of each of its levels and then of its missing values.
pub(crate) fn level_weights(rows: &TrainingRows<'_>) -> Result<Vec<(usize, Vec<f64>)>> {
    if rows.schema().categories().len() == 0 {
        return Ok(Vec::new());
    }
    let of_partition = |x: &Features<'_>, weights: Option<&[f64]>| {
        map_categories(x, |column, n_levels, entries| {
            let mut totals = vec![0.0; n_levels + 1];
            for (row, &at) in entries.iter().enumerate() {
                totals[at as usize] += weight(weights, row);
            }
            Ok((column, totals))
        })
    };
    rows.reduce(of_partition, |mut all, more| {
        for ((_, all), (_, more)) in all.iter_mut().zip(more) {
            all.iter_mut().zip(more).for_each(|(all, more)| *all += more);
        }
        all
    })
}

impl LevelTableModel {
    /// Tables of several columns need a suffix for the name of each.
    fn new(
        schema: &Schema,
        tables: Vec<LevelTable>,
        suffixes: &[String],
        refuse_unseen: bool,
    ) -> Result<Self> {
        let output = match tables.is_empty() {
            true => schema.clone(),
            false => names::distinct(names::all(schema).enumerate().flat_map(|(column, name)| {
                match schema.levels(column) {
                    Some(_) if suffixes.len() > 1 => {
                        suffixes.iter().map(|s| format!("{name}:{s}")).collect()
                    }
                    _ => vec![name],
                }
            }))?,
        };
        let is_exact = |&value: &f64| value.is_nan() || f64::from(value as f32) == value;
        let fits_single = tables.iter().flat_map(|table| &table.values).all(is_exact);
        Ok(Self { schema: schema.clone(), output, tables, refuse_unseen, fits_single })
    }

    /// The table of each category column, in order.
    fn tables(&self) -> &[LevelTable] {
        &self.tables
    }
}
