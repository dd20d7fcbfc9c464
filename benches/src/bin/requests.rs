//! Times a scorer's requests beside the bare model, and one row's reasons beside a batch's.
//!
//! `requests MODEL TABLE`, on one thread. It fails if a request costs more than 1 µs and 0.1 µs a
//! field above the bare model, or one row's reasons more than three times a row in a batch.

use std::collections::HashMap;
use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use fitwright_core::{AnyModel, IntoFeatures, Part, Predict, Task};
use fitwright_inspect::Explainer;
use fitwright_serve::{Json, Request, Scorer};
use fitwright_table::{Column, ColumnKind, Table};
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

const MOST_ROWS: usize = 1024;

#[derive(Clone, Serialize)]
#[serde(untagged)]
enum Value {
    Number(f64),
    Text(String),
}

/// Makes the calls that a derived `Serialize` makes for a struct with these fields.
struct Record(Vec<(&'static str, Option<Value>)>);

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Record", self.0.len())?;
        self.0.iter().try_for_each(|(name, value)| fields.serialize_field(name, value))?;
        fields.end()
    }
}

fn main() -> Result<()> {
    let [_, model, table] = &Vec::from_iter(std::env::args())[..] else {
        bail!("usage: requests MODEL TABLE")
    };
    let (part, table) =
        (Part::read(model.as_ref())?, Table::read(table)?.filter(|row| row < MOST_ROWS));
    let run = || {
        let registry = fitwright_serve::registry();
        registry.read_either(&part, |model| time(&model, &table), |model| time(&model, &table))?
    };
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(run)
}

fn time<T: Task>(model: &AnyModel<T>, table: &Table) -> Result<()> {
    let (scorer, records) = (Scorer::new(model), records(model, table)?);
    let maps: Vec<HashMap<_, _>> =
        records.iter().map(|record| record.0.iter().cloned().collect()).collect();
    let texts = records.iter().map(|record| serde_json::to_vec(record).map(Json));
    let texts = texts.collect::<Result<Vec<_>, _>>()?;
    let x = table.into_aligned(model.schema())?;
    let rows: Vec<Vec<f64>> = x.to_array()?.outer_iter().map(|row| row.to_vec()).collect();
    let n_fields = x.n_columns();

    let bare = per_item(&rows, |row| model.predict_one(row))?;
    let costs =
        [requests(&scorer, &records)?, requests(&scorer, &maps)?, requests(&scorer, &texts)?];
    let [by_struct, by_map, by_json] = costs;
    let allowed = bare + 1.0 + 0.1 * n_fields as f64;
    println!(
        "{n_fields} fields, in µs: bare {bare:.2}, struct {by_struct:.2}, map {by_map:.2}, \
         JSON {by_json:.2}; allowed {allowed:.2}"
    );

    let explainer = Explainer::new(model)?;
    let batch = per_item(&[&x], |&x| explainer.reasons(x, 3))?;
    let batch = batch / rows.len() as f64;
    let scored =
        records.iter().map(|record| scorer.score(record)).collect::<Result<Vec<_>, _>>()?;
    let one = per_item(&scored, |scored| scored.reasons(3))?;
    println!("  reasons: in a batch {batch:.2}, alone {one:.2}, {:.2} times", one / batch);
    ensure!(costs.iter().all(|&cost| cost < allowed) && one <= 3.0 * batch, "short of the mark");
    Ok(())
}

fn records(model: &impl Predict, table: &Table) -> Result<Vec<Record>> {
    let mut records: Vec<_> = (0..table.n_rows()).map(|_| Record(Vec::new())).collect();
    for position in 0..model.schema().n_columns() {
        let column: &Column = table.column(&model.schema().name(position))?;
        let name = &*column.name().to_owned().leak();
        let numbers =
            (column.kind() == ColumnKind::Number).then(|| column.numbers()).transpose()?;
        for (row, record) in records.iter_mut().enumerate() {
            let value = match &numbers {
                Some(numbers) => Some(numbers[row]).filter(|n| !n.is_nan()).map(Value::Number),
                None => column.cell(row).map(|text| Value::Text(text.into_owned())),
            };
            record.0.push((name, value));
        }
    }
    Ok(records)
}

fn requests(scorer: &Scorer, all: &[impl Request]) -> Result<f64> {
    per_item(all, |request| scorer.predict(request))
}

/// The median over passes, for a tenth of a second or at least three, of the microseconds an item.
fn per_item<'i, I, R>(
    items: &'i [I],
    work: impl Fn(&'i I) -> fitwright_core::Result<R>,
) -> Result<f64> {
    let (mut passes, until) = (Vec::new(), Instant::now() + Duration::from_millis(100));
    while passes.len() < 3 || Instant::now() < until {
        let start = Instant::now();
        items.iter().try_for_each(|item| work(item).map(|result| _ = black_box(result)))?;
        passes.push(start.elapsed().as_secs_f64() * 1e6 / items.len() as f64);
    }
    passes.sort_by(f64::total_cmp);
    Ok(passes[passes.len() / 2])
}
