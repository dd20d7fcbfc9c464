//! The envelope of a model file: magic bytes, version, length, checksum, and the root part.

use std::io::{BufWriter, Write};
use std::path::Path;

use super::part::{decode, encode, large_buffer};
use crate::{Error, Part, Result, bail, ensure};

const MAGIC: &[u8; 10] = b"fitwright\0";
/// The version that is written. Each one only adds to those before it, so all are read alike.
const VERSION: u16 = 2;
const HEADER: usize = 24;

/// A CRC-32 that starts from the version less one, so that it guards that number too.
fn checksum(version: u16, body: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new_with_initial(u32::from(version) - 1);
    hasher.update(body);
    hasher.finalize().to_le_bytes()
}

impl Part {
    /// The bytes of a model file that holds this part.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = large_buffer(HEADER + self.most_bytes());
        bytes.resize(HEADER, 0);
        encode(self, &mut bytes)?;
        let (header, body) = bytes.split_at_mut(HEADER);
        let length = (body.len() as u64).to_le_bytes();
        let checksum = checksum(VERSION, body);
        header.copy_from_slice(&[&MAGIC[..], &VERSION.to_le_bytes(), &length, &checksum].concat());
        Ok(bytes)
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
        let found = body.len() as u64;
        ensure!(found >= length, Format, "the model file is cut off: {found} of {length} bytes");
        ensure!(
            found == length && self::checksum(version, body) == checksum,
            Format,
            "the model file is damaged: its checksum does not match"
        );
        decode(body)
    }

    /// Writes a model file that holds this part.
    pub fn write(&self, path: &Path) -> Result<()> {
        let bytes = self.to_bytes()?;
        write_atomically(path, |file| Ok(file.write_all(&bytes)?))
    }

    /// Reads the part in a model file.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(Error::from);
        bytes.and_then(|bytes| Self::from_bytes(&bytes)).map_err(|e| e.within(path.display()))
    }
}

/// Writes a file through a temporary one beside it, so that whatever is at `path` stays as it is
/// unless `write` succeeds. A file that is replaced keeps its permissions, and a link its target.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let failed = |error| Error::from(error).within(format_args!("cannot write {}", path.display()));
    let path =
        std::fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(failed)?;
    let existing = std::fs::metadata(&path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A pipe or a device has no content to keep, and renaming over it would destroy it.
        let mut stream = BufWriter::new(std::fs::File::create(&path).map_err(failed)?);
        write(&mut stream)?;
        return stream.flush().map_err(failed);
    }
    let temporary = tempfile::Builder::new()
        .make_in(path.parent().unwrap_or(&path), |name| std::fs::File::create_new(name))
        .map_err(failed)?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions()).map_err(failed)?;
    }
    let mut file = BufWriter::new(temporary.as_file());
    write(&mut file)?;
    file.flush().and_then(|()| temporary.as_file().sync_all()).map_err(failed)?;
    drop(file);
    temporary.persist(&path).map(drop).map_err(|error| failed(error.error))
}
