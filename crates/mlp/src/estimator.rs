//! The two estimators and their settings.

use fitwright_core::split::Holdout;
use fitwright_core::{
    Classification, Context, Dataset, Fit, Label, Needs, Regression, Result, Spec, Task, ensure,
    settings,
};

use crate::MlpModel;
use crate::train::train;

/// The share of the rows that choose the epoch, and the fewest rows that can spare it.
const HELD_OUT: f64 = 0.125;
const LEAST_ROWS_TO_HOLD_OUT: usize = 80;

/// A small neural network that minimises the squared error.
///
/// It takes categories and missing values as they are, and needs no scaling.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct MlpRegressor {
    settings: Settings,
}

/// [`MlpRegressor`] for classes, which minimises the log loss.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct MlpClassifier {
    settings: Settings,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Settings {
    pub(crate) width: usize,
    pub(crate) depth: usize,
    pub(crate) knots: usize,
    pub(crate) epochs: Option<usize>,
    pub(crate) learning_rate: f64,
    pub(crate) weight_decay: f64,
    pub(crate) dropout: f64,
    pub(crate) seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            width: 64,
            depth: 3,
            knots: 32,
            epochs: None,
            learning_rate: 0.008,
            weight_decay: 0.1,
            dropout: 0.15,
            seed: 0,
        }
    }
}

settings! {
    fn shared for MlpRegressor, MlpClassifier {
        /// The units of each hidden layer. The default is 64.
        width: usize => settings.width;
        /// The number of hidden layers. The default is 3.
        depth: usize => settings.depth;
        /// About how many points the curves of a number bend at, from 2 to 500. The default is 32.
        knots: usize => settings.knots;
        /// The passes over the rows, or the most if the data has validation rows. Left unset, an
        /// eighth of the rows are held out to choose up to 60.
        epochs: usize => settings.epochs;
        /// The size of the optimizer's steps, above 0 and at most 1. The default is 0.008.
        learning_rate: f64 => settings.learning_rate;
        /// Each step shrinks the parameters by this share of the learning rate, from 0 to 1. The
        /// default is 0.1.
        weight_decay: f64 => settings.weight_decay;
        /// The chance that training leaves a hidden unit out of a row. The default is 0.15.
        dropout: f64 => settings.dropout;
        /// The seed of the first weights, the batches and the held-out rows. The default is 0.
        seed: u64 => settings.seed;
    }
}

settings! {
    impl MlpRegressor as "mlp", "A small neural network", with [shared],
        search [width: [32, 128], knots: [4, 32], dropout: [0.1, 0.3]] {}
}

settings! {
    impl MlpClassifier as "mlp", "A small neural network", with [shared],
        search [width: [32, 128], knots: [4, 32], dropout: [0.1, 0.3]] {}
}

impl MlpRegressor {
    /// A network that chooses its own number of epochs.
    pub fn new() -> Self {
        Self::default()
    }
}

impl MlpClassifier {
    /// A network that chooses its own number of epochs.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Settings {
    fn check(&self) -> Result<()> {
        let Self { width, depth, knots, epochs, learning_rate, weight_decay, dropout, .. } = *self;
        for (name, count) in [("width", width), ("depth", depth), ("epochs", epochs.unwrap_or(1))] {
            ensure!(count > 0, Setting(name), "{name} must be at least 1, but is 0");
        }
        for (name, value, is_valid, range) in [
            ("knots", knots as f64, (2..=500).contains(&knots), "from 2 to 500"),
            (
                "learning_rate",
                learning_rate,
                learning_rate > 0.0 && learning_rate <= 1.0,
                "above 0 and at most 1",
            ),
            ("weight_decay", weight_decay, (0.0..=1.0).contains(&weight_decay), "from 0 to 1"),
            ("dropout", dropout, (0.0..=0.9).contains(&dropout), "from 0 to 0.9"),
        ] {
            ensure!(is_valid, Setting(name), "{name} must be {range}, but is {value}");
        }
        Ok(())
    }

    fn fit<T: Task>(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<MlpModel<T>> {
        self.check()?;
        cx.check()?;
        let mut rows = data.present_rows()?;
        let mut held_out = data.validation().map(Dataset::present_rows).transpose()?;
        if held_out.is_none()
            && self.epochs.is_none()
            && rows.n_rows() >= LEAST_ROWS_TO_HOLD_OUT
            && let Ok((own, others)) = rows.split(Holdout::new(HELD_OUT).seed(self.seed))
        {
            (rows, held_out) = (own, Some(others));
        }
        let (network, training) = train(self, &rows, held_out.as_ref(), cx)?;
        ensure!(
            network.validate(data.schema(), network.intercepts.len()).is_ok(),
            Data,
            "the network is not finite; the targets are too large, or the learning rate is"
        );
        Ok(MlpModel::new(data.signature(), network, training))
    }
}

impl Fit<Regression> for MlpRegressor {
    type Model = MlpModel<Regression>;

    fn fit_with(&self, data: &Dataset<'_, Regression>, cx: &Context<'_>) -> Result<Self::Model> {
        self.settings.fit(data, cx)
    }

    fn needs(&self) -> Needs {
        Needs::NOTHING
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

impl<L: Label> Fit<Classification<L>> for MlpClassifier {
    type Model = MlpModel<Classification<L>>;

    fn fit_with(
        &self,
        data: &Dataset<'_, Classification<L>>,
        cx: &Context<'_>,
    ) -> Result<Self::Model> {
        self.settings.fit(data, cx)
    }

    fn needs(&self) -> Needs {
        Needs::NOTHING
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}
