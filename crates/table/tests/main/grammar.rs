//! Quotes, rows and exact numbers.

use fitwright_core::IntoFeatures;
use fitwright_table::{ColumnKind, ReadOptions};
use proptest::prelude::*;

use crate::{assert_refused, cells, read, read_with, seeded};

fn refused(text: &str, words: &[&str]) {
    assert_refused(ReadOptions::new().read_from(text.as_bytes()), words);
}

#[test]
fn quotes_hold_separators_quotes_and_line_ends() {
    let table = read(
        "\u{feff}id,\"note, long\",at,v\r\n1,\"a \"\"b\"\", c\",08:30,\r\n2,\"x\ny\",09:15,1e-3\r\n",
    );
    assert_eq!(table.names(), ["id", "note, long", "at", "v"]);
    assert_eq!(cells(&table, "note, long"), ["a \"b\", c", "x\ny"]);
    assert_eq!(cells(&table, "at"), ["08:30:00", "09:15:00"]);
    assert_eq!(cells(&table, "v"), ["∅", "0.001"]);
}

#[test]
fn shortest_decimals_read_back_to_the_same_bits() {
    let sevenths: Vec<f64> = (1..=1000).map(|k| f64::from(k) / 7.0).collect();
    let text: String = sevenths.iter().map(|value| format!("{value}\n")).collect();
    for text in [text.clone(), text.replace('.', ",").replace('\n', ";1\n")] {
        assert_eq!(read(text).columns()[0].numbers().unwrap(), sevenths);
    }
}

#[test]
fn a_long_or_short_row_is_an_error_with_its_line() {
    refused("a,b\n1,2,3\n4,5,6\n", &["line 2 has 3 cells"]);
    refused("a,b\nx,y,z\np,q,r\n", &["line 2 has 3 cells"]);
    refused("a,b\n1,2\n4\n", &["line 3 has 1 cell"]);
    refused("a,b\r\n\"x\r\ny\",2\r\n\r\nz\r\nw,3\r\n", &["line 5 has 1 cell"]);
    refused("kind,b,c\nash,1,2\nelm,3,4\nred oak", &["line 4 has 1 cell"]);
}

#[test]
fn rows_may_lack_columns_that_are_empty_throughout() {
    let table = read("a,b,c\n1,2,\n3,4\n5,6\n");
    assert_eq!(
        (cells(&table, "b"), table.column("c").unwrap().n_missing()),
        (["2", "4", "6"].map(String::from).into(), 3)
    );
}

#[test]
fn a_header_is_never_a_row_of_numbers() {
    let text = "y,a,b\n1,2,3\n4,5,6\n";
    assert_eq!(read(text).n_rows(), 2);
    let options = ReadOptions::new().header(false);
    assert_refused(read_with(options.clone(), text).into_features(), &["line 1", "`y`"]);
    assert_refused(options.numbers(["column_2"]).read_from(text.as_bytes()), &["line 1", "`a`"]);
}

#[test]
fn a_bare_quote_never_swallows_rows() {
    let table = read("kind\tsaid\nham\t\"no end\nspam\tsay \"hi\" now\nham\t\"Big\" Jim\n");
    assert_eq!(cells(&table, "said"), ["\"no end", "say \"hi\" now", "\"Big\" Jim"]);
    let text = "size,n\n5,1\n\"6,2\n7,3\n";
    refused(text, &["line 3", "`quotes`"]);
    assert_eq!(read_with(ReadOptions::new().quotes(false), text).n_rows(), 3);
}

#[test]
fn cells_of_many_lines_survive_being_cut_into_chunks() {
    let note = |row: usize| {
        format!("{row}{}end", "\n1,\"a\",2\n".repeat(row % 40 + 30_000 * usize::from(row == 700)))
    };
    let rows = (0..3000).map(|row| format!("{row},\"{}\",x\n", note(row).replace('"', "\"\"")));
    let table = read_with(
        ReadOptions::new().text(["note"]),
        format!("id,note,tag\n{}", rows.collect::<String>()),
    );
    assert!(cells(&table, "note") == (0..3000).map(note).collect::<Vec<_>>());
}

#[test]
fn a_late_word_is_found_with_its_line() {
    let text = format!("a,b\n{}oops,1.5\n", "1,1.5\n2,2.5\n".repeat(50_000));
    let table = read(text);
    assert_eq!(
        table.columns().iter().map(|c| c.kind()).collect::<Vec<_>>(),
        [ColumnKind::Unclear, ColumnKind::Number]
    );
    assert_refused(table.into_features(), &["line 100002", "`oops`"]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_the_csv_crate_writes_reads_back(
        rows in prop::collection::vec(prop::collection::vec("[a\"é][a,;\t\n\" é]{0,70}[b\"]|ab", 3), 1..12),
        separator in prop::sample::select(b",;\t|".to_vec()),
        terminator in prop::sample::select(vec![csv::Terminator::CRLF, csv::Terminator::Any(b'\n')]),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).terminator(terminator).from_writer(Vec::new());
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let options = ReadOptions::new().separator(separator.into()).header(false).skip(0).footer(0);
        let table = read_with(options.names(["p", "q", "r"]), writer.into_inner().unwrap());
        for (column, name) in ["p", "q", "r"].into_iter().enumerate() {
            prop_assert_eq!(cells(&table, name), rows.iter().map(|row| row[column].clone()).collect::<Vec<_>>());
        }
    }

    #[test]
    fn numbers_parse_as_the_standard_library_parses_them(
        spelled in prop_oneof![
            prop::collection::vec("-?(0|[1-9][0-9]{0,2})(\\.[0-9]{0,3})?|-?\\.[0-9]{1,6}", 1..90),
            prop::collection::vec("-?(0|[1-9][0-9]{0,6})(\\.[0-9]{0,7})?|[1-9][0-9]{7,14}", 1..90),
            prop::collection::vec("-?(0|[1-9][0-9]{0,9})\\.0{0,6}[0-9]{0,19}(e-?[0-9]{1,2})?", 1..90),
            // Half way between two floats, and just beside it.
            prop::collection::vec("900719925474099[0-9]\\.(0|00|01|99)?|450359962737049[7-9]\\.(5|50|49|51)", 1..90),
        ],
    ) {
        let table = read_with(ReadOptions::new().header(true), format!("x\n{}\n", spelled.join("\n")));
        let bits: Vec<u64> = table.columns()[0].numbers().unwrap().iter().map(|x| x.to_bits()).collect();
        prop_assert_eq!(bits, spelled.iter().map(|x| x.parse::<f64>().unwrap().to_bits()).collect::<Vec<_>>());
    }

    #[test]
    fn a_cell_is_the_same_among_many_numbers_as_alone(cell in "[-0-2.]{1,9}|[-0-2/.,:+ TNé$(e]{1,9}") {
        let options = ReadOptions::new().separator('|').header(false).footer(0).skip(0).decimal('.');
        let column = |cells: String| read_with(options.clone().numbers(["column_1"]), cells);
        // Padding sends a cell to the general parser.
        let value = |cell: &str| {
            let rows = format!("{0}1|{cell}\n{0}", "1|2.5\n".repeat(9));
            column(rows).columns()[1].cell(9).map(String::from)
        };
        prop_assert_eq!(value(&cell), value(&format!(" {cell}")));
    }

    #[test]
    fn a_usual_time_is_read_as_any_other(
        cell in "[0-9]{4}-[01][0-9]-[0-3][0-9]([T ][0-2][0-9]:[0-6][0-9]:[0-6][0-9](\\.[0-9]{1,9})?Z?)?",
    ) {
        let read = |cell: &str| read_with(ReadOptions::new().header(true), format!("a,b\n1,{cell}\n"));
        prop_assert_eq!(read(&cell), read(&format!(" {cell}")));
    }

    #[test]
    fn any_text_gives_a_usable_table_or_an_error(
        text in "([,;\t \"\r\n.:/#é−$()'-]|\n|,|[0-9]{1,4}|Total|N|A|NA|2024-01-31|Jan|true|sep=|1/2/2024|T08:30|\\+01){0,60}",
    ) {
        if let Ok(table) = ReadOptions::new().read_from(text.as_bytes()) {
            prop_assert!(table.to_string().contains('×'));
            let is_clear = table.columns().iter().all(|column| column.kind() != ColumnKind::Unclear);
            let features = table.into_features();
            prop_assert_eq!(features.is_ok(), is_clear);
        }
    }
}
