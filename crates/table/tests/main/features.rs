//! Tables as datasets, and as new data for a model.

use fitwright_core::{Features, IntoFeatures, Schema};
use fitwright_table::{Column, ReadOptions, Table};

use crate::{assert_refused, read, read_with};

fn schema(table: &Table) -> Schema {
    table.into_features().unwrap().schema().clone()
}

/// The level in each row of the first column, or `∅`.
fn levels(x: &Features<'_>) -> Vec<String> {
    let names = x.schema().levels(0).unwrap().names();
    let name =
        |code: f64| if code.is_nan() { "∅".to_owned() } else { names[code as usize].clone() };
    x.column(0).unwrap().into_iter().map(name).collect()
}

#[test]
fn a_dataset_has_every_column_but_the_target() {
    let table = read("kind,y,day,ok\noak,10,1900-03-01,true\nash,9,,false\n,10,1900-03-02,true\n");
    let data = table.regression("y").unwrap();
    assert_eq!(data.schema().names().unwrap(), ["kind", "day", "ok"]);
    assert_eq!(levels(data.features()), ["oak", "ash", "∅"]);
    assert_eq!(data.features().to_array().unwrap().row(0).to_vec(), [1.0, 61.0, 1.0]);
    assert_eq!(data.y(), [10.0, 9.0, 10.0]);
    let data = table.classification("y").unwrap();
    assert_eq!((data.classes(), data.y()), (&["9", "10"].map(String::from)[..], &[1, 0, 1][..]));
}

#[test]
fn a_bad_target_is_named_by_its_line_even_after_rows_are_taken() {
    let table = read("x,y,kind\n1,1,a\n\n2,,b\n3,inf,c\n").take_rows(&[2, 1, 0]).unwrap();
    assert_refused(table.regression("y"), &["`y` is missing in line 4"]);
    assert_refused(table.drop_missing(["y"]).unwrap().regression("y"), &["inf in line 5"]);
    assert_refused(table.regression("kind"), &["line 5: `c` is not a number"]);
    assert_refused(table.filter(|_| false).classification("kind"), &["0 rows"]);
}

#[test]
fn only_the_models_columns_are_converted_and_by_name() {
    let schema = schema(&read("a,Body Mass\n1,2\n"));
    let x = read("body_mass,junk,a\n20,1,10\n21,oops,11\n").into_aligned(&schema).unwrap();
    assert_eq!(x.to_array().unwrap(), fitwright_core::ndarray::array![[10.0, 20.0], [11.0, 21.0]]);
    assert_refused(
        read("a,Body Mas\n1,2\n").into_aligned(&schema),
        &["`Body Mass`", "did you mean `Body Mas`"],
    );
    assert_refused(read("t\n1\n").into_aligned(&Schema::named(["T", "t"]).unwrap()), &["`T`"]);
    assert_eq!(read("p,q\n1,2\n").into_aligned(&Schema::new(2)).unwrap().n_columns(), 2);
}

#[test]
fn a_category_matches_by_its_spelling_whatever_it_looks_like_in_new_data() {
    let known = ["007", "1.1", "1.10", "7", "NA", "None", "TRUE", "31/01/2024", "ash"];
    let schema = schema(&Table::new([Column::from_text("code", known)]).unwrap());
    for new in [
        &["1.10", "7", "1.1"][..],
        &["007"],
        &["None"],
        &["NA", "ash"],
        &["TRUE"],
        &["31/01/2024"],
        &["7", "7", "ash"],
    ] {
        let rows: String = new.iter().map(|cell| format!("{cell},1\n")).collect();
        let text = format!("code,n\n{rows},1\n");
        let options = ReadOptions::new().header(true);
        let batch =
            options.batches_from(text.as_bytes(), &schema).unwrap().next().unwrap().unwrap();
        for table in [read_with(options, &text), batch] {
            let reversed = table.take_rows(&(0..=new.len()).rev().collect::<Vec<_>>()).unwrap();
            let x = reversed.into_aligned(&schema).unwrap();
            assert_eq!(x.schema(), &schema);
            assert!(levels(&x).iter().rev().eq(new.iter().chain(&["∅"])), "{new:?}");
        }
    }
}

#[test]
fn levels_are_matched_by_name_and_unseen_ones_come_after() {
    let schema = schema(&read("kind\nash\nelm\noak\n"));
    let x = read("kind\noak\nalder\nElm\n").into_aligned(&schema).unwrap();
    assert_eq!(x.column(0).unwrap(), [2.0, 3.0, 1.0]);
}

#[test]
fn a_typed_number_matches_the_one_level_with_its_value() {
    let schema = schema(&read("zip\n02134\n10001\n"));
    let table = Table::new([Column::from_numbers("zip", [10001.0, 2134.0, 5.0])]).unwrap();
    assert_eq!(levels(&table.into_aligned(&schema).unwrap()), ["10001", "02134", "5"]);
}

#[test]
fn a_model_of_numbers_reads_codes_as_numbers_and_refuses_words() {
    let schema = schema(&read("month\n1\n12\n"));
    assert_eq!(
        read("month\n01\n02\n").into_aligned(&schema).unwrap().column(0).unwrap(),
        [1.0, 2.0]
    );
    assert_refused(
        read("month\nMay\n").into_aligned(&schema),
        &["`month`, line 2: `May` is not a number"],
    );
}

#[test]
fn a_schema_tells_dates_and_free_text_from_numbers_and_categories() {
    use fitwright_core::FeatureKind::{Category, Date, Number, Text};
    let row = |n| format!("{n},2024-01-{n:02},shop {n},the parcel came {n} days late\n");
    let table = read(format!("n,day,shop,remark\n{}", String::from_iter((1..30).map(row))));
    let schema = schema(&table);
    assert_eq!([0, 1, 2, 3].map(|at| schema.kind(at)), [Number, Date, Category, Text]);
    let selected = schema.select(&[3, 1]).unwrap();
    assert_eq!([0, 1].map(|at| selected.kind(at)), [Text, Date]);
    assert_eq!(table.take_rows(&[7]).unwrap().line(0), Some(9));
}
