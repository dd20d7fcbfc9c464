//! One fit, of numbers or of two classes.

use fitwright_core::partitioned::Partitioned;
use fitwright_core::{
    Classification, Context, Dataset, Fit, Label, Needs, Regression, Result, Spec, Task, in_pool,
    settings,
};
use fitwright_likelihood::Data;
use fitwright_numeric::penalty_path::check_alpha;
use fitwright_objective::Family;

use crate::GlmModel;
use crate::encoding::Encoded;
use crate::settings::Settings;
use crate::training::Training;

/// A generalized linear model. With row weights `w` it minimises
///
/// ```text
/// Σ w·deviance(y, μ) / (2·Σ w) + alpha·(l1_ratio·‖b‖₁ + ½·(1 − l1_ratio)·‖b‖²)
/// ```
///
/// over the slopes `b` and the intercept, where `link(μ) = x·b + intercept + offset`. That is the
/// objective of scikit-learn's GLMs, and of glum.
///
/// Category columns are taken as they are, and get a coefficient for each level but the reference.
#[derive(Debug, Clone, PartialEq)]
pub struct Glm {
    pub(crate) settings: Settings,
    alpha: f64,
    l1_ratio: f64,
}

/// A binomial [`Glm`] of two classes, which models the probability of the second. With the default
/// link it is logistic regression.
#[derive(Debug, Clone, PartialEq)]
pub struct GlmClassifier {
    pub(crate) settings: Settings,
    alpha: f64,
    l1_ratio: f64,
}

settings! {
    fn penalty_settings for Glm, GlmClassifier {
        /// The strength of the penalty. The default is 0, which is maximum likelihood.
        alpha: f64 => alpha;
        /// The share of the penalty that is L1: from 0, the default, to 1 for the sparsest slopes.
        l1_ratio: f64 => l1_ratio;
    }
}

settings! {
    impl Glm as "glm", "A generalized linear model", with [model_settings, penalty_settings],
        search [alpha: fitwright_core::spec::penalty_grid(-4, 1)] {}
}

settings! {
    impl GlmClassifier as "glm", "A binomial generalized linear model of two classes",
        with [model_settings, penalty_settings], check GlmClassifier::check_task,
        search [alpha: fitwright_core::spec::penalty_grid(-4, 1)] {}
}

impl Glm {
    /// The Gaussian family with no penalty, which is least squares.
    pub fn new() -> Self {
        Self { settings: Settings::new(Family::Gaussian), alpha: 0.0, l1_ratio: 0.0 }
    }
}

impl GlmClassifier {
    /// The logit link with no penalty.
    pub fn new() -> Self {
        Self { settings: Settings::new(Family::Binomial), alpha: 0.0, l1_ratio: 0.0 }
    }

    fn check_task(&self) -> Result<()> {
        self.settings.check_for_classes()
    }
}

impl Default for Glm {
    fn default() -> Self {
        Self::new()
    }
}

impl Default for GlmClassifier {
    fn default() -> Self {
        Self::new()
    }
}

fn fit<T: Task>(
    settings: &Settings,
    (alpha, l1_ratio): (f64, f64),
    data: Data<'_, T>,
    cx: &Context<'_>,
) -> Result<GlmModel<T>> {
    check_alpha(alpha)?;
    settings.options.check(l1_ratio)?;
    let fit_encoded = |encoder: &_, data: Data<'_, T>| {
        let training = Training::new(settings, encoder, data)?;
        Ok(training.model(training.fit(alpha, l1_ratio, &mut None, cx)?))
    };
    match data {
        Data::Whole(data) => {
            let Encoded { encoder, data } = Encoded::new(settings, alpha > 0.0, data, cx)?;
            in_pool(data.features().is_large(), || fit_encoded(&encoder, Data::Whole(&data)))
        }
        Data::Partitioned(data, cx) => {
            let Encoded { encoder, data } =
                Encoded::of_partitions(settings, alpha > 0.0, data, cx)?;
            fit_encoded(&encoder, Data::Partitioned(&data, cx))
        }
    }
}

impl Fit<Regression> for Glm {
    type Model = GlmModel;

    fn fit_with(&self, data: &Dataset<'_, Regression>, cx: &Context<'_>) -> Result<GlmModel> {
        fit(&self.settings, (self.alpha, self.l1_ratio), Data::Whole(data), cx)
    }

    fn check_partitioned(&self) -> Result<()> {
        Ok(())
    }

    fn fit_partitioned(
        &self,
        data: &Partitioned<'_, Regression>,
        cx: &Context<'_>,
    ) -> Result<Self::Model> {
        fit(&self.settings, (self.alpha, self.l1_ratio), Data::Partitioned(data, cx), cx)
    }

    fn needs(&self) -> Needs {
        self.settings.needs(self.alpha > 0.0)
    }

    fn own_metric(&self) -> Option<Spec> {
        self.settings.own_metric()
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

impl<L: Label> Fit<Classification<L>> for GlmClassifier {
    type Model = GlmModel<Classification<L>>;

    fn fit_with(
        &self,
        data: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<Self::Model> {
        fit(&self.settings, (self.alpha, self.l1_ratio), Data::Whole(data), cx)
    }

    fn check_partitioned(&self) -> Result<()> {
        Ok(())
    }

    fn fit_partitioned(
        &self,
        data: &Partitioned<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<Self::Model> {
        fit(&self.settings, (self.alpha, self.l1_ratio), Data::Partitioned(data, cx), cx)
    }

    fn needs(&self) -> Needs {
        self.settings.needs(self.alpha > 0.0)
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
