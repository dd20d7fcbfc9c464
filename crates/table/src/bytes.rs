//! The bytes of a file or stream, within the memory that there is.

use std::fs::File;
use std::io::{self, Read};

use fitwright_core::{Result, check_memory};
use flate2::read::MultiGzDecoder;

pub(crate) const GZIP: [u8; 2] = [0x1f, 0x8b];
/// The bytes that are read between looks at the memory.
const STEP: u64 = 1 << 26;

/// The bytes of a file. A large one is read by all threads.
pub(crate) fn read_file(mut file: File) -> Result<Vec<u8>> {
    if !file.metadata()?.is_file() {
        return read_stream(file);
    }
    let size = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
    check_text(size)?;
    let mut bytes = Vec::new();
    #[cfg(unix)]
    if size > 1 << 22 {
        use std::io::{Seek, SeekFrom};
        use std::os::unix::fs::FileExt;

        use rayon::prelude::*;

        const PART: usize = 1 << 21;
        bytes = fitwright_kernel::zeros(size);
        (bytes.par_chunks_mut(PART).enumerate())
            .try_for_each(|(at, part)| file.read_exact_at(part, (at * PART) as u64))?;
        file.seek(SeekFrom::Start(size as u64))?;
    }
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The bytes of a source whose length is not known.
pub(crate) fn read_stream(mut source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while source.by_ref().take(STEP).read_to_end(&mut bytes)? as u64 == STEP {
        check_text(bytes.len() + STEP as usize)?;
    }
    Ok(bytes)
}

/// The bytes, or what they hold if they are gzipped.
pub(crate) fn unpacked(bytes: Vec<u8>) -> Result<Vec<u8>> {
    if bytes.starts_with(&GZIP) { inflate(&bytes) } else { Ok(bytes) }
}

/// What a gzip file holds. One that grows more than tables do is measured before it is stored.
fn inflate(packed: &[u8]) -> Result<Vec<u8>> {
    const USUAL_GROWTH: usize = 20;
    let (mut gzip, mut bytes) = (MultiGzDecoder::new(packed), Vec::new());
    let usual = packed.len().saturating_mul(USUAL_GROWTH);
    if gzip.by_ref().take(usual as u64).read_to_end(&mut bytes)? == usual {
        let (mut trial, mut size) = (MultiGzDecoder::new(packed), 0_usize);
        while let more @ 1.. = io::copy(&mut trial.by_ref().take(STEP), &mut io::sink())? {
            size = size.saturating_add(more as usize);
            check_text(size)?;
        }
        bytes.reserve_exact(size - usual);
        gzip.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// Refuses text that cannot be held along with as much again, for the table that is made of it.
pub(crate) fn check_text(size: usize) -> Result<()> {
    check_memory::<u8>("a buffer", &[2, size])
        .map_err(|error| error.within(format!("the text runs to at least {} MB", size / 1_000_000)))
}
