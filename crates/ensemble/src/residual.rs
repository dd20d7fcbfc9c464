//! Learning what another model leaves.

use fitwright_core::spec::{Construct, SettingInfo};
use fitwright_core::{
    AnyEstimator, Context, Dataset, Fit, Needs, Predict, Registry, Regression, Result, Spec,
    ensure, settings,
};
use fitwright_models::ensemble::{ResidualModel, outputs};

/// The sum of two regressors, the second of which learns the first one's residuals.
///
/// Those are the residuals of its own training rows, so the first should be too stiff to learn them
/// by heart. A linear model before a booster follows slopes and trends, which trees make stairs of.
#[derive(Debug, Clone)]
pub struct Residual<A, B> {
    first: A,
    last: B,
}

settings! {
    impl[A, B] Residual<A, B> as "residual", "The sum of a regressor and another that learns its residuals" {}
}

impl<A, B> Residual<A, B> {
    /// The `first` estimator learns the target, and the `last` what that leaves.
    pub fn new(first: A, last: B) -> Self {
        Self { first, last }
    }
}

impl Construct for Residual<AnyEstimator<Regression>, AnyEstimator<Regression>> {
    fn arguments() -> Vec<SettingInfo> {
        vec![
            SettingInfo::new::<Spec>("first", "The estimator that learns the target."),
            SettingInfo::new::<Spec>("last", "The estimator that learns its residuals."),
        ]
    }

    fn construct(spec: &Spec, registry: &Registry) -> Result<Self> {
        Ok(Self::new(spec.argument("first", registry)?, spec.argument("last", registry)?))
    }
}

impl<A: Fit<Regression>, B: Fit<Regression>> Fit<Regression> for Residual<A, B> {
    type Model = ResidualModel<A::Model, B::Model>;

    fn fit_with(&self, data: &Dataset<'_, Regression>, cx: &Context<'_>) -> Result<Self::Model> {
        ensure!(
            data.offsets().is_none(),
            Unsupported,
            "a model of residuals cannot use an offset or exposure"
        );
        let first = self.first.fit_with(data, cx)?;
        let mut left = residuals(&first, data)?;
        if let Some(validation) = data.validation() {
            left = left.with_validation(&residuals(&first, validation)?)?;
        }
        let last = self.last.fit_with(&left, cx).map_err(|error| error.within("the residuals"))?;
        Ok(ResidualModel::new(first, last))
    }

    fn needs(&self) -> Needs {
        self.first.needs().and(self.last.needs())
    }

    fn spec(&self) -> Result<Spec> {
        Ok(Spec::of(self)?.with("first", self.first.spec()?).with("last", self.last.spec()?))
    }
}

/// The same rows, with the model's residuals as their targets.
fn residuals<'a>(
    model: &impl Predict<Task = Regression>,
    data: &Dataset<'a, Regression>,
) -> Result<Dataset<'a, Regression>> {
    let predictions = outputs(model, data.features())?;
    let residuals = data.y().iter().zip(predictions).map(|(y, prediction)| y - prediction);
    data.with_targets(residuals.collect::<Vec<_>>())
}
