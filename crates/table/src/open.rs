//! Telling a file's format from its first bytes, and handing it to that format's reader.

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::Path;

use fitwright_core::{Result, Schema, bail, ensure};
use flate2::read::MultiGzDecoder;

use crate::bytes::{GZIP, read_file, read_stream, unpacked};
use crate::interop::{self, Columnar};
use crate::{Batches, ReadOptions, Table, csv};

/// The bytes that tell a format, with room for blank lines and comments before them.
const HEAD_BYTES: u64 = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Delimited,
    Json,
    Parquet,
    ArrowFile,
    ArrowStream,
}

impl Format {
    /// The format of content that starts so. Text that shows no sign of one has the format `plain`.
    fn of(head: &[u8], plain: Self) -> Self {
        let text = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head);
        // JSON below a comment is still JSON, so that the error is about the comment.
        let is_preamble =
            |line: &&[u8]| matches!(line.trim_ascii(), [] | [b'#', ..] | [b'/', b'/', ..]);
        let lines = text.split(|&byte| byte == b'\n').skip_while(is_preamble);
        let mut marks = lines.flatten().filter(|byte| !byte.is_ascii_whitespace());
        match (head, marks.next(), marks.next()) {
            // A header may start with `PAR1` too, but not with a control character after it.
            ([b'P', b'A', b'R', b'1', ..=8 | 14..=31, ..], ..) => Self::Parquet,
            ([b'A', b'R', b'R', b'O', b'W', b'1', 0, ..], ..) => Self::ArrowFile,
            ([0xff, 0xff, 0xff, 0xff, ..], ..) => Self::ArrowStream,
            (_, Some(b'{'), Some(b'"' | b'}')) | (_, Some(b'['), Some(b'{')) => Self::Json,
            _ if text.trim_ascii().is_empty() => Self::Delimited,
            _ => plain,
        }
    }

    /// The format of text in a file of this name, with or without `.gz`, if its start shows none.
    fn of_name(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        match name.trim_end_matches(".gz").rsplit_once('.') {
            Some((_, "json" | "jsonl" | "ndjson")) => Self::Json,
            _ => Self::Delimited,
        }
    }

    /// The format of a file on disk, which is left at its start.
    pub(crate) fn of_file(file: &mut File) -> Result<Self> {
        let format = Self::of(&head(file)?, Self::Delimited);
        file.rewind()?;
        Ok(format)
    }

    pub(crate) fn is_columnar(self) -> bool {
        !matches!(self, Self::Delimited | Self::Json)
    }
}

fn head(source: &mut impl Read) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    source.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

/// The format of a stream, and the stream without any gzip around it.
fn unpacking<'a>(
    mut source: impl Read + Send + 'a,
    plain: Format,
) -> Result<(Format, impl Read + Send + 'a)> {
    let mut start = head(&mut source)?;
    let mut source: Box<dyn Read + Send + 'a> = Box::new(source);
    if start.starts_with(&GZIP) {
        source = Box::new(MultiGzDecoder::new(Cursor::new(start).chain(source)));
        start = head(&mut source)?;
    }
    Ok((Format::of(&start, plain), Cursor::new(start).chain(source)))
}

/// What a path leads to.
enum Opened {
    Columnar(Columnar),
    /// A file of any other content, or a pipe.
    Bytes(File),
}

fn open(path: &Path) -> Result<Opened> {
    if path.is_dir() {
        return Ok(Opened::Columnar(Columnar::Folder(path.to_owned())));
    }
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if ["xlsx", "xlsm", "xls", "ods", "numbers", "zip"].contains(&&*extension) {
        bail!(Unsupported, "`.{extension}` files cannot be read; save the table as CSV or Parquet");
    }
    let mut file = File::open(path)?;
    if !file.metadata()?.is_file() {
        return Ok(Opened::Bytes(file));
    }
    match Format::of_file(&mut file)? {
        format if format.is_columnar() => Ok(Opened::Columnar(Columnar::File(format, file))),
        _ if ["bz2", "xz", "zst"].contains(&&*extension) => {
            bail!(Unsupported, "`.{extension}` files cannot be read; unpack the file, or use gzip")
        }
        _ => Ok(Opened::Bytes(file)),
    }
}

impl ReadOptions {
    /// Reads delimited text, JSON Lines, Parquet or Arrow, gzipped or not, or a folder of Parquet or
    /// Arrow parts. The format is known by the content, whatever the file is called, except that
    /// a file named `.json`, `.jsonl` or `.ndjson` is never taken for delimited text.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table> {
        let table = open(path.as_ref()).and_then(|opened| match opened {
            Opened::Columnar(source) => source.whole(self),
            Opened::Bytes(file) => {
                self.read_bytes(read_file(file)?, Format::of_name(path.as_ref()))
            }
        });
        table.map_err(|error| error.within(path.as_ref().display()))
    }

    /// Reads delimited text, gzipped or not, whatever the file is called or starts with.
    pub fn read_csv(&self, path: impl AsRef<Path>) -> Result<Table> {
        let read = || csv::Reader::whole(unpacked(read_file(File::open(&path)?)?)?, self);
        read().map_err(|error| error.within(path.as_ref().display()))
    }

    /// [`read`](Self::read) from memory, a pipe or any other source.
    pub fn read_from(&self, source: impl Read) -> Result<Table> {
        self.read_bytes(read_stream(source)?, Format::Delimited)
    }

    fn read_bytes(&self, bytes: Vec<u8>, plain: Format) -> Result<Table> {
        let bytes = unpacked(bytes)?;
        match Format::of(&bytes, plain) {
            Format::Delimited => csv::Reader::whole(bytes, self),
            Format::Json => interop::read_json(&bytes, self),
            format => Columnar::Memory(format, bytes).whole(self),
        }
    }

    /// The first few megabytes of a file, to choose the [`columns`](Self::columns) to read from it.
    pub fn head(&self, path: impl AsRef<Path>) -> Result<Table> {
        self.batches(path, &Schema::new(0))?.next().unwrap_or_else(|| Ok(Table::default()))
    }

    /// The first few megabytes of a file or folder that is too large to [`read`](Self::read). They
    /// give a schema for its [`batches`](Self::batches).
    ///
    /// # Errors
    /// As `read`, and for JSON and pipes.
    pub fn read_start(&self, path: impl AsRef<Path>) -> Result<Table> {
        let path = path.as_ref();
        let read = || {
            let is_stored =
                std::fs::metadata(path).map(|found| found.is_file() || found.is_dir())?;
            ensure!(is_stored, Unsupported, "only a file or a folder can be read more than once");
            match open(path)? {
                Opened::Columnar(source) => source.start(self),
                Opened::Bytes(file) => match unpacking(file, Format::of_name(path))? {
                    (Format::Delimited, source) => csv::Reader::start(source, self),
                    _ => bail!(
                        Unsupported,
                        "JSON, and Parquet or Arrow inside gzip, cannot be fitted in batches"
                    ),
                },
            }
        };
        read().map_err(|error| error.within(path.display()))
    }

    /// Reads a file a few megabytes at a time, for a model with this schema to predict from.
    ///
    /// Each batch holds the model's columns, and any that are named in [`columns`](Self::columns).
    /// There is always at least one batch. A row of only separators is kept if values follow it, so
    /// that predictions stay in step. Columns named in other options need not be in the file.
    ///
    /// # Errors
    /// At once if the file lacks one of the model's columns. A bad row fails its own batch, and a
    /// column that is [changed as a whole](Self::allow_changed) fails the last.
    pub fn batches(&self, path: impl AsRef<Path>, schema: &Schema) -> Result<Batches<'static>> {
        let path = path.as_ref();
        let start = open(path).and_then(|opened| match opened {
            Opened::Columnar(source) => source.batches(self, schema),
            Opened::Bytes(file) => self.stream_batches(file, Format::of_name(path), schema),
        });
        Ok(start.map_err(|error| error.within(path.display()))?.within(path))
    }

    /// [`batches`](Self::batches) from a pipe or any other source. Parquet and Arrow are first read
    /// into memory, since their directory may come last.
    pub fn batches_from<'a>(
        &self,
        source: impl Read + Send + 'a,
        schema: &Schema,
    ) -> Result<Batches<'a>> {
        self.stream_batches(source, Format::Delimited, schema)
    }

    fn stream_batches<'a>(
        &self,
        source: impl Read + Send + 'a,
        plain: Format,
        schema: &Schema,
    ) -> Result<Batches<'a>> {
        let (format, source) = unpacking(source, plain)?;
        match format {
            Format::Delimited => csv::Reader::batches(source, self, schema),
            Format::Json => interop::json_batches(source, self, schema),
            format => Columnar::Memory(format, read_stream(source)?).batches(self, schema),
        }
    }
}
