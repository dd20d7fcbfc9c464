//! The settings of every wrapper, and all that learns from held-out rows. What they fit is in
//! `fitted`.

mod calibration;
mod conformal;
mod held_out;
mod reliability;
mod threshold;

pub use calibration::Calibrated;
pub use conformal::{AdaptiveConformal, Conformal};
use fitwright_core::{AnyEstimator, Classification, Label, Registry, Regression};
pub use reliability::{Reliability, ReliabilityCurve};
use threshold::LabelMetric;
pub use threshold::{Costs, DecisionCost, TunedThreshold};

/// Adds this crate's wrappers, with labels of type `L` for classifiers.
#[must_use]
pub fn register<L: Label>(registry: Registry) -> Registry {
    registry
        .regressor::<Conformal<AnyEstimator<Regression>>>()
        .classifier::<Conformal<AnyEstimator<Classification<L>>>, L>()
        .classifier::<Calibrated<AnyEstimator<Classification<L>>>, L>()
        .classifier::<TunedThreshold<AnyEstimator<Classification<L>>, LabelMetric>, L>()
        .regressor::<AdaptiveConformal<AnyEstimator<Regression>>>()
        .metric::<DecisionCost, Classification<L>>()
        .metric::<Costs, Classification<L>>()
}

/// The methods of `Fit`, for settings with the fields `estimator` and `splitter`, a `check` of the
/// other settings, and a `wrap` that makes the model.
macro_rules! fit_methods {
    ($task:ty) => {
        fn fit_with(&self, data: &Dataset<'_, $task>, cx: &Context<'_>) -> Result<Self::Model> {
            self.check(data)?;
            let (fitted, held_out) = cross_fit(&self.estimator, &self.splitter, None, data, cx)?;
            self.wrap(fitted.into_parts().1, &held_out, data)
        }

        fn own_metric(&self) -> Option<fitwright_core::Spec> {
            self.estimator.own_metric()
        }

        fn needs(&self) -> fitwright_core::Needs {
            self.estimator.needs()
        }

        fn refits(&self, learns: fitwright_core::Learns) -> bool {
            learns != fitwright_core::Learns::Nothing
        }

        fn fit_prepared(
            &self,
            prepare: &dyn fitwright_core::Prepare<$task>,
            data: &Dataset<'_, $task>,
            cx: &Context<'_>,
        ) -> Result<$crate::wrappers::held_out::Prepared<Self::Model>> {
            self.check(data)?;
            let (fitted, held_out) =
                cross_fit(&self.estimator, &self.splitter, Some(prepare), data, cx)?;
            let (step, model) = fitted.into_parts();
            Ok(fitwright_core::PipelineModel::new(step, self.wrap(model, &held_out, data)?))
        }
    };
}
use fit_methods;
