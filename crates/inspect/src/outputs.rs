//! The names of columns, and tables that rank them.

use fitwright_core::Schema;
use fitwright_core::text::{TextTable, rounded};

pub(crate) fn column_names(schema: &Schema) -> Vec<String> {
    (0..schema.n_columns()).map(|column| schema.name(column).into_owned()).collect()
}

/// A row for each name, with the largest of the first figure on top.
pub(crate) fn ranking(names: &[String], figures: &[(&str, &[f64])]) -> TextTable {
    let mut order: Vec<usize> = (0..names.len()).collect();
    order.sort_by(|&a, &b| figures[0].1[b].total_cmp(&figures[0].1[a]));
    let mut table = TextTable::new(["column"].into_iter().chain(figures.iter().map(|f| f.0)));
    for at in order {
        let cells = figures.iter().map(|(_, values)| rounded(values[at]));
        table.push([names[at].clone()].into_iter().chain(cells));
    }
    table
}
