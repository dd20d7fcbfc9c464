//! A fingerprint of a dataset's values.

use ndarray::{ArrayView2, Axis, s};
use rayon::prelude::*;

use crate::{Dataset, Float, Matrix, Task};

const ROWS_PER_TASK: usize = 2048;

impl<T: Task> Dataset<'_, T> {
    /// A hash of the features, targets and weights, row by row, and of the names of the levels
    /// and classes. It is the same in any layout, sparse or dense, and on any machine.
    ///
    /// It tells whether two models saw the same rows; it is not proof against forgery.
    pub fn hash(&self) -> u64 {
        let n_columns = self.n_columns();
        let keys: Vec<u64> = (0..n_columns + 2).map(|column| mix(column as u64) | 1).collect();
        let of_block = |start: usize| {
            let rows = start..self.n_rows().min(start + ROWS_PER_TASK);
            let mut sums = vec![0; rows.len()];
            match self.features().matrix() {
                Matrix::F32(x) => add_dense(x.slice(s![rows.clone(), ..]), &keys, &mut sums),
                Matrix::F64(x) => add_dense(x.slice(s![rows.clone(), ..]), &keys, &mut sums),
                Matrix::Sparse(x) => {
                    for (sum, (columns, values)) in
                        sums.iter_mut().zip(rows.clone().map(|row| x.row(row)))
                    {
                        *sum = total(
                            columns
                                .iter()
                                .zip(values)
                                .map(|(&at, &value)| term(value, keys[at as usize])),
                        );
                    }
                }
            }
            let (numbers, classes) = (T::as_numbers(self.y()), T::as_classes(self.y()));
            total(rows.zip(sums).map(|(row, sum)| {
                let y = numbers.map(|y| y[row]).or(classes.map(|y| y[row].into())).unwrap_or(0.0);
                let (y, weight) =
                    (term(y, keys[n_columns]), term(self.weight(row), keys[n_columns + 1]));
                mix(total([sum, y, weight, mix(row as u64)]))
            }))
        };
        let blocks = (0..self.n_rows()).into_par_iter().step_by(ROWS_PER_TASK).map(of_block);
        let mut names = crc32fast::Hasher::new();
        let levels = self.schema().categories().flat_map(|(_, levels)| levels.names().into_owned());
        for name in levels.chain(self.task().class_names().iter().cloned()) {
            names.update(name.as_bytes());
            names.update(&[0]);
        }
        blocks.reduce(|| 0, u64::wrapping_add) ^ mix(names.finalize().into())
    }
}

/// A row's terms are summed, so they can be read in whichever order the layout makes fast.
fn add_dense<F: Float>(x: ArrayView2<'_, F>, keys: &[u64], sums: &mut [u64]) {
    if x.stride_of(Axis(1)) == 1 {
        for (sum, row) in sums.iter_mut().zip(x.rows()) {
            let values = row.to_slice().unwrap_or_default().iter().zip(keys);
            *sum = total(values.map(|(&value, &key)| term(value.into(), key)));
        }
    } else {
        for (column, &key) in x.columns().into_iter().zip(keys) {
            ndarray::aview_mut1(sums).zip_mut_with(&column, |sum, &value| {
                *sum = sum.wrapping_add(term(value.into(), key))
            });
        }
    }
}

/// Zero gives zero, so sparse rows hash as dense ones do.
#[inline]
fn term(value: f64, key: u64) -> u64 {
    let bits = if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
    folded_product(bits, key)
}

/// Scrambles 64 bits, in the same way on every machine.
#[inline]
pub(crate) fn mix(value: u64) -> u64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    folded_product(folded_product(value ^ ODD.rotate_left(17), ODD), ODD)
}

#[inline]
fn folded_product(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    (product >> 64) as u64 ^ product as u64
}

#[inline]
fn total(terms: impl IntoIterator<Item = u64>) -> u64 {
    terms.into_iter().fold(0, u64::wrapping_add)
}
