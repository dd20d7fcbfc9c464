//! What a model remembers of how it was made.

mod model;

#[cfg(feature = "fit")]
mod build;
#[cfg(feature = "fit")]
mod hash;

#[cfg(feature = "fit")]
pub(crate) use hash::mix;
pub use model::RecordedModel;
use serde::{Deserialize, Serialize};

use crate::Spec;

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
    /// The [hash](crate::Dataset::hash) of the training rows, as 16 hexadecimal digits.
    pub data_hash: Option<String>,
    /// The user's own notes.
    pub notes: Vec<String>,
}
