//! Reading a batch at a time.

use std::io::Read;

use fitwright_core::{IntoFeatures, Result, Schema};
use fitwright_table::{ReadOptions, Table};

use crate::{assert_refused, cells};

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
