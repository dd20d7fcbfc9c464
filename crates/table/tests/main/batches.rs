//! Reading a batch at a time.

use std::io::Read;

use fitwright_core::{IntoFeatures, Result, Schema};
use fitwright_table::{ReadOptions, Table};

use crate::{assert_refused, cells, read};

/// Some megabytes of rows, each of two lines.
fn rows(count: usize) -> String {
    let filler = "é".repeat(500);
    (0..count).map(|row| format!("{row};\"{filler}\r\n{filler}\";{row},5\r\n")).collect()
}

fn schema() -> Schema {
    Schema::named(["half", "id"]).unwrap()
}

#[test]
fn batches_hold_every_row_once_and_only_the_models_columns() {
    let text = format!("Title\r\nid;note;half\r\n{}\r\nSource: nowhere\r\n", rows(9000));
    let batches: Vec<Table> = ReadOptions::new()
        .batches_from(text.as_bytes(), &schema())
        .unwrap()
        .map(Result::unwrap)
        .collect();
    assert!(batches.len() > 1 && batches.iter().all(|batch| batch.names() == ["half", "id"]));
    let halves =
        batches.iter().flat_map(|batch| batch.into_aligned(&schema()).unwrap().column(0).unwrap());
    assert!(halves.eq((0..9000).map(|row| f64::from(row) + 0.5)));
}

#[test]
fn a_fault_in_a_later_batch_has_its_line_in_the_file() {
    let read = |last: &str| {
        let text = format!("id;note;half\n{}{last}\n", rows(7000));
        let batches = ReadOptions::new().batches_from(text.as_bytes(), &schema())?;
        batches.map(|batch| batch?.into_aligned(&schema())).collect::<Result<Vec<_>>>()
    };
    assert_refused(read("1;x;oops"), &["line 14002", "`oops`"]);
    assert_refused(read("1;x"), &["line 14002 has 2 cells"]);
}

#[test]
fn the_first_batch_comes_before_the_stream_ends() {
    let text = format!("id;note;half\n{}", rows(3));
    let endless = text.as_bytes().chain(std::io::repeat(b'\n'));
    let first = ReadOptions::new().batches_from(endless, &schema()).unwrap().next();
    assert_eq!(first.unwrap().unwrap().n_rows(), 3);
}

#[test]
fn a_missing_column_is_refused_before_any_row() {
    assert_refused(
        ReadOptions::new().batches_from(&b"id,hafl\n1,2\n"[..], &schema()),
        &["did you mean `hafl`"],
    );
}

#[test]
fn the_options_of_training_serve_for_a_file_without_the_target() {
    let options = ReadOptions::new().text(["y"]);
    let mut batches = options.batches_from(&b"id,half\n"[..], &schema()).unwrap();
    assert_eq!(batches.next().unwrap().unwrap().into_aligned(&schema()).unwrap().n_rows(), 0);
    assert!(batches.next().is_none());
    let unnamed = Schema::named(["column_1"]).unwrap();
    let batch = options.batches_from(&b"1,a\n2,b\n"[..], &unnamed).unwrap().next().unwrap();
    assert_eq!(cells(&batch.unwrap(), "column_1"), ["1", "2"]);
}

#[test]
fn a_row_of_only_separators_keeps_its_place_among_predictions() {
    let text = "id,half\n1,2\n,\n\n3,4\n,\n,\n";
    let batch = ReadOptions::new().batches_from(text.as_bytes(), &schema()).unwrap().next();
    let batch = batch.unwrap().unwrap();
    assert_eq!(cells(&batch, "id"), ["1", "∅", "3"]);
    assert_eq!(batch.notes(), ["left out the rows from line 6 on, which have no values"]);
    assert_eq!(cells(&read(text), "id"), ["1", "3"]);
    assert_eq!(read(text).notes()[1], "left out a row that has no values");
}

#[test]
fn padding_longer_than_a_batch_is_rows_only_if_values_follow() {
    let padding = format!("{},\n", " ".repeat(1000)).repeat(13_000);
    for (last, n_rows) in [("", 1), ("3,4\n", 13_002)] {
        let text = format!("id,half\n1,2\n{padding}{last}");
        let batches = ReadOptions::new().batches_from(text.as_bytes(), &schema()).unwrap();
        assert_eq!(batches.map(|batch| batch.unwrap().n_rows()).sum::<usize>(), n_rows);
    }
}
