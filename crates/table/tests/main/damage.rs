//! Damaged and outsized files give a table or an error: never a panic, a hang or a huge allocation.
//!
//! Set `PROPTEST_CASES` for a longer run.

use std::io::Write;

use fitwright_core::{ErrorKind, IntoFeatures, Schema};
use fitwright_table::{ColumnKind, CsvWriter, DateOrder, ReadOptions, Table};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::{assert_refused, read, seeded};

const FILES: [&str; 7] = [
    "a,b,y\n1,2.5,ash\n-3,,elm\n007,1e-3,ash\n4,NA,oak\n",
    "Title\r\n\r\na;b;y\r\n1.234,5;31/01/2024;true\r\n(2);1 Feb 24 8:30 PM;FALSE\r\nSource: x\r\n",
    "\"a\",\"b\",\"y\"\n\"x\ny\",\"$1,200\",2024-01-31T08:30:00.25Z\n\"\"\"\",-0.1234567890123456789,\n",
    "a\tb\ty\nCôte\t12%\t１２\n東京\t39.1 mm\t−5\nTotal\t1\t2\n",
    "sep=|\n1|2|3\n4|5|6\n||\n7|8|9",
    "a   b  y\n1  2,5 Male\n3  4,5 MALE\n",
    "a\n1\n\n\"\"\n2024-02-29 23:59:60+01:00\n",
];

const SCRAPS: [&[u8]; 28] = [
    b"\"",
    b"\"\"",
    b",",
    b";",
    b"\t",
    b" ",
    b"\n",
    b"\r",
    b"\r\n",
    b"\0",
    b"\x1a",
    b".",
    b"-",
    b"0",
    b"99999999",
    b"e308",
    b"inf",
    b"NA",
    b"#",
    b"/",
    b":",
    b"'=",
    b"\xff\xfe",
    b"\xef\xbb\xbf",
    b"\xe9",
    b"\xc2\xa0",
    b"\xcc\x81",
    b"\x1f\x8b",
];

#[derive(Debug, Clone)]
enum Edit {
    Insert(Index, &'static [u8]),
    Replace(Index, u8),
    Remove(Index, usize),
    Repeat(Index, usize, usize),
    Truncate(Index),
}

fn edits(most: usize) -> impl Strategy<Value = Vec<Edit>> {
    let at = any::<Index>;
    let edit = prop_oneof![
        60 => (at(), select(&SCRAPS[..])).prop_map(|(at, scrap)| Edit::Insert(at, scrap)),
        10 => (at(), any::<u8>()).prop_map(|(at, byte)| Edit::Replace(at, byte)),
        20 => (at(), 1..9_usize).prop_map(|(at, count)| Edit::Remove(at, count)),
        10 => (at(), 1..30_usize, 2..30_usize).prop_map(|(at, n, times)| Edit::Repeat(at, n, times)),
        // This one crosses chunks.
        1 => (at(), 20..40_usize).prop_map(|(at, count)| Edit::Repeat(at, count, 4000)),
        5 => at().prop_map(Edit::Truncate),
    ];
    prop::collection::vec(edit, 0..=most)
}

fn edited(mut bytes: Vec<u8>, edits: &[Edit]) -> Vec<u8> {
    for edit in edits {
        let span = |at: &Index, count: usize| {
            let start = at.index(bytes.len() + 1);
            start..bytes.len().min(start + count)
        };
        let (range, with) = match edit {
            Edit::Insert(at, scrap) => (span(at, 0), scrap.to_vec()),
            Edit::Replace(at, byte) => (span(at, 1), vec![*byte]),
            Edit::Remove(at, count) => (span(at, *count), Vec::new()),
            Edit::Repeat(at, n, times) => (span(at, *n), bytes[span(at, *n)].repeat(*times)),
            Edit::Truncate(at) => (span(at, bytes.len()), Vec::new()),
        };
        bytes.splice(range, with);
    }
    bytes
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

fn files() -> impl Strategy<Value = Vec<u8>> {
    let saved = |(text, form, inner, outer): (&str, u8, Vec<Edit>, Vec<Edit>)| {
        let bytes = edited(text.into(), &inner);
        let text = String::from_utf8_lossy(&bytes);
        let saved = match form {
            0 => gzipped(&bytes),
            1 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            2 => encoding_rs::SHIFT_JIS.encode(&text).0.into_owned(),
            _ => return bytes,
        };
        edited(saved, &outer)
    };
    (select(&FILES[..]), 0..10_u8, edits(6), edits(1)).prop_map(saved)
}

fn options() -> impl Strategy<Value = ReadOptions> {
    let set = |options: ReadOptions, choice: &u8| match choice {
        0 => options.separator(' '),
        1 => options.separator(';'),
        2 => options.separator('\0'),
        3 => options.quotes(false),
        4 => options.header(true),
        5 => options.header(false),
        6 => options.names(["a", "b", "y"]),
        7 => options.skip(1),
        8 => options.footer(2),
        9 => options.footer(0),
        10 => options.missing(["1", "ash"]),
        11 => options.decimal(','),
        12 => options.date_order(DateOrder::DayFirst),
        13 => options.encoding("utf-16be"),
        14 => options.text(["a"]),
        _ => options.numbers(["b"]),
    };
    prop::collection::vec(0..16_u8, 0..3)
        .prop_map(move |all| all.iter().fold(ReadOptions::new(), set))
}

/// Does with a table all that a program would.
fn exercise(table: &Table, schema: &Schema) {
    assert!(table.to_string().contains('×'));
    let is_clear = table.columns().iter().all(|column| column.kind() != ColumnKind::Unclear);
    assert_eq!(table.into_features().is_ok(), is_clear);
    CsvWriter::new(std::io::sink()).write(table).unwrap();
    let table = table.filter(|row| row != 1);
    if let Ok(x) = table.into_aligned(schema) {
        assert_eq!(x.n_rows(), table.n_rows());
    }
    for column in table.columns().iter().take(4) {
        assert!(column.n_distinct() + column.n_missing() <= table.n_rows());
        let present = table.drop_missing([column.name()]).unwrap();
        let rows = [
            present.regression(column.name()).map(|data| data.n_rows()),
            present.classification(column.name()).map(|data| data.n_rows()),
        ];
        assert!(rows.into_iter().flatten().all(|rows| rows == present.n_rows()));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_file_gives_a_usable_table_or_an_error(bytes in files(), options in options()) {
        let schema = read("a,b\nash,1\nelm,2\n").into_features().unwrap().schema().clone();
        let batches = options.batches_from(&bytes[..], &schema).into_iter().flatten();
        for table in batches.chain([options.read_from(&bytes[..])]).flatten() {
            exercise(&table, &schema);
        }
    }
}

#[test]
fn a_table_too_large_to_hold_is_refused_with_its_size() {
    let names: Vec<String> = (0..60_000).map(|column| format!("c{column}")).collect();
    let text = format!("{}\n{}", names.join(","), "1\n".repeat(6_000_000));
    let options = ReadOptions::new().separator(',').header(true).skip(0);
    let error = options.read_from(text.as_bytes()).unwrap_err();
    assert!(
        error.kind() == ErrorKind::TooLarge && error.to_string().contains("2880.0 GB"),
        "{error}"
    );
}

#[test]
fn a_gzip_file_that_grows_a_hundredfold_is_read() {
    let text = format!("a,b\n{}", "1,2\n".repeat(100_000));
    let packed = gzipped(text.as_bytes());
    assert!(text.len() > 50 * packed.len());
    assert_eq!(read(packed), read(text));
}

/// The test runs itself again under a limit on its memory.
#[cfg(target_os = "linux")]
#[test]
fn a_gzip_file_that_outgrows_memory_is_refused_before_it_is_stored() {
    const NAME: &str = "damage::a_gzip_file_that_outgrows_memory_is_refused_before_it_is_stored";
    if std::env::var_os("IS_LIMITED").is_some() {
        let packed = gzipped(&[b'1'; 1 << 20]).repeat(1000);
        return assert_refused(
            ReadOptions::new().read_from(&packed[..]),
            &["runs to at least", "would need"],
        );
    }
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "ulimit -v 400000 && IS_LIMITED=1 exec \"$0\" --exact \"$1\""]);
    let output = shell.arg(std::env::current_exe().unwrap()).arg(NAME).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
}

#[test]
fn a_cell_of_sixteen_megabytes_is_refused_with_its_line() {
    let text =
        format!("a,b\n{}{},1\n{}", "1,2\n".repeat(200), "x".repeat(1 << 24), "1,2\n".repeat(9));
    assert_refused(ReadOptions::new().read_from(text.as_bytes()), &["line 202", "16 MB"]);
}
