//! What kind a column is taken for.

use fitwright_table::ColumnKind::{Boolean, Date, Number, Text, Unclear};
use fitwright_table::{Column, ColumnKind, DateOrder, ReadOptions, Table};

use crate::{assert_refused, cells, read, read_with};

/// A table whose column `x` has these cells, written with `|` between them.
fn table(options: ReadOptions, cells: &str) -> Table {
    let rows: String = cells.split('|').map(|cell| format!("row\t{cell}\n")).collect();
    read_with(options.header(true), format!("label\tx\n{rows}"))
}

fn column(cells: &str) -> Column {
    table(ReadOptions::new(), cells).columns()[1].clone()
}

#[track_caller]
fn check(written: &str, kind: ColumnKind, expected: &str) {
    let table = table(ReadOptions::new(), written);
    assert_eq!(
        (table.columns()[1].kind(), cells(&table, "x").join("|").as_str()),
        (kind, expected)
    );
}

#[test]
fn numbers_are_read_as_people_write_them() {
    check("+1|-.18|1.|1E3|inf", Number, "1|-0.18|1|1000|inf");
    check("1,234.5|2,000|12,34,567", Number, "1234.5|2000|1234567");
    check("1.234,5|2.000|0,125", Number, "1234.5|2000|0.125");
    check("$1,200.50|-$3|($4)", Number, "1200.5|-3|-4");
    check("12%|7.5 %", Number, "12|7.5");
    check("１２|5-", Number, "12|-5");
    check("1|None|-|.|n/a|?|#N/A", Number, "1|∅|∅|∅|∅|∅|∅");
}

#[test]
fn text_keeps_words_that_are_markers_only_among_numbers() {
    check("None|mild|-|NA|?", Text, "None|mild|-|∅|∅");
    check("EU|NA|AS|AF|", Text, "EU|NA|AS|AF|∅");
}

#[test]
fn codes_stay_text() {
    check("02208|11300|00000", Text, "02208|11300|00000");
    check("9007199254740993|9007199254740992", Text, "9007199254740993|9007199254740992");
    check("100000000000000000000|5", Number, "1e20|5");
    check("007|1|2|3", Number, "7|1|2|3");
    check("3G|4G|5G", Text, "3G|4G|5G");
    check("1.2.10|1.3.11", Text, "1.2.10|1.3.11");
    check("N14A|N24211|1A2", Text, "N14A|N24211|1A2");
    check("A1|B2|C3|44", Text, "A1|B2|C3|44");
    assert_eq!(cells(&table(ReadOptions::new().numbers(["x"]), "01|02"), "x"), ["1", "2"]);
    assert_eq!(cells(&table(ReadOptions::new().text(["x"]), "1.10|1.1"), "x"), ["1.10", "1.1"]);
}

#[test]
fn a_stray_word_is_an_error_only_where_the_column_is_used() {
    let table = read("a,b,y\n1,5,1\n2,about 6,2\n3,7,4\n");
    assert_refused(
        table.regression("y"),
        &["column `b`, line 3: `about 6` is not a number", "`missing`", "`text`"],
    );
    assert_refused(table.classification("b"), &["line 3"]);
    assert_eq!(table.drop(["b"]).unwrap().regression("y").unwrap().n_columns(), 1);
    for strays in
        ["1|oops", "1|2|3|x|x|x|x", "1.5|2,5|3.5", "$1|€2|$3", "2024-01-01|soon|2024-01-03"]
    {
        assert_eq!(column(strays).kind(), Unclear, "{strays}");
    }
}

#[test]
fn a_unit_is_dropped_only_on_request() {
    assert_refused(column("39.1 mm|40 mm").numbers(), &["`39.1 mm`", "`numbers`"]);
    let options = ReadOptions::new().numbers(["x"]);
    assert_eq!(cells(&table(options.clone(), "39.1 mm|40 mm"), "x"), ["39.1", "40"]);
    assert_refused(options.read_from(&b"x,y\n1 kg,1\n2 kg,1\n300 g,1\n"[..]), &["line 4", "300 g"]);
}

#[test]
fn the_users_markers_match_by_text_and_by_value() {
    let options = ReadOptions::new().missing(["-200", "oops"]);
    for written in ["1.5|-200|-200.0|oops", "1,5|-200|-200,0|oops", "1.5|-200|-2e2|−200"] {
        assert_eq!(cells(&table(options.clone(), written), "x"), ["1.5", "∅", "∅", "∅"]);
    }
    assert_eq!(cells(&table(options, "a|oops"), "x"), ["a", "∅"]);
}

#[test]
fn a_mark_that_could_group_thousands_is_settled_by_the_file_or_the_user() {
    check("1.234|5", Number, "1.234|5");
    assert_refused(column("5|1,234").numbers(), &["line 3", "`1,234`", "`decimal`"]);
    assert_refused(read("x;y\n1.234;1\n").columns()[0].numbers(), &["`decimal`"]);
    assert_eq!(cells(&read("x;y\n1.234;0.5\n"), "x"), ["1.234"]);
    assert_eq!(cells(&read("x;y\n1.234;0,5\n"), "x"), ["1234"]);
    assert_eq!(cells(&read("x;y\n1,234;0,5\n"), "x"), ["1.234"]);
    assert_eq!(cells(&table(ReadOptions::new().decimal('.'), "1,234"), "x"), ["1234"]);
    assert_eq!(
        cells(&table(ReadOptions::new().decimal(','), "1,234|1.234"), "x"),
        ["1.234", "1234"]
    );
    assert_refused(
        table(ReadOptions::new().decimal(','), "1.5").columns()[1].numbers(),
        &["`decimal`"],
    );
}

#[test]
fn booleans_are_read_in_any_case() {
    check("true|FALSE|True|", Boolean, "true|false|true|∅");
    assert_eq!(column("true|false").numbers().unwrap(), vec![1.0, 0.0]);
    check("Yes|No", Text, "Yes|No");
}

#[test]
fn dates_count_days_as_spreadsheets_do() {
    let spellings = [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/24",
        "31.01.2024",
        "31 Jan 2024",
        "31-JAN-24",
        "January 31, 2024",
        "2024-01-31T00:00:00Z",
        "2024-01-31 05:30+05:30",
        "2024-01-30T19:00:00.000-0500",
        "2024-01-31 01:00:00+01",
        "1/31/2024 12:00 AM",
        "2024-01-31 0:00:00 UTC",
        "45322",
    ];
    for spelling in spellings {
        assert_eq!(column(spelling).numbers().unwrap(), vec![45_322.0], "{spelling}");
    }
    check("1/31/2024 6:00:05 PM|1/2/1850", Date, "2024-01-31T18:00:05|1850-01-02");
    assert_refused(column("2023-02-28|2023-02-29|2023-03-01").numbers(), &["line 3", "not a date"]);
}

#[test]
fn the_order_of_day_and_month_is_never_guessed() {
    assert_refused(column("01/01/2024|01/02/2024").numbers(), &["line 3", "`date_order`"]);
    assert_refused(column("13/01/2024|14/01/2024|01/15/2024").numbers(), &["line 4", "day first"]);
    check("01/02/2024|13/02/2024", Date, "2024-02-01|2024-02-13");
    assert_eq!(cells(&read("x,y\n01/02/2024,02/13/2024\n"), "x"), ["2024-01-02"]);
    let order: DateOrder = "day-first".parse().unwrap();
    assert_eq!(
        cells(&table(ReadOptions::new().date_order(order), "01/02/2024"), "x"),
        ["2024-02-01"]
    );
}

#[test]
fn a_column_of_keys_behaves_as_any_text() {
    let key = |row: usize| match row % 10 {
        0 => None,
        1 => Some(format!("a long start that all of these have, {}", row * 7919 % 6000)),
        _ => Some(format!("clé {}", row * 7919 % 3000)),
    };
    let spelled: Vec<_> = (0..6000).map(|row| key(row).unwrap_or("NA".into())).collect();
    let table = table(ReadOptions::new(), &spelled.join(" |")).drop(["label"]).unwrap();
    let plain = Table::new([Column::from_optional_text("x", (0..6000).map(key))]).unwrap();
    for (table, plain) in
        [(table.filter(|row| row % 3 > 0), plain.filter(|row| row % 3 > 0)), (table, plain)]
    {
        let summary = |column: &Column| {
            (column.kind(), column.n_missing(), column.n_distinct(), column.text().unwrap())
        };
        assert!(table == plain && summary(&table.columns()[0]) == summary(&plain.columns()[0]));
        assert!(table.columns()[0].text().unwrap().levels().is_sorted_by(|a, b| a < b));
    }
}

#[test]
fn many_words_among_far_more_numbers_are_still_strays() {
    let cell = |row: usize| if row < 600 { format!("word{row}") } else { row.to_string() };
    let kind = |rows| column(&Vec::from_iter((0..rows).map(cell)).join("|")).kind();
    assert_eq!([kind(5900), kind(6100)], [Text, Unclear]);
}
