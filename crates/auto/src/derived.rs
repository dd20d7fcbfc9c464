//! Deriving columns again in each fold.
//!
//! Columns that are derived once let a fold's test rows shape the features of its training rows,
//! which flatters some candidates. Each fold's own columns also err differently, and a bag gains by it.

use fitwright_core::split::Fold;
use fitwright_core::{AnyTransform, Context, Dataset, Result, Transform, map_bounded};
use fitwright_preprocess::Prepared;

use crate::candidate::Members;
use crate::clock::Budget;
use crate::portfolio::default_booster;

/// The most cells that all folds' columns may hold together.
const MOST_CELLS: usize = 1 << 25;
/// The share of the time that deriving them may take.
const MOST_TIME: f64 = 0.2;

/// Some rows after the steps that were fitted on them.
pub(crate) struct Derived<'a, T: Members> {
    pub(crate) steps: AnyTransform,
    pub(crate) rows: Dataset<'a, T>,
}

/// A fold with steps of its own.
pub(crate) struct DerivedFold<'a, T: Members> {
    pub(crate) train: Derived<'a, T>,
    pub(crate) test: Dataset<'a, T>,
}

impl<'a, T: Members> Derived<'a, T> {
    /// The `raw` rows, prepared as for a booster.
    pub(crate) fn new(raw: &Dataset<'a, T>, derive: bool, cx: &Context<'_>) -> Result<Self> {
        let booster = default_booster(raw, 0).estimator::<T>();
        let (steps, rows) = Prepared::new(booster).derive(derive).fit_steps(raw, cx)?;
        Ok(Self { steps, rows })
    }

    /// Whether these rows gained columns, and so many folds can afford their own. What the `budget`
    /// has spent so far is taken as the time of each.
    pub(crate) fn is_worth_repeating(&self, n_folds: usize, budget: Budget) -> bool {
        self.rows.n_columns() > self.steps.schema().n_columns()
            && self.rows.n_rows() * self.rows.n_columns() * n_folds <= MOST_CELLS
            && budget.spent() * n_folds as f64 <= MOST_TIME * budget.left()
    }

    /// The same for each fold of the `raw` rows, unless a fold fails or reads a column otherwise than
    /// all rows do. If it `validates`, a fold's test rows are its validation rows.
    pub(crate) fn in_folds(
        &self,
        raw: &Dataset<'a, T>,
        folds: &[Fold],
        validates: bool,
        cx: &Context<'_>,
    ) -> Option<Vec<DerivedFold<'a, T>>> {
        let derive = |fold: &Fold| {
            let (train, test) = raw.take_fold(fold).ok()?;
            let mut train = Derived::new(&train.with_validation(&test).ok()?, true, cx).ok()?;
            // Steps transform validation rows too, and learn nothing from them.
            let test = train.rows.validation()?.clone();
            if !validates {
                train.rows = train.rows.without_validation();
            }
            Some(DerivedFold { train, test })
        };
        let all = map_bounded(folds.len(), |k| derive(&folds[k]));
        let all = all.into_iter().collect::<Option<Vec<_>>>()?;
        let read_alike = all.iter().all(|fold| fold.train.steps.schema() == self.steps.schema());
        read_alike.then_some(all)
    }
}
