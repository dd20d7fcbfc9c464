//! How well a classifier ranks, and how far its probabilities can be believed.

use fitwright_core::Result;
use fitwright_metrics::{GainCurve, PrecisionRecallCurve, RocCurve};

use crate::{Chart, Picture};

fn unit_square(title: &str, x: &str, y: &str) -> Chart {
    Chart::new(title, x, y).square(&[0.0, 1.0])
}

/// A named ROC curve for each model or class, with its area in the legend.
pub fn roc_curves<'a>(
    curves: impl IntoIterator<Item = (impl AsRef<str>, &'a RocCurve)>,
) -> Result<Picture> {
    let mut chart =
        unit_square("ROC curve", "false positive rate", "true positive rate").diagonal();
    for (name, curve) in curves {
        let name = format!("{} (AUC {:.3})", name.as_ref(), curve.area());
        chart = chart.line(name, &curve.false_positive_rate, &curve.true_positive_rate);
    }
    chart.without_markers().draw()
}

/// A named precision-recall curve for each model or class, with its average precision in the
/// legend. It is drawn in steps, so that this is the area under it.
pub fn precision_recall_curves<'a>(
    curves: impl IntoIterator<Item = (impl AsRef<str>, &'a PrecisionRecallCurve)>,
) -> Result<Picture> {
    let mut chart = unit_square("Precision and recall", "recall", "precision");
    for (name, curve) in curves {
        let recall: Vec<f64> = curve.recall.windows(2).flatten().copied().collect();
        let precision: Vec<f64> = curve.precision.iter().skip(1).flat_map(|&p| [p, p]).collect();
        chart =
            chart.line(format!("{} (AP {:.3})", name.as_ref(), curve.area()), &recall, &precision);
    }
    chart.without_markers().draw()
}

/// For each named model, the mean predicted probability of each bin of rows and the share of
/// them that were positive. A calibrated model follows the diagonal.
pub fn reliability_diagram<'a>(
    models: impl IntoIterator<Item = (impl Into<String>, &'a [f64], &'a [f64])>,
) -> Result<Picture> {
    let mut chart =
        unit_square("Reliability", "predicted probability", "observed share").diagonal();
    for (name, predicted, observed) in models {
        chart = chart.line(name, predicted, observed);
    }
    chart.draw()
}

/// The share of a class that is found among the top-scoring rows. Chance follows the diagonal.
/// The legend has the lift in the top tenth.
pub fn gain_curve(class: &str, curve: &GainCurve) -> Result<Picture> {
    let chart = unit_square("Gain", "share of rows taken, highest score first", "share found");
    let name = format!("{class} (lift {:.2})", curve.lift(0.1)?);
    chart.diagonal().line(name, &curve.taken, &curve.found).without_markers().draw()
}
