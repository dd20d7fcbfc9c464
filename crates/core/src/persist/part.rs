//! One node of a saved model.

use std::io;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::content::{Content, decode};
use crate::{Error, ErrorKind, Persist, Result, ensure};

/// A model or step as it is saved: a kind tag, its own content, and the parts that it wraps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Part {
    kind: String,
    content: Content,
    children: Vec<Part>,
}

impl Part {
    /// The part of a model that wraps no others.
    pub fn of<M: Persist>(model: &M) -> Result<Self> {
        Self::wrapping(M::KIND, model, Vec::new())
    }

    /// [`of`](Self::of) for a large model whose clones share their memory, as trees do. It is
    /// encoded as it is written, so saving holds no copy.
    pub fn streamed<M: Persist + Clone + Send + Sync + 'static>(model: &M) -> Result<Self> {
        Self::new(M::KIND, Content::streamed(model.clone())?, Vec::new())
    }

    /// The part of a wrapper, with its own `content` and the parts of what it wraps.
    pub fn wrapping(kind: &str, content: &impl Serialize, children: Vec<Part>) -> Result<Self> {
        Self::new(kind, Content::held(content)?, children)
    }

    fn new(kind: &str, content: Content, children: Vec<Part>) -> Result<Self> {
        let size = content.length();
        // MessagePack counts the bytes of a binary in 32 bits.
        ensure!(
            u32::try_from(size).is_ok(),
            TooLarge,
            "a `{kind}` of {size} bytes is over the 4 GiB that a model file can hold"
        );
        Ok(Self { kind: kind.to_owned(), content, children })
    }

    /// Lists this part's encoding piece by piece, so that no content need be copied. The bytes are
    /// those of its `Serialize`.
    pub(super) fn list_pieces(&self, pieces: &mut Vec<Content>) -> io::Result<()> {
        use rmp::encode::{write_array_len, write_bin_len, write_map_len, write_str};
        let (mut before, mut after) = (Vec::new(), Vec::new());
        write_map_len(&mut before, 3)?;
        for text in ["kind", &self.kind, "content"] {
            write_str(&mut before, text)?;
        }
        write_bin_len(&mut before, self.content.length() as u32)?;
        write_str(&mut after, "children")?;
        write_array_len(&mut after, self.children.len() as u32)?;
        let held = |bytes| Content::Held(Arc::new(bytes));
        pieces.extend([held(before), self.content.clone(), held(after)]);
        self.children.iter().try_for_each(|child| child.list_pieces(pieces))
    }

    /// The kind tag.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The content, after checking that the part is of the expected `kind`.
    pub fn content<C: DeserializeOwned>(&self, kind: &str) -> Result<C> {
        ensure!(self.kind == kind, Format, "expected a `{kind}`, but found a `{}`", self.kind);
        decode(&self.content.bytes()?).map_err(|error| match error.kind() {
            ErrorKind::TooLarge => error,
            _ => error.within(format_args!("invalid `{kind}`")),
        })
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
