//! Reading, converting and writing tables.

#[cfg(feature = "parquet")]
mod agreement;
mod batches;
mod cells;
mod damage;
mod drift;
mod features;
mod files;
mod grammar;
mod new_rows;
mod operations;
mod sources;
mod writing;

use fitwright_table::{ReadOptions, Table};
use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn read_with(options: ReadOptions, text: impl AsRef<[u8]>) -> Table {
    let text = text.as_ref();
    options.read_from(text).unwrap_or_else(|e| panic!("{e}\n{}", String::from_utf8_lossy(text)))
}

fn read(text: impl AsRef<[u8]>) -> Table {
    read_with(ReadOptions::new(), text)
}

/// The cells of a column, with `∅` for a missing one.
fn cells(table: &Table, name: &str) -> Vec<String> {
    let column = table.column(name).unwrap();
    (0..table.n_rows()).map(|row| column.cell(row).unwrap_or("∅".into()).into_owned()).collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: fitwright_core::Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
}
