//! Making the record of a fit, and attaching it to the model.

use super::{Record, RecordedModel};
use crate::{Dataset, Fit, Predict, Task};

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
