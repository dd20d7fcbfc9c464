//! The fitted step that multiplies a formula's variables into its columns.

use fitwright_core::view::StepView;
use fitwright_core::{Features, Matrix, Part, Persist, Result, Schema, Transform, ensure};
use serde::{Deserialize, Serialize};

use super::matrix::{RowReader, dense_rows, sparse_rows};

/// Makes each output column the product of some input columns. Sparse rows stay sparse.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct InteractionsModel {
    pub(crate) schema: Schema,
    pub(crate) output: Schema,
    /// The factors of each output, in ascending order.
    pub(crate) products: Vec<Vec<usize>>,
}

fitwright_core::validated!(InteractionsModel);

impl Transform for InteractionsModel {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        let shape = (x.n_rows(), self.products.len());
        let Matrix::Sparse(rows) = x.matrix() else {
            let products = dense_rows(
                shape,
                false,
                || RowReader::new(x),
                |reader, row, out| {
                    let values = reader.read(row);
                    for (out, factors) in out.iter_mut().zip(&self.products) {
                        *out = factors.iter().map(|&column| values[column]).product();
                    }
                    Ok(())
                },
            );
            return products?.with_schema(self.output.clone());
        };
        // In the order of their factors, the products that start alike are neighbours.
        let mut sorted: Vec<(&[usize], usize)> =
            self.products.iter().map(Vec::as_slice).zip(0..).collect();
        sorted.sort_unstable();
        let nonzeros = |row: usize, found: &mut Vec<(usize, f64)>| {
            found.clear();
            find_products(&sorted, 0, 1.0, rows.row(row), found);
        };
        let count = |row: usize| {
            let mut found = Vec::new();
            nonzeros(row, &mut found);
            found.len()
        };
        let products = sparse_rows(shape, count, Vec::new, |found, row, out| {
            nonzeros(row, found);
            found.sort_unstable_by_key(|&(column, _)| column);
            found.iter().for_each(|&(column, value)| out.push(column, value));
            Ok(())
        });
        products?.with_schema(self.output.clone())
    }

    fn view(&self) -> StepView<'_> {
        let powers = |factors: &Vec<usize>| factors.iter().map(|&column| (column, 1)).collect();
        StepView::Products(self.products.iter().map(powers).collect())
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

/// Adds to `found` those of the `sorted` products whose other factors are all among these stored
/// entries. They share their first `depth` factors, whose product is `so_far`.
fn find_products(
    sorted: &[(&[usize], usize)],
    depth: usize,
    so_far: f64,
    (columns, values): (&[u32], &[f64]),
    found: &mut Vec<(usize, f64)>,
) {
    let (whole, mut rest) =
        sorted.split_at(sorted.iter().take_while(|(factors, _)| factors.len() == depth).count());
    found.extend(whole.iter().map(|&(_, output)| (output, so_far)));
    for (position, (&column, value)) in columns.iter().zip(values).enumerate() {
        rest = &rest[rest.partition_point(|(factors, _)| factors[depth] < column as usize)..];
        if rest.is_empty() {
            return;
        }
        let count = rest.partition_point(|(factors, _)| factors[depth] == column as usize);
        if count > 0 {
            let later = (&columns[position + 1..], &values[position + 1..]);
            find_products(&rest[..count], depth + 1, so_far * value, later, found);
        }
    }
}

/// The most variables in one interaction.
pub(crate) const MAX_FACTORS: usize = 32;

impl Persist for InteractionsModel {
    const KIND: &'static str = "interactions";

    fn validate(&self) -> Result<()> {
        let is_sound = |factors: &Vec<usize>| {
            factors.len() <= MAX_FACTORS
                && factors.is_sorted_by(|a, b| a < b)
                && factors.last().is_some_and(|&last| last < self.schema.n_columns())
        };
        let fits =
            self.products.len() == self.output.n_columns() && self.output.categories().len() == 0;
        ensure!(
            fits && self.products.iter().all(is_sound),
            Format,
            "the products do not match the columns"
        );
        self.schema.check_numeric("an interaction")
    }
}
