//! Shows how a file is read: `cargo run -p fitwright-table --example describe -- FILE`.

use fitwright_core::{Result, bail};
use fitwright_table::Table;

fn main() -> Result<()> {
    let Some(path) = std::env::args_os().nth(1) else { bail!(Setting, "name a file to read") };
    let table = Table::read(path)?;
    table.notes().iter().for_each(|note| eprintln!("note: {note}"));
    println!("{table:#}");
    table.columns().iter().try_for_each(|column| column.check())
}
