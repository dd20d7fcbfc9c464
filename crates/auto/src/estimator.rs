//! The two estimators and their settings.

use fitwright_core::{
    Classification, Context, Dataset, Fit, Label, Needs, Regression, Result, Spec, Stopwatch,
    ensure, settings,
};

use crate::AutoModel;
use crate::candidate::Members;
use crate::clock::Budget;
use crate::search::search;

/// The blend of boosters, neural networks and linear models that has the least held-out squared error.
///
/// It takes a raw table, as [`Prepared`](fitwright_preprocess::Prepared) does. What it gets through
/// depends on the machine, but the model's [spec](AutoModel::spec) fits the same bits with no
/// clock.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct AutoRegressor {
    settings: Settings,
}

/// [`AutoRegressor`] for classes, with the least held-out log loss.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct AutoClassifier {
    settings: Settings,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Settings {
    pub(crate) seconds: f64,
    pub(crate) max_candidates: Option<usize>,
    pub(crate) derive: bool,
    pub(crate) seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { seconds: 30.0, max_candidates: None, derive: true, seed: 0 }
    }
}

settings! {
    fn shared for AutoRegressor, AutoClassifier {
        /// The most time to take. The default is 30. With infinity there is no clock, and the same
        /// rows give the same model on any number of threads.
        seconds: f64 => settings.seconds;
        /// The most candidates of the portfolio to try. The default is all.
        max_candidates: usize => settings.max_candidates;
        /// Whether to derive columns from dates, text and pairs of categories, as by default.
        derive: bool => settings.derive;
        /// The seed of the folds and of the members. The default is 0.
        seed: u64 => settings.seed;
    }
}

settings! {
    impl AutoRegressor as "auto", "The best blend of models that a given time allows", with [shared] {}
}

settings! {
    impl AutoClassifier as "auto", "The best blend of models that a given time allows", with [shared] {}
}

impl AutoRegressor {
    /// The estimator that takes up to 30 seconds.
    pub fn new() -> Self {
        Self::default()
    }
}

impl AutoClassifier {
    /// The estimator that takes up to 30 seconds.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Settings {
    fn fit<T: Members>(self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<AutoModel<T>> {
        let seconds = self.seconds;
        ensure!(seconds > 0.0, Setting("seconds"), "seconds must be above 0, but is {seconds}");
        ensure!(
            self.max_candidates != Some(0),
            Setting("max_candidates"),
            "max_candidates must be at least 1, but is 0"
        );
        ensure!(
            Stopwatch::RUNS,
            Unsupported,
            "`auto` keeps to a time, and this platform has no clock"
        );
        search(self, Budget::start(seconds), data, cx)
    }
}

impl Fit<Regression> for AutoRegressor {
    type Model = AutoModel<Regression>;

    fn fit_with(&self, data: &Dataset<'_, Regression>, cx: &Context<'_>) -> Result<Self::Model> {
        self.settings.fit(data, cx)
    }

    fn needs(&self) -> Needs {
        Needs::AS_GIVEN
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

impl<L: Label> Fit<Classification<L>> for AutoClassifier {
    type Model = AutoModel<Classification<L>>;

    fn fit_with(
        &self,
        data: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<Self::Model> {
        self.settings.fit(data, cx)
    }

    fn needs(&self) -> Needs {
        Needs::AS_GIVEN
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
