//! Target encoding, cross-fitted.

use std::sync::Arc;

use fitwright_core::split::{Fold, Splitter};
use fitwright_core::{
    Context, Dataset, Features, FitTransform, Needs, Result, Spec, Step, Task, check_memory, ensure,
};
use ndarray::Array2;

use super::{LevelTable, LevelTableModel, map_categories};
use crate::steps::targets::{Targets, check_smoothing, fold_of_each_row, partition};

/// Replaces each level by the mean target of its rows, drawn towards the mean m of all rows:
/// `(Σ w·y + smoothing·m) / (Σ w + smoothing)`.
///
/// With two classes the target is whether a row is of the second. With more, a category becomes a
/// column `name:class` for each. Missing values are a level of their own, and an unseen level
/// gets m.
///
/// In a pipeline, and in [`fit_transform`](FitTransform::fit_transform), each training row is
/// encoded from the other folds alone, so that its features do not reveal its target.
#[derive(Debug, Clone)]
pub struct TargetEncoder {
    smoothing: f64,
    folds: Option<Arc<dyn Splitter>>,
}

impl Default for TargetEncoder {
    fn default() -> Self {
        Self { smoothing: 10.0, folds: None }
    }
}

fitwright_core::settings! {
    impl TargetEncoder as "target-encoder", "Replaces each level by the mean target of its rows" {
        /// The weight of the overall mean in each level's, in rows. The default is 10.
        smoothing: f64 => smoothing;
        /// The folds for the training rows, which must test each row once. The default is a `KFold`
        /// of five, or of fewer if there are fewer rows or groups.
        folds: impl Splitter + 'static => folds = Some(Arc::new(folds));
    }
}

impl TargetEncoder {
    /// The encoder with the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    fn learn(&self, x: &Features<'_>, y: &Targets<'_>) -> Result<LevelTableModel> {
        check_smoothing(self.smoothing)?;
        let all = [(0..x.n_rows()).collect()];
        LevelTableModel::new(x.schema(), self.tables(x, y, &all)?.concat(), y.classes, false)
    }

    fn cross_fit<'a>(
        &self,
        model: &LevelTableModel,
        x: &Features<'a>,
        y: &Targets<'_>,
        folds: &[Fold],
    ) -> Result<Features<'a>> {
        ensure!(
            Fold::partition(folds),
            Setting("folds"),
            "TargetEncoder's folds must test each row once"
        );
        let elements = model.tables().iter().map(|table| table.values.len()).sum::<usize>();
        check_memory::<f64>(
            "TargetEncoder's tables and rows",
            &[folds.len(), elements + x.n_rows()],
        )?;
        let tables = self.tables(x, y, &folds.iter().map(Fold::train).collect::<Vec<_>>())?;
        let fold_of = fold_of_each_row(folds);
        model.look_up(x, false, |row| &tables[fold_of[row] as usize])
    }

    /// For each set of rows, the tables that it gives. Each is summed from its own rows: taking a
    /// fold from the totals would leave its targets behind in the rounding.
    fn tables(
        &self,
        x: &Features<'_>,
        y: &Targets<'_>,
        sets: &[Vec<usize>],
    ) -> Result<Vec<Vec<LevelTable>>> {
        let by_column = map_categories(x, |column, n_levels, entries| {
            check_memory::<f64>("a table of target means", &[n_levels + 2, y.width()])?;
            let table = |rows: &Vec<usize>| LevelTable {
                column,
                values: self.means(n_levels, entries, y, rows),
            };
            Ok(sets.iter().map(table).collect::<Vec<_>>())
        })?;
        let mut by_set = vec![Vec::new(); sets.len()];
        for tables in by_column {
            by_set.iter_mut().zip(tables).for_each(|(set, table)| set.push(table));
        }
        Ok(by_set)
    }

    fn means(
        &self,
        n_levels: usize,
        entries: &[u32],
        y: &Targets<'_>,
        rows: &[usize],
    ) -> Array2<f64> {
        let mut sums = Array2::<f64>::zeros((n_levels + 2, y.width()));
        let mut totals = vec![0.0; n_levels + 2];
        for &row in rows {
            let (at, weight, (part, value)) = (entries[row] as usize, y.weight(row), y.of(row));
            sums[[at, part]] += weight * value;
            totals[at] += weight;
        }
        let overall =
            sums.sum_axis(ndarray::Axis(0)) / totals.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        for (mut sums, total) in sums.outer_iter_mut().zip(totals) {
            sums.zip_mut_with(&overall, |sum, &mean| {
                *sum = if total > 0.0 {
                    (*sum + self.smoothing * mean) / (total + self.smoothing)
                } else {
                    mean
                };
            });
        }
        sums
    }
}

impl Step for TargetEncoder {
    type Fitted = LevelTableModel;

    fn same_as(&self, other: &Self) -> bool {
        let same_folds = match (&self.folds, &other.folds) {
            (Some(a), Some(b)) => Arc::ptr_eq(a, b),
            (a, b) => a.is_none() && b.is_none(),
        };
        same_folds && self.smoothing == other.smoothing
    }

    fn needs(&self, next: Needs) -> Needs {
        Needs { encoding: false, ..next }
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

impl<T: Task> FitTransform<T> for TargetEncoder {
    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<LevelTableModel> {
        cx.check()?;
        self.learn(data.features(), &Targets::new(data))
    }

    fn fit_transform<'a>(
        &self,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(LevelTableModel, Features<'a>)> {
        let model = self.fit_with(data, cx)?;
        if model.tables().is_empty() {
            return Ok((model, data.features().clone()));
        }
        let folds = match &self.folds {
            Some(splitter) => data.folds(splitter),
            None => partition(data, 5),
        };
        let folds = folds.map_err(|error| error.within("TargetEncoder"))?;
        let encoded = self.cross_fit(&model, data.features(), &Targets::new(data), &folds)?;
        Ok((model, encoded))
    }
}
