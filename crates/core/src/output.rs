//! The one way that files are written.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

#[cfg(all(feature = "fit", not(target_family = "wasm")))]
use atomic_write_file::AtomicWriteFile;

use crate::{Error, Result};

/// Writes a file so that whatever is at `path` stays as it is unless `write` succeeds.
///
/// A file that is replaced keeps its permissions and, where the system allows, its owner. A link
/// keeps its target, and a read-only file is refused. On Linux the unfinished file has no name, so
/// nothing is left if the process is killed. Pipes, devices and open descriptors such as
/// `/dev/stdout` are written to as they are.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let failed = |error| cannot_write(path, error);
    let output = Destination::of(path).and_then(Output::open).map_err(failed)?;
    let mut buffered = BufWriter::with_capacity(1 << 16, Watched { output, has_failed: false });
    if let Err(error) = write(&mut buffered) {
        return Err(if buffered.get_ref().has_failed { cannot_write(path, error) } else { error });
    }
    let watched = buffered.into_inner().map_err(|error| failed(error.into_error()))?;
    watched.output.finish().map_err(failed)
}

/// Checks, before long work, that [`write_atomically`] can write to `path`: that the folder exists
/// and takes new files, the disk is not full, and any file there is not read-only. It changes
/// nothing.
pub fn check_writable(path: &Path) -> Result<()> {
    let attempt = || match Destination::of(path)? {
        file @ Destination::File(_) => Output::open(file)?.write_all(&[0]),
        // Opening a pipe would wait for its reader, and closing it would end that reader.
        Destination::Stream(_) | Destination::Descriptor(_) => Ok(()),
    };
    attempt().map_err(|error| cannot_write(path, error))
}

fn cannot_write(path: &Path, error: impl Into<Error>) -> Error {
    error.into().within(format_args!("cannot write {}", path.display()))
}

/// What a path leads to, once its links are followed.
enum Destination {
    /// A regular file, or nothing yet.
    File(PathBuf),
    /// A pipe or a device. It has no content to keep, and renaming over it would destroy it.
    Stream(PathBuf),
    /// A descriptor that the process has open. Whoever opened it chose whether to append.
    Descriptor(PathBuf),
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        const MOST_LINKS: usize = 40;
        let descriptors = fs::canonicalize("/dev/fd").ok();
        let mut path = std::path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            let (Some(folder), Some(name), false) =
                (path.parent(), path.file_name(), path.is_dir())
            else {
                return Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a folder"));
            };
            let folder = fs::canonicalize(folder).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => {
                    io::Error::new(error.kind(), "its folder does not exist")
                }
                _ => error,
            })?;
            let here = folder.join(name);
            if Some(&folder) == descriptors.as_ref() {
                return Ok(Self::Descriptor(here));
            }
            match fs::symlink_metadata(&here) {
                Ok(found) if found.is_symlink() => path = folder.join(fs::read_link(&here)?),
                Ok(found) if !found.is_file() => return Ok(Self::Stream(here)),
                // Renaming asks only the folder's leave, so the file's own is asked here.
                Ok(found) if found.permissions().readonly() => {
                    return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
                }
                Ok(_) => return File::options().write(true).open(&here).map(|_| Self::File(here)),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    return Ok(Self::File(here));
                }
                Err(error) => return Err(error),
            }
        }
        Err(io::Error::other("its links go round in a circle"))
    }
}

enum Output {
    #[cfg(all(feature = "fit", not(target_family = "wasm")))]
    Replacement(AtomicWriteFile),
    Direct(Box<dyn Write>),
}

impl Output {
    fn open(destination: Destination) -> io::Result<Self> {
        Ok(Self::Direct(match destination {
            #[cfg(all(feature = "fit", not(target_family = "wasm")))]
            Destination::File(path) => return AtomicWriteFile::open(path).map(Self::Replacement),
            #[cfg(target_family = "wasm")]
            Destination::File(path) => Box::new(File::create(path)?),
            #[cfg(not(any(feature = "fit", target_family = "wasm")))]
            Destination::File(_path) => {
                return Err(io::Error::other("fitwright-core was built without its feature `fit`"));
            }
            // Opening these again would give a second position in the file, and one writer would
            // overwrite the other.
            Destination::Descriptor(path) if path.ends_with("1") => Box::new(io::stdout()),
            Destination::Descriptor(path) if path.ends_with("2") => Box::new(io::stderr()),
            Destination::Descriptor(path) => Box::new(File::options().append(true).open(path)?),
            Destination::Stream(path) => Box::new(File::options().write(true).open(path)?),
        }))
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            #[cfg(all(feature = "fit", not(target_family = "wasm")))]
            Self::Replacement(file) => file,
            Self::Direct(stream) => stream,
        }
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer().write_all(bytes)
    }

    fn finish(self) -> io::Result<()> {
        match self {
            // The slow wait for the disk comes first, while the file still has no name.
            #[cfg(all(feature = "fit", not(target_family = "wasm")))]
            Self::Replacement(file) => file.sync_all().and_then(|()| file.commit()),
            Self::Direct(mut stream) => stream.flush(),
        }
    }
}

/// Remembers a failure, so that an error that comes back through a caller can name the file.
struct Watched {
    output: Output,
    has_failed: bool,
}

impl Write for Watched {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.output.writer().write(bytes).inspect_err(|_| self.has_failed = true)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.writer().flush().inspect_err(|_| self.has_failed = true)
    }
}
