//! A fitted multilayer perceptron.

use std::sync::Arc;

use fitwright_core::network::Network;
use fitwright_core::view::{Diagnostics, LossHistory, View};
use fitwright_core::{
    Classification, DecisionScores, Features, Label, Link, Part, Persist, Predict, PredictProba,
    Result, Schema, Signature, Task, ensure,
};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// A fitted `MlpRegressor` or `MlpClassifier`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct MlpModel<T> {
    signature: Signature<T>,
    network: Arc<Network>,
    training: Training,
}

fitwright_core::validated!(MlpModel<T: Task>);

/// What training found besides the network.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// The mean loss of each epoch's batches, after the loss before the first.
    pub losses: Vec<f64>,
    /// The held-out loss before the first epoch and after each, if any rows were held out.
    pub held_out_losses: Vec<f64>,
    /// The epoch whose network was kept.
    pub kept: usize,
    /// Each column's share of the squared contributions to the scores of some training rows.
    pub importances: Vec<f64>,
}

impl<T: Task> MlpModel<T> {
    #[doc(hidden)]
    pub fn new(signature: Signature<T>, network: Network, training: Training) -> Self {
        Self { signature, network: Arc::new(network), training }
    }

    /// The embeddings and layers.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The number of epochs after which the network was kept.
    pub fn n_epochs(&self) -> usize {
        self.training.kept
    }

    fn link(&self) -> Link {
        match self.task().class_names().len() {
            0 => Link::Identity,
            n_classes => Link::for_classes(n_classes),
        }
    }

    fn scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.schema().check_width(x.n_columns())?;
        self.network.scores(x)
    }
}

impl<T: Task> Predict for MlpModel<T> {
    type Task = T;

    fn schema(&self) -> &Schema {
        &self.signature.schema
    }

    fn task(&self) -> &T {
        &self.signature.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<T::Code>> {
        let scores = self.scores(x)?;
        Ok(match self.link() {
            Link::Identity => scores.into_iter().map(T::code_from).collect(),
            link => {
                let classes = link.likeliest_of_rows(&scores).into_iter();
                classes.map(|class| T::code_from(class.into())).collect()
            }
        })
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        Ok(self.link().probabilities(self.compute_scores(x)?))
    }

    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        ensure!(self.link() != Link::Identity, Unsupported, "this model gives no probabilities");
        self.scores(x)
    }

    fn view(&self) -> View<'_> {
        View::Network { network: &self.network, link: self.link() }
    }

    fn diagnostics(&self) -> Diagnostics {
        let Training { losses, held_out_losses, kept, importances } = self.training.clone();
        let names = (0..).map(|column| self.schema().name(column).into_owned());
        let mut all = Diagnostics::default();
        all.settings.push(("epochs", kept as f64));
        all.history = Some(LossHistory { training: losses, validation: held_out_losses, kept });
        all.importances = Some(names.take(importances.len()).zip(importances).collect());
        all
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl<L: Label> DecisionScores for MlpModel<Classification<L>> {}
impl<L: Label> PredictProba for MlpModel<Classification<L>> {}

impl<T: Task> Persist for MlpModel<T> {
    const KIND: &'static str = "mlp";

    fn validate(&self) -> Result<()> {
        let Training { losses, kept, importances, .. } = &self.training;
        let is_whole = importances.len() == self.schema().n_columns() && *kept < losses.len();
        ensure!(is_whole, Format, "the record of training does not match the network");
        let n_classes = self.task().class_names().len();
        self.network.validate(self.schema(), if n_classes > 2 { n_classes } else { 1 })
    }
}
