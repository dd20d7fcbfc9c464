//! The bundled files, which have a header, no quoting, and `NA` or nothing for a missing cell.

use std::collections::BTreeSet;

use fitwright_core::ndarray::Array2;
use fitwright_core::{Dataset, Features, Levels, Result, Schema, Target, Task};

pub(crate) struct Sheet {
    names: Vec<&'static str>,
    rows: Vec<Vec<&'static str>>,
}

pub(crate) fn is_missing(cell: &str) -> bool {
    matches!(cell, "" | "NA")
}

impl Sheet {
    pub(crate) fn parse(text: &'static str) -> Self {
        let mut lines = text.lines().map(|line| line.split(',').collect());
        Self { names: lines.next().unwrap_or_default(), rows: lines.collect() }
    }

    /// The rows in which each of these columns holds a cell to `keep`.
    pub(crate) fn filter(mut self, columns: &[&str], keep: impl Fn(&str) -> bool) -> Self {
        let positions: Vec<usize> = columns.iter().map(|name| self.position(name)).collect();
        self.rows.retain(|row| positions.iter().all(|&column| keep(row[column])));
        self
    }

    /// The names of all columns but one.
    pub(crate) fn names_except(&self, target: &str) -> Vec<&'static str> {
        self.names.iter().copied().filter(|&name| name != target).collect()
    }

    pub(crate) fn dataset<T: Task, Y>(&self, features: &[&str], target: &str) -> Dataset<'static, T>
    where
        Y: Target<T> + std::str::FromStr + 'static,
    {
        let y: Vec<Y> = self.cells(target).filter_map(|cell| cell.parse().ok()).collect();
        (self.features(features).and_then(|x| Dataset::new(x, y)))
            .expect("the bundled files are valid")
    }

    /// A column in which some cell is not a number becomes a category.
    fn features(&self, names: &[&str]) -> Result<Features<'static>> {
        let mut schema = Schema::named(names.iter().copied())?;
        let mut x = Array2::from_elem((self.rows.len(), names.len()), f64::NAN);
        for (column, name) in names.iter().enumerate() {
            let present = || self.cells(name).enumerate().filter(|(_, cell)| !is_missing(cell));
            let is_text = present().any(|(_, cell)| cell.parse::<f64>().is_err());
            let levels: BTreeSet<&str> = present().filter(|_| is_text).map(|c| c.1).collect();
            for (row, cell) in present() {
                x[[row, column]] = cell.parse().unwrap_or(levels.range(..cell).count() as f64);
            }
            if is_text {
                schema = schema.with_levels(column, Levels::text(levels))?;
            }
        }
        Features::from(x).with_schema(schema)
    }

    fn cells(&self, name: &str) -> impl Iterator<Item = &'static str> {
        let column = self.position(name);
        self.rows.iter().map(move |row| row[column])
    }

    fn position(&self, name: &str) -> usize {
        self.names.iter().position(|&known| known == name).expect("the bundled file has the column")
    }
}
