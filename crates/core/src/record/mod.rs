//! What a model remembers of how it was made.

mod hash;
mod model;

pub(crate) use hash::mix;
pub use model::RecordedModel;
use serde::{Deserialize, Serialize};

use crate::{Dataset, Fit, Predict, Spec, Task};

/// How a model was made. It holds no clock time, so equal fits save equal bytes.
///
/// An `Experiment`, the command and Python attach one to every model, and
/// `model.find::<Record>()` reads it.
///
/// ```
/// # use fitwright_core::prelude::*;
/// # use fitwright_core::Record;
/// # fn fit<E: Fit<Regression>>(estimator: E, data: &Dataset<'_, Regression>) -> Result<()> {
/// let record = Record::new(&estimator, data).target("price").note("Fitted for the spring list.");
/// let model = record.attach(estimator.fit(data)?);
/// assert_eq!(model.find::<Record>().map(|record| record.n_rows), Some(data.n_rows()));
/// # Ok(()) }
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// What was fitted. It is absent if a part has no spec, as a closure has none.
    pub spec: Option<Spec>,
    /// The options of the experiment that split and prepared the rows, if one did.
    pub experiment: Option<Spec>,
    /// The name of the target.
    pub target: Option<String>,
    /// Whether classes whose names look like numbers or truth values were given as text.
    pub classes_are_text: bool,
    /// The version of fitwright that fitted it.
    pub version: String,
    /// The number of training rows.
    pub n_rows: usize,
    /// The [hash](Dataset::hash) of the training rows, as 16 hexadecimal digits.
    pub data_hash: Option<String>,
    /// The user's own notes.
    pub notes: Vec<String>,
}

impl Record {
    /// The record of fitting `estimator` on `data`.
    pub fn new<T: Task>(estimator: &impl Fit<T>, data: &Dataset<'_, T>) -> Self {
        Self { data_hash: Some(format!("{:016x}", data.hash())), ..Self::unhashed(estimator, data) }
    }

    /// Like [`new`](Self::new), without the hash, which takes a pass over the rows.
    pub fn unhashed<T: Task>(estimator: &impl Fit<T>, data: &Dataset<'_, T>) -> Self {
        Self::of_rows(estimator, data.n_rows())
    }

    /// The record of a fit on this many rows, which are not at hand.
    pub fn of_rows<T: Task>(estimator: &impl Fit<T>, n_rows: usize) -> Self {
        Self {
            spec: estimator.spec().ok(),
            experiment: None,
            target: None,
            classes_are_text: false,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            n_rows,
            data_hash: None,
            notes: Vec::new(),
        }
    }

    /// Names the target.
    #[must_use]
    pub fn target(self, name: impl Into<String>) -> Self {
        Self { target: Some(name.into()), ..self }
    }

    /// Adds a note.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// The model, with this record in it.
    ///
    /// A model that was chosen against the clock gives [the spec of its
    /// choice](crate::view::Diagnostics::resolved), which replaces the one that it started from.
    pub fn attach<M: Predict>(mut self, model: M) -> RecordedModel<M> {
        if let Some(resolved) = model.diagnostics().resolved {
            self.spec = self.spec.map(|spec| spec.replacing(&resolved));
        }
        RecordedModel { model, record: self }
    }
}
