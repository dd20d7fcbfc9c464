//! New rows are read as the training rows were.

use fitwright_core::{Features, IntoFeatures, Result, Schema};
use fitwright_table::{Column, DateOrder, ReadOptions, Table};
use serde_json::json;

use crate::{assert_refused, read, read_with};

fn trained_with(options: ReadOptions, text: impl AsRef<[u8]>) -> Schema {
    let schema = read_with(options, text).into_features().unwrap().schema().clone();
    // A model file must keep whatever is remembered.
    serde_json::from_value(json!(schema)).unwrap()
}

fn trained(text: impl AsRef<[u8]>) -> Schema {
    trained_with(ReadOptions::new(), text)
}

/// The same columns, as a model of file format 1 has them.
fn forgetful(schema: Schema) -> Schema {
    schema.without_inputs()
}

fn batches(options: &ReadOptions, text: &[u8], schema: &Schema) -> Result<Vec<Features<'static>>> {
    options.batches_from(text, schema)?.map(|batch| batch?.into_aligned(schema)).collect()
}

/// The first feature, which must be the same from a whole table and from batches.
#[track_caller]
fn first_with(options: ReadOptions, schema: &Schema, text: impl AsRef<[u8]>) -> Result<Vec<f64>> {
    let whole =
        options.read_from(text.as_ref()).and_then(|table| table.into_aligned(schema)?.column(0));
    let streamed = batches(&options, text.as_ref(), schema).and_then(|all| all[0].column(0));
    assert_eq!(format!("{whole:?}"), format!("{streamed:?}"));
    whole
}

#[track_caller]
fn first(schema: &Schema, text: impl AsRef<[u8]>) -> Result<Vec<f64>> {
    first_with(ReadOptions::new(), schema, text)
}

fn missing(values: Result<Vec<f64>>) -> Vec<bool> {
    values.unwrap().into_iter().map(f64::is_nan).collect()
}

#[test]
fn the_decimal_mark_is_remembered_unless_the_new_file_shows_another() -> Result<()> {
    let schema = trained_with(ReadOptions::new().decimal(','), "a\tb\n1.200\t3\n7.400\t4\n");
    assert_eq!(first(&schema, "a\tb\n2.500\t1\n")?, [2500.0]);
    assert_eq!(first(&schema, "a;b\n2.500;1\n")?, [2500.0]);
    assert_eq!(first(&schema, "a\tb\n2.500\t1\n0.25\t1\n")?, [2.5, 0.25]);
    assert_eq!(first(&schema, "a\tb\n2.500\t0.75\n")?, [2.5]);
    assert_eq!(first(&schema, "a,b\n2.500,1\n")?, [2.5]);
    assert_eq!(first_with(ReadOptions::new().decimal('.'), &schema, "a\tb\n2.500\t1\n")?, [2.5]);
    assert_refused(first(&schema, "a\tb\tversion\n2.500\t1\t1.5\n"), &["`a`, line 2", "`decimal`"]);
    assert_eq!(first(&forgetful(schema), "a\tb\n2.500\t1\n")?, [2.5]);

    let schema = trained("a,b\n0.5,1\n2000.25,2\n");
    assert_eq!(first(&schema, "a,b\n\"1,500\",1\n")?, [1500.0]);
    assert_refused(first(&schema, "a;b\n1,500;1\n"), &["`decimal`"]);
    Ok(())
}

#[test]
fn the_date_order_units_and_markers_are_remembered() -> Result<()> {
    let days =
        trained_with(ReadOptions::new().date_order(DateOrder::DayFirst), "day\n01/02/2024\n");
    assert_eq!(first(&days, "day\n02/03/2024\n")?, first(&days, "day\n2024-03-02\n")?);
    assert_eq!(first(&days, "day\n02/03/2024\n02/13/2024\n")?, [45_325.0, 45_335.0]);

    let lengths = trained_with(ReadOptions::new().numbers(["x"]), "x,n\n39.1 mm,1\n40 mm,2\n");
    assert_eq!(first(&lengths, "x,n\n41 mm,1\n42,1\n")?, [41.0, 42.0]);
    assert_refused(first(&lengths, "x,n\n4.1 cm,1\n"), &["`x`, line 2", "`cm`", "`mm`"]);
    assert_eq!(first(&trained("x\n1.2M\n5K\n"), "x\n7K\n")?, [7000.0]);

    let options = ReadOptions::new().missing(["-9", "refused"]).missing_in("x", ["0"]);
    let marked = trained_with(options, "x,y\n1,0\n0,1\n");
    assert_eq!(
        missing(first(&marked, "x,y\n0,0\n-9.0,0\nrefused,0\n5,0\n")),
        [true, true, true, false]
    );
    assert_eq!(read("x,y\n0,0\n").into_aligned(&marked)?.column("y")?, [0.0]);
    let coerced = trained_with(ReadOptions::new().coerce(["x"]), "x,y\n1,0\nabc,1\n2,1\n");
    assert_eq!(missing(first(&coerced, "x,y\n3,0\nxyz,0\n")), [false, true]);
    Ok(())
}

#[test]
fn the_encoding_is_remembered_unless_the_new_file_is_unicode() -> Result<()> {
    let japanese = |text: &str| encoding_rs::SHIFT_JIS.encode(text).0.into_owned();
    for name in ["sex", "性"] {
        let schema = trained_with(
            ReadOptions::new().encoding("shift_jis"),
            japanese(&format!("{name}\n男\n女\n")),
        );
        for new in [japanese(&format!("{name}\n男\n")), format!("{name}\n男\n").into_bytes()] {
            assert_eq!(first(&schema, new)?, [1.0]);
        }
    }
    Ok(())
}

#[test]
fn a_stream_is_read_in_one_way_or_refused_at_the_line() {
    let rows = format!("1.234\t1\t{}\n", "k".repeat(2000)).repeat(6500);
    let schema = trained("a,b\n1,2\n");
    for (last, column) in [("1.234,5\t1\tk", "`a`"), ("1.234\t1,5\tk", "`b`")] {
        let text = format!("a\tb\tid\n{rows}{last}\n");
        assert_refused(
            batches(&ReadOptions::new(), text.as_bytes(), &schema),
            &[column, "line 6502", "`decimal`"],
        );
    }
}

#[test]
fn respelled_codes_match_where_only_one_level_can_be_meant() -> Result<()> {
    let stores = trained_with(ReadOptions::new().text(["store"]), "store\n1\n2\n3\n");
    assert_eq!(first(&stores, "store\n3.0\n1.0\n")?, [2.0, 0.0]);
    assert_eq!(first(&forgetful(stores), "store\n3.0\n")?, [3.0]);
    assert_eq!(first(&trained("zip\n02134\n10001\n"), "zip\n10001\n2134\n")?, [1.0, 0.0]);
    let twins =
        trained_with(ReadOptions::new().text(["code"]), "code\n007\n07\n9007199254740993\n");
    assert_eq!(first(&twins, "code\n07\n7\n9007199254740992\n")?, [1.0, 3.0, 4.0]);
    let cases = trained_with(ReadOptions::new().text(["sex"]), "sex\nMALE\nMale\n");
    assert_eq!(first(&cases, "sex\nMale\nMale\nMALE\n")?, [1.0, 1.0, 0.0]);
    assert_eq!(
        trained("sex\nMale\nMALE\nMale\nNA\n").input(0).unwrap().notation.spellings,
        ["MALE"]
    );
    Ok(())
}

#[test]
fn a_column_of_another_kind_or_unit_is_converted_or_refused() -> Result<()> {
    let days = trained("day\n2023-01-01\n2023-07-19\n");
    assert_eq!(first(&days, "day\n20230403\n45019\n")?, [45_019.0; 2]);
    for number in ["2023", "1680480000", "20231345"] {
        assert_refused(
            first(&days, format!("day\n{number}\n")),
            &["`day`, line 2", number, "dates"],
        );
    }
    assert_eq!(first(&trained("day\n20230101\n20230719\n"), "day\n2023-04-03\n")?, [20_230_403.0]);
    assert_refused(first(&trained("age\n20\n70\n"), "age\n1980-04-03\n"), &["`age`", "is a date"]);
    assert_refused(first(&trained("age\n20\n70\n"), "age\ntrue\n"), &["`age`", "is a boolean"]);
    assert_eq!(first(&trained("ok\ntrue\nfalse\n"), "ok\nyes\n0\nT\n")?, [1.0, 0.0, 1.0]);

    let rates = trained("rate\n5%\n12%\n29%\n");
    assert_refused(first(&rates, "rate\n0.12\n0.75\n"), &["`rate`", "fraction", "`numbers`"]);
    assert_eq!(first(&rates, "rate\n12\n0.5\n")?, [12.0, 0.5]);
    assert_eq!(first(&rates, "rate\n0.5%\n")?, [0.5]);
    assert_eq!(first_with(ReadOptions::new().numbers(["rate"]), &rates, "rate\n0.5\n")?, [0.5]);
    assert_refused(first(&trained("rate\n0.05\n0.29\n"), "rate\n12%\n"), &["`rate`", "`%`"]);

    let dollars = trained("price\n$4\n$9\n");
    assert_refused(first(&dollars, "price\n¥400\n"), &["`price`, line 2", "`¥`", "`$`"]);
    assert_eq!(first(&dollars, "price\n4.5\n")?, [4.5]);
    assert_eq!(first(&forgetful(dollars), "price\n¥400\n")?, [400.0]);
    Ok(())
}

#[test]
fn a_two_digit_year_is_in_the_century_nearest_to_training() -> Result<()> {
    let births = trained("born\n1925-01-20\n1990-01-20\n1995-01-20\n2004-01-20\n");
    assert_eq!(
        first(&births, "born\n1/20/26\n1/20/06\n")?,
        first(&births, "born\n1926-01-20\n2006-01-20\n")?
    );
    let loans = trained("due\n2030-01-20\n2060-01-20\n");
    assert_eq!(first(&loans, "due\n1/20/70\n")?, first(&loans, "due\n2070-01-20\n")?);
    let old = forgetful(births);
    assert_eq!(first(&old, "born\n1/20/55\n")?, first(&old, "born\n2055-01-20\n")?);
    Ok(())
}

#[test]
fn a_recoded_or_empty_column_is_an_error_that_can_be_overridden() -> Result<()> {
    let schema = trained(format!("plan,x\n{}", "yes,1\nno,2\n".repeat(30)));
    let allowed = ReadOptions::new().allow_changed(["plan", "x"]);
    for (rows, words) in [
        ("Y,0\nN,0\n", ["`plan`", "`N`, `Y`"]),
        ("Y,0\n", ["`plan`", "`Y`"]),
        ("yes,\n", ["`x`", "empty"]),
    ] {
        let text = format!("plan,x\n{}", rows.repeat(20));
        assert_refused(first(&schema, &text), &[words[0], words[1], "`allow_changed`"]);
        first_with(allowed.clone(), &schema, &text)?;
        read(&text).allow_changed(["plan", "x"])?.into_aligned(&schema)?;
        first(&forgetful(schema.clone()), &text)?;
    }
    first(&schema, "plan,x\nmaybe,\n")?;
    Ok(())
}

#[test]
fn a_few_unseen_levels_are_counted_and_open_columns_never_refused() -> Result<()> {
    let column = |cell: &dyn Fn(usize) -> String, rows: std::ops::Range<usize>| {
        Table::new([Column::from_text("x", rows.map(cell))]).unwrap()
    };
    let schema = |table: Table| table.into_features().unwrap().schema().clone();
    let zips = schema(column(&|row| format!("z{}", row % 30), 0..300));
    assert!(column(&|row| format!("z{row}"), 0..30).align(&zips)?.1.is_empty());
    let (_, notes) = column(&|_| "z99".into(), 0..50).align(&zips)?;
    assert_eq!(notes, ["in column `x`, 50 rows have levels that training did not have: `z99`"]);

    let name = |row| format!("n{row}");
    assert_eq!(column(&name, 300..400).align(&schema(column(&name, 0..300)))?.1.len(), 1);
    let remark = |row| format!("the parcel came {} days late", row / 2);
    assert!(column(&remark, 300..400).align(&schema(column(&remark, 0..300)))?.1.is_empty());
    Ok(())
}

#[test]
fn a_stream_is_judged_as_a_whole() -> Result<()> {
    let schema = trained(format!("x,note\n{}", "1,a\n2,b\n".repeat(30))).select(&[0])?;
    let empty = format!(",{}\n", "k".repeat(2000)).repeat(6500);
    assert!(
        batches(&ReadOptions::new(), format!("x,note\n{empty}1,k\n").as_bytes(), &schema)?.len()
            > 1
    );
    assert_refused(
        batches(&ReadOptions::new(), format!("x,note\n{empty}").as_bytes(), &schema),
        &["all 6500 rows"],
    );
    Ok(())
}

#[test]
fn an_absent_key_is_missing_only_where_training_had_gaps() -> Result<()> {
    let schema = trained("a,b\n,1\n2,2\n");
    assert_eq!(missing(first(&schema, "{\"b\": 1, \"extra\": {\"deep\": [1]}}\n")), [true]);
    assert_refused(first(&schema, "{\"a\": 1}\n"), &["`b`"]);
    assert_refused(
        first(&schema, "{\"a\": 1, \"b\": 1}\n\n{\"a\": \"x\", \"b\": 1}\n"),
        &["`a`, line 3", "`x`"],
    );
    assert_refused(
        first(&schema, "{\"a\": 1, \"b\": 1}\n{\"a\": [1], \"b\": 1}\n"),
        &["`a`, line 2", "list"],
    );
    assert_refused(first(&schema, "{\"a\": 1, \"b\": 1}\n{\"a\": 1,\n"), &["line 2", "JSON"]);
    assert_eq!(first(&schema, "[{\"a\": 1, \"b\": 1},\n {\"a\": 2, \"b\": 1}]")?, [1.0, 2.0]);
    let commas = trained("a;b\n0,5;1\n");
    assert_eq!(first(&commas, "{\"a\": 2.125, \"b\": 1}\n{\"a\": \"?\", \"b\": 1}\n")?[0], 2.125);
    Ok(())
}

#[test]
fn keys_are_carried_as_they_are_written() -> Result<()> {
    let (schema, text) = (trained("x\n1\n"), "id,x,other\n007,1.50,a\nNA,2e0,b\n");
    let batch = ReadOptions::new()
        .columns(["id", "x"])
        .batches_from(text.as_bytes(), &schema)?
        .next()
        .unwrap()?;
    assert_eq!(batch.names(), ["x", "id"]);
    let expected = Table::new([
        Column::from_text("id", ["007", "NA"]),
        Column::from_text("x", ["1.50", "2e0"]),
    ])?;
    assert_eq!(batch.as_written(["id", "x"])?, expected);
    assert_eq!(read(text).as_written(["id", "x"])?, expected);
    assert_eq!(read_with(ReadOptions::new().columns(["x"]), text).names(), ["x"]);
    Ok(())
}
