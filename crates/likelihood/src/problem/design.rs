//! The design matrix: the features less an origin near their medians, then the intercept's column.
//!
//! Centring a column changes only the intercept, which has no penalty, so the optimum is the same.
//! It keeps a column like `1.7e9 + i` from being collinear with the intercept's.

use std::borrow::Cow;

use fitwright_core::{Features, Matrix, Result, SparseRows, check_memory};
use fitwright_numeric::Subset;
use ndarray::{Array2, Axis, aview1};

/// The origin is the median of this many rows: near the bulk, whatever the outliers, and exactly
/// the value of a constant column.
const SAMPLE_ROWS: usize = 31;

pub(crate) struct Design<'a> {
    x: Features<'a>,
    /// What is subtracted from each of the user's columns.
    pub(crate) origin: Vec<f64>,
    /// The value in the last column: 1, or 0 for no intercept.
    pub(crate) constant: f64,
}

impl<'a> Design<'a> {
    pub(super) fn new(x: &Features<'a>, origin: Vec<f64>, constant: f64) -> Result<Self> {
        let x = match x.matrix() {
            Matrix::Sparse(_) if origin.iter().any(|&at| at != 0.0) => centred(x, &origin)?.into(),
            _ => x.clone(),
        };
        Ok(Self { x, origin, constant })
    }

    /// Only the intercept's column.
    pub(super) fn without_columns(n_rows: usize, constant: f64) -> Self {
        Self::already_centred(Array2::<f64>::zeros((n_rows, 0)).into(), constant)
    }

    /// Features that are already near their origin.
    pub(super) fn already_centred(x: Features<'a>, constant: f64) -> Self {
        Self { origin: vec![0.0; x.n_columns()], x, constant }
    }

    /// A copy of the centred rows, each times its factor.
    pub(super) fn with_scaled_rows(&self, factors: &[f64]) -> Result<Design<'static>> {
        let shape = [self.n_rows(), self.n_columns()];
        if let Some(x) = self.sparse() {
            let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
            for (row, factor) in factors.iter().enumerate() {
                columns.extend(x.row(row).0);
                values.extend(x.row(row).1.iter().map(|value| factor * value));
                offsets.push(values.len());
            }
            let x = SparseRows::new(shape[1], offsets, columns, values)?;
            return Ok(Design::already_centred(x.into(), self.constant));
        }
        check_memory::<f64>("a copy of the features", &shape)?;
        let mut entries = Vec::new();
        self.subset().copy_rows(&(0..shape[0]).collect::<Vec<_>>(), &mut entries);
        let x = Array2::from_shape_vec(shape, entries).expect("sized by the copy");
        let x = (x - aview1(&self.origin)) * aview1(factors).insert_axis(Axis(1));
        Ok(Design::already_centred(x.into(), self.constant))
    }

    /// The stored values. Dense ones still have the origin in them.
    pub(crate) fn subset(&self) -> Subset<'_> {
        Subset::new(&self.x)
    }

    /// What has to be subtracted from a stored value of this column.
    pub(crate) fn shift(&self, column: usize) -> f64 {
        if self.x.is_sparse() { 0.0 } else { self.origin[column] }
    }

    /// The rows, already centred, if they are sparse.
    pub(crate) fn sparse(&self) -> Option<&SparseRows<'_>> {
        match self.x.matrix() {
            Matrix::Sparse(x) => Some(x),
            _ => None,
        }
    }

    /// A copy whose rows are the centred columns, without the intercept's.
    pub(crate) fn transposed(&self) -> Result<SparseRows<'static>> {
        let rows = match self.sparse() {
            Some(rows) => Cow::Borrowed(rows),
            None => Cow::Owned(centred(&self.x, &self.origin)?),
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
pub(super) fn sample_rows(weights: &[f64]) -> Vec<usize> {
    let present = || (0..weights.len()).filter(|&row| weights[row] > 0.0);
    present().step_by(present().count().div_ceil(SAMPLE_ROWS)).collect()
}

/// A point in the bulk of the rows that have weight.
pub(super) fn origin(x: &Features<'_>, weights: &[f64]) -> Vec<f64> {
    let sample_rows = sample_rows(weights);
    let median = |values: &mut [f64]| {
        let middle = values.len() / 2;
        *values.select_nth_unstable_by(middle, f64::total_cmp).1
    };
    let mut values = Vec::new();
    let mut origin = vec![0.0; x.n_columns()];
    if let Matrix::Sparse(x) = x.matrix() {
        // Centring a sparse column fills it in, so only those that keep well away from zero are centred.
        let candidates = sample_rows.iter().take(4).flat_map(|&row| x.row(row).0);
        for &column in candidates {
            let stored = |&row: &usize| {
                let (columns, values) = x.row(row);
                columns.binary_search(&column).map_or(0.0, |at| values[at])
            };
            values.clear();
            values.extend(sample_rows.iter().map(stored));
            let centre = median(&mut values);
            let is_near = |value: &&f64| (**value - centre).abs() < centre.abs() / 2.0;
            if values.iter().filter(is_near).count() * 10 >= 9 * values.len() {
                origin[column as usize] = centre;
            }
        }
    } else {
        let (subset, mut buffer) = (Subset::new(x), Vec::new());
        let rows = subset.read_rows(&sample_rows, &mut buffer);
        for (column, origin) in origin.iter_mut().enumerate() {
            values.clear();
            values.extend(rows.iter().map(|row| row[column]));
            *origin = median(&mut values);
            // Where most values are one huge code, subtracting it would round the others away.
            values.retain(|value| value.abs() < 1e-4 * origin.abs());
            values.sort_unstable_by(f64::total_cmp);
            values.dedup();
            if values.len() >= 3 {
                *origin = median(&mut values);
            }
        }
    }
    // A value that is not finite is reported later, from its own entry.
    origin.into_iter().map(|at| if at.is_finite() { at } else { 0.0 }).collect()
}

/// `x − origin`, without its zeros.
fn centred(x: &Features<'_>, origin: &[f64]) -> Result<SparseRows<'static>> {
    let filled: Vec<u32> =
        (0..).zip(origin).filter(|(_, at)| **at != 0.0).map(|(j, _)| j).collect();
    let stored = if let Matrix::Sparse(x) = x.matrix() { x.values().len() } else { 0 };
    let (mut columns, mut values) = (Vec::with_capacity(stored), Vec::with_capacity(stored));
    let (mut offsets, mut dense) = (vec![0], vec![0.0; origin.len()]);
    for row in 0..x.n_rows() {
        let mut push = |column: u32, value: f64| {
            if value != origin[column as usize] {
                columns.push(column);
                values.push(value - origin[column as usize]);
            }
        };
        if let Matrix::Sparse(x) = x.matrix() {
            let mut filled = filled.iter().copied().peekable();
            for (&column, &value) in std::iter::zip(x.row(row).0, x.row(row).1) {
                while let Some(absent) = filled.next_if(|&next| next < column) {
                    push(absent, 0.0);
                }
                filled.next_if_eq(&column);
                push(column, value);
            }
            filled.for_each(|absent| push(absent, 0.0));
        } else {
            x.copy_row(row, &mut dense);
            (0..).zip(&dense).for_each(|(column, &value)| push(column, value));
        }
        offsets.push(values.len());
    }
    SparseRows::new(origin.len(), offsets, columns, values)
}
