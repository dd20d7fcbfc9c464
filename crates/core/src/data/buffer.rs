//! One value a row, borrowed where possible.

use std::ops::Deref;
use std::sync::Arc;

use ndarray::{Array1, ArrayBase, ArrayView1, Data, Ix1};

/// A slice that is either borrowed or shared, and so is always cheap to clone.
#[derive(Debug, Clone)]
pub enum Buffer<'a, T> {
    /// The caller's own memory.
    Borrowed(&'a [T]),
    /// Memory that the clones of this buffer own together.
    Shared(Arc<Vec<T>>),
}

impl<T: Clone> Buffer<'_, T> {
    /// The same values, free of any borrow.
    pub fn into_owned(self) -> Buffer<'static, T> {
        match self {
            Self::Borrowed(values) => values.to_vec().into(),
            Self::Shared(values) => Buffer::Shared(values),
        }
    }
}

impl<T> Deref for Buffer<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(values) => values,
            Self::Shared(values) => values,
        }
    }
}

impl<T> From<Vec<T>> for Buffer<'_, T> {
    fn from(values: Vec<T>) -> Self {
        Self::Shared(Arc::new(values))
    }
}

/// A slice, array, `Vec` or one-dimensional ndarray, owned or borrowed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a sequence with one value a row",
    note = "pass a slice, an array, a `Vec` or a one-dimensional ndarray, or a reference to one"
)]
pub trait Sequence<'a> {
    /// The type of each value.
    type Item: Clone + 'a;

    /// The values, copied only if they are not contiguous.
    fn into_buffer(self) -> Buffer<'a, Self::Item>;
}

macro_rules! sequences {
    ($([$($generics:tt)*] $type:ty, $this:ident => $buffer:expr;)*) => {$(
        impl<'a, T: Clone + 'a, $($generics)*> Sequence<'a> for $type {
            type Item = T;

            fn into_buffer($this) -> Buffer<'a, T> {
                $buffer
            }
        }
    )*};
}

sequences! {
    [] Buffer<'a, T>, self => self;
    [] &'a [T], self => Buffer::Borrowed(self);
    [] &'a Vec<T>, self => Buffer::Borrowed(self);
    [] Vec<T>, self => self.into();
    [const N: usize] &'a [T; N], self => Buffer::Borrowed(self);
    [const N: usize] [T; N], self => self.to_vec().into();
    [] Array1<T>, self => self.to_vec().into();
    [] ArrayView1<'a, T>, self => self.to_slice().map_or_else(|| self.to_vec().into(), Buffer::Borrowed);
    [S: Data<Elem = T>] &'a ArrayBase<S, Ix1>, self => self.view().into_buffer();
}
