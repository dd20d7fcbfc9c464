//! The rows as an estimator has them.

use std::borrow::Cow;

use fitwright_core::partitioned::Partitioned;
use fitwright_core::{Context, Dataset, Features, Link, Result, Signature, Task};

use crate::problem::{BlockValues, in_blocks};
use crate::{Distribution, Response};

/// The rows of a fit.
#[derive(Debug)]
pub enum Data<'a, T: Task> {
    /// All in memory.
    Whole(&'a Dataset<'a, T>),
    /// Read once for every pass, which reports to the context. All workers must make the same calls.
    Partitioned(&'a Partitioned<'a, T>, &'a Context<'a>),
}

impl<T: Task> Data<'_, T> {
    /// What a model of these rows takes and gives.
    pub fn signature(&self) -> Signature<T> {
        match self {
            Self::Whole(data) => data.signature(),
            Self::Partitioned(data, _) => data.signature(),
        }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        match self {
            Self::Whole(data) => data.n_rows(),
            Self::Partitioned(data, _) => data.n_rows(),
        }
    }
}

/// One dataset or partition, as the loss sees it.
#[derive(Debug)]
pub struct Observations<'r, 'a> {
    pub(crate) x: &'r Features<'a>,
    pub(crate) response: Response,
    weights: Option<Cow<'r, [f64]>>,
    pub(crate) offsets: Option<&'r [f64]>,
}

impl<'r, 'a> Observations<'r, 'a> {
    /// The dataset's features, weights and offsets, with these targets.
    ///
    /// # Errors
    /// If it has an exposure that the response's link cannot take.
    pub fn new<T: Task>(data: &'r Dataset<'a, T>, response: Response) -> Result<Self> {
        let offsets = data.offsets_for(match response.distribution() {
            Distribution::Classes(_) => Link::Logit,
            Distribution::Family(_, link) => link,
        })?;
        Ok(Self { x: data.features(), response, weights: data.weights().map(Cow::from), offsets })
    }

    /// The same rows with other weights, which may all be zero in a partition.
    #[must_use]
    pub fn with_weights(self, weights: Vec<f64>) -> Self {
        Self { weights: Some(weights.into()), ..self }
    }

    pub(crate) fn largest_weight(&self) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max))
    }

    /// Each row's weight as a multiple of `unit`.
    pub(crate) fn weights_in(&self, unit: f64) -> Vec<BlockValues> {
        match &self.weights {
            Some(weights) => in_blocks(weights.iter().map(|weight| weight / unit)),
            None => in_blocks(std::iter::repeat_n(unit.recip(), self.x.n_rows())),
        }
    }
}
