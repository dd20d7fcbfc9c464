//! Writing CSV.

use fitwright_table::{Column, CsvWriter, Table};

use crate::{assert_refused, read};

fn written(tables: &[&Table]) -> String {
    let mut bytes = Vec::new();
    let mut writer = CsvWriter::new(&mut bytes);
    tables.iter().for_each(|table| writer.write(table).unwrap());
    drop(writer);
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_written_table_reads_back_the_same() {
    let table = Table::new([
        Column::from_numbers("x", [0.1 + 0.2, 1e-300, f64::NAN, -1e16, 123_456_789_012_345_678.0]),
        Column::from_optional_text(
            "a \"b\", c",
            [Some("=1+1"), Some("x\ny"), None, Some("'=x"), Some("größe")],
        ),
        Column::from_booleans("ok", [Some(true), None, Some(false), None, None]),
        Column::from_unix_times("at", [0.0, 1.7e9, f64::NAN, -86_400.0, 1.5]),
    ])
    .unwrap();
    let folder = tempfile::tempdir().unwrap();
    table.write_csv(folder.path().join("out.csv")).unwrap();
    assert_eq!(Table::read(folder.path().join("out.csv")).unwrap(), table);
}

#[test]
fn text_that_a_spreadsheet_would_run_stays_text() {
    let table =
        Table::new([Column::from_text("@name", ["=A1", "+B", "-2+3", "\t=A1", "-1", "a=b"])])
            .unwrap();
    assert_eq!(written(&[&table]), "'@name\n'=A1\n'+B\n'-2+3\n'\t=A1\n-1\na=b\n");
}

#[test]
fn batches_share_one_header() {
    let table = read("a\n1\n\"\"\n");
    assert_eq!(written(&[&table.filter(|_| false), &table, &table]), "a\n1\n\"\"\n1\n\"\"\n");
    let mut writer = CsvWriter::new(Vec::new());
    writer.write(&table).unwrap();
    assert_refused(writer.write(&read("b\n1\n")), &["header"]);
}

#[test]
fn a_failed_write_keeps_its_io_error() {
    let error = CsvWriter::new(&mut [0; 2][..]).write(&read("abc\n1\n")).unwrap_err();
    assert_eq!(
        error.downcast_ref::<std::io::Error>().unwrap().kind(),
        std::io::ErrorKind::WriteZero
    );
}
