//! Metrics of predicted classes.

use fitwright_core::metric::Metric;
use fitwright_core::{Label, Result, Sequence};

use super::tally::{Rate, Tally};
use super::{checked_rows, encode};
use crate::rows::{BLOCK, Rows};
use crate::{Average, Truth, metric};

macro_rules! of_rows {
    ($($(#[$doc:meta])* $function:ident, $type:ident, $direction:ident, $counts:expr;)*) => {$(
        $(#[$doc])*
        pub fn $function<'a, L: Label>(
            truth: impl Truth<'a, Item = L>,
            predicted: impl Sequence<'a, Item = L>,
        ) -> Result<f64> {
            let ((truth, weights), predicted) = (truth.into_parts(), predicted.into_buffer());
            let rows = Rows::new(truth.len(), predicted.len(), weights.as_deref())?;
            Ok(share(rows, &truth, &predicted, $counts))
        }

        metric!($type, Labels, $direction, Summary, |_| stringify!($function), |labels| {
            Ok(share(checked_rows(labels)?, &labels.truth, &labels.predicted, $counts))
        });
    )*};
}

of_rows! {
    /// The share of rows that are predicted right.
    accuracy, Accuracy, Maximize, PartialEq::eq;
    /// The share of rows that are predicted wrong.
    error_rate, ErrorRate, Minimize, PartialEq::ne;
}

/// [`accuracy`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Accuracy;

/// [`error_rate`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ErrorRate;

/// The share of the weight whose two labels `count`. It is exactly 1 if all do.
fn share<L: Sync>(
    rows: Rows<'_>,
    truth: &[L],
    predicted: &[L],
    count: impl Fn(&L, &L) -> bool + Sync,
) -> f64 {
    let blocks = rows.map_blocks(BLOCK, |block| {
        let pairs = truth[block.clone()].iter().zip(&predicted[block.clone()]);
        let counted = pairs.map(|(truth, predicted)| count(truth, predicted));
        match rows.weights {
            None => (counted.filter(|&counts| counts).count() as f64, block.len() as f64),
            Some(weights) => (counted.zip(&weights[block]))
                .fold((0.0, 0.0), |(part, all), (counts, w)| {
                    (part + w * f64::from(counts), all + w)
                }),
        }
    });
    blocks.iter().map(|block| block.0).sum::<f64>()
        / blocks.iter().map(|block| block.1).sum::<f64>()
}

macro_rules! of_all_classes {
    ($($(#[$doc:meta])* $function:ident, $type:ident, $direction:ident;)*) => {$(
        $(#[$doc])*
        pub fn $function<'a, L: Label>(
            truth: impl Truth<'a, Item = L>,
            predicted: impl Sequence<'a, Item = L>,
        ) -> Result<f64> {
            $type.measure(&encode(truth, predicted)?)
        }

        metric!($type, Labels, $direction, Summary, |_| stringify!($function), |rows| Tally::new(rows)?.$function());
    )*};
}

of_all_classes! {
    /// The mean recall of the classes that have true rows.
    balanced_accuracy, BalancedAccuracy, Maximize;
    /// The correlation of truth and prediction, from −1 to 1. It is undefined if either is all
    /// one class.
    matthews_correlation, MatthewsCorrelation, Maximize;
    /// Agreement beyond chance: 1 is perfect and 0 is chance. It is undefined if only one class
    /// occurs.
    cohen_kappa, CohenKappa, Maximize;
}

/// [`balanced_accuracy`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct BalancedAccuracy;

/// [`matthews_correlation`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MatthewsCorrelation;

/// [`cohen_kappa`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CohenKappa;

macro_rules! of_each_class {
    ($($(#[$doc:meta])* $function:ident, $type:ident, $rate:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// Where it is 0/0 for the positive class it is undefined; in a mean, such a class
        /// scores 0. [`classification_report`](crate::classification_report) has it per class.
        pub fn $function<'a, L: Label>(
            truth: impl Truth<'a, Item = L>,
            predicted: impl Sequence<'a, Item = L>,
            average: Average,
        ) -> Result<f64> {
            $type(average).measure(&encode(truth, predicted)?)
        }

        metric!(
            $type, Labels, Maximize, Summary,
            |Self(average)| format!("{}_{average}", stringify!($function)),
            |rows| Tally::new(rows)?.rate($rate, average)
        );
    )*};
}

of_each_class! {
    /// Of the rows predicted to be of a class, the share that are.
    precision, Precision, Rate::Precision;
    /// Of the rows of a class, the share that are predicted to be.
    recall, Recall, Rate::Recall;
    /// Of the rows that are not of a class, the share that are not predicted to be.
    specificity, Specificity, Rate::Specificity;
    /// The harmonic mean of precision and recall.
    f1, F1, Rate::F(1.0);
}

/// [`precision`] as a metric of a model.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Precision(pub Average);

/// [`recall`] as a metric of a model.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Recall(pub Average);

/// [`specificity`] as a metric of a model.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Specificity(pub Average);

/// [`f1`] as a metric of a model.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct F1(pub Average);

/// Like [`f1`], with recall `beta` times as important as precision.
pub fn f_beta<'a, L: Label>(
    truth: impl Truth<'a, Item = L>,
    predicted: impl Sequence<'a, Item = L>,
    beta: f64,
    average: Average,
) -> Result<f64> {
    FBeta(beta, average).measure(&encode(truth, predicted)?)
}

/// [`f_beta`] with this beta, as a metric of a model.
#[derive(Debug, Clone, PartialEq)]
pub struct FBeta(pub f64, pub Average);

impl Default for FBeta {
    fn default() -> Self {
        Self(1.0, Average::Macro)
    }
}

metric!(
    FBeta,
    Labels,
    Maximize,
    Summary,
    |Self(beta, average)| format!("f{beta}_{average}"),
    |rows| Tally::new(rows)?.rate(Rate::F(*beta), average)
);
