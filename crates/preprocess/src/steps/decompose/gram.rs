//! Products with `Xᵀ W X` that never form it, for eight vectors at once.

use fitwright_core::{Features, Matrix};
use fitwright_kernel::vectorized;

use crate::fitted::matrix::RowReader;

pub(crate) const LANES: usize = 8;

/// One number for each of the vectors that are multiplied side by side.
pub(crate) type Lanes = [f64; LANES];

/// The dot products of a sparse row with each of the `vectors`.
#[inline(always)]
pub(crate) fn dots(columns: &[u32], values: &[f64], vectors: &[Lanes]) -> Lanes {
    let mut sums = [0.0; LANES];
    for (&column, &value) in columns.iter().zip(values) {
        add_scaled(&mut sums, value, &vectors[column as usize]);
    }
    sums
}

/// Adds a sparse row to each of the vectors in `to`, times that vector's factor.
#[inline(always)]
pub(crate) fn add_row(to: &mut [Lanes], columns: &[u32], values: &[f64], factors: &Lanes) {
    for (&column, &value) in columns.iter().zip(values) {
        add_scaled(&mut to[column as usize], value, factors);
    }
}

#[inline(always)]
fn add_scaled(to: &mut Lanes, factor: f64, from: &Lanes) {
    *to = std::array::from_fn(|lane| to[lane] + factor * from[lane]);
}

/// `Xᵀ W X v` for each of the `vectors`, each with its own `weights(row)`. `X` is `x` less its
/// column `means`, if those are given.
pub(crate) fn gram_times(
    x: &Features<'_>,
    means: Option<&[f64]>,
    weights: impl Fn(usize) -> Lanes,
    vectors: &[Lanes],
) -> Vec<Lanes> {
    let mut products = vec![[0.0; LANES]; vectors.len()];
    let all: Vec<u32> = (0..x.n_columns() as u32).collect();
    let weighed = |row: usize, scores: Lanes| -> Lanes {
        let weights = weights(row);
        std::array::from_fn(|lane| weights[lane] * scores[lane])
    };
    vectorized(
        #[inline(always)]
        || match x.matrix() {
            Matrix::Sparse(x) => {
                // The weighted scores of centred rows sum to zero, so only the scores need centring.
                let centre = means.map_or([0.0; LANES], |means| dots(&all, means, vectors));
                for row in 0..x.n_rows() {
                    let (columns, values) = x.row(row);
                    let mut scores = dots(columns, values, vectors);
                    add_scaled(&mut scores, -1.0, &centre);
                    add_row(&mut products, columns, values, &weighed(row, scores));
                }
            }
            _ => {
                let (mut reader, mut values) = (RowReader::new(x), vec![0.0; x.n_columns()]);
                for row in 0..x.n_rows() {
                    values.copy_from_slice(reader.read(row));
                    values.iter_mut().zip(means.unwrap_or_default()).for_each(|(v, m)| *v -= m);
                    add_row(
                        &mut products,
                        &all,
                        &values,
                        &weighed(row, dots(&all, &values, vectors)),
                    );
                }
            }
        },
    );
    products
}
