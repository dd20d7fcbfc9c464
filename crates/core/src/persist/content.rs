//! The encoded fields of one part, held as bytes or made as they are written.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use crc32fast::Hasher;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};

use crate::memory::check_bytes;
use crate::{Error, ErrorKind, Result};

/// Bounds the recursion of reading a file, far above the nesting of any real model.
const MAX_DEPTH: usize = 256;

type Encoder = dyn Fn(&mut dyn Write) -> Result<()> + Send + Sync;

#[derive(Clone)]
pub(super) enum Content {
    Held(Arc<Vec<u8>>),
    /// Encoded once to be measured, and again each time that it is written.
    Streamed(Arc<Encoder>, Digest),
}

/// The length and checksum of the bytes written to it.
#[derive(Clone, Default)]
pub(super) struct Digest {
    pub(super) length: u64,
    pub(super) checksum: Hasher,
}

impl Write for Digest {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.length += bytes.len() as u64;
        self.checksum.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Content {
    pub(super) fn held(value: &impl Serialize) -> Result<Self> {
        let mut buffer = Growing { bytes: Vec::new(), refusal: None };
        let outcome = encode(value, &mut buffer);
        buffer.refusal.map_or(outcome, Err).map(|()| Self::Held(Arc::new(buffer.bytes)))
    }

    pub(super) fn streamed(value: impl Serialize + Send + Sync + 'static) -> Result<Self> {
        let mut digest = BufWriter::new(Digest::default());
        encode(&value, &mut digest)?;
        let digest = digest.into_inner().map_err(|error| error.into_error())?;
        Ok(Self::Streamed(Arc::new(move |out| encode(&value, out)), digest))
    }

    pub(super) fn length(&self) -> u64 {
        match self {
            Self::Held(bytes) => bytes.len() as u64,
            Self::Streamed(_, digest) => digest.length,
        }
    }

    pub(super) fn add_to(&self, checksum: &mut Hasher) {
        match self {
            Self::Held(bytes) => checksum.update(bytes),
            Self::Streamed(_, digest) => checksum.combine(&digest.checksum),
        }
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> Result<()> {
        match self {
            Self::Held(bytes) => Ok(out.write_all(bytes)?),
            Self::Streamed(encode, _) => encode(out),
        }
    }

    pub(super) fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        match self {
            Self::Held(bytes) => Ok(Cow::Borrowed(bytes)),
            Self::Streamed(encode, digest) => {
                let mut bytes = large_buffer("a saved model", digest.length)?;
                encode(&mut bytes).map(|()| bytes.into())
            }
        }
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        matches!((self.bytes(), other.bytes()), (Ok(own), Ok(other)) if own == other)
    }
}

impl fmt::Debug for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.length())
    }
}

impl Serialize for Content {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.bytes().map_err(serde::ser::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let content: Cow<'_, [u8]> = serde_bytes::deserialize(deserializer)?;
        let mut bytes =
            large_buffer("a saved model", content.len() as u64).map_err(D::Error::custom)?;
        bytes.extend_from_slice(&content);
        Ok(Self::Held(Arc::new(bytes)))
    }
}

/// A buffer that asks before it grows.
struct Growing {
    bytes: Vec<u8>,
    refusal: Option<Error>,
}

impl Write for Growing {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.bytes.capacity() - self.bytes.len() < bytes.len() {
            let more = bytes.len().max(self.bytes.len() / 2).max(256);
            if let Err(refusal) = check_bytes("saving the model", self.bytes.len() + more) {
                self.refusal = Some(refusal);
                return Err(io::ErrorKind::OutOfMemory.into());
            }
            self.bytes.reserve_exact(more);
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// MessagePack with named fields, so that a later version can add to a struct.
fn encode(value: &impl Serialize, out: &mut (impl Write + ?Sized)) -> Result<()> {
    rmp_serde::encode::write_named(out, value).map_err(|error| match error {
        rmp_serde::encode::Error::InvalidValueWrite(error) => io::Error::from(error).into(),
        error => Error::wrap(ErrorKind::Format, error),
    })
}

/// An empty buffer that is quick to fill: for a forest, page faults cost more than copying.
pub(super) fn large_buffer(what: &str, capacity: u64) -> Result<Vec<u8>> {
    let capacity = usize::try_from(capacity).unwrap_or(usize::MAX);
    check_bytes(what, capacity)?;
    let mut bytes = Vec::with_capacity(capacity);
    fitwright_kernel::prefer_huge_pages(bytes.spare_capacity_mut());
    Ok(bytes)
}

pub(super) fn decode<C: DeserializeOwned>(bytes: &[u8]) -> Result<C> {
    // A model takes up to half as much again in memory as in its file.
    check_bytes("loading the model", bytes.len().saturating_add(bytes.len() / 2))?;
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(MAX_DEPTH);
    C::deserialize(&mut reader).map_err(|error| Error::wrap(ErrorKind::Format, error))
}
