//! Encoders. Each has an entry for every level, then for a missing value, then for a new level.

use std::collections::BTreeSet;

use fitwright_core::ndarray::Array2;
use fitwright_core::view::{Derivation, LevelTable, OneHotColumn};
use fitwright_core::{Levels, Result, Schema, bail};

use crate::graph::{Attribute, Element, Tensor, Value};

pub(super) fn one_hot<'g>(
    x: Value<'g>,
    schema: &Schema,
    plans: &[OneHotColumn],
    width: usize,
) -> Result<Value<'g>> {
    let mut parts = Parts::new(x, schema);
    let mut sources = vec![None; width];
    for (column, plan) in plans.iter().enumerate() {
        match plan {
            OneHotColumn::Kept(place) => sources[*place] = Some(column),
            OneHotColumn::Encoded { ones, refused } => {
                // Comparing places takes no table of levels by columns, which could be huge.
                let own: BTreeSet<usize> = ones.iter().flatten().copied().collect();
                let places = ones.iter().map(|place| place.map_or(-1.0, |place| place as f64));
                let hot = entries(x, schema, column, refused).look_up(Tensor::doubles(places));
                // A category with no columns still has one here, so that its refusals are run.
                let compared: Vec<f64> = own.iter().map(|&at| at as f64).chain([-1.0]).collect();
                let flags = hot.equals(&compared[..]).cast(Element::Double);
                let added = parts.push(flags, compared.len());
                own.into_iter().zip(added).for_each(|(place, at)| sources[place] = Some(at));
            }
        }
    }
    match sources.into_iter().collect() {
        Some(sources) => Ok(parts.arranged(sources)),
        None => bail!(Format, "a `one_hot` has a column that nothing fills"),
    }
}

pub(super) fn look_up<'g>(
    x: Value<'g>,
    schema: &Schema,
    tables: &[LevelTable],
    refuse_unseen: bool,
) -> Value<'g> {
    let mut parts = Parts::new(x, schema);
    let mut sources = Vec::new();
    let mut tables = tables.iter().peekable();
    for column in 0..schema.n_columns() {
        let Some(table) = tables.next_if(|table| table.column == column) else {
            sources.push(column);
            continue;
        };
        let (n_entries, width) = table.values.dim();
        let is_refused =
            |at| refuse_unseen && at != n_entries - 2 && table.values[[at, 0]].is_nan();
        let refused: Vec<bool> = (0..n_entries).map(is_refused).collect();
        let values = Tensor::doubles(table.values.iter().copied()).in_rows_of(width);
        let encoded = entries(x, schema, column, &refused).look_up(values);
        sources.extend(parts.push(encoded.map("Flatten"), width));
    }
    parts.arranged(sources)
}

/// The row of `values` for each row's combination of levels.
pub(super) fn combination<'g>(
    x: Value<'g>,
    schema: &Schema,
    columns: &[usize],
    keys: &[u64],
    values: &Array2<f64>,
) -> Value<'g> {
    let graph = x.graph();
    let whole = |number: f64| graph.constant(Tensor::doubles([number])).cast(Element::Index);
    let shift = whole((1_u64 << Derivation::key_bits(columns.len())) as f64);
    let key = columns.iter().fold(whole(0.0), |key, &at| key * shift + entries(x, schema, at, &[]));
    let positions = [
        Attribute::ints("keys_int64s", Vec::from_iter(keys.iter().map(|&key| key as i64))),
        Attribute::ints("values_int64s", Vec::from_iter(0..keys.len() as i64)),
        Attribute::int("default_int64", keys.len() as i64),
    ];
    let table = Tensor::doubles(values.iter().copied()).in_rows_of(values.ncols());
    graph.ml_node("LabelEncoder", key, positions).look_up(table).map("Flatten")
}

/// A column of each row's entry. The run fails on those that are `refused`.
pub(crate) fn entries<'g>(
    x: Value<'g>,
    schema: &Schema,
    column: usize,
    refused: &[bool],
) -> Value<'g> {
    let (codes, n_levels) = (x.columns([column]), schema.levels(column).map_or(0, Levels::len));
    let mut entries = codes.map("IsNaN").select(n_levels as f64, codes);
    if refused.contains(&true) {
        let flags = Tensor::indices(refused.iter().map(|&refused| refused.into()));
        let reason = format!("{} has a value that no training row had", schema.describe(column));
        entries = entries.refusing(entries.cast(Element::Index).look_up(flags), &reason);
    }
    entries.cast(Element::Index)
}

/// The input columns followed by new ones, from which an encoder picks its output.
struct Parts<'g> {
    matrices: Vec<Value<'g>>,
    width: usize,
}

impl<'g> Parts<'g> {
    fn new(x: Value<'g>, schema: &Schema) -> Self {
        Self { matrices: vec![x], width: schema.n_columns() }
    }

    /// Adds a matrix, and gives the positions of its columns.
    fn push(&mut self, matrix: Value<'g>, width: usize) -> std::ops::Range<usize> {
        self.matrices.push(matrix);
        self.width += width;
        self.width - width..self.width
    }

    fn arranged(self, sources: Vec<usize>) -> Value<'g> {
        self.matrices[0].graph().side_by_side(&self.matrices).columns(sources)
    }
}
