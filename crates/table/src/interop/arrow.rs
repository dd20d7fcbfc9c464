//! Arrow record batches.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, RecordBatch};
use arrow_schema::{DataType, TimeUnit};
use fitwright_core::{Result, ensure};
use rayon::prelude::*;

use super::typed::{Cells, DAY};
use crate::Table;

impl Table {
    /// The rows of these Arrow record batches, which must have the same columns.
    ///
    /// Nulls are missing. A column of a type that is no number, text, boolean or date, such as a
    /// list, is [unclear](crate::ColumnKind::Unclear).
    pub fn from_arrow(batches: &[RecordBatch]) -> Result<Self> {
        let Some(schema) = batches.first().map(RecordBatch::schema) else {
            return Ok(Self::default());
        };
        let differs = batches.iter().any(|batch| batch.schema().fields() != schema.fields());
        ensure!(!differs, Column, "the record batches do not all have the same columns");
        let column = |(at, field): (usize, &arrow_schema::FieldRef)| {
            let parts = batches.iter().map(|batch| cells(batch.column(at)));
            Cells::join(field.name(), parts)
        };
        Self::new(schema.fields()[..].par_iter().enumerate().map(column).collect::<Vec<_>>())
    }
}

fn cells(array: &dyn Array) -> Cells<'_> {
    fn each<T: ArrowPrimitiveType, U>(
        array: &dyn Array,
        convert: impl Fn(T::Native) -> U,
    ) -> Vec<Option<U>> {
        array.as_primitive::<T>().iter().map(|cell| cell.map(&convert)).collect()
    }
    let decimal = |scale: &i8| 10f64.powi((*scale).into());
    match array.data_type() {
        DataType::Null => Cells::Numbers(vec![None; array.len()]),
        DataType::Boolean => Cells::Booleans(array.as_boolean().iter().collect()),
        DataType::Int8 => Cells::Numbers(each::<Int8Type, _>(array, f64::from)),
        DataType::Int16 => Cells::Numbers(each::<Int16Type, _>(array, f64::from)),
        DataType::Int32 => Cells::Numbers(each::<Int32Type, _>(array, f64::from)),
        DataType::Int64 => Cells::Integers(each::<Int64Type, _>(array, i128::from)),
        DataType::UInt8 => Cells::Numbers(each::<UInt8Type, _>(array, f64::from)),
        DataType::UInt16 => Cells::Numbers(each::<UInt16Type, _>(array, f64::from)),
        DataType::UInt32 => Cells::Numbers(each::<UInt32Type, _>(array, f64::from)),
        DataType::UInt64 => Cells::Integers(each::<UInt64Type, _>(array, i128::from)),
        DataType::Float16 => Cells::Numbers(each::<Float16Type, _>(array, f64::from)),
        DataType::Float32 => Cells::Numbers(each::<Float32Type, _>(array, f64::from)),
        DataType::Float64 => Cells::Numbers(each::<Float64Type, _>(array, f64::from)),
        DataType::Decimal32(_, s) => {
            Cells::Numbers(each::<Decimal32Type, _>(array, |v| f64::from(v) / decimal(s)))
        }
        DataType::Decimal64(_, s) => {
            Cells::Numbers(each::<Decimal64Type, _>(array, |v| v as f64 / decimal(s)))
        }
        DataType::Decimal128(_, s) => {
            Cells::Numbers(each::<Decimal128Type, _>(array, |v| v as f64 / decimal(s)))
        }
        DataType::Date32 => {
            Cells::Times(each::<Date32Type, _>(array, |days| i64::from(days) * DAY), 1)
        }
        DataType::Date64 => Cells::Times(each::<Date64Type, _>(array, i64::from), 1000),
        DataType::Timestamp(unit, _) => match unit {
            TimeUnit::Second => Cells::Times(each::<TimestampSecondType, _>(array, i64::from), 1),
            TimeUnit::Millisecond => {
                Cells::Times(each::<TimestampMillisecondType, _>(array, i64::from), 1000)
            }
            TimeUnit::Microsecond => {
                Cells::Times(each::<TimestampMicrosecondType, _>(array, i64::from), 1_000_000)
            }
            TimeUnit::Nanosecond => {
                Cells::Times(each::<TimestampNanosecondType, _>(array, i64::from), 1_000_000_000)
            }
        },
        DataType::Utf8 => Cells::Text(array.as_string::<i32>().iter().collect()),
        DataType::LargeUtf8 => Cells::Text(array.as_string::<i64>().iter().collect()),
        DataType::Utf8View => Cells::Text(array.as_string_view().iter().collect()),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let values = dictionary.values();
            // Arrow cannot list the keys of a dictionary with no values, all of which are null.
            let keys =
                if values.is_empty() { vec![0; array.len()] } else { dictionary.normalized_keys() };
            let keys =
                keys.into_iter().enumerate().map(|(row, key)| array.is_valid(row).then_some(key));
            cells(values).take(keys)
        }
        other => Cells::Unsupported(other.to_string(), array.len()),
    }
}
