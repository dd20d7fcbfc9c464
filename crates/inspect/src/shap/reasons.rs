//! The few columns that raise a row's prediction most.

use std::cell::Cell;

use fitwright_core::{Context, Features, IntoFeatures, Levels, Link, Result, Schema};
use rayon::prelude::*;

use super::Explainer;

/// One input column's part in one row's prediction.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Reason<'e> {
    /// The position of the column among the model's inputs.
    pub column: usize,
    /// Its name.
    pub name: &'e str,
    /// The row's value there: NaN if it is missing, and for a category the code of the level.
    pub value: f64,
    /// The name of that level, if the column is a category and the value is not missing.
    pub level: Option<String>,
    /// The column's SHAP value, on the model's [scale](super::ShapValues::scale).
    pub effect: f64,
}

impl Explainer {
    /// For each row, the `count` input columns that push its prediction up most, the strongest
    /// first. Where fewer push it up, the rest are those that push it down least.
    ///
    /// Of two classes the reasons are for the second, and of more for the class that the row's
    /// scores favour.
    pub fn reasons<'x>(
        &self,
        x: impl IntoFeatures<'x>,
        count: usize,
    ) -> Result<Vec<Vec<Reason<'_>>>> {
        let x = x.into_aligned(&self.schema)?;
        let values = self.by_input(&x, &Context::new())?;
        let of_row = |cells: &mut Vec<f64>,
                      (row, values): (usize, ndarray::ArrayView2<'_, f64>)| {
            x.copy_row(row, cells);
            self.strongest(x.schema(), cells, values.as_slice().unwrap_or_default(), count)
        };
        let rows = values.outer_iter().into_par_iter().enumerate().with_min_len(256);
        Ok(rows.map_init(|| vec![0.0; x.n_columns()], of_row).collect())
    }

    /// [`reasons`](Self::reasons) for one row, given as to
    /// [`predict_one`](fitwright_core::Predict::predict_one).
    pub fn reasons_one(&self, row: &[f64], count: usize) -> Result<Vec<Reason<'_>>> {
        let Some(mut reasons) = self.reasons_of_codes(&self.schema.align_row(row)?, count) else {
            return Ok(self.reasons(Features::from_row(row), count)?.concat());
        };
        for reason in &mut reasons {
            // The model's own levels lack a number that training did not see.
            if let (Some(Levels::Numbers(_)), false) =
                (self.schema.levels(reason.column), reason.value.is_nan())
            {
                reason.level = Some(row[reason.column].to_string());
            }
        }
        Ok(reasons)
    }

    /// The reasons for one aligned row, unless it has to be explained as a matrix. A code beyond a
    /// category's levels is an unseen level, and its reason has no `level`.
    #[doc(hidden)]
    pub fn reasons_of_codes(&self, row: &[f64], count: usize) -> Option<Vec<Reason<'_>>> {
        thread_local!(static STACK: Cell<Vec<f64>> = const { Cell::new(Vec::new()) });
        self.schema.check_width(row.len()).ok()?;
        let mut stack = STACK.try_with(Cell::take).unwrap_or_default();
        stack.clear();
        stack.extend_from_slice(row);
        let values = self.append_row(&mut stack, 0..row.len());
        let reasons = values.map(|at| self.strongest(&self.schema, row, &stack[at], count));
        _ = STACK.try_with(|kept| kept.set(stack));
        reasons
    }

    /// `values` are by column and output.
    fn strongest(
        &self,
        schema: &Schema,
        cells: &[f64],
        values: &[f64],
        count: usize,
    ) -> Vec<Reason<'_>> {
        let n_outputs = self.base.len();
        let effects = |output: usize| values.iter().skip(output).step_by(n_outputs);
        let total = |output: usize| self.base[output] + effects(output).sum::<f64>();
        let output =
            (1..n_outputs).fold(0, |best, at| if total(at) > total(best) { at } else { best });
        // Under this link alone, a higher score is a lower prediction.
        let sign = if self.scale.link == Link::Inverse { -1.0 } else { 1.0 };
        let mut ranked: Vec<(f64, usize)> =
            effects(output).map(|effect| sign * effect + 0.0).zip(0..).collect();
        let order = |a: &(f64, usize), b: &(f64, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        if count < ranked.len() {
            ranked.select_nth_unstable_by(count, order);
            ranked.truncate(count);
        }
        ranked.sort_unstable_by(order);
        let reason = |(effect, column): (f64, usize)| {
            let value = cells[column];
            let level = match schema.levels(column).filter(|_| !value.is_nan()) {
                Some(Levels::Text(names)) => names.get(value as usize).cloned(),
                Some(Levels::Numbers(numbers)) => numbers.get(value as usize).map(f64::to_string),
                None => None,
            };
            Reason { column, name: &self.names[column], value, level, effect: sign * effect }
        };
        ranked.into_iter().map(reason).collect()
    }
}
