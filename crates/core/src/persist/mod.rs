//! Model files. A model is saved as a tree of [`Part`]s, each with a stable kind tag.

mod content;
mod file;
mod part;
mod validated;

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use part::Part;

use crate::{Error, ErrorKind, Registry, Result};

/// A model or fitted step that is saved whole, through serde.
///
/// Implement it, and override `to_part` with `Part::of(self)`. If the type is also
/// `Deserialize`, it then has [`Load`].
pub trait Persist: Serialize {
    /// The tag in model files. It must never change, so it is not the name of a Rust type.
    const KIND: &'static str;

    /// Checks a value that was just read, so that predicting with it cannot panic or hang.
    fn validate(&self) -> Result<()>;
}

/// Something that can be rebuilt from its [`Part`]. A wrapper around other models implements it
/// by hand; a [`Persist`] type has it already.
pub trait FromPart: Sized {
    /// The tag of the parts that it reads.
    const KIND: &'static str;

    /// Reads and checks a part. Boxed members find their types through `registry`.
    fn from_part(part: &Part, registry: &Registry) -> Result<Self>;
}

impl<M: Persist + DeserializeOwned> FromPart for M {
    const KIND: &'static str = <M as Persist>::KIND;

    fn from_part(part: &Part, _: &Registry) -> Result<Self> {
        let kind = <M as Persist>::KIND;
        let value: M = part.content(kind)?;
        let invalid = |error| Error::new(ErrorKind::Format, format!("invalid `{kind}`: {error}"));
        value.validate().map_err(invalid)?;
        Ok(value)
    }
}

/// A model whose type is spelt out in full, and so loads without a [`Registry`].
pub trait Load: FromPart {
    /// Reads a model file.
    ///
    /// # Errors
    /// If the file cannot be read, is damaged, is from a newer version, or holds another model.
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        Registry::of_steps().load(path)
    }

    /// Reads the bytes of a model file, with the errors of [`load`](Self::load).
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_part(&Part::from_bytes(bytes)?, &Registry::of_steps())
    }
}

impl<M: Persist + DeserializeOwned> Load for M {}
