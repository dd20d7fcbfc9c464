//! Boosting for classes.

use fitwright_core::partitioned::Partitioned;
use fitwright_core::{
    AnyTransform, ClassWeight, Classification, Context, Dataset, Each, Fit, Label, Learns, Needs,
    PipelineModel, Prepare, Result, Spec, ensure,
};

use crate::BoostClassifierModel;
use crate::fit::{self, Estimator};
use crate::objective::Targets;
use crate::settings::Settings;

/// Gradient-boosted trees that predict a class and its probability.
///
/// It minimises the log loss as [`BoostRegressor`](crate::BoostRegressor) minimises its own. Two
/// classes take one tree a round, for the log odds of the second; more take one for each class.
///
/// ```
/// use fitwright_boost::BoostClassifier;
/// use fitwright_core::prelude::*;
///
/// let x: Vec<[f64; 1]> = (0..60).map(|i| [f64::from(i)]).collect();
/// let y: Vec<&str> = (0..60).map(|i| ["cold", "mild", "hot"][i / 20]).collect();
/// let model = BoostClassifier::new().n_estimators(50).fit(&Dataset::new(&x, &y)?)?;
/// assert_eq!(model.predict_one(&[30.0])?, "mild");
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct BoostClassifier {
    pub(crate) settings: Settings,
    class_weight: ClassWeight,
}

impl BoostClassifier {
    /// A booster that chooses its own number of rounds.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds rounds to a model, on the same rows or on others. `n_estimators` counts the new ones.
    ///
    /// # Errors
    /// As `fit`, and if the data lacks one of the model's columns or has a class that it lacks.
    pub fn fit_more<L: Label>(
        &self,
        model: &BoostClassifierModel<L>,
        data: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<BoostClassifierModel<L>> {
        let data = data.aligned_to(&model.signature)?;
        let booster = fit::one(self, &data, Some(&model.booster), cx)?;
        Ok(BoostClassifierModel { signature: data.signature(), booster })
    }
}

fitwright_core::settings! {
    impl BoostClassifier as "boost", "Gradient boosting", with [boosting_settings],
        search [max_leaves: [4, 15, 63], min_samples_leaf: [5, 40], max_features: "0.5,all"] {
        /// Factors on the weights of whole classes. By default there are none.
        class_weight: ClassWeight => class_weight;
    }
}

impl<L: Label> Estimator<Classification<L>> for BoostClassifier {
    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn has_objective_of(&self, other: &Self) -> bool {
        self.class_weight == other.class_weight
    }

    fn check_task(&self, task: &Classification<L>) -> Result<()> {
        ensure!(
            self.settings.monotone.is_empty() || task.n_classes() <= 2,
            Setting("monotone"),
            "monotone constraints need two classes, but there are {}",
            task.n_classes()
        );
        Ok(())
    }

    fn check_targets(&self, _: &Dataset<'_, Classification<L>>) -> Result<()> {
        Ok(())
    }

    fn class_factors(
        &self,
        task: &Classification<L>,
        totals: impl FnOnce() -> Result<Vec<f64>>,
    ) -> Result<Option<Vec<f64>>> {
        let is_weighted = self.class_weight != ClassWeight::Uniform;
        is_weighted.then(|| self.class_weight.factors(task, &totals()?)).transpose()
    }

    fn targets<'a>(&'a self, task: &Classification<L>, y: &'a [u32]) -> Targets<'a> {
        Targets::Classes(y, task.n_classes())
    }
}

impl<L: Label> Fit<Classification<L>> for BoostClassifier {
    type Model = BoostClassifierModel<L>;

    fn fit_with(
        &self,
        data: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<Self::Model> {
        let booster = fit::one(self, data, None, cx)?;
        Ok(BoostClassifierModel { signature: data.signature(), booster })
    }

    fn fit_many(
        all: &[&Self],
        data: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
        each: &Each<'_, Self::Model>,
    ) {
        let model = |booster| BoostClassifierModel { signature: data.signature(), booster };
        fit::many(all, data, cx, &|position, booster| each(position, booster.map(model)));
    }

    fn refits(&self, learns: Learns) -> bool {
        fit::refits(&self.settings, learns)
    }

    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<Classification<L>>,
        data: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, Self::Model>> {
        let needs = Fit::<Classification<L>>::needs(self);
        let (steps, signature, booster) = fit::with_steps(self, (prepare, needs), data, cx)?;
        Ok(PipelineModel::new(steps, BoostClassifierModel { signature, booster }))
    }

    fn check_partitioned(&self) -> Result<()> {
        Ok(())
    }

    /// Keeps only the rows' bins. The model is that of `fit` on all partitions end to end, bit for
    /// bit. Sparse features and validation rows are refused, and so are groups and folds unless the
    /// number of rounds is fixed.
    fn fit_partitioned(
        &self,
        data: &Partitioned<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<Self::Model> {
        let booster = fit::from_partitions(self, data, cx)?;
        Ok(BoostClassifierModel { signature: data.signature(), booster })
    }

    fn needs(&self) -> Needs {
        Needs::NOTHING
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
