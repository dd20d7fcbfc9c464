//! ROC and precision-recall curves, and the area under any curve.

use std::fmt::Debug;

use fitwright_core::metric::{Gives, Scores};
use fitwright_core::{Dataset, Float, Label, Result, Sequence, ensure};
use serde::Serialize;

use super::{Contest, Mass, of_column, of_label};
use crate::Truth;
use crate::average::position_of;
use crate::by_class::ByClass;

/// What calling every row at or above a threshold positive gets right and wrong.
///
/// It has a point for each distinct score, from the highest down, after a first point at (0, 0).
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RocCurve {
    /// The share of negative rows that are called positive, from 0 to 1.
    pub false_positive_rate: Vec<f64>,
    /// The share of positive rows that are called positive, from 0 to 1.
    pub true_positive_rate: Vec<f64>,
    /// The threshold of each point. The first is infinite.
    pub thresholds: Vec<f64>,
}

/// The precision and recall of calling every row at or above a threshold positive.
///
/// It has a point for each distinct score, from the highest down, after a first point with recall
/// 0 and precision 1.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PrecisionRecallCurve {
    /// The share of positive rows that are called positive, from 0 to 1.
    pub recall: Vec<f64>,
    /// The share of the rows called positive that are.
    pub precision: Vec<f64>,
    /// The threshold of each point. The first is infinite.
    pub thresholds: Vec<f64>,
}

macro_rules! constructors {
    ($($function:ident, $type:ident;)*) => {$(
        #[doc = concat!("The [`", stringify!($type), "`] of the `positive` class against all others.")]
        pub fn $function<'a, L: PartialEq<P> + Sync + 'a, P: Debug + Sync>(
            truth: impl Truth<'a, Item = L>,
            scores: impl Sequence<'a, Item: Float>,
            positive: P,
        ) -> Result<$type> {
            of_label(truth, scores, positive, $type::trace)
        }

        impl $type {
            /// The curve of a model on these rows, for the `positive` class against all others.
            /// The thresholds are on the scale of the model's [`Scores`].
            pub fn of<M: Gives<Scores>>(
                model: &M,
                data: &Dataset<'_, M::Task>,
                positive: impl Label,
            ) -> Result<Self> {
                Self::from_scores(&model.give(data)?, &positive.name())
            }

            /// The curve of scores that are already made, for the class with this name.
            pub fn from_scores(scores: &Scores, positive: &str) -> Result<Self> {
                let column = position_of(positive, &scores.classes)?;
                of_column(&ByClass::of_scores(scores)?, column, Self::trace)
            }
        }
    )*};
}

constructors! {
    roc_curve, RocCurve;
    precision_recall_curve, PrecisionRecallCurve;
}

impl RocCurve {
    /// The area under the curve, which is [`roc_auc`](crate::roc_auc).
    pub fn area(&self) -> f64 {
        trapezoids(&self.false_positive_rate, &self.true_positive_rate)
    }

    fn trace(contest: &Contest<'_>) -> Result<Self> {
        let (thresholds, total) = contest.thresholds()?;
        contest.check_both("the ROC curve", total)?;
        let rates = |at: Mass| (at.negative / total.negative, at.positive / total.positive);
        let (thresholds, (false_positive_rate, true_positive_rate)) =
            points((0.0, 0.0), thresholds, rates);
        Ok(Self { false_positive_rate, true_positive_rate, thresholds })
    }
}

impl PrecisionRecallCurve {
    /// The area under the steps of the curve, which is
    /// [`average_precision`](crate::average_precision).
    pub fn area(&self) -> f64 {
        let steps = self.recall.windows(2).zip(self.precision.iter().skip(1));
        steps.map(|(recall, precision)| (recall[1] - recall[0]) * precision).sum()
    }

    fn trace(contest: &Contest<'_>) -> Result<Self> {
        let (thresholds, total) = contest.thresholds()?;
        contest.check_positive("the precision-recall curve", total)?;
        let rates =
            |at: Mass| (at.positive / total.positive, at.positive / (at.positive + at.negative));
        let (thresholds, (recall, precision)) = points((0.0, 1.0), thresholds, rates);
        Ok(Self { recall, precision, thresholds })
    }
}

fn points(
    first: (f64, f64),
    thresholds: impl Iterator<Item = (f64, Mass)>,
    point: impl Fn(Mass) -> (f64, f64),
) -> (Vec<f64>, (Vec<f64>, Vec<f64>)) {
    let rest = thresholds.map(|(threshold, mass)| (threshold, point(mass)));
    std::iter::once((f64::INFINITY, first)).chain(rest).unzip()
}

/// The area under the straight lines through the points `(x, y)`, where `x` only rises or only
/// falls.
pub fn area_under<'a>(
    x: impl Sequence<'a, Item = f64>,
    y: impl Sequence<'a, Item = f64>,
) -> Result<f64> {
    let (x, y) = (x.into_buffer(), y.into_buffer());
    ensure!(x.len() == y.len(), Shape, "there are {} values of x but {} of y", x.len(), y.len());
    ensure!(x.len() >= 2, Shape, "an area needs at least 2 points, but there are {}", x.len());
    if let Some(at) = x.iter().zip(y.iter()).position(|(x, y)| !(x.is_finite() && y.is_finite())) {
        fitwright_core::bail!(Data, "point {at} is ({}, {}), which is not finite", x[at], y[at]);
    }
    let rises = x.is_sorted();
    ensure!(rises || x.is_sorted_by(|a, b| a >= b), Data, "x must only rise or only fall");
    Ok(trapezoids(&x, &y) * if rises { 1.0 } else { -1.0 })
}

fn trapezoids(x: &[f64], y: &[f64]) -> f64 {
    x.windows(2).zip(y.windows(2)).map(|(x, y)| (x[1] - x[0]) * y[0].midpoint(y[1])).sum()
}
