//! The one concrete type of feature matrix.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2};

use super::dense::{self, Dense};
use super::{ColumnRef, Float, IntoFeatures, Levels, Schema, SparseRows};
use crate::{Result, bail, check_memory, ensure};

/// The values of [`Features`], as the caller gave them. Estimators match on it once, and hand
/// each arm to a kernel.
#[derive(Debug, Clone, Copy)]
pub enum Matrix<'a> {
    /// Dense, single precision, in any layout.
    F32(ArrayView2<'a, f32>),
    /// Dense, double precision, in any layout.
    F64(ArrayView2<'a, f64>),
    /// Sparse. It has no category columns.
    Sparse(&'a SparseRows<'a>),
}

#[derive(Debug, Clone)]
pub enum Storage<'a> {
    F32(Dense<'a, f32>),
    F64(Dense<'a, f64>),
    Sparse(SparseRows<'a>),
}

/// A feature matrix with its [`Schema`]. It borrows or shares its values, so a clone is cheap.
///
/// NaN stands for a missing value. Every other cell of a category column is the position of one
/// of its levels.
#[derive(Debug, Clone)]
pub struct Features<'a> {
    pub(super) storage: Storage<'a>,
    pub(super) schema: Schema,
}

impl<'a> Features<'a> {
    /// Features from any [matrix-like value](IntoFeatures).
    pub fn new(x: impl IntoFeatures<'a>) -> Result<Self> {
        x.into_features()
    }

    /// One row of features, without allocating.
    pub fn from_row(row: &'a [f64]) -> Self {
        Self::row_view(row).into()
    }

    /// Names the columns, so that new data is matched by name and results come out named.
    pub fn with_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        Ok(Self { schema: self.schema.with_names(names)?, ..self })
    }

    /// Declares that a column holds positions in this list of level names.
    pub fn with_levels(
        self,
        column: impl Into<ColumnRef>,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        let column = self.schema.position(column)?;
        let schema = self.schema.with_levels(column, Levels::text(names))?;
        let features = Self { schema, ..self };
        features.check_codes(column)?;
        Ok(features)
    }

    /// Declares that the numbers in these columns are names, not amounts. The matrix is copied.
    pub fn with_categories(
        self,
        columns: impl IntoIterator<Item = impl Into<ColumnRef>>,
    ) -> Result<Self> {
        let mut schema = self.schema.clone();
        for column in columns {
            let column = schema.position(column)?;
            if schema.levels(column).is_none() {
                schema = schema.with_levels(column, Levels::Numbers(Arc::new([])))?;
            }
        }
        // Aligning to a category with no levels lists every value as a new one.
        schema.align(&self)
    }

    /// Replaces the schema, after checking that the values agree with it.
    pub fn with_schema(self, schema: Schema) -> Result<Self> {
        let (have, want) = (self.n_columns(), schema.n_columns());
        ensure!(have == want, Shape, "the schema has {want} columns but the features have {have}");
        let features = Self { schema, ..self };
        features.schema.categories().try_for_each(|(column, _)| features.check_codes(column))?;
        Ok(features)
    }

    fn check_codes(&self, column: usize) -> Result<()> {
        let name = || self.schema.describe(column);
        let n_levels = self.schema.levels(column).map_or(0, Levels::len);
        let is_bad = |code: f64| {
            !code.is_nan() && (f64::from(code as u32) != code || code >= n_levels as f64)
        };
        let first_bad = match self.matrix() {
            Matrix::F32(x) => x.column(column).iter().position(|&code| is_bad(code.into())),
            Matrix::F64(x) => x.column(column).iter().position(|&code| is_bad(code)),
            Matrix::Sparse(_) => {
                bail!(Unsupported, "{} is sparse, so it cannot be a category", name())
            }
        };
        if let Some(row) = first_bad {
            let (name, code) = (name(), self.column(column)?[row]);
            bail!(Data, "{name} has {n_levels} levels, but holds the code {code} in row {row}");
        }
        Ok(())
    }

    /// The values.
    #[inline]
    pub fn matrix(&self) -> Matrix<'_> {
        match &self.storage {
            Storage::F32(dense) => Matrix::F32(dense.view()),
            Storage::F64(dense) => Matrix::F64(dense.view()),
            Storage::Sparse(sparse) => Matrix::Sparse(sparse),
        }
    }

    /// The names and levels of the columns.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        match self.matrix() {
            Matrix::F32(x) => x.nrows(),
            Matrix::F64(x) => x.nrows(),
            Matrix::Sparse(x) => x.n_rows(),
        }
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.schema.n_columns()
    }

    /// Whether the values are stored as a sparse matrix.
    pub fn is_sparse(&self) -> bool {
        matches!(self.storage, Storage::Sparse(_))
    }

    /// Whether so many values are stored that a pass over them is worth sharing among threads.
    pub fn is_large(&self) -> bool {
        let n_stored = match self.matrix() {
            Matrix::Sparse(x) => x.values().len(),
            _ => self.n_rows() * self.n_columns(),
        };
        n_stored >= 1 << 17
    }

    /// A copy of one column.
    pub fn column(&self, column: impl Into<ColumnRef>) -> Result<Vec<f64>> {
        let column = self.schema.position(column)?;
        Ok(match self.matrix() {
            Matrix::F32(x) => x.column(column).iter().map(|&value| value.into()).collect(),
            Matrix::F64(x) => x.column(column).to_vec(),
            Matrix::Sparse(x) => (0..x.n_rows())
                .map(|row| x.row(row))
                .map(|(at, values)| at.binary_search(&(column as u32)).map_or(0.0, |k| values[k]))
                .collect(),
        })
    }

    /// Writes one row into `out`, whatever the storage.
    ///
    /// # Panics
    /// If there is no such row, or `out` is not as long as a row.
    pub fn copy_row(&self, row: usize, out: &mut [f64]) {
        assert_eq!(out.len(), self.n_columns(), "`out` must be as long as a row");
        let mut to = ndarray::aview_mut1(out);
        match self.matrix() {
            Matrix::F32(x) => to.zip_mut_with(&x.row(row), |to, &from| *to = from.into()),
            Matrix::F64(x) => to.assign(&x.row(row)),
            Matrix::Sparse(x) => {
                to.fill(0.0);
                let (columns, values) = x.row(row);
                columns.iter().zip(values).for_each(|(&at, &value)| to[at as usize] = value);
            }
        }
    }

    /// A dense, row-major `f64` copy: the simplest way for an estimator to read its features.
    pub fn to_array(&self) -> Result<Array2<f64>> {
        let (n_rows, n_columns) = (self.n_rows(), self.n_columns());
        check_memory::<f64>("a dense matrix", &[n_rows, n_columns])?;
        let mut array = Array2::zeros((n_rows, n_columns));
        let cells = array.as_slice_mut().unwrap_or_default();
        for (row, out) in cells.chunks_exact_mut(n_columns.max(1)).enumerate() {
            self.copy_row(row, out);
        }
        Ok(array)
    }

    /// The same sparse pattern and schema, with other stored values.
    ///
    /// # Errors
    /// If the features are dense, or store another number of values.
    pub fn with_sparse_values(&self, values: Vec<f64>) -> Result<Self> {
        let Storage::Sparse(x) = &self.storage else {
            bail!(Unsupported, "the features are dense")
        };
        Ok(Self { storage: Storage::Sparse(x.with_values(values)?), schema: self.schema.clone() })
    }

    /// A copy of these rows, in this order.
    pub fn take_rows(&self, rows: &[usize]) -> Result<Features<'static>> {
        let n_rows = self.n_rows();
        if let Some(row) = rows.iter().find(|&&row| row >= n_rows) {
            bail!(Shape, "there is no row {row} among {n_rows} rows");
        }
        self.check_copy(rows.len(), self.n_columns())?;
        let taken: Features<'_> = match self.matrix() {
            Matrix::F32(x) => dense::take_rows(x, rows).into(),
            Matrix::F64(x) => dense::take_rows(x, rows).into(),
            Matrix::Sparse(x) => x.take_rows(rows).into(),
        };
        Ok(taken.relabelled(self.schema.clone()))
    }

    /// A run of rows. Dense ones are not copied.
    pub fn slice_rows(&self, rows: std::ops::Range<usize>) -> Result<Features<'_>> {
        let n_rows = self.n_rows();
        ensure!(
            rows.start <= rows.end && rows.end <= n_rows,
            Shape,
            "there are no rows {rows:?} among {n_rows}"
        );
        let sliced: Features<'_> = match self.matrix() {
            Matrix::F32(x) => x.slice_move(ndarray::s![rows, ..]).into(),
            Matrix::F64(x) => x.slice_move(ndarray::s![rows, ..]).into(),
            Matrix::Sparse(x) => x.take_rows(&rows.collect::<Vec<_>>()).into(),
        };
        Ok(sliced.relabelled(self.schema.clone()))
    }

    /// A copy of these columns, in this order.
    pub fn take_columns(&self, columns: &[usize]) -> Result<Features<'static>> {
        let schema = self.schema.select(columns)?;
        self.check_copy(self.n_rows(), columns.len())?;
        let taken: Features<'_> = match self.matrix() {
            Matrix::F32(x) => dense::take_rows(x.t(), columns).reversed_axes().into(),
            Matrix::F64(x) => dense::take_rows(x.t(), columns).reversed_axes().into(),
            Matrix::Sparse(x) => x.transposed().take_rows(columns).transposed().into(),
        };
        Ok(taken.relabelled(schema))
    }

    /// Refuses a dense copy of this shape that would not fit in memory.
    fn check_copy(&self, n_rows: usize, n_columns: usize) -> Result<()> {
        let (what, shape) = ("a copy of the features", [n_rows, n_columns]);
        match self.matrix() {
            Matrix::F32(_) => check_memory::<f32>(what, &shape),
            Matrix::F64(_) => check_memory::<f64>(what, &shape),
            Matrix::Sparse(_) => Ok(()),
        }
    }

    /// Whether any value is missing.
    pub fn has_missing(&self) -> bool {
        self.find(f64::is_nan).is_some()
    }

    /// Refuses missing and infinite values on behalf of `who`, naming the first such cell.
    pub fn check_finite(&self, who: &str) -> Result<()> {
        let Some((row, column)) = self.find(|value| !value.is_finite()) else { return Ok(()) };
        let name = self.schema.name(column);
        let (value, column) = (self.column(column)?[row], self.schema.describe(column));
        if value.is_nan() {
            bail!(
                Data { column: name, row: row },
                "{who} cannot use a missing value (NaN) in row {row} of {column}; impute it"
            );
        }
        bail!(
            Data { column: name, row: row },
            "{who} cannot use the value {value} in row {row} of {column}"
        )
    }

    fn find(&self, is_bad: impl Fn(f64) -> bool + Sync) -> Option<(usize, usize)> {
        match self.matrix() {
            Matrix::F32(x) => dense::find(x, is_bad),
            Matrix::F64(x) => dense::find(x, is_bad),
            Matrix::Sparse(x) => {
                let (_, at) = dense::find(Features::row_view(x.values()), is_bad)?;
                let row = x.offsets().partition_point(|&offset| offset <= at) - 1;
                Some((row, x.columns()[at] as usize))
            }
        }
    }

    /// The same features, free of any borrow.
    pub fn into_owned(self) -> Features<'static> {
        let storage = match self.storage {
            Storage::F32(dense) => Storage::F32(dense.into_owned()),
            Storage::F64(dense) => Storage::F64(dense.into_owned()),
            Storage::Sparse(sparse) => Storage::Sparse(sparse.into_owned()),
        };
        Features { storage, schema: self.schema }
    }

    /// The same values under a schema that is known to fit them.
    pub(super) fn relabelled(self, schema: Schema) -> Self {
        Self { schema, ..self }
    }

    fn row_view(row: &[f64]) -> ArrayView2<'_, f64> {
        ndarray::aview1(row).insert_axis(ndarray::Axis(0))
    }
}

impl<'a, F: Float> From<ArrayView2<'a, F>> for Features<'a> {
    fn from(x: ArrayView2<'a, F>) -> Self {
        Self { schema: Schema::new(x.ncols()), storage: F::store(Dense::Borrowed(x)) }
    }
}

impl<F: Float> From<Array2<F>> for Features<'_> {
    fn from(x: Array2<F>) -> Self {
        Self { schema: Schema::new(x.ncols()), storage: F::store(Dense::Shared(Arc::new(x))) }
    }
}

impl<'a> From<SparseRows<'a>> for Features<'a> {
    fn from(x: SparseRows<'a>) -> Self {
        Self { schema: Schema::new(x.n_columns()), storage: Storage::Sparse(x) }
    }
}
