//! Features in which one column takes other values.

use fitwright_core::{Features, Matrix, Result, SparseRows};
use ndarray::Array2;

/// A working copy of some features, made once however often the column changes.
pub(crate) struct Varied<'a> {
    x: &'a Features<'a>,
    column: usize,
    /// Empty for sparse features, which are rebuilt each time.
    dense: Array2<f64>,
}

impl<'a> Varied<'a> {
    pub(crate) fn new(x: &'a Features<'a>, column: usize) -> Result<Self> {
        let dense = if x.is_sparse() { Array2::default((0, 0)) } else { x.to_array()? };
        Ok(Self { x, column, dense })
    }

    /// The features with `value(row)` in the column.
    pub(crate) fn with(&mut self, value: impl Fn(usize) -> f64) -> Result<Features<'_>> {
        let varied = match self.x.matrix() {
            Matrix::Sparse(x) => Features::from(replaced(x, self.column as u32, &value)?),
            _ => {
                let cells = self.dense.column_mut(self.column).into_iter();
                cells.enumerate().for_each(|(row, cell)| *cell = value(row));
                self.dense.view().into()
            }
        };
        varied.with_schema(self.x.schema().clone())
    }
}

fn replaced(
    x: &SparseRows<'_>,
    column: u32,
    value: &dyn Fn(usize) -> f64,
) -> Result<SparseRows<'static>> {
    let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in 0..x.n_rows() {
        let (at, stored) = x.row(row);
        let before = at.partition_point(|&other| other < column);
        let after = before + usize::from(at.get(before) == Some(&column));
        let new = Some(value(row)).filter(|&value| value != 0.0);
        columns
            .extend(at[..before].iter().chain(new.map(|_| &column)).chain(&at[after..]).copied());
        values.extend(stored[..before].iter().chain(&new).chain(&stored[after..]).copied());
        offsets.push(values.len());
    }
    SparseRows::new(x.n_columns(), offsets, columns, values)
}
