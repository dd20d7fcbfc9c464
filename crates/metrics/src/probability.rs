//! Metrics of predicted probabilities.

use fitwright_core::{Float, IntoFeatures, Label, Result, Sequence, bail, ensure};
use ndarray::{ArrayView1, aview1};

use crate::by_class::{self, ByClass};
use crate::rows::Rows;
use crate::truth::mark_positive;
use crate::{Truth, metric};

/// How far a row may sum from 1, which allows for single precision and for printed decimals.
const SUM_TOLERANCE: f64 = 1e-3;

macro_rules! of_probabilities {
    ($($(#[$doc:meta])* $function:ident, $binary:ident, $type:ident, $loss:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// `probabilities` has a column for each of `classes`, in that order, as
        /// `predict_proba` and `classes` of a model give them.
        pub fn $function<'a, L: Label>(
            truth: impl Truth<'a, Item = L>,
            probabilities: impl IntoFeatures<'a>,
            classes: impl Sequence<'a, Item = L>,
        ) -> Result<f64> {
            by_class::measure(truth, probabilities, classes, |rows| $loss.of_matrix(rows))
        }

        #[doc = concat!("[`", stringify!($function), "`] from the probability of the `positive` class alone.")]
        pub fn $binary<'a, L: PartialEq<P> + Sync + 'a, P: Sync>(
            truth: impl Truth<'a, Item = L>,
            probability: impl Sequence<'a, Item: Float>,
            positive: P,
        ) -> Result<f64> {
            let ((truth, weights), probability) = (truth.into_parts(), probability.into_buffer());
            let is_positive = mark_positive(&truth, &positive);
            $loss.of_positive(&is_positive, &Float::widen(&probability), weights.as_deref())
        }

        metric!($type, Probabilities, Minimize, Mean, |_| stringify!($function), |rows| {
            $loss.of_matrix(&ByClass::of_probabilities(rows)?)
        });
    )*};
}

of_probabilities! {
    /// The mean of `−ln p`, where p is the probability given to the true class.
    ///
    /// p is raised to at least 2⁻⁵², so a row that is certain and wrong costs 36.04.
    log_loss, binary_log_loss, LogLoss, Loss::Log;
    /// The mean squared distance from a row's probabilities to its true class: from 0 to 2, and
    /// halved for two classes, where it is the squared error of either probability.
    brier_score, binary_brier_score, BrierScore, Loss::Brier;
}

/// [`log_loss`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LogLoss;

/// [`brier_score`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct BrierScore;

#[derive(Clone, Copy)]
enum Loss {
    Log,
    Brier,
}

impl Loss {
    fn of_matrix(self, of: &ByClass<'_>) -> Result<f64> {
        self.mean(
            &of.rows,
            |row| self.of_row(of.cells.row(row), of.truth[row] as usize),
            |row| {
                let cells = of.cells.row(row);
                cells.iter().try_for_each(|&p| check_probability(p, row))?;
                bail!(Data, "the probabilities in row {row} sum to {}, not 1", cells.sum())
            },
        )
    }

    fn of_positive(self, is_positive: &[bool], p: &[f64], weights: Option<&[f64]>) -> Result<f64> {
        let rows = Rows::new(is_positive.len(), p.len(), weights)?;
        let loss =
            |row: usize| self.of_row(aview1(&[1.0 - p[row], p[row]]), is_positive[row].into());
        self.mean(&rows, loss, |row| check_probability(p[row], row))
    }

    /// The mean of `loss`, or else what `explain` says of the first row for which it is NaN.
    fn mean(
        self,
        rows: &Rows<'_>,
        loss: impl Fn(usize) -> f64 + Sync,
        explain: impl Fn(usize) -> Result<()>,
    ) -> Result<f64> {
        let mean = rows.mean_by_row(&loss);
        if mean.is_nan() {
            rows.present().filter(|&row| loss(row).is_nan()).try_for_each(explain)?;
        }
        Ok(mean)
    }

    /// NaN if the cells are not probabilities.
    #[inline(always)]
    fn of_row(self, cells: ArrayView1<'_, f64>, truth: usize) -> f64 {
        let (sum, in_range) =
            cells.fold((0.0, true), |(sum, all), &p| (sum + p, all & is_probability(p)));
        match self {
            _ if !in_range || (sum - 1.0).abs() > SUM_TOLERANCE => f64::NAN,
            Self::Log => -cells[truth].clamp(f64::EPSILON, 1.0).ln(),
            Self::Brier => {
                let error = |class: usize| cells[class] - f64::from(class == truth);
                let distance: f64 = (0..cells.len()).map(|class| error(class).powi(2)).sum();
                if cells.len() == 2 { distance / 2.0 } else { distance }
            }
        }
    }
}

/// A mean of probabilities may round to just beyond either end.
#[inline]
fn is_probability(p: f64) -> bool {
    (p - 0.5).abs() <= 0.5 + 1e-6
}

fn check_probability(p: f64, row: usize) -> Result<()> {
    ensure!(is_probability(p), Data, "probabilities must be from 0 to 1, but row {row} has {p}");
    Ok(())
}
