//! The features as the solvers see them: moved to an origin among the rows, and followed by the
//! intercept's column.
//!
//! Moving a column changes only the intercept, which has no penalty, so the optimum is the same.
//! It keeps a column like `1.7e9 + i` from being all but equal to the intercept's.

use std::borrow::Cow;

use fitwright_core::{Features, Matrix, Result, SparseRows, check_memory};
use fitwright_numeric::Subset;
use ndarray::{Array2, Axis, aview1};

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

    /// A copy of the moved rows, each times its factor.
    pub(super) fn shrunk(&self, factors: &[f64]) -> Result<Design<'static>> {
        let shape = [self.n_rows(), self.n_columns()];
        if let Some(x) = self.sparse() {
            let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
            for (row, factor) in factors.iter().enumerate() {
                columns.extend(x.row(row).0);
                values.extend(x.row(row).1.iter().map(|value| factor * value));
                offsets.push(values.len());
            }
            let x = SparseRows::new(shape[1], offsets, columns, values)?;
            return Ok(Design::unmoved(x.into(), self.constant));
        }
        check_memory::<f64>("a copy of the features", &shape)?;
        let mut cells = Vec::new();
        self.subset().copy_rows(&(0..shape[0]).collect::<Vec<_>>(), &mut cells);
        let x = Array2::from_shape_vec(shape, cells).expect("sized by the copy");
        let x = (x - aview1(&self.origin)) * aview1(factors).insert_axis(Axis(1));
        Ok(Design::unmoved(x.into(), self.constant))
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

    #[inline]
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

/// A few rows that have weight, evenly spaced.
pub(super) fn probes(weights: &[f64]) -> Vec<usize> {
    let present = || (0..weights.len()).filter(|&row| weights[row] > 0.0);
    present().step_by(present().count().div_ceil(PROBES)).collect()
}

fn origin(x: &Features<'_>, weights: &[f64]) -> Vec<f64> {
    let probes = probes(weights);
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
            // Where most values are one huge code, moving by it would round the others away.
            values.retain(|value| value.abs() < 1e-4 * origin.abs());
            values.sort_unstable_by(f64::total_cmp);
            values.dedup();
            if values.len() >= 3 {
                *origin = median(&mut values);
            }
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
