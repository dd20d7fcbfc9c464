//! Adding a dataset's offsets to the scores of a model, or refusing them.

use super::{OffsetUse, Shifted};
use crate::{Dataset, Error, ErrorKind, Predict, Result};

/// The error of a model that is given offsets and [refuses](OffsetUse::Refused) them.
pub(crate) fn no_offsets() -> Error {
    let message = "this model cannot use an offset or exposure; a GLM can, as can a booster with a \
                   Poisson, gamma or Tweedie loss";
    Error::new(ErrorKind::Unsupported, message)
}

impl<'a, M: Predict> Shifted<'a, M> {
    /// The model with the offsets of these rows, if they have any.
    pub(crate) fn new(model: &'a M, data: &'a Dataset<'_, M::Task>) -> Result<Self> {
        let offsets = match model.offset_use() {
            _ if data.offsets().is_none() => None,
            OffsetUse::Added(link) => data.offsets_for(link)?.zip(Some(link)),
            OffsetUse::ReadFromColumns => None,
            OffsetUse::Refused => return Err(no_offsets()),
        };
        Ok(Self { model, offsets })
    }
}
