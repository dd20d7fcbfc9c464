//! Powers and products of columns.

use fitwright_core::view::StepView;
use fitwright_core::{
    Features, Matrix, Part, Persist, Result, Schema, SparseRows, Transform, ensure,
};
use serde::{Deserialize, Serialize};

use super::matrix::{RowReader, dense_rows, sparse_rows};

/// Beyond this even 2 to the degree overflows.
const MAX_DEGREE: usize = 1023;

/// Replaces the columns by all their products up to a degree: `a`, `b`, `a^2`, `a*b`, `b^2`.
///
/// There is no constant column, since estimators fit their own intercept. The output is always
/// `f64`, as powers soon outgrow `f32`. Sparse rows stay sparse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Polynomial {
    pub(crate) degree: usize,
    pub(crate) interactions_only: bool,
}

impl Polynomial {
    /// The number of terms in `n` columns. It is a float because it may pass any integer.
    pub(crate) fn count(&self, n: usize) -> f64 {
        let (mut total, mut of_degree) = (0.0, 1.0);
        for degree in 0..self.degree {
            let choices = if self.interactions_only {
                n.saturating_sub(degree)
            } else {
                n.saturating_add(degree)
            };
            of_degree = (of_degree * choices as f64 / (degree + 1) as f64).round();
            total += of_degree;
        }
        total
    }

    pub(crate) fn width(&self, n_columns: usize) -> Result<usize> {
        let degree = self.degree;
        ensure!(
            (1..=MAX_DEGREE).contains(&degree),
            Setting("degree"),
            "degree must be from 1 to {MAX_DEGREE}, but is {degree}"
        );
        let width = self.count(n_columns);
        ensure!(
            width <= u32::MAX.into(),
            TooLarge,
            "degree {degree} in {n_columns} columns would make {width:.3e} columns"
        );
        Ok(width as usize)
    }

    /// Walks the terms above degree 1 in `n` columns, in runs: `visit(degree − 1, column, lower,
    /// at)` says that the terms from `at` on are `column` times the earlier terms `lower`.
    ///
    /// Terms of one degree are ordered by their first factor, so those that a column may multiply
    /// are the last ones of the degree below.
    #[inline]
    fn walk(
        &self,
        n: usize,
        starts: &mut Vec<usize>,
        mut visit: impl FnMut(usize, usize, std::ops::Range<usize>, usize),
    ) {
        starts.clear();
        starts.extend(0..=n);
        for below in 1..self.degree {
            let end = starts[n];
            let mut at = end;
            for column in 0..n {
                let lower = starts[column + usize::from(self.interactions_only)]..end;
                starts[column] = at;
                at += lower.len();
                visit(below, column, lower, starts[column]);
            }
            starts[n] = at;
        }
    }
}

/// A fitted [`Polynomial`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct PolynomialModel {
    pub(crate) settings: Polynomial,
    pub(crate) schema: Schema,
    pub(crate) output: Schema,
}

fitwright_core::validated!(PolynomialModel);

impl PolynomialModel {
    /// The columns that come out.
    pub fn output(&self) -> &Schema {
        &self.output
    }

    /// The factors of each output column, as pairs of an input column and its power.
    pub fn terms(&self) -> Vec<Vec<(usize, usize)>> {
        let n = self.schema.n_columns();
        let mut terms: Vec<_> = (0..n).map(|column| vec![(column, 1)]).collect();
        self.settings.walk(n, &mut Vec::new(), |_, column, lower, _| {
            for lower in lower {
                let mut term = terms[lower].clone();
                match &mut term[0] {
                    (first, power) if *first == column => *power += 1,
                    _ => term.insert(0, (column, 1)),
                }
                terms.push(term);
            }
        });
        terms
    }

    fn expand_dense(&self, x: &Features<'_>) -> Result<Features<'static>> {
        let (n, shape) = (x.n_columns(), (x.n_rows(), self.output.n_columns()));
        dense_rows(
            shape,
            false,
            || (RowReader::new(x), Vec::new()),
            |(reader, starts), row, out| {
                out[..n].copy_from_slice(reader.read(row));
                self.settings.walk(n, starts, |_, column, lower, at| {
                    let (done, rest) = out.split_at_mut(at);
                    let factor = done[column];
                    rest.iter_mut().zip(&done[lower]).for_each(|(to, lower)| *to = factor * lower);
                });
                Ok(())
            },
        )
    }

    /// Expands the stored elements of each row as if they were all its columns.
    fn expand_sparse(&self, x: &SparseRows<'_>) -> Result<Features<'static>> {
        // How far multiplying by a column moves a term of each degree.
        let mut moves = Vec::new();
        self.settings
            .walk(x.n_columns(), &mut Vec::new(), |_, _, lower, at| moves.push(at - lower.start));
        let shape = (x.n_rows(), self.output.n_columns());
        let scratch = || (Vec::new(), Vec::new());
        let room = |row: usize| self.settings.count(x.row(row).0.len()) as usize;
        sparse_rows(shape, room, scratch, |(terms, starts), row, out| {
            let (columns, values) = x.row(row);
            terms.clear();
            terms.extend(
                columns.iter().zip(values).map(|(&column, &value)| (column as usize, value)),
            );
            terms.iter().for_each(|&(column, value)| out.push(column, value));
            self.settings.walk(values.len(), starts, |below, element, lower, _| {
                let (column, factor) = terms[element];
                let distance = moves[(below - 1) * x.n_columns() + column];
                let times = |(at, value): (usize, f64)| (at + distance, factor * value);
                let products = terms[lower.clone()].iter().copied().map(times);
                products.for_each(|(column, value)| out.push(column, value));
                // No term is made from those of the highest degree.
                if below + 1 < self.settings.degree {
                    lower.for_each(|lower| terms.push(times(terms[lower])));
                }
            });
            Ok(())
        })
    }
}

impl Transform for PolynomialModel {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        let expanded = match x.matrix() {
            Matrix::Sparse(sparse) => {
                // A missing value times an unstored zero is missing too, and would fill the row.
                x.check_finite("Polynomial on sparse rows")?;
                self.expand_sparse(sparse)
            }
            _ => self.expand_dense(x),
        };
        expanded?.with_schema(self.output.clone())
    }

    fn view(&self) -> StepView<'_> {
        StepView::Products(self.terms())
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for PolynomialModel {
    const KIND: &'static str = "polynomial";

    fn validate(&self) -> Result<()> {
        let width = self.settings.width(self.schema.n_columns())?;
        ensure!(width == self.output.n_columns(), Format, "the output must have {width} columns");
        Ok(())
    }
}
