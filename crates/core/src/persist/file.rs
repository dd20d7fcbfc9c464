//! The envelope of a model file: magic bytes, version, length, checksum, and the root part.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::content::{Content, decode, large_buffer};
use crate::{Part, Result, bail, ensure, write_atomically};

const MAGIC: &[u8; 10] = b"fitwright\0";
/// The version that is written. Each one only adds to those before it, so all are read alike.
const VERSION: u16 = 2;

/// A CRC-32 that starts from the version less one, so that it guards that number too.
fn hasher(version: u16) -> crc32fast::Hasher {
    crc32fast::Hasher::new_with_initial(u32::from(version) - 1)
}

impl Part {
    /// The bytes of a model file that holds this part.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let pieces = self.pieces()?;
        let mut bytes = large_buffer("a model file", pieces.iter().map(Content::length).sum())?;
        pieces.iter().try_for_each(|piece| piece.write(&mut bytes)).map(|()| bytes)
    }

    /// The header, and then the body piece by piece.
    fn pieces(&self) -> Result<Vec<Content>> {
        let (mut pieces, mut checksum) = (Vec::new(), hasher(VERSION));
        self.list_pieces(&mut pieces)?;
        pieces.iter().for_each(|piece| piece.add_to(&mut checksum));
        let length = pieces.iter().map(Content::length).sum::<u64>().to_le_bytes();
        let header =
            [&MAGIC[..], &VERSION.to_le_bytes(), &length, &checksum.finalize().to_le_bytes()];
        pieces.insert(0, Content::Held(Arc::new(header.concat())));
        Ok(pieces)
    }

    /// The part in the bytes of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let Some(rest) = bytes.strip_prefix(MAGIC) else {
            bail!(Format, "this is not a fitwright model file");
        };
        let header = || {
            let (version, rest) = rest.split_first_chunk()?;
            let (length, rest) = rest.split_first_chunk()?;
            let (checksum, body) = rest.split_first_chunk()?;
            Some((u16::from_le_bytes(*version), u64::from_le_bytes(*length), *checksum, body))
        };
        let Some((version, length, checksum, body)) = header() else {
            bail!(Format, "the model file is cut off inside its header");
        };
        ensure!(
            (1..=VERSION).contains(&version),
            Format,
            "the model file has format version {version}, but this fitwright reads up to \
             version {VERSION}; upgrade fitwright"
        );
        let mut hasher = hasher(version);
        hasher.update(body);
        let found = body.len() as u64;
        ensure!(found >= length, Format, "the model file is cut off: {found} of {length} bytes");
        ensure!(
            found == length && hasher.finalize().to_le_bytes() == checksum,
            Format,
            "the model file is damaged: its checksum does not match"
        );
        decode(body)
    }

    /// Writes a model file that holds this part.
    pub fn write(&self, path: &Path) -> Result<()> {
        let pieces = self.pieces()?;
        write_atomically(path, |file| pieces.iter().try_for_each(|piece| piece.write(file)))
    }

    /// Reads the part in a model file.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            // A large file of another kind is refused before it is read.
            let (mut file, mut start) = (std::fs::File::open(path)?, Vec::new());
            file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut start)?;
            if start != MAGIC {
                return Self::from_bytes(&start);
            }
            let mut bytes = large_buffer("reading the file", file.metadata()?.len())?;
            bytes.extend(start);
            file.read_to_end(&mut bytes)?;
            Self::from_bytes(&bytes)
        };
        read().map_err(|error| error.within(path.display()))
    }
}
