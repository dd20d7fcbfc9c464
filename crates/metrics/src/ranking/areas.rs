//! ROC AUC and average precision, for two classes and for more.

use std::fmt::Debug;

use fitwright_core::{Float, IntoFeatures, Label, Result, Sequence, bail, ensure, map_bounded};

use super::{Contest, of_column, of_label};
use crate::average::position_of;
use crate::by_class::{self, ByClass};
use crate::rows::Rows;
use crate::{Average, Truth, metric};

/// The area under the ROC curve: the chance that a row of the `positive` class scores higher than
/// a row of another, with a tie as a half. It is undefined unless there are rows of both kinds.
///
/// ```
/// let auc = fitwright_metrics::roc_auc(["ok", "fraud", "ok"], [0.1, 0.4, 0.4], "fraud")?;
/// assert_eq!(auc, 0.75);
/// # Ok::<(), fitwright_core::Error>(())
/// ```
pub fn roc_auc<'a, L: PartialEq<P> + Sync + 'a, P: Debug + Sync>(
    truth: impl Truth<'a, Item = L>,
    scores: impl Sequence<'a, Item: Float>,
    positive: P,
) -> Result<f64> {
    of_label(truth, scores, positive, |contest| contest.roc_auc())
}

/// The precision at each distinct score, weighted by the recall gained there, without
/// interpolation. It is undefined if no row is of the `positive` class.
pub fn average_precision<'a, L: PartialEq<P> + Sync + 'a, P: Debug + Sync>(
    truth: impl Truth<'a, Item = L>,
    scores: impl Sequence<'a, Item: Float>,
    positive: P,
) -> Result<f64> {
    of_label(truth, scores, positive, |contest| contest.average_precision())
}

macro_rules! one_against_the_rest {
    ($($function:ident, $type:ident, $area:ident, $name:literal;)*) => {$(
        #[doc = concat!("The [`", stringify!($area), "`] of each class against the rest, averaged over the classes that have rows.")]
        ///
        /// `scores` has a column for each of `classes`, in that order. [`Average::Micro`] is
        /// refused, since scores for different classes need not be on one scale.
        pub fn $function<'a, L: Label>(
            truth: impl Truth<'a, Item = L>,
            scores: impl IntoFeatures<'a>,
            classes: impl Sequence<'a, Item = L>,
            average: Average,
        ) -> Result<f64> {
            by_class::measure(truth, scores, classes, |of| against_the_rest(of, &average, |c| c.$area()))
        }

        metric!($type, Scores, Maximize, Rows, |Self(average)| format!("{}_{average}", $name), |rows| {
            against_the_rest(&ByClass::of_scores(rows)?, average, |contest| contest.$area())
        });
    )*};
}

one_against_the_rest! {
    roc_auc_ovr, RocAucOvr, roc_auc, "roc_auc_ovr";
    average_precision_ovr, AveragePrecision, average_precision, "average_precision";
}

/// [`roc_auc_ovr`] as a metric of a model.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RocAucOvr(pub Average);

/// [`average_precision_ovr`] as a metric of a model.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AveragePrecision(pub Average);

/// [`roc_auc`] as a metric of a model. With more than two classes it is the plain mean of each
/// class against the rest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RocAuc;

metric!(RocAuc, Scores, Maximize, Rows, |_| "roc_auc", |rows| {
    let of = ByClass::of_scores(rows)?;
    match of.classes.len() {
        2 => of_column(&of, 1, |contest| contest.roc_auc()),
        _ => against_the_rest(&of, &Average::Macro, |contest| contest.roc_auc()),
    }
});

/// The mean [`roc_auc`] of each class against each other class (Hand and Till, 2001), over the
/// classes that have rows. It does not depend on how common the classes are.
///
/// `scores` has a column for each of `classes`, in that order.
pub fn roc_auc_ovo<'a, L: Label>(
    truth: impl Truth<'a, Item = L>,
    scores: impl IntoFeatures<'a>,
    classes: impl Sequence<'a, Item = L>,
) -> Result<f64> {
    by_class::measure(truth, scores, classes, against_each_other)
}

/// [`roc_auc_ovo`] as a metric of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RocAucOvo;

metric!(RocAucOvo, Scores, Maximize, Rows, |_| "roc_auc_ovo", |rows| {
    against_each_other(&ByClass::of_scores(rows)?)
});

fn against_the_rest(
    of: &ByClass<'_>,
    average: &Average,
    area: fn(&Contest<'_>) -> Result<f64>,
) -> Result<f64> {
    match average {
        Average::Positive(class) => return of_column(of, position_of(class, of.classes)?, area),
        Average::Micro => {
            bail!(Setting("average"), "scores have no micro average; use Macro or Weighted")
        }
        Average::Macro | Average::Weighted => {}
    }
    let mut supports = vec![0.0; of.classes.len()];
    of.rows.present().for_each(|row| supports[of.truth[row] as usize] += of.rows.weight(row));
    let present: Vec<usize> = (0..supports.len()).filter(|&class| supports[class] > 0.0).collect();
    let areas = map_bounded(present.len(), |at| of_column(of, present[at], area));
    let (mut sum, mut total) = (0.0, 0.0);
    for (class, area) in present.into_iter().zip(areas) {
        sum += average.share(supports[class]) * area?;
        total += average.share(supports[class]);
    }
    Ok(sum / total)
}

fn against_each_other(of: &ByClass<'_>) -> Result<f64> {
    let mut members = vec![Vec::new(); of.classes.len()];
    for row in of.rows.present() {
        let has_nan = of.cells.row(row).iter().any(|score| score.is_nan());
        ensure!(!has_nan, Data, "scores cannot be NaN, but a score in row {row} is");
        members[of.truth[row] as usize].push(row);
    }
    let present: Vec<usize> = (0..members.len()).filter(|&c| !members[c].is_empty()).collect();
    ensure!(present.len() > 1, Undefined, "ROC AUC is undefined: every row is of one class");
    let duel = |class: usize, other: usize| {
        let rows = || members[class].iter().chain(&members[other]);
        let scores: Vec<f64> = rows().map(|&row| of.cells[[row, class]]).collect();
        let weights = of.rows.weights.map(|all| rows().map(|&row| all[row]).collect::<Vec<_>>());
        let is_positive: Vec<bool> =
            (0..scores.len()).map(|at| at < members[class].len()).collect();
        let rows = Rows::new(scores.len(), scores.len(), weights.as_deref())?;
        Contest { class: &of.classes[class], is_positive: &is_positive, scores: &scores, rows }
            .roc_auc()
    };
    let sums = map_bounded(present.len(), |at| {
        let others = present.iter().filter(|&&other| other != present[at]);
        others.map(|&other| duel(present[at], other)).sum::<Result<f64>>()
    });
    Ok(sums.into_iter().sum::<Result<f64>>()? / (present.len() * (present.len() - 1)) as f64)
}
