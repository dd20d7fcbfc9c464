//! Compressed sparse rows.

use fitwright_kernel::prefer_huge_pages;
use rayon::prelude::*;

use super::Buffer;
use crate::{Result, bail, ensure};

const ROWS_PER_TASK: usize = 4096;

/// A sparse matrix in compressed-row form. A cell that is not stored is 0; NaN is missing.
///
/// Within a row the columns ascend and none repeats.
#[derive(Debug, Clone)]
pub struct SparseRows<'a> {
    n_columns: usize,
    offsets: Buffer<'a, usize>,
    columns: Buffer<'a, u32>,
    values: Buffer<'a, f64>,
}

impl<'a> SparseRows<'a> {
    /// The matrix whose row `i` holds `values[k]` in column `columns[k]`, for each `k` in
    /// `offsets[i]..offsets[i + 1]`.
    ///
    /// # Errors
    /// If the offsets do not run from 0 to the number of values, or the columns of a row do not
    /// ascend within `0..n_columns`.
    pub fn new(
        n_columns: usize,
        offsets: impl super::Sequence<'a, Item = usize>,
        columns: impl super::Sequence<'a, Item = u32>,
        values: impl super::Sequence<'a, Item = f64>,
    ) -> Result<Self> {
        let (offsets, columns) = (offsets.into_buffer(), columns.into_buffer());
        Self { n_columns, offsets, columns, values: values.into_buffer() }.checked()
    }

    fn checked(self) -> Result<Self> {
        let (stored, n_columns) = (self.values.len(), self.n_columns);
        ensure!(
            self.columns.len() == stored,
            Shape,
            "a sparse matrix has {stored} values but {} column indices",
            self.columns.len()
        );
        ensure!(
            self.offsets.first() == Some(&0)
                && self.offsets.last() == Some(&stored)
                && self.offsets.is_sorted(),
            Shape,
            "the row offsets of a sparse matrix must ascend from 0 to its {stored} values"
        );
        ensure!(
            u32::try_from(n_columns.max(self.n_rows())).is_ok(),
            TooLarge,
            "a sparse matrix of {} × {n_columns} is beyond the limit of 2³² − 1 each way",
            self.n_rows()
        );
        let is_bad = |&row: &usize| {
            let (columns, _) = self.row(row);
            !columns.is_sorted_by(|a, b| a < b)
                || columns.last().is_some_and(|&last| last as usize >= n_columns)
        };
        let rows = (0..self.n_rows()).into_par_iter().with_min_len(ROWS_PER_TASK);
        if let Some(row) = rows.filter(is_bad).min() {
            bail!(Shape, "the column indices in row {row} must ascend and be below {n_columns}");
        }
        Ok(self)
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// Where each row starts in [`columns`](Self::columns) and [`values`](Self::values), and
    /// where the last one ends.
    #[inline]
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// The column of each stored value.
    #[inline]
    pub fn columns(&self) -> &[u32] {
        &self.columns
    }

    /// The stored values, row by row.
    #[inline]
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The columns and values stored in one row.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    pub fn row(&self, row: usize) -> (&[u32], &[f64]) {
        let range = self.offsets[row]..self.offsets[row + 1];
        (&self.columns[range.clone()], &self.values[range])
    }

    /// The value that a [`row`](Self::row) has in a column.
    #[inline(always)]
    pub fn value_in((columns, values): (&[u32], &[f64]), column: usize) -> f64 {
        columns.binary_search(&(column as u32)).map_or(0.0, |at| values[at])
    }

    pub(super) fn with_values(&self, values: Vec<f64>) -> Result<Self> {
        let (stored, given) = (self.values.len(), values.len());
        ensure!(
            given == stored,
            Shape,
            "a sparse matrix of {stored} cells was given {given} values"
        );
        Ok(Self { values: values.into(), ..self.clone() })
    }

    /// The transpose, whose rows are the columns of this matrix.
    pub fn transposed(&self) -> SparseRows<'static> {
        let mut offsets = vec![0; self.n_columns + 1];
        self.columns.iter().for_each(|&column| offsets[column as usize + 1] += 1);
        for column in 0..self.n_columns {
            offsets[column + 1] += offsets[column];
        }
        let mut next = offsets.clone();
        let mut rows = vec![0; self.values.len()];
        let mut values = vec![0.0; self.values.len()];
        prefer_huge_pages(&mut rows);
        prefer_huge_pages(&mut values);
        for row in 0..self.n_rows() {
            let (columns, stored) = self.row(row);
            for (&column, &value) in columns.iter().zip(stored) {
                let slot = &mut next[column as usize];
                (rows[*slot], values[*slot]) = (row as u32, value);
                *slot += 1;
            }
        }
        SparseRows::assemble(self.n_rows(), offsets, rows, values)
    }

    /// The same matrix, free of any borrow.
    pub fn into_owned(self) -> SparseRows<'static> {
        SparseRows {
            n_columns: self.n_columns,
            offsets: self.offsets.into_owned(),
            columns: self.columns.into_owned(),
            values: self.values.into_owned(),
        }
    }

    pub(crate) fn take_rows(&self, rows: &[usize]) -> SparseRows<'static> {
        let stored = rows.iter().map(|&row| self.row(row).0.len()).sum();
        let (mut columns, mut values) = (Vec::with_capacity(stored), Vec::with_capacity(stored));
        prefer_huge_pages(columns.spare_capacity_mut());
        prefer_huge_pages(values.spare_capacity_mut());
        let mut offsets = Vec::with_capacity(rows.len() + 1);
        offsets.push(0);
        for &row in rows {
            let cells = self.row(row);
            columns.extend_from_slice(cells.0);
            values.extend_from_slice(cells.1);
            offsets.push(values.len());
        }
        SparseRows::assemble(self.n_columns, offsets, columns, values)
    }

    fn assemble(
        n_columns: usize,
        offsets: Vec<usize>,
        columns: Vec<u32>,
        values: Vec<f64>,
    ) -> Self {
        Self { n_columns, offsets: offsets.into(), columns: columns.into(), values: values.into() }
    }
}
