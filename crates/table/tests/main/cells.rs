//! What kind a column is taken for.

use fitwright_core::IntoFeatures;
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

#[test]
fn two_digit_years_take_the_century_that_keeps_them_together() {
    check("1/31/45|1/31/68|1/31/70|1/31/99", Date, "1945-01-31|1968-01-31|1970-01-31|1999-01-31");
    check("1/31/55|1/31/80|2/29/00|1/31/04", Date, "1955-01-31|1980-01-31|2000-02-29|2004-01-31");
    check("1/31/19|1/31/35", Date, "2019-01-31|2035-01-31");
    check(
        "1/31/1912|1/31/1915|1/31/1917|1/31/20",
        Date,
        "1912-01-31|1915-01-31|1917-01-31|1920-01-31",
    );
}

#[test]
fn months_quarters_and_weeks_are_their_first_day() {
    for month in [
        "2021-04",
        "2021/4",
        "04/2021",
        "Apr-2021",
        "April 2021",
        "2021-Apr",
        "Apr-21",
        "2021M04",
        "2021Q2",
        "Q2 2021",
        "01.04.21|13.04.21",
    ] {
        assert_eq!(column(month).cell(0).unwrap(), "2021-04-01", "{month}");
    }
    check("2021-W14", Date, "2021-04-05");
    for labels in
        ["2009-10|2010-11|2011-12|2012-13", "4711-03|4711-04", "May|June", "2021 1|2021 2"]
    {
        check(labels, Text, labels);
    }
    let days = Vec::from_iter((1..=31).map(|day| format!("Jan-{day:02}"))).join("|");
    assert_eq!(column(&days).kind(), Text);
}

#[test]
fn times_are_fractions_of_a_day() {
    let times = column("06:00|18:00:00|6:00 PM|12:00 AM|36:00:00|1 days 12:00:00|0:00:43.2");
    assert_eq!(times.kind(), ColumnKind::Time);
    assert_eq!(times.numbers().unwrap(), vec![0.25, 0.75, 0.75, 0.0, 1.5, 1.5, 0.0005]);
    assert_refused(column("1:02:03|3:45").numbers(), &["line 3", "minutes and seconds"]);
    check("16:9|4:3", Text, "16:9|4:3");
}

#[test]
fn thousands_and_millions_are_multiplied_out_where_they_cannot_be_names() {
    check("1.2M|5K|950|2.5B", Number, "1200000|5000|950|2500000000");
    check("$3k|$40k", Number, "3000|40000");
    for labels in ["5K|10K", "1B|2B|3B", "3M|6M|12M"] {
        check(labels, Text, labels);
    }
}

#[test]
fn padded_amounts_are_doubted_and_padded_codes_are_not() {
    let kind = |name: &str, cell: &dyn Fn(usize) -> String| {
        let rows: String = (1..200).map(|row| format!("{},1\n", cell(row))).collect();
        read(format!("{name},y\n{rows}")).columns()[0].kind()
    };
    let sparse = |row| format!("{:06}", row * 37 % 5000);
    assert_eq!(
        [kind("paid", &sparse), kind("zip", &sparse), kind("customer_id", &sparse)],
        [Unclear, Text, Text]
    );
    assert_eq!(kind("store", &|row| format!("{:03}", row % 50)), Text);
    assert_eq!(kind("area", &|row| format!("{:05}", row * 499)), Text);
    assert_refused(
        read("amount,y\n0012,1\n0450,2\n").into_features(),
        &["`amount`", "`numbers`", "`text`"],
    );
}

#[test]
fn na_beside_other_regions_is_a_region() {
    check("NA|APAC|EMEA|", Text, "NA|APAC|EMEA|∅");
    check("NA|MALE|FEMALE", Text, "∅|MALE|FEMALE");
}

#[test]
fn quoted_answers_in_a_comma_file_are_not_taken_for_decimals() {
    let text = "q,y\n\"1,2\",1\n3,2\n\"2,4\",3\n";
    assert_refused(read(text).into_features(), &["`q`, line 2", "list", "`text`"]);
    assert_eq!(cells(&read_with(ReadOptions::new().text(["q"]), text), "q"), ["1,2", "3", "2,4"]);
    assert_eq!(
        cells(&read_with(ReadOptions::new().numbers(["q"]), text), "q"),
        ["1.2", "3", "2.4"]
    );
    assert_eq!(cells(&read("q,y\n\"1,2\",\"0,25\"\n"), "q"), ["1.2"]);
}

#[test]
fn markers_can_be_for_one_column_and_all_strays_can_be_missing() {
    let table =
        read_with(ReadOptions::new().missing_in("pressure", ["0"]), "pressure,y\n0,0\n80,1\n");
    assert_eq!([cells(&table, "pressure"), cells(&table, "y")], [["∅", "80"], ["0", "1"]]);
    let strays = Vec::from_iter((0..600).map(|row| format!("word{row}|{row}"))).join("|");
    let coerced = self::table(ReadOptions::new().coerce(["x"]), &strays).columns()[1].clone();
    assert_eq!((coerced.kind(), coerced.n_missing(), coerced.n_distinct()), (Number, 600, 600));
    assert_refused(
        ReadOptions::new().missing_in("nope", ["0"]).read_from(&b"x\n1\n"[..]),
        &["`nope`"],
    );
}

#[test]
fn a_prefix_is_a_unit_if_it_is_a_currency_or_on_request() {
    check("Rs 500|Rs. 1,200.50|Rs.7", Number, "500|1200.5|7");
    check("R$ 5|R$7", Number, "5|7");
    check("Room 12|Room 14", Text, "Room 12|Room 14");
    assert_eq!(cells(&table(ReadOptions::new().numbers(["x"]), "Ksh 12|Ksh14"), "x"), ["12", "14"]);
}
