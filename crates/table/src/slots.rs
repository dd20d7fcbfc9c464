//! Eight bytes for each row of a column.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

/// A column's part of a block of memory. Several columns of a file share a block, which is large
/// enough for huge pages and is filled by many threads without a copy.
#[derive(Clone)]
pub(crate) struct Slots {
    block: Arc<Vec<f64>>,
    range: Range<usize>,
}

impl Slots {
    pub(crate) fn within(block: &Arc<Vec<f64>>, range: Range<usize>) -> Self {
        Self { block: block.clone(), range }
    }

    /// The slots at `rows`, which the caller has checked.
    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        let slots = &**self;
        rows.iter().map(|&row| slots[row]).collect::<Vec<_>>().into()
    }
}

impl From<Vec<f64>> for Slots {
    fn from(values: Vec<f64>) -> Self {
        Self { range: 0..values.len(), block: Arc::new(values) }
    }
}

impl Deref for Slots {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &self.block[self.range.clone()]
    }
}

impl fmt::Debug for Slots {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
