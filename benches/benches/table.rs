//! Reading and writing CSV, and turning tables into features.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use fitwright_benches::synthetic;
use fitwright_core::IntoFeatures;
use fitwright_table::{Column, CsvWriter, ReadOptions, Table};

/// Columns of full precision, of two decimals, of integers, of categories and of dates.
fn table(rows: usize) -> Table {
    let x = synthetic::correlated(rows, 15);
    let column = |k: usize| {
        let (name, values) = (format!("x{k}"), x.column(k).into_iter().copied());
        match k % 5 {
            0 => Column::from_numbers(name, values),
            1 => Column::from_numbers(name, values.map(|v| (v * 1e4).round() / 100.0)),
            2 => Column::from_numbers(name, values.map(|v| (v * 1e3).round())),
            3 => Column::from_text(name, values.map(|v| format!("kind {}", (v * 9.0) as i32))),
            _ => Column::from_unix_times(name, values.map(|v| (v * 300.0).round() * 86_400.0)),
        }
    };
    Table::new((0..15).map(column)).unwrap()
}

fn written(table: &Table) -> Vec<u8> {
    let mut bytes = Vec::new();
    CsvWriter::new(&mut bytes).write(table).unwrap();
    bytes
}

fn csv(criterion: &mut Criterion) {
    for rows in [100, 20_000] {
        let table = table(rows);
        let text = String::from_utf8(written(&table)).unwrap();
        let european = text.replace(',', ";").replace('.', ",");
        let quoted: String =
            text.lines().map(|line| format!("\"{}\"\r\n", line.replace(',', "\",\""))).collect();
        let schema = table.into_features().unwrap().schema().clone();
        let options = ReadOptions::new();

        let mut group = criterion.benchmark_group(format!("table/{rows}"));
        group.sample_size(10).throughput(Throughput::Bytes(text.len() as u64));
        for (name, text) in
            [("read", &text), ("read-european", &european), ("read-quoted", &quoted)]
        {
            group.bench_function(name, |b| b.iter(|| options.read_from(text.as_bytes()).unwrap()));
        }
        group.bench_function("batches", |b| {
            b.iter(|| {
                for batch in options.batches_from(text.as_bytes(), &schema).unwrap() {
                    batch.unwrap().into_aligned(&schema).unwrap();
                }
            });
        });
        group.bench_function("features", |b| b.iter(|| table.into_features().unwrap()));
        group.bench_function("write", |b| b.iter(|| written(&table)));
    }
}

criterion_group!(benches, csv);
criterion_main!(benches);
