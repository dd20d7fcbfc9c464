//! One node of a saved model.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Persist, Result, ensure};

/// Bounds the recursion of reading a file, far above the nesting of any real model.
const MAX_DEPTH: usize = 256;

/// A model or step as it is saved: a kind tag, its own content, and the parts that it wraps.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    kind: String,
    #[serde(with = "serde_bytes")]
    content: Vec<u8>,
    children: Vec<Part>,
}

impl Part {
    /// The part of a model that wraps no others.
    pub fn of<M: Persist>(model: &M) -> Result<Self> {
        Self::wrapping(M::KIND, model, Vec::new())
    }

    /// The part of a wrapper, with its own `content` and the parts of what it wraps.
    pub fn wrapping(kind: &str, content: &impl Serialize, children: Vec<Part>) -> Result<Self> {
        Ok(Self { kind: kind.to_owned(), content: encode(content)?, children })
    }

    /// The kind tag.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The content, after checking that the part is of the expected `kind`.
    pub fn content<C: DeserializeOwned>(&self, kind: &str) -> Result<C> {
        ensure!(self.kind == kind, Format, "expected a `{kind}`, but found a `{}`", self.kind);
        decode(&self.content).map_err(|error| error.within(format_args!("invalid `{kind}`")))
    }

    /// The parts that this one wraps.
    pub fn children(&self) -> &[Part] {
        &self.children
    }

    /// The parts that this one wraps, which must number `N`.
    pub fn children_exactly<const N: usize>(&self) -> Result<&[Part; N]> {
        self.children.as_slice().try_into().map_err(|_| {
            let (kind, count) = (&self.kind, self.children.len());
            Error::new(ErrorKind::Format, format!("a `{kind}` has {N} parts, not {count}"))
        })
    }
}

/// MessagePack with named fields, so that a later version can add to a struct.
pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    rmp_serde::to_vec_named(value).map_err(|error| Error::wrap(ErrorKind::Format, error))
}

pub(super) fn decode<C: DeserializeOwned>(bytes: &[u8]) -> Result<C> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(MAX_DEPTH);
    C::deserialize(&mut reader).map_err(|error| Error::wrap(ErrorKind::Format, error))
}
