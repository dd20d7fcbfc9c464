//! Our side of `peers/families/table.py`.

use std::io::Write;

use fitwright_benches::{Result, Run, serve};
use fitwright_core::IntoFeatures;
use fitwright_table::{Column, ColumnKind, Table};
use ndarray::{Axis, s};
use tempfile::NamedTempFile;

fn main() -> Result<()> {
    serve(&[("read-csv", read_csv), ("csv-features", csv_features)])
}

fn saved(run: &Run) -> Result<NamedTempFile> {
    let mut file = NamedTempFile::new()?;
    file.write_all(&run.vector::<u8>("text")?.to_vec())?;
    Ok(file)
}

fn read_csv(run: &Run) -> Result<()> {
    let file = saved(run)?;
    let table = run.time(|| Table::read_csv(file.path()))?;
    let present = |column: &Column| (column.n_rows() - column.n_missing()) as f64;
    let each = |count: &dyn Fn(&Column) -> f64| Vec::from_iter(table.columns().iter().map(count));
    run.write("present", &each(&present))?;
    run.write("distinct", &each(&|column| column.n_distinct() as f64))?;
    let (mut sums, mut days) = (Vec::new(), Vec::new());
    for column in table.columns().iter().filter(|column| column.kind() != ColumnKind::Text) {
        let sum: f64 = column.numbers()?.iter().filter(|value| !value.is_nan()).sum();
        match column.kind() {
            ColumnKind::Date => days.push(sum / present(column)),
            _ => sums.push(sum),
        }
    }
    run.write("sum", &sums)?;
    run.write("days", &days)
}

fn csv_features(run: &Run) -> Result<()> {
    let file = saved(run)?;
    let x = run.time(|| Table::read_csv(file.path())?.into_features())?.to_array()?;
    run.write("present", &x.mapv(|cell| f64::from(!cell.is_nan())).sum_axis(Axis(0)))?;
    run.write("first", &x.slice(s![..100, ..]).mapv(|cell| if cell.is_nan() { 0.0 } else { cell }))
}
