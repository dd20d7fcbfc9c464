//! What SHAP values add up to, and how that becomes a model's output.

use fitwright_core::Link;
use fitwright_core::view::{Adjustment, ModelRef, NamedFunction, View};

/// The way from a final model's scores to the outputs of the whole model.
#[derive(Debug, Clone)]
pub(super) struct Scale {
    pub(super) link: Link,
    /// The functions of the target that wrappers then undo, in turn. `None` if a wrapper does
    /// anything else to the outputs.
    undone: Option<Vec<NamedFunction>>,
    /// The scores, in words.
    pub(super) name: String,
}

impl Scale {
    pub(super) fn of(model: ModelRef<'_>, link: Link) -> Self {
        let mut name = String::from(match link {
            Link::Identity if model.class_names().is_empty() => "prediction",
            Link::Identity => "probability",
            Link::Log => "log prediction",
            Link::Logit => "log-odds",
            Link::Softmax => "softmax score",
            Link::Probit => "probit",
            Link::Cloglog => "complementary log-log",
            Link::Inverse => "inverse prediction",
            Link::Sqrt => "root of the prediction",
        });
        let (mut undone, mut is_known, mut words) = (Vec::new(), true, String::new());
        for layer in model.layers() {
            let View::Wrapper(wrapper) = layer.view() else { continue };
            words = match wrapper.adjustment {
                Adjustment::None | Adjustment::Threshold { .. } => continue,
                Adjustment::TransformedTarget(_) => " of the transformed target".to_owned(),
                Adjustment::Calibration { .. } => " before calibration".to_owned(),
                Adjustment::Offsets { exposure: Some(_), .. } => " for an exposure of 1".to_owned(),
                Adjustment::Offsets { .. } => " before the offset".to_owned(),
                Adjustment::Other(what) => format!(" before {what}"),
            };
            match wrapper.adjustment {
                Adjustment::TransformedTarget(Some(function)) => undone.insert(0, function),
                _ => is_known = false,
            }
        }
        name.push_str(&words);
        Self { link, undone: is_known.then_some(undone), name }
    }

    /// Whether [`apply`](Self::apply) gives the whole model's outputs.
    pub(super) fn reaches_outputs(&self) -> bool {
        self.undone.is_some()
    }

    /// Whether the scores are the outputs.
    pub(super) fn is_identity(&self) -> bool {
        self.link == Link::Identity && self.undone.as_ref().is_some_and(Vec::is_empty)
    }

    /// Turns one row's scores into outputs.
    pub(super) fn apply(&self, scores: &mut [f64]) {
        self.link.apply(scores);
        for function in self.undone.iter().flatten() {
            scores.iter_mut().for_each(|score| *score = function.inverse(*score));
        }
    }
}
