//! Metrics and reports of predicted classes.

mod confusion;
pub(crate) mod metrics;
mod report;
mod tally;

pub use confusion::{ConfusionMatrix, confusion_matrix};
use fitwright_core::metric::Labels;
use fitwright_core::{Buffer, Classification, Label, Result, Sequence, Target};
pub use report::{ClassScores, ClassificationReport, classification_report};

use crate::Truth;
use crate::rows::{Rows, check_codes};

/// Codes both sides by one ascending list of the labels that either holds.
fn encode<'a, L: Label>(
    truth: impl Truth<'a, Item = L>,
    predicted: impl Sequence<'a, Item = L>,
) -> Result<Labels> {
    let ((truth, weights), predicted) = (truth.into_parts(), predicted.into_buffer());
    Rows::new(truth.len(), predicted.len(), None)?;
    let own_codes = |labels: Buffer<'a, L>| <L as Target<Classification<L>>>::encode(labels);
    let (truth, predicted) = both(truth.len(), || own_codes(truth), || own_codes(predicted));
    let (truth, predicted) = (truth?, predicted?);
    let mut classes = [truth.0.classes(), predicted.0.classes()].concat();
    classes.sort_unstable();
    classes.dedup();
    let recode = |(own, codes): (Classification<L>, Buffer<'_, u32>)| {
        let rank = |label| classes.partition_point(|class| class < label) as u32;
        let ranks: Vec<u32> = own.classes().iter().map(rank).collect();
        let mut codes = match codes {
            Buffer::Shared(codes) => std::sync::Arc::unwrap_or_clone(codes),
            Buffer::Borrowed(codes) => codes.to_vec(),
        };
        if ranks.len() < classes.len() {
            codes.iter_mut().for_each(|code| *code = ranks[*code as usize]);
        }
        codes
    };
    Ok(Labels {
        truth: recode(truth),
        predicted: recode(predicted),
        classes: classes.iter().map(Label::name).collect(),
        weights: weights.map(|weights| weights.to_vec()),
    })
}

/// Runs two jobs over `n_rows`, on two threads if that pays.
fn both<R: Send>(
    n_rows: usize,
    a: impl FnOnce() -> R + Send,
    b: impl FnOnce() -> R + Send,
) -> (R, R) {
    if n_rows > crate::rows::BLOCK { rayon::join(a, b) } else { (a(), b()) }
}

fn checked_rows(labels: &Labels) -> Result<Rows<'_>> {
    let rows = Rows::new(labels.truth.len(), labels.predicted.len(), labels.weights.as_deref())?;
    check_codes(&labels.truth, labels.classes.len())?;
    check_codes(&labels.predicted, labels.classes.len())?;
    Ok(rows)
}

/// A total weight as text: whole where it is a count, and otherwise to about four digits.
fn show_weight(weight: f64) -> String {
    match weight {
        _ if weight.fract() == 0.0 && weight < 1e12 => format!("{weight:.0}"),
        1.0..1e12 => format!("{weight:.2}"),
        0.001..1.0 => format!("{weight:.4}"),
        _ => format!("{weight:.2e}"),
    }
}
