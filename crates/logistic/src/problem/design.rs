//! The features as the solvers see them: moved to an origin among the rows, and followed by the
//! intercept's column.
//!
//! Moving a column changes only the intercept, which has no penalty, so the optimum is the same.
//! It keeps a column like `1.7e9 + i` from being all but equal to the intercept's.

use std::borrow::Cow;

use fitwright_core::{Features, Matrix, Result, SparseRows};
use fitwright_numeric::Subset;

/// The origin is the median of this many rows: near the bulk, whatever the outliers, and exactly
/// the value of a constant column.
const PROBES: usize = 31;

pub(crate) struct Design<'a> {
    x: Features<'a>,
    /// What the solvers' columns lack of the user's.
    pub(crate) origin: Vec<f64>,
    /// The value in the last column: 1, or 0 for no intercept.
    pub(crate) constant: f64,
}

impl<'a> Design<'a> {
    pub(crate) fn new(x: &Features<'a>, weights: &[f64], intercept: bool) -> Result<Self> {
        let origin = if intercept { origin(x, weights) } else { vec![0.0; x.n_columns()] };
        let x = match x.matrix() {
            Matrix::Sparse(_) if origin.iter().any(|&at| at != 0.0) => moved(x, &origin)?.into(),
            _ => x.clone(),
        };
        Ok(Self { x, origin, constant: f64::from(intercept) })
    }

    /// Features that are already near their origin.
    pub(super) fn unmoved(x: Features<'a>, constant: f64) -> Self {
        Self { origin: vec![0.0; x.n_columns()], x, constant }
    }

    /// The stored values. Dense ones still have the origin in them.
    pub(crate) fn subset(&self) -> Subset<'_> {
        Subset::new(&self.x)
    }

    /// What has to be taken from a stored value of this column.
    pub(crate) fn shift(&self, column: usize) -> f64 {
        if self.x.is_sparse() { 0.0 } else { self.origin[column] }
    }

    /// The rows, already moved, if they are sparse.
    pub(crate) fn sparse(&self) -> Option<&SparseRows<'_>> {
        match self.x.matrix() {
            Matrix::Sparse(x) => Some(x),
            _ => None,
        }
    }

    /// A copy whose rows are the moved columns, without the intercept's.
    pub(crate) fn transposed(&self) -> Result<SparseRows<'static>> {
        let rows = match self.sparse() {
            Some(rows) => Cow::Borrowed(rows),
            None => Cow::Owned(moved(&self.x, &self.origin)?),
        };
        Ok(rows.transposed())
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.x.n_rows()
    }

    /// The number of the user's columns, which is also the position of the intercept's.
    pub(crate) fn n_columns(&self) -> usize {
        self.origin.len()
    }

    /// The number of columns with the intercept's.
    pub(crate) fn width(&self) -> usize {
        self.origin.len() + 1
    }
}

fn origin(x: &Features<'_>, weights: &[f64]) -> Vec<f64> {
    let present = || (0..x.n_rows()).filter(|&row| weights[row] > 0.0);
    let probes: Vec<usize> = present().step_by(present().count().div_ceil(PROBES)).collect();
    let median = |values: &mut [f64]| {
        let middle = values.len() / 2;
        *values.select_nth_unstable_by(middle, f64::total_cmp).1
    };
    let mut values = Vec::new();
    let mut origin = vec![0.0; x.n_columns()];
    if let Matrix::Sparse(x) = x.matrix() {
        // Moving a column fills it in, so only those that keep well away from zero are moved.
        let candidates = probes.iter().take(4).flat_map(|&row| x.row(row).0);
        for &column in candidates {
            let stored = |&row: &usize| {
                let (columns, values) = x.row(row);
                columns.binary_search(&column).map_or(0.0, |at| values[at])
            };
            values.clear();
            values.extend(probes.iter().map(stored));
            let centre = median(&mut values);
            let is_near = |value: &&f64| (**value - centre).abs() < centre.abs() / 2.0;
            if values.iter().filter(is_near).count() * 10 >= 9 * values.len() {
                origin[column as usize] = centre;
            }
        }
    } else {
        let (subset, mut buffer) = (Subset::new(x), Vec::new());
        let rows = subset.read_rows(&probes, &mut buffer);
        for (column, origin) in origin.iter_mut().enumerate() {
            values.clear();
            values.extend(rows.iter().map(|row| row[column]));
            *origin = median(&mut values);
        }
    }
    // A value that is not finite is reported later, from its own cell.
    origin.into_iter().map(|at| if at.is_finite() { at } else { 0.0 }).collect()
}

/// `x − origin`, without its zeros.
fn moved(x: &Features<'_>, origin: &[f64]) -> Result<SparseRows<'static>> {
    let filled: Vec<u32> =
        (0..).zip(origin).filter(|(_, at)| **at != 0.0).map(|(j, _)| j).collect();
    let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    let (mut cells, mut dense) = (Vec::new(), vec![0.0; origin.len()]);
    for row in 0..x.n_rows() {
        cells.clear();
        if let Matrix::Sparse(x) = x.matrix() {
            let (stored, values) = x.row(row);
            cells.extend(stored.iter().copied().zip(values.iter().copied()));
            let absent = filled.iter().filter(|column| stored.binary_search(column).is_err());
            cells.extend(absent.map(|&column| (column, 0.0)));
            cells.sort_by_key(|&(column, _)| column);
        } else {
            x.copy_row(row, &mut dense);
            cells.extend((0..).zip(dense.iter().copied()));
        }
        for &(column, value) in cells.iter().filter(|(j, value)| *value != origin[*j as usize]) {
            columns.push(column);
            values.push(value - origin[column as usize]);
        }
        offsets.push(values.len());
    }
    SparseRows::new(origin.len(), offsets, columns, values)
}
