//! Polars data frames.

use fitwright_cells::Cell;
use fitwright_core::FeatureKind::{self, Boolean, Date, Number, Time};
use fitwright_core::{Error, ErrorKind, Result};
use polars_core::prelude::{DataFrame, DataType, PolarsResult, Series, TimeUnit};

use super::draft::Draft;
use super::sheet::Sheet;
use crate::origin::Provenance;
use crate::{ReadOptions, Table};

impl Table {
    /// A copy of a Polars data frame.
    ///
    /// Nulls are missing, and categoricals and enums are text. A column of a type that is no
    /// number, text, boolean, date or time, such as a list, is [unclear](crate::ColumnKind::Unclear).
    pub fn from_polars(frame: &DataFrame) -> Result<Self> {
        let mut sheet = Sheet::default();
        for column in frame.columns() {
            let series = column.as_materialized_series();
            let at = sheet.add(series.name());
            sheet.n_rows = series.len();
            fill(&mut sheet.drafts[at], series)
                .map_err(|error| Error::wrap(ErrorKind::Data, error))?;
        }
        sheet.whole(&ReadOptions::new(), Provenance::Rows(0))
    }
}

fn fill(draft: &mut Draft, series: &Series) -> PolarsResult<()> {
    let per_second = |unit: &TimeUnit| match unit {
        TimeUnit::Milliseconds => 1000,
        TimeUnit::Microseconds => 1_000_000,
        TimeUnit::Nanoseconds => 1_000_000_000,
    };
    match series.dtype() {
        DataType::Boolean => {
            push(draft, series.bool()?.iter(), |truth| Cell::Value(Boolean, truth.into()))
        }
        DataType::Int64 => push(draft, series.i64()?.iter(), |value| Cell::Integer(value.into())),
        DataType::UInt64 => push(draft, series.u64()?.iter(), |value| Cell::Integer(value.into())),
        DataType::Float32 => push(draft, series.f32()?.iter(), Cell::Single),
        DataType::Date => ticks(draft, series, Date, 86_400, 1)?,
        DataType::Datetime(unit, _) => ticks(draft, series, Date, 1, per_second(unit))?,
        DataType::Duration(unit) => ticks(draft, series, Time, 1, per_second(unit))?,
        DataType::Time => ticks(draft, series, Time, 1, 1_000_000_000)?,
        kind @ (DataType::String | DataType::Categorical(..) | DataType::Enum(..)) => {
            draft.is_category = !matches!(kind, DataType::String);
            let text = series.cast(&DataType::String)?;
            push(draft, text.str()?.iter(), Cell::Text);
        }
        kind if kind.is_numeric() || kind.is_null() => {
            let numbers = series.cast(&DataType::Float64)?;
            push(draft, numbers.f64()?.iter(), |value| Cell::Value(Number, value));
        }
        other => draft.push_unsupported(other, series.len()),
    }
    Ok(())
}

fn push<'a, T>(
    draft: &mut Draft,
    cells: impl Iterator<Item = Option<T>>,
    cell: impl Fn(T) -> Cell<'a>,
) {
    cells.for_each(|value| draft.push(value.map_or(Cell::Missing, &cell)));
}

/// Adds dates or times, each of whose counts is `scale` ticks.
fn ticks(
    draft: &mut Draft,
    series: &Series,
    kind: FeatureKind,
    scale: i64,
    per_second: i64,
) -> PolarsResult<()> {
    let counts = series.to_physical_repr().cast(&DataType::Int64)?;
    for count in counts.i64()?.iter() {
        match count {
            Some(count) => draft.push_ticks(kind, count * scale, per_second),
            None => draft.push(Cell::Missing),
        }
    }
    Ok(())
}
