//! What each operation costs, in units of one operation of the Gram kernel.
//!
//! The estimates come from the shape alone, so that no choice of method depends on a clock.

/// What it costs to read an entry of a partition again, and to encode it.
const READING: f64 = 500.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Storage {
    Dense,
    Sparse,
    /// Sparse, with a copy that is quicker to pass over.
    Interleaved,
}

#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) n_rows: usize,
    pub(crate) entries_per_row: usize,
    /// The number of scores in a row.
    pub(crate) outputs: usize,
    pub(crate) storage: Storage,
    /// Whether the rows are read anew for each pass.
    pub(crate) is_partitioned: bool,
}

impl Shape {
    /// The time of one pass for the loss and its gradient.
    pub(crate) fn pass_cost(&self) -> f64 {
        let (entries, outputs) = (self.entries_per_row as f64, self.outputs as f64);
        let per_entry = match self.storage {
            Storage::Interleaved => 60.0,
            Storage::Sparse => 80.0 + 30.0 * outputs,
            Storage::Dense => 25.0 + 5.0 * outputs,
        };
        let per_entry = per_entry + if self.is_partitioned { READING } else { 0.0 };
        self.n_rows as f64 * (entries * per_entry + 200.0 * outputs + 300.0)
    }

    /// The time of a Gram matrix of so many columns.
    pub(crate) fn gram_cost(&self, n_columns: usize) -> f64 {
        let (size, entries) = (n_columns as f64, self.entries_per_row as f64);
        let mut per_row = size * (size + 40.0);
        if self.storage != Storage::Dense {
            per_row = per_row.min(30.0 * entries * entries) + 100.0 * entries;
        }
        self.n_rows as f64 * (per_row + 300.0) + 300.0 * size * size
    }

    /// The time of the exact Hessian of so many coefficients.
    pub(crate) fn hessian_cost(&self, size: usize) -> f64 {
        let within = self.outputs as f64 * self.gram_cost(size.div_ceil(self.outputs));
        let between = self.n_rows as f64 * size as f64 * (1.3 * size as f64 + 200.0);
        within + if self.outputs > 1 { between } else { 0.0 }
    }
}
