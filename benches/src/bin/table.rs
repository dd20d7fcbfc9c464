//! Our side of `peers/families/table.py`.

use std::io::Write;

use fitwright_benches::{Result, Run, serve};
use fitwright_table::{Column, ColumnKind, Table};

fn main() -> Result<()> {
    serve(&[("read-csv", read_csv)])
}

fn read_csv(run: &Run) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(&run.vector::<u8>("text")?.to_vec())?;
    let table = run.time(|| Table::read_csv(file.path()))?;
    let counts = |count: fn(&Column) -> usize| -> Vec<f64> {
        table.columns().iter().map(|column| count(column) as f64).collect()
    };
    run.write("present", &counts(|column| column.n_rows() - column.n_missing()))?;
    run.write("distinct", &counts(Column::n_distinct))?;
    let mut sums = Vec::new();
    for column in table.columns().iter().filter(|column| column.kind() == ColumnKind::Number) {
        sums.push(column.numbers()?.iter().filter(|value| !value.is_nan()).sum::<f64>());
    }
    run.write("sum", &sums)
}
