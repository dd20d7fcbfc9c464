//! Choosing how sure a classifier must be before it predicts a class.

mod costs;
mod sweep;

use std::sync::Arc;

pub use costs::{Costs, DecisionCost};
use fitwright_core::metric::{Labels, Metric};
use fitwright_core::spec::{Construct, SettingInfo};
use fitwright_core::split::{DefaultFolds, Splitter};
use fitwright_core::{
    AnyEstimator, Classification, Context, Dataset, DecisionScores, Fit, Label, Registry, Result,
    Spec, Task, ensure,
};

use super::fit_methods;
use super::held_out::{HeldOut, cross_fit};
use crate::fitted::wrapper::check_classes;
use crate::{Threshold, ThresholdModel};

/// Any metric of predicted classes.
pub(crate) type LabelMetric = Arc<dyn Metric<Input = Labels>>;

/// A classifier that predicts its positive class wherever the probability of that class is above
/// a threshold, and otherwise the likeliest other class. Without probabilities it uses scores.
///
/// The threshold is the best for the metric on the pooled held-out rows. Every gap between two of
/// their probabilities is tried, and of equally good ones the nearest to ½ wins. A metric of your
/// own that does not read weights is tried at 256 gaps, and gaps are thinned where there are very
/// many classes.
///
/// ```
/// # use fitwright_calibrate::prelude::*;
/// # use fitwright_core::prelude::*;
/// # use fitwright_logistic::prelude::*;
/// let data = fitwright_datasets::Moons::new(500).generate()?;
/// let missing_a_one_is_dear = Costs::new().cost(1, 0, 20.0);
/// let model = TunedThreshold::new(Logistic::new(), missing_a_one_is_dear).fit(&data)?;
/// assert!(model.threshold().value() < 0.5);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct TunedThreshold<E, S> {
    estimator: E,
    metric: S,
    positive: Option<String>,
    splitter: Arc<dyn Splitter>,
}

fitwright_core::settings! {
    impl[E, S] TunedThreshold<E, S> as "tuned-threshold", "A classifier with the threshold that is best on held-out rows" {
        /// The class that has the threshold. Of two classes, the default is the second.
        positive: impl Label => positive = Some(positive.name());
        /// How to make the folds. The default is [`DefaultFolds`].
        folds: impl Splitter + 'static => splitter = Arc::new(folds);
    }
}

impl<E, S: Metric<Input = Labels>> TunedThreshold<E, S> {
    /// Tunes for a metric of predicted classes, such as `F1`, `BalancedAccuracy` or [`Costs`].
    pub fn new(estimator: E, metric: S) -> Self {
        Self { estimator, metric, positive: None, splitter: Arc::new(DefaultFolds) }
    }

    /// The code of the positive class.
    fn check<L: Label>(&self, data: &Dataset<'_, Classification<L>>) -> Result<u32> {
        check_classes(data.task(), "a threshold")?;
        let n = data.task().n_classes();
        let Some(name) = &self.positive else {
            ensure!(
                n == 2,
                Setting("positive"),
                "with {n} classes, say which has the threshold: set positive"
            );
            return Ok(1);
        };
        data.task().code_of(name).map_err(|error| error.within("positive"))
    }

    fn wrap<L: Label, M>(
        &self,
        model: M,
        held_out: &HeldOut<u32>,
        data: &Dataset<'_, Classification<L>>,
    ) -> Result<ThresholdModel<M>> {
        let (class, names) = (self.check(data)?, data.task().class_names());
        let (value, score) = sweep::best(held_out, class, names, &self.metric)?;
        let threshold = Threshold { class, value, reads: held_out.output, score: Some(score) };
        Ok(ThresholdModel { model, threshold })
    }
}

impl<L: Label> Construct for TunedThreshold<AnyEstimator<Classification<L>>, LabelMetric> {
    fn arguments() -> Vec<SettingInfo> {
        let doc = "The metric of predicted classes to tune for.";
        vec![SettingInfo::estimator(), SettingInfo::new::<LabelMetric>("metric", doc)]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        Ok(Self::new(spec.argument("estimator", registry)?, spec.argument("metric", registry)?))
    }
}

impl<L: Label, E, S: Metric<Input = Labels>> Fit<Classification<L>> for TunedThreshold<E, S>
where
    E: Fit<Classification<L>, Model: DecisionScores>,
{
    type Model = ThresholdModel<E::Model>;

    fit_methods!(Classification<L>);

    fn spec(&self) -> Result<Spec> {
        Ok(Spec::of(self)?
            .with("estimator", self.estimator.spec()?)
            .with("metric", self.metric.spec()?))
    }
}
