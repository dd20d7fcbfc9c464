//! What a fitted step does, in general terms.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{DatePart, NamedFunction, StepRef};

/// What a fitted step does to a row.
#[derive(Debug, Clone)]
pub enum StepView<'s> {
    /// Nothing is known.
    Opaque,
    /// Nothing changes.
    Identity,
    /// These steps, one after another.
    Chain(Vec<StepRef<'s>>),
    /// Each step is given the columns at these positions, and their outputs stand side by side.
    ByColumn(Vec<(&'s [usize], StepRef<'s>)>),
    /// Each value becomes `(value − offset) / scale`.
    Affine {
        /// One for each column.
        offsets: &'s [f64],
        /// One for each column.
        scales: &'s [f64],
    },
    /// Missing values are filled in.
    Fill {
        /// What each column is filled with: for a category, the code of a level.
        values: &'s [f64],
        /// Each of these columns adds one at the end, which is 1 where it was missing.
        indicated: &'s [usize],
    },
    /// A number or level that is spelt as one of these becomes missing.
    MarkMissing(&'s [String]),
    /// A number becomes missing if it is 0, or near it. Categories stay as they are.
    ZeroAsMissing {
        /// The largest size that counts as 0.
        tolerance: f64,
    },
    /// The function is applied to every column that is not a category.
    Function(NamedFunction),
    /// Each output is a product of input columns, given as `(column, power)`.
    Products(Vec<Vec<(usize, usize)>>),
    /// Each output is computed from the input columns, which are all numbers.
    Computed(&'s [super::Expression]),
    /// Categories become columns of 0 and 1. There is an entry for each input column.
    OneHot(&'s [OneHotColumn]),
    /// Each category is replaced by a row of its table.
    Lookup {
        /// By ascending column.
        tables: &'s [LevelTable],
        /// Whether a level whose first number is NaN is an error, instead of a missing value.
        refuse_unseen: bool,
    },
    /// Some columns pass through, and new ones follow them.
    Derive {
        /// The columns that pass through.
        kept: &'s [usize],
        /// What follows them.
        added: Vec<Derivation<'s>>,
    },
    /// Something else. Explanations still add up by input column, but it cannot be exported.
    Other {
        /// What messages call the step.
        name: &'s str,
        /// For each output column, the input columns that it is made from.
        sources: Vec<Vec<usize>>,
    },
}

/// New columns that a step makes from its input columns.
#[derive(Debug, Clone)]
pub enum Derivation<'s> {
    /// A part of a [date](crate::FeatureKind::Date), in UTC.
    DatePart {
        /// The column of dates.
        column: usize,
        /// The part.
        part: DatePart,
        /// What is subtracted, to make the part the code of a level.
        offset: f64,
    },
    /// Column `to` less column `from`.
    Difference {
        /// The column that is subtracted.
        from: usize,
        /// The column that it is subtracted from.
        to: usize,
    },
    /// Arithmetic on numbers. A result that is not finite is missing.
    Arithmetic(&'s super::Expression),
    /// A row of a table for each combination of the levels of one to three categories.
    Combination {
        /// The categories.
        columns: &'s [usize],
        /// The known combinations. Each column has [some bits](Self::key_bits), the last one the
        /// lowest, for its entry as in a [`LevelTable`].
        keys: &'s [u64],
        /// A row for each key, and then one for any other.
        values: &'s Array2<f64>,
    },
}

impl Derivation<'_> {
    /// The bits of each column in the key of a [combination](Self::Combination) of so many.
    pub const fn key_bits(n_columns: usize) -> u32 {
        if n_columns <= 2 { 32 } else { 21 }
    }

    /// Whether such a key has room for the entries of a category with so many levels.
    pub const fn key_holds(n_columns: usize, n_levels: usize) -> bool {
        n_columns <= 3 && n_levels as u64 <= (1 << Self::key_bits(n_columns)) - 2
    }

    /// The input columns of each column that it makes.
    pub(super) fn sources(&self) -> Vec<Vec<usize>> {
        match *self {
            Self::DatePart { column, .. } => vec![vec![column]],
            Self::Difference { from, to } => vec![vec![from, to]],
            Self::Arithmetic(expression) => vec![expression.columns()],
            Self::Combination { columns, values, .. } => vec![columns.to_vec(); values.ncols()],
        }
    }
}

/// What one-hot encoding does with one column.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum OneHotColumn {
    /// A number is copied to this output column.
    Kept(usize),
    /// A category. Both lists have an entry for each fitted level, then one for a missing value,
    /// and then one for any new level.
    Encoded {
        /// The output column that is 1, if any is.
        ones: Vec<Option<usize>>,
        /// Whether the entry is an error instead.
        refused: Vec<bool>,
    },
}

/// The numbers that replace one category column.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LevelTable {
    /// The position of the category among the input columns.
    pub column: usize,
    /// A row for each fitted level, then one for a missing value, and then one for any new level.
    /// Its columns take the category's place in the output.
    pub values: Array2<f64>,
}
