//! Polars data frames.

use fitwright_core::{Error, ErrorKind, Result};
use polars_core::prelude::{DataFrame, DataType, PolarsResult, Series, TimeUnit};

use super::typed::{Cells, DAY};
use crate::{Column, Table};

impl Table {
    /// A copy of a Polars data frame.
    ///
    /// Nulls are missing, and categoricals and enums are text. A column of a type that is no
    /// number, text, boolean or date, such as a list, is [unclear](crate::ColumnKind::Unclear).
    pub fn from_polars(frame: &DataFrame) -> Result<Self> {
        let columns = frame.columns().iter().map(|from| column(from.as_materialized_series()));
        let columns: PolarsResult<Vec<Column>> = columns.collect();
        Self::new(columns.map_err(|error| Error::wrap(ErrorKind::Data, error))?)
    }
}

fn column(series: &Series) -> PolarsResult<Column> {
    let times = |scale: i64, ticks: i64| -> PolarsResult<Cells<'_>> {
        let counts = series.to_physical_repr().cast(&DataType::Int64)?;
        Ok(Cells::Times(counts.i64()?.iter().map(|count| Some(count? * scale)).collect(), ticks))
    };
    let text;
    let cells = match series.dtype() {
        DataType::Boolean => Cells::Booleans(series.bool()?.iter().collect()),
        DataType::Int64 => {
            Cells::Integers(series.i64()?.iter().map(|c| c.map(i128::from)).collect())
        }
        DataType::UInt64 => {
            Cells::Integers(series.u64()?.iter().map(|c| c.map(i128::from)).collect())
        }
        DataType::Date => times(DAY, 1)?,
        DataType::Datetime(TimeUnit::Milliseconds, _) => times(1, 1000)?,
        DataType::Datetime(TimeUnit::Microseconds, _) => times(1, 1_000_000)?,
        DataType::Datetime(TimeUnit::Nanoseconds, _) => times(1, 1_000_000_000)?,
        DataType::String | DataType::Categorical(..) | DataType::Enum(..) => {
            text = series.cast(&DataType::String)?;
            Cells::Text(text.str()?.iter().collect())
        }
        kind if kind.is_numeric() || kind.is_null() => {
            Cells::Numbers(series.cast(&DataType::Float64)?.f64()?.iter().collect())
        }
        other => Cells::Unsupported(other.to_string(), series.len()),
    };
    Ok(Cells::join(series.name(), [cells]))
}
