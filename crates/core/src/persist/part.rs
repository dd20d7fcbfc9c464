//! One node of a saved model.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Error, ErrorKind, Persist, Result, ensure};

/// Bounds the recursion of reading a file, far above the nesting of any real model.
const MAX_DEPTH: usize = 256;

/// A model or step as it is saved: a kind tag, its own content, and the parts that it wraps.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    kind: String,
    #[serde(serialize_with = "serde_bytes::serialize", deserialize_with = "read_content")]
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
        let mut bytes = Vec::new();
        encode(content, &mut bytes)?;
        let size = bytes.len();
        // MessagePack counts the bytes of a binary in 32 bits.
        ensure!(
            u32::try_from(size).is_ok(),
            TooLarge,
            "a `{kind}` of {size} bytes is over the 4 GiB that a model file can hold"
        );
        Ok(Self { kind: kind.to_owned(), content: bytes, children })
    }

    /// A bound on the size of this part when encoded.
    pub(super) fn most_bytes(&self) -> usize {
        let children: usize = self.children.iter().map(Self::most_bytes).sum();
        64 + self.kind.len() + self.content.len() + children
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
pub(super) fn encode(value: &impl Serialize, bytes: &mut Vec<u8>) -> Result<()> {
    rmp_serde::encode::write_named(bytes, value).map_err(|e| Error::wrap(ErrorKind::Format, e))
}

/// An empty buffer that is quick to fill: for a forest, page faults cost more than copying.
pub(super) fn large_buffer(capacity: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(capacity);
    fitwright_kernel::prefer_huge_pages(bytes.spare_capacity_mut());
    bytes
}

fn read_content<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    let content: Cow<'_, [u8]> = serde_bytes::deserialize(deserializer)?;
    let mut bytes = large_buffer(content.len());
    bytes.extend_from_slice(&content);
    Ok(bytes)
}

pub(super) fn decode<C: DeserializeOwned>(bytes: &[u8]) -> Result<C> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(MAX_DEPTH);
    C::deserialize(&mut reader).map_err(|error| Error::wrap(ErrorKind::Format, error))
}
