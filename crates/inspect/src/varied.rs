//! Features in which one column takes other values.

use fitwright_core::{Features, Matrix, Result, SparseRows};
use ndarray::{Array2, aview1};

/// A working copy of some features, made once however many columns take their turn to change.
pub(crate) struct Varied<'a> {
    x: &'a Features<'a>,
    /// Empty for sparse features, which are rebuilt each time.
    dense: Array2<f64>,
    /// The column of `dense` that differs from `x`.
    changed: Option<usize>,
}

impl<'a> Varied<'a> {
    pub(crate) fn new(x: &'a Features<'a>) -> Result<Self> {
        let dense = if x.is_sparse() { Array2::default((0, 0)) } else { x.to_array()? };
        Ok(Self { x, dense, changed: None })
    }

    /// About how many bytes a copy of these features takes.
    pub(crate) fn size(x: &Features<'_>) -> usize {
        match x.matrix() {
            Matrix::Sparse(x) => (0..x.n_rows()).map(|row| 20 + 12 * x.row(row).0.len()).sum(),
            _ => size_of::<f64>() * x.n_rows() * x.n_columns(),
        }
    }

    /// The features with `value(row)` in this column, and all others as they were at first.
    pub(crate) fn with(
        &mut self,
        column: usize,
        value: impl Fn(usize) -> f64,
    ) -> Result<Features<'_>> {
        let varied = match self.x.matrix() {
            Matrix::Sparse(x) => Features::from(replaced(x, column as u32, &value)?),
            _ => {
                if let Some(last) = self.changed.replace(column).filter(|&last| last != column) {
                    self.dense.column_mut(last).assign(&aview1(&self.x.column(last)?));
                }
                let cells = self.dense.column_mut(column).into_iter();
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
