//! Building tables and taking parts of them.

use fitwright_table::{Column, Table, nearest};

use crate::{assert_refused, cells, read};

fn trees() -> Table {
    read("kind,height,age\noak,30.5,80\nash,,41\nelm,19,41\n")
}

#[test]
fn columns_are_selected_dropped_and_replaced_by_name() {
    assert_eq!(trees().select(["age", "kind"]).unwrap().names(), ["age", "kind"]);
    assert_eq!(trees().drop(["height"]).unwrap().names(), ["kind", "age"]);
    let column = Column::from_booleans("height", [true, false, true]);
    let table =
        trees().with_column(column.clone()).unwrap().with_column(column.renamed("tall")).unwrap();
    assert_eq!(table.names(), ["kind", "height", "age", "tall"]);
    assert_eq!(cells(&table, "height"), ["true", "false", "true"]);
}

#[test]
fn mistakes_are_named() {
    assert_refused(trees().drop(["hieght"]), &["did you mean `height`"]);
    assert_refused(trees().column("volume"), &["`kind`, `height`, `age`"]);
    assert_refused(trees().select(["age", "age"]), &["both called `age`"]);
    assert_refused(trees().with_column(Column::from_numbers("x", [1.0])), &["1 rows", "has 3"]);
    assert_refused(trees().take_rows(&[3]), &["no row 3"]);
    assert_eq!(nearest("osl", ["ridge", "ols"]), Some("ols"));
}

#[test]
fn taken_rows_keep_only_their_own_levels() {
    let text = trees().take_rows(&[0, 2, 0]).unwrap().columns()[0].text().unwrap();
    assert_eq!(
        (text.levels(), text.codes()),
        (&["elm", "oak"].map(String::from)[..], &[1, 0, 1][..])
    );
    assert_eq!(cells(&trees().drop_missing(["height"]).unwrap(), "kind"), ["oak", "elm"]);
}

#[test]
fn columns_count_their_values() {
    let counts = |column: &Column| (column.is_whole(), column.n_missing(), column.n_distinct());
    assert_eq!(
        trees().columns().iter().map(counts).collect::<Vec<_>>(),
        [(false, 0, 3), (false, 1, 2), (true, 0, 2)]
    );
}

#[test]
fn a_table_displays_its_kinds_and_its_ends() {
    let expected = "\
kind  height     age
text  number  number
oak     30.5      80
ash               41
elm       19      41
3 × 3";
    assert_eq!(trees().to_string(), expected);
    let long = trees().take_rows(&[0; 100]).unwrap();
    assert_eq!((long.to_string().lines().count(), format!("{long:#}").lines().count()), (14, 103));
}

#[test]
fn a_table_without_its_text_keeps_its_cells_and_lines() {
    // Row 9000 spans two lines, and an empty line follows row 17000.
    let row = |n: usize| match n {
        9000 => format!("{n},\"two\r\nlines\"\r\n"),
        17_000 => format!("{n},key {n}\r\n\r\n"),
        _ => format!("{n},key {n}\r\n"),
    };
    let table =
        crate::read(format!("Title\r\nn,key\r\n{}", String::from_iter((0..30_000).map(row))));
    let compact = table.clone().without_text();
    assert!(
        compact == table
            && compact.columns()[1].text().unwrap() == table.columns()[1].text().unwrap()
    );
    let line = |n: usize| Some(n + 3 + usize::from(n > 9000) + usize::from(n > 17_000));
    assert!((0..30_000).all(|n| compact.line(n) == line(n)));
    assert_eq!(compact.take_rows(&[20_000]).unwrap().describe_row(0), "line 20005");
}
