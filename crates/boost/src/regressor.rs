//! Boosting for numbers.

use fitwright_core::partitioned::Partitioned;
use fitwright_core::{
    AnyTransform, Context, Dataset, Each, Fit, Learns, Needs, PipelineModel, Prepare, Regression,
    Result, Spec,
};

use crate::BoostRegressorModel;
use crate::Loss;
use crate::fit::{self, Estimator};
use crate::objective::Targets;
use crate::settings::Settings;

/// Gradient-boosted trees that predict a number.
///
/// Each round adds the tree whose leaf values `v` minimise
/// `Σ w·(g·v + h·v²/2) + Σ (l1·|v| + l2·v²/2)`, where `g` and `h` are the derivatives of the
/// [`Loss`] at the present scores. A split's *gain* is twice the fall in that sum.
///
/// ```
/// use fitwright_boost::BoostRegressor;
/// use fitwright_core::prelude::*;
///
/// let x: Vec<[f64; 1]> = (0..100).map(|i| [f64::from(i)]).collect();
/// let y: Vec<f64> = x.iter().map(|[x]| x.sqrt()).collect();
/// let model = BoostRegressor::new().fit(&Dataset::new(&x, &y)?)?;
/// assert!((model.predict_one(&[49.0])? - 7.0).abs() < 0.1);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct BoostRegressor {
    pub(crate) settings: Settings,
    loss: Loss,
}

impl BoostRegressor {
    /// A booster that chooses its own number of rounds.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds rounds to a model, on the same rows or on others. `n_estimators` counts the new ones.
    ///
    /// # Errors
    /// As `fit`, and if the data lacks one of the model's columns or the loss has another link.
    pub fn fit_more(
        &self,
        model: &BoostRegressorModel,
        data: &Dataset<'_, Regression>,
        cx: &Context<'_>,
    ) -> Result<BoostRegressorModel> {
        let data = data.aligned_to(&model.signature)?;
        let booster = fit::one(self, &data, Some(&model.booster), cx)?;
        Ok(BoostRegressorModel { signature: data.signature(), booster })
    }
}

fitwright_core::settings! {
    impl BoostRegressor as "boost", "Gradient boosting", with [boosting_settings],
        search [max_leaves: [4, 15, 63], min_samples_leaf: [5, 40], max_features: "0.5,all"] {
        /// What to minimise. The default is [`Loss::Squared`].
        loss: Loss => loss;
    }
}

impl Estimator<Regression> for BoostRegressor {
    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn has_objective_of(&self, other: &Self) -> bool {
        self.loss == other.loss
    }

    fn check_task(&self, _: &Regression) -> Result<()> {
        self.loss.check().map_err(|error| error.about_setting("loss"))
    }

    fn check_targets(&self, data: &Dataset<'_, Regression>) -> Result<()> {
        self.loss.check_targets(data.y(), data.weights())
    }

    fn class_factors(
        &self,
        _: &Regression,
        _: impl FnOnce() -> Result<Vec<f64>>,
    ) -> Result<Option<Vec<f64>>> {
        Ok(None)
    }

    fn targets<'a>(&'a self, _: &Regression, y: &'a [f64]) -> Targets<'a> {
        Targets::Numbers(&self.loss, y)
    }
}

impl Fit<Regression> for BoostRegressor {
    type Model = BoostRegressorModel;

    fn fit_with(&self, data: &Dataset<'_, Regression>, cx: &Context<'_>) -> Result<Self::Model> {
        let booster = fit::one(self, data, None, cx)?;
        Ok(BoostRegressorModel { signature: data.signature(), booster })
    }

    fn fit_many(
        all: &[&Self],
        data: &Dataset<'_, Regression>,
        cx: &Context<'_>,
        each: &Each<'_, Self::Model>,
    ) {
        let model = |booster| BoostRegressorModel { signature: data.signature(), booster };
        fit::many(all, data, cx, &|position, booster| each(position, booster.map(model)));
    }

    fn refits(&self, learns: Learns) -> bool {
        fit::refits(&self.settings, learns)
    }

    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<Regression>,
        data: &Dataset<'_, Regression>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        let needs = Fit::<Regression>::needs(self);
        let (steps, signature, booster) = fit::with_steps(self, (prepare, needs), data, cx)?;
        Ok(PipelineModel::new(steps, BoostRegressorModel { signature, booster }))
    }

    fn check_partitioned(&self) -> Result<()> {
        Ok(())
    }

    /// Keeps only the rows' bins. The model is that of `fit` on all partitions end to end, bit for
    /// bit. Sparse features and validation rows are refused, and so are groups and folds unless the
    /// number of rounds is fixed.
    fn fit_partitioned(
        &self,
        data: &Partitioned<'_, Regression>,
        cx: &Context<'_>,
    ) -> Result<Self::Model> {
        let booster = fit::from_partitions(self, data, cx)?;
        Ok(BoostRegressorModel { signature: data.signature(), booster })
    }

    fn needs(&self) -> Needs {
        Needs::NOTHING
    }

    fn own_metric(&self) -> Option<Spec> {
        self.loss.metric()
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
