//! The types that callers may pass as features.

use ndarray::{Array2, ArrayBase, ArrayView2, Data, Ix2};
use sprs::{CsMatBase, CsMatI, SpIndex};

use super::{Features, Float, Schema, SparseRows};
use crate::{Error, ErrorKind, Result, bail};

/// A feature matrix in any accepted form, owned or borrowed: a two-dimensional ndarray of `f32`
/// or `f64` in any layout, a list of rows, a sprs matrix, [`SparseRows`], [`Features`], or a
/// [`Dataset`](crate::Dataset).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a feature matrix",
    note = "pass a two-dimensional array of `f32` or `f64`, a list of rows, or a sparse matrix",
    note = "to predict for a single row, call `predict_one`"
)]
pub trait IntoFeatures<'a>: Sized {
    /// The features, borrowed where their layout allows.
    fn into_features(self) -> Result<Features<'a>>;

    /// The features [aligned](Schema::align) to a model's columns. A source with many columns
    /// may override it to convert only those.
    fn into_aligned(self, schema: &Schema) -> Result<Features<'a>> {
        schema.align(&self.into_features()?)
    }
}

macro_rules! conversions {
    ($([$($generics:tt)*] $type:ty, $this:ident => $features:expr;)*) => {$(
        impl<'a, $($generics)*> IntoFeatures<'a> for $type {
            fn into_features($this) -> Result<Features<'a>> {
                $features
            }
        }
    )*};
}

conversions! {
    [] Features<'a>, self => Ok(self);
    [] &Features<'a>, self => Ok(self.clone());
    [] SparseRows<'a>, self => Ok(self.into());
    [] &SparseRows<'a>, self => Ok(self.clone().into());
    [F: Float] Array2<F>, self => Ok(self.into());
    [F: Float] ArrayView2<'a, F>, self => Ok(self.into());
    [F: Float, S: Data<Elem = F>] &'a ArrayBase<S, Ix2>, self => Ok(self.view().into());
    [F: Float, const P: usize] &'a [[F; P]], self => Ok(ndarray::aview2(self).into());
    [F: Float, const P: usize] &'a Vec<[F; P]>, self => self.as_slice().into_features();
    [F: Float, const P: usize] Vec<[F; P]>, self => Ok(Array2::from(self).into());
    [F: Float, const P: usize, const N: usize] &'a [[F; P]; N], self => self.as_slice().into_features();
    [F: Float, const P: usize, const N: usize] [[F; P]; N], self => self.to_vec().into_features();
    [F: Float] &[Vec<F>], self => stack(self);
    [F: Float] &Vec<Vec<F>>, self => stack(self);
    [F: Float] Vec<Vec<F>>, self => stack(&self);
    [F: Float, I: SpIndex, P: SpIndex] CsMatI<F, I, P>, self => Ok((&self).into_features()?.into_owned());
}

fn stack<F: Float>(rows: &[Vec<F>]) -> Result<Features<'static>> {
    let width = rows.first().map_or(0, Vec::len);
    if let Some(row) = rows.iter().position(|row| row.len() != width) {
        bail!(Shape, "row 0 has {width} values but row {row} has {}", rows[row].len());
    }
    Array2::from_shape_vec((rows.len(), width), rows.concat())
        .map(Features::from)
        .map_err(|error| Error::wrap(ErrorKind::Shape, error))
}

/// Compressed rows or columns. The indices are narrowed and `f32` values widened, in a copy;
/// compressed rows of `f64` keep their values where they are.
impl<'a, F, I, P, Offsets, Indices, Values> IntoFeatures<'a>
    for &'a CsMatBase<F, I, Offsets, Indices, Values, P>
where
    F: Float,
    I: SpIndex,
    P: SpIndex,
    Offsets: std::ops::Deref<Target = [P]>,
    Indices: std::ops::Deref<Target = [I]>,
    Values: std::ops::Deref<Target = [F]>,
{
    fn into_features(self) -> Result<Features<'a>> {
        let offsets: Vec<usize> = self.proper_indptr().iter().map(|at| at.index()).collect();
        // An index that wraps belongs to a matrix that `SparseRows::new` refuses for its size.
        let indices: Vec<u32> = self.indices().iter().map(|at| at.index() as u32).collect();
        let outer = SparseRows::new(self.inner_dims(), offsets, indices, F::widen(self.data()))?;
        Ok(if self.is_csr() { outer.into() } else { outer.transposed().into() })
    }
}
