//! Arrow record batches.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, RecordBatch};
use arrow_schema::{DataType, Field, TimeUnit};
use fitwright_cells::{Cell, parse_iso};
use fitwright_core::FeatureKind::{self, Boolean, Date, Number, Time};
use fitwright_core::{Result, check_memory, ensure};
use rayon::prelude::*;

use super::draft::Draft;
use super::sheet::Sheet;
use crate::origin::Provenance;
use crate::{ReadOptions, Table};

impl Table {
    /// The rows of these Arrow record batches, which must have the same columns.
    ///
    /// Nulls are missing, and dictionaries of text or numbers are categories. A column of a type that
    /// is no number, text, boolean, date or time, such as a list, is [unclear](crate::ColumnKind::Unclear).
    pub fn from_arrow(batches: &[RecordBatch]) -> Result<Self> {
        ReadOptions::new().read_arrow(batches)
    }
}

impl ReadOptions {
    /// [`Table::from_arrow`], with the options that concern cells.
    pub fn read_arrow(&self, batches: &[RecordBatch]) -> Result<Table> {
        self.check_typed("Arrow")?;
        let Some(schema) = batches.first().map(RecordBatch::schema) else {
            return Ok(Table::default());
        };
        let names: Vec<&str> = schema.fields().iter().map(|field| field.name().as_str()).collect();
        let differs = |batch: &RecordBatch| {
            !batch.schema().fields().iter().map(|field| field.name()).eq(&names)
        };
        ensure!(
            !batches.iter().any(differs),
            Column,
            "the record batches do not all have the same columns"
        );
        let (wanted, mut sheet) = (self.wanted(&names, None)?, Sheet::default());
        let positions: Vec<usize> = wanted.iter().map(|&at| sheet.add(names[at])).collect();
        sheet.n_rows = batches.iter().map(RecordBatch::num_rows).sum();
        check_memory::<f64>("a table", &[sheet.n_rows, wanted.len()])?;
        sheet.drafts.par_iter_mut().zip(wanted).for_each(|(draft, at)| {
            batches.iter().for_each(|batch| draft.extend(batch.column(at), schema.field(at)));
        });
        sheet.finish(&positions, self, Provenance::Rows(0), true)
    }
}

impl Draft {
    /// Adds an array's cells. The `field` says what they stand for, and may have another type.
    pub(super) fn extend(&mut self, array: &dyn Array, field: &Field) {
        self.is_category |= matches!(field.data_type(), DataType::Dictionary(..));
        match pusher(array, field) {
            Some((like, push)) => {
                self.make_room(like);
                (0..array.len()).for_each(|row| push(row, self));
            }
            None => self.push_unsupported(array.data_type(), array.len()),
        }
    }
}

/// A cell of an array's type, and what adds any one of its rows to a draft.
type Pusher<'a> = (Cell<'static>, Box<dyn Fn(usize, &mut Draft) + 'a>);

const TEXT: Cell<'static> = Cell::Text("");

fn pusher<'a>(array: &'a dyn Array, field: &Field) -> Option<Pusher<'a>> {
    let (whole, real) = (Cell::Integer(0), Cell::Value(Number, 0.0));
    if let (Some(months), DataType::Int64) = (months_in_period(field), array.data_type()) {
        return Some(each::<Int64Type>(array, Cell::Value(Date, 0.0), move |count, draft| {
            let month = count.saturating_mul(months);
            let day =
                format!("{:04}-{:02}-01", 1970 + month.div_euclid(12), month.rem_euclid(12) + 1);
            draft.push(match months {
                0 => Cell::Value(Date, count as f64 + FeatureKind::UNIX_EPOCH_DAY),
                _ => parse_iso(&day).map_or(Cell::Missing, |days| Cell::Value(Date, days)),
            });
        }));
    }
    let integer = |value: i128, draft: &mut Draft| draft.push(Cell::Integer(value));
    Some(match array.data_type() {
        DataType::Null => (Cell::Missing, Box::new(|_, draft| draft.push(Cell::Missing))),
        DataType::Boolean => {
            let cells = array.as_boolean();
            valid(array, Cell::Value(Boolean, 0.0), move |row, draft| {
                draft.push(Cell::Value(Boolean, cells.value(row).into()))
            })
        }
        DataType::Int8 => each::<Int8Type>(array, whole, move |v, draft| integer(v.into(), draft)),
        DataType::Int16 => {
            each::<Int16Type>(array, whole, move |v, draft| integer(v.into(), draft))
        }
        DataType::Int32 => {
            each::<Int32Type>(array, whole, move |v, draft| integer(v.into(), draft))
        }
        DataType::Int64 => {
            each::<Int64Type>(array, whole, move |v, draft| integer(v.into(), draft))
        }
        DataType::UInt8 => {
            each::<UInt8Type>(array, whole, move |v, draft| integer(v.into(), draft))
        }
        DataType::UInt16 => {
            each::<UInt16Type>(array, whole, move |v, draft| integer(v.into(), draft))
        }
        DataType::UInt32 => {
            each::<UInt32Type>(array, whole, move |v, draft| integer(v.into(), draft))
        }
        DataType::UInt64 => {
            each::<UInt64Type>(array, whole, move |v, draft| integer(v.into(), draft))
        }
        DataType::Float16 => each::<Float16Type>(array, Cell::Single(0.0), |v, draft| {
            draft.push(Cell::Single(v.into()))
        }),
        DataType::Float32 => {
            each::<Float32Type>(array, Cell::Single(0.0), |v, draft| draft.push(Cell::Single(v)))
        }
        DataType::Float64 => {
            each::<Float64Type>(array, real, |v, draft| draft.push(Cell::Value(Number, v)))
        }
        &DataType::Decimal32(_, scale) => {
            decimals::<Decimal32Type>(array, scale, |v| Some(v.into()))
        }
        &DataType::Decimal64(_, scale) => {
            decimals::<Decimal64Type>(array, scale, |v| Some(v.into()))
        }
        &DataType::Decimal128(_, scale) => decimals::<Decimal128Type>(array, scale, Some),
        &DataType::Decimal256(_, scale) => {
            decimals::<Decimal256Type>(array, scale, |v| v.to_i128())
        }
        DataType::Date32 => each::<Date32Type>(array, Cell::Value(Date, 0.0), |v, draft| {
            draft.push_ticks(Date, i64::from(v) * 86_400, 1)
        }),
        DataType::Date64 => ticks::<Date64Type>(array, Date, 3),
        DataType::Timestamp(TimeUnit::Second, _) => ticks::<TimestampSecondType>(array, Date, 0),
        DataType::Timestamp(TimeUnit::Millisecond, _) => {
            ticks::<TimestampMillisecondType>(array, Date, 3)
        }
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            ticks::<TimestampMicrosecondType>(array, Date, 6)
        }
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            ticks::<TimestampNanosecondType>(array, Date, 9)
        }
        DataType::Time32(TimeUnit::Second) => ticks::<Time32SecondType>(array, Time, 0),
        DataType::Time32(TimeUnit::Millisecond) => ticks::<Time32MillisecondType>(array, Time, 3),
        DataType::Time64(TimeUnit::Microsecond) => ticks::<Time64MicrosecondType>(array, Time, 6),
        DataType::Time64(TimeUnit::Nanosecond) => ticks::<Time64NanosecondType>(array, Time, 9),
        DataType::Duration(TimeUnit::Second) => ticks::<DurationSecondType>(array, Time, 0),
        DataType::Duration(TimeUnit::Millisecond) => {
            ticks::<DurationMillisecondType>(array, Time, 3)
        }
        DataType::Duration(TimeUnit::Microsecond) => {
            ticks::<DurationMicrosecondType>(array, Time, 6)
        }
        DataType::Duration(TimeUnit::Nanosecond) => ticks::<DurationNanosecondType>(array, Time, 9),
        DataType::Utf8 => strings(array, array.as_string::<i32>()),
        DataType::LargeUtf8 => strings(array, array.as_string::<i64>()),
        DataType::Utf8View => strings(array, array.as_string_view()),
        DataType::Binary => bytes(array, array.as_binary::<i32>()),
        DataType::LargeBinary => bytes(array, array.as_binary::<i64>()),
        DataType::BinaryView => bytes(array, array.as_binary_view()),
        DataType::FixedSizeBinary(16) => {
            let cells = array.as_fixed_size_binary();
            valid(array, TEXT, move |row, draft| {
                let hex: String =
                    cells.value(row).iter().map(|byte| format!("{byte:02x}")).collect();
                draft.push(Cell::Text(
                    &[0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &hex[part]).join("-"),
                ));
            })
        }
        DataType::FixedSizeBinary(_) => bytes(array, array.as_fixed_size_binary()),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let (like, push) = pusher(dictionary.values(), field)?;
            // Arrow cannot list the keys of a dictionary with no values, all of which are null.
            let keys = if dictionary.values().is_empty() {
                Vec::new()
            } else {
                dictionary.normalized_keys()
            };
            valid(array, like, move |row, draft| match keys.get(row) {
                Some(&key) => push(key, draft),
                None => draft.push(Cell::Missing),
            })
        }
        DataType::RunEndEncoded(..) => runs::<Int16Type>(array, field)
            .or_else(|| runs::<Int32Type>(array, field))
            .or_else(|| runs::<Int64Type>(array, field))?,
        DataType::Struct(_) => intervals(array)?,
        _ => return None,
    })
}

/// `push` for the rows that are not null.
fn valid<'a>(
    array: &'a dyn Array,
    like: Cell<'static>,
    push: impl Fn(usize, &mut Draft) + 'a,
) -> Pusher<'a> {
    let nulls = array.nulls();
    (
        like,
        Box::new(move |row, draft| match nulls.is_some_and(|nulls| nulls.is_null(row)) {
            true => draft.push(Cell::Missing),
            false => push(row, draft),
        }),
    )
}

fn each<'a, T: ArrowPrimitiveType>(
    array: &'a dyn Array,
    like: Cell<'static>,
    push: impl Fn(T::Native, &mut Draft) + 'a,
) -> Pusher<'a> {
    let values = &**array.as_primitive::<T>().values();
    valid(array, like, move |row, draft| push(values[row], draft))
}

/// Counts of a second's `digits`th decimal place.
fn ticks<T: ArrowPrimitiveType<Native: Into<i64>>>(
    array: &dyn Array,
    kind: FeatureKind,
    digits: u32,
) -> Pusher<'_> {
    let per_second = 10_i64.pow(digits);
    each::<T>(array, Cell::Value(kind, 0.0), move |count, draft| {
        draft.push_ticks(kind, count.into(), per_second)
    })
}

/// Each decimal as the nearest float, or as an integer if the type has no fraction.
fn decimals<T: ArrowPrimitiveType<Native: std::fmt::Display>>(
    array: &dyn Array,
    scale: i8,
    short: fn(T::Native) -> Option<i128>,
) -> Pusher<'_> {
    let like = if scale == 0 { Cell::Integer(0) } else { Cell::Value(Number, 0.0) };
    let power = (0..scale).fold(1.0, |power, _| power * 10.0);
    each::<T>(array, like, move |digits, draft| match short(digits) {
        Some(digits) if scale == 0 => draft.push(Cell::Integer(digits)),
        None if scale == 0 => draft.push(Cell::Text(&digits.to_string())),
        // A division of exact floats is correctly rounded.
        Some(digits) if digits.unsigned_abs() >> 53 == 0 && (0..=22).contains(&scale) => {
            draft.push(Cell::Value(Number, digits as f64 / power))
        }
        _ => draft.push(Cell::Value(
            Number,
            format!("{digits}e{}", -i32::from(scale)).parse().unwrap_or(f64::NAN),
        )),
    })
}

fn strings<'a>(
    array: &'a dyn Array,
    cells: impl arrow_array::ArrayAccessor<Item = &'a str> + 'a,
) -> Pusher<'a> {
    valid(array, TEXT, move |row, draft| draft.push(Cell::Text(cells.value(row))))
}

/// Older writers store text without saying that it is.
fn bytes<'a>(
    array: &'a dyn Array,
    cells: impl arrow_array::ArrayAccessor<Item = &'a [u8]> + 'a,
) -> Pusher<'a> {
    valid(array, TEXT, move |row, draft| match str::from_utf8(cells.value(row)) {
        Ok(text) => draft.push(Cell::Text(text)),
        Err(_) => draft.push_unsupported("bytes that are not UTF-8", 1),
    })
}

fn runs<'a, T: RunEndIndexType>(array: &'a dyn Array, field: &Field) -> Option<Pusher<'a>> {
    let runs = array.as_run_opt::<T>()?;
    let (like, push) = pusher(runs.values(), field)?;
    Some((like, Box::new(move |row, draft| push(runs.get_physical_index(row), draft))))
}

/// The bins of `pandas.cut`, spelled as pandas writes them to CSV.
fn intervals(array: &dyn Array) -> Option<Pusher<'_>> {
    let bins = Some(array.as_struct()).filter(|bins| bins.column_names() == ["left", "right"])?;
    let end = |side: usize| -> Option<Box<dyn Fn(usize) -> String + '_>> {
        let ends = bins.column(side);
        match ends.as_primitive_opt::<Int64Type>() {
            Some(ends) => Some(Box::new(|row| ends.value(row).to_string())),
            None => ends
                .as_primitive_opt::<Float64Type>()
                .map(|ends| Box::new(|row| format!("{:?}", ends.value(row))) as _),
        }
    };
    let (left, right) = (end(0)?, end(1)?);
    Some(valid(array, TEXT, move |row, draft| {
        draft.push(Cell::Text(&format!("({}, {}]", left(row), right(row))))
    }))
}

/// The months in each step of a pandas period, which counts steps since 1970, or 0 for days.
fn months_in_period(field: &Field) -> Option<i64> {
    let metadata = field.metadata();
    metadata.get("ARROW:extension:name").filter(|name| *name == "pandas.period")?;
    let details: serde_json::Value =
        serde_json::from_str(metadata.get("ARROW:extension:metadata")?).ok()?;
    match details["freq"].as_str()? {
        "D" => Some(0),
        "M" => Some(1),
        "Q-DEC" => Some(3),
        "Y-DEC" | "A-DEC" => Some(12),
        _ => None,
    }
}
