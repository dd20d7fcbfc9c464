//! The same cells give a model the same features, and so the same prediction, by every way in.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Float32Array, Int64Array, RecordBatch, StringArray,
};
use fitwright_core::{IntoFeatures, Schema};
use fitwright_table::{ReadOptions, Table};
use proptest::option::of;
use proptest::prelude::*;
use proptest::sample::select;
use serde::Serialize;

use crate::{read_with, seeded};

const TRAINING: &str = "\
size,kind,region,zip,ok,day
1.5,ash,NA,02134,true,2024-01-01
-999.9,elm,EMEA,10001,false,2024-01-31
,unknown,,,,
";

/// Each cell, and the code that it must get.
const KINDS: [(&str, Option<u8>); 9] = [
    ("ash", Some(0)),
    (" elm ", Some(1)),
    ("ELM", Some(1)),
    ("oak", Some(2)),
    ("", None),
    ("?", None),
    ("NA", None),
    ("null", None),
    ("unknown", None),
];
const REGIONS: [(&str, Option<u8>); 3] = [("EMEA", Some(0)), ("NA", Some(1)), ("N/A", None)];

#[derive(Debug, Serialize)]
struct Row {
    day: Option<String>,
    ok: Option<bool>,
    zip: Option<i64>,
    region: &'static str,
    kind: &'static str,
    size: Option<f32>,
}

/// A row, and its features.
fn row() -> impl Strategy<Value = (Row, [Option<f64>; 6])> {
    let size =
        prop_oneof![(-9000..9000_i16).prop_map(|eighths| f32::from(eighths) / 8.0), Just(-999.9)];
    let cells = (
        of(size),
        select(&KINDS[..]),
        select(&REGIONS[..]),
        of(0..2_u8),
        of(any::<bool>()),
        of(1..32_u8),
    );
    cells.prop_map(|(size, kind, region, zip, ok, day)| {
        let features = [
            size.filter(|&size| size != -999.9).map(f64::from),
            kind.1.map(f64::from),
            region.1.map(f64::from),
            zip.map(f64::from),
            ok.map(f64::from),
            day.map(|day| 45_291.0 + f64::from(day)),
        ];
        let (day, zip) = (
            day.map(|day| format!("2024-01-{day:02}")),
            zip.map(|zip| [2134, 10001][usize::from(zip)]),
        );
        (Row { day, ok, zip, region: region.0, kind: kind.0, size }, features)
    })
}

fn csv(rows: &[Row]) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().for_each(|row| writer.serialize(row).unwrap());
    writer.into_inner().unwrap()
}

fn json(rows: &[Row]) -> Vec<u8> {
    rows.iter().flat_map(|row| (serde_json::to_string(row).unwrap() + "\n").into_bytes()).collect()
}

fn arrow(rows: &[Row]) -> RecordBatch {
    let day = |row: &Row| Some(19_722 + row.day.as_ref()?[8..].parse::<i32>().unwrap());
    let columns: [(_, ArrayRef); 6] = [
        ("day", Arc::new(Date32Array::from_iter(rows.iter().map(day)))),
        ("ok", Arc::new(BooleanArray::from_iter(rows.iter().map(|row| row.ok)))),
        ("zip", Arc::new(Int64Array::from_iter(rows.iter().map(|row| row.zip)))),
        ("region", Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.region)))),
        ("kind", Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.kind)))),
        ("size", Arc::new(Float32Array::from_iter(rows.iter().map(|row| row.size)))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

fn parquet(batch: &RecordBatch) -> Vec<u8> {
    let mut writer =
        parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

fn features(table: &Table, schema: &Schema) -> Vec<Option<f64>> {
    let cells = table.into_aligned(schema).unwrap().to_array().unwrap();
    cells.iter().map(|&cell| (!cell.is_nan()).then_some(cell)).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn csv_parquet_arrow_structs_and_json_agree(rows in prop::collection::vec(row(), 1..9)) {
        let training = read_with(ReadOptions::new().missing(["-999.9", "unknown"]), TRAINING);
        let schema = training.into_features().unwrap().schema().clone();
        let (rows, expected): (Vec<Row>, Vec<_>) = rows.into_iter().unzip();
        let (batch, options) = (arrow(&rows), ReadOptions::new());
        let mut tables = vec![Table::from_rows(&rows).unwrap(), Table::from_arrow(std::slice::from_ref(&batch)).unwrap()];
        for file in [csv(&rows), json(&rows), parquet(&batch)] {
            tables.push(options.read_from(&file[..]).unwrap());
            tables.extend(options.batches_from(&file[..], &schema).unwrap().map(Result::unwrap));
        }
        prop_assert_eq!(tables.len(), 8);
        for (way, table) in tables.iter().enumerate() {
            prop_assert_eq!(features(table, &schema), expected.concat(), "way {}", way);
        }
    }
}
