//! Preprocessing that an estimator fits for itself, so that it can do so inside its own folds.

use crate::partitioned::{Partitioned, refusal};
use crate::split::Fold;
use crate::{AnyStep, AnyTransform, Context, Dataset, FitTransform, Result, Step, Task, Transform};

/// What an estimator needs done to a raw table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Needs {
    /// Missing values must be filled in.
    pub imputing: bool,
    /// Category columns must be turned into numbers.
    pub encoding: bool,
    /// The columns should be on one scale.
    pub scaling: bool,
    /// No penalty settles dependent columns, so each category needs a reference level.
    pub full_rank: bool,
    /// Thousands of sparse columns suit the estimator, so text need not be reduced to a few.
    pub wide: bool,
    /// The columns were chosen as they are, so none may be derived from them or take their place.
    pub fixed_columns: bool,
}

impl Needs {
    /// Takes a table as it is, like a tree.
    pub const NOTHING: Self = Self {
        imputing: false,
        encoding: false,
        scaling: false,
        full_rank: false,
        wide: false,
        fixed_columns: false,
    };
    /// The table exactly as it is, like a step that names its columns.
    pub const AS_GIVEN: Self = Self { fixed_columns: true, ..Self::NOTHING };
    /// Complete numeric columns in any units.
    pub const NUMBERS: Self = Self { imputing: true, encoding: true, ..Self::NOTHING };
    /// Complete numeric columns on one scale, like nearest neighbours.
    pub const SCALED_NUMBERS: Self = Self { scaling: true, ..Self::NUMBERS };
    /// Complete numeric columns of full rank, like least squares.
    pub const UNPENALIZED: Self = Self { full_rank: true, ..Self::NUMBERS };
    /// Any number of complete numeric columns on one scale, like a lasso.
    pub const PENALIZED: Self = Self { wide: true, ..Self::SCALED_NUMBERS };

    /// What serves both estimators.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self {
            imputing: self.imputing || other.imputing,
            encoding: self.encoding || other.encoding,
            scaling: self.scaling || other.scaling,
            full_rank: self.full_rank || other.full_rank,
            wide: self.wide && other.wide,
            fixed_columns: self.fixed_columns || other.fixed_columns,
        }
    }
}

/// What a step takes from its training rows, and so what it could leak into held-out rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Learns {
    /// At most which columns and levels there are, like a logarithm or a polynomial.
    Nothing,
    /// Each column's mean and deviation, with which it standardizes the column as its last act.
    /// An estimator that standardizes in each fold for itself has no need to refit it.
    Standardization,
    /// Other statistics of the features, like an imputer.
    Features,
    /// Statistics of the targets, like a target encoder.
    Targets,
}

impl Learns {
    /// What a step and the `next` one learn together.
    #[must_use]
    pub fn then(self, next: Self) -> Self {
        match (self, next) {
            (Self::Nothing, _) => next,
            _ => self.max(next).max(Self::Features),
        }
    }
}

/// The steps in front of an estimator: those of a pipeline, or those chosen for its [`Needs`].
///
/// [`Fit::fit_prepared`](crate::Fit::fit_prepared) receives them unfitted, with the raw rows.
pub trait Prepare<T: Task>: Sync {
    /// Fits the steps for an estimator with these `needs`, and gives the data that comes out.
    fn fit<'a>(
        &self,
        needs: Needs,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(AnyTransform, Dataset<'a, T>)>;

    /// Fits the steps on partitions. By default it refuses.
    fn fit_partitioned(
        &self,
        _needs: Needs,
        _data: &Partitioned<'_, T>,
        _cx: &Context<'_>,
    ) -> Result<AnyTransform> {
        Err(refusal::<Self>(crate::spec::no_spec::<Self>()))
    }

    /// What those steps learn.
    fn learns(&self, needs: Needs) -> Learns;

    /// The training and test rows of a fold, after steps that are fitted on the training rows.
    fn fit_fold<'a>(
        &self,
        needs: Needs,
        data: &Dataset<'a, T>,
        fold: &Fold,
        cx: &Context<'_>,
    ) -> Result<(Dataset<'a, T>, Dataset<'a, T>)> {
        let (train, test) = data.take_fold(fold)?;
        let (step, train) = self.fit(needs, &train, cx).map_err(|e| fold.training_error(e))?;
        match step.transform(&test) {
            Ok(features) => Ok((train, test.map_features(features, |x| step.transform(x))?)),
            // An encoder may refuse a rare level that falls wholly among the test rows. Steps
            // that never see a target are then fitted on all rows, which have every level.
            Err(_) if self.learns(needs) < Learns::Targets => {
                self.fit(needs, data, cx)?.1.take_fold(fold)
            }
            Err(error) => Err(fold.test_error(error)),
        }
    }

    /// The steps that [`fit_fold`](Self::fit_fold) would fit, for a fold of partitions.
    fn fit_fold_partitioned(
        &self,
        needs: Needs,
        data: &Partitioned<'_, T>,
        fold: &Fold,
        cx: &Context<'_>,
    ) -> Result<AnyTransform> {
        let step = self.fit_partitioned(needs, &data.keep_rows(|row| fold.trains_on(row))?, cx)?;
        let mut n_refusals = [0];
        if data.schema().categories().len() > 0 && self.learns(needs) < Learns::Targets {
            data.for_each(cx, |_, rows| {
                n_refusals[0] += u64::from(step.transform(rows).is_err());
                Ok(())
            })?;
            data.workers().sum(&mut n_refusals)?;
        }
        if n_refusals == [0] { Ok(step) } else { self.fit_partitioned(needs, data, cx) }
    }
}

/// The same step, whatever the needs.
impl<T: Task> Prepare<T> for AnyStep<T> {
    fn fit<'a>(
        &self,
        _: Needs,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(AnyTransform, Dataset<'a, T>)> {
        self.fit_dataset(data, cx)
    }

    fn fit_partitioned(
        &self,
        _: Needs,
        data: &Partitioned<'_, T>,
        cx: &Context<'_>,
    ) -> Result<AnyTransform> {
        FitTransform::fit_partitioned(self, data, cx)
    }

    fn learns(&self, _: Needs) -> Learns {
        Step::learns(self)
    }
}
