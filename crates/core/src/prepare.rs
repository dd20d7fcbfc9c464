//! Preprocessing that is chosen for an estimator rather than by its user.

use crate::{AnyStep, AnyTransform, Context, Dataset, FitTransform, Result, Task};

/// What an estimator needs done to a raw table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Needs {
    /// Missing values must be filled in.
    pub imputing: bool,
    /// Category columns must be turned into numbers.
    pub encoding: bool,
    /// The columns should be on one scale.
    pub scaling: bool,
}

impl Needs {
    /// Takes a table as it is, like a tree.
    pub const NOTHING: Self = Self { imputing: false, encoding: false, scaling: false };
    /// Complete numeric columns in any units, like least squares.
    pub const NUMBERS: Self = Self { imputing: true, encoding: true, scaling: false };
    /// Complete numeric columns on one scale, like a lasso.
    pub const SCALED_NUMBERS: Self = Self { scaling: true, ..Self::NUMBERS };
}

/// Chooses the preprocessing that meets some [`Needs`].
pub trait Prepare<T: Task>: Sync {
    /// The step that meets `needs`, or `None` if the data meets them already.
    fn step(&self, needs: Needs) -> Option<AnyStep<T>>;

    /// Whether columns are scaled for an estimator that needs it. An estimator that can
    /// standardise for itself asks this, and then asks for a step without scaling.
    fn scales(&self) -> bool;

    /// Fits [`step`](Self::step), and gives the data that comes out of it.
    fn fit<'a>(
        &self,
        needs: Needs,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(AnyTransform, Dataset<'a, T>)> {
        match self.step(needs) {
            Some(step) => step.fit_dataset(data, cx),
            None => Ok((AnyTransform::identity(data.schema().clone()), data.clone())),
        }
    }
}
