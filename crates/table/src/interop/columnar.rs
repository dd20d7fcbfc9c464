//! Parquet and Arrow files, and folders of them.

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use ::bytes::Bytes;
use arrow_array::RecordBatch;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, FieldRef};
use fitwright_cells::Cell;
use fitwright_core::{Error, ErrorKind, Result, Schema, bail, check_memory, ensure};
use parquet::file::reader::ChunkReader;
use percent_encoding::percent_decode_str;
use rayon::prelude::*;

use super::Columnar;
use super::sheet::Sheet;
use crate::open::Format;
use crate::origin::Provenance;
use crate::{Batches, ReadOptions, Table};

/// The cells in a batch.
pub(super) const BATCH_CELLS: usize = 1 << 20;

/// Gives the positions of the wanted columns among those of a file.
pub(super) type Choose<'a> = &'a mut dyn FnMut(&[&str]) -> Result<Vec<usize>>;

/// The wanted columns of one file.
pub(super) struct Part {
    pub(super) fields: Vec<FieldRef>,
    pub(super) batches: Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + Send>,
}

pub(super) fn damaged(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::wrap(ErrorKind::Format, error)
}

fn open_part<R: ChunkReader + 'static>(
    format: Format,
    source: R,
    bytes: impl Read + Seek + Send + 'static,
    choose: Choose<'_>,
) -> Result<Part> {
    let (schema, batches): (_, Box<dyn Iterator<Item = _> + Send>) = match format {
        Format::ArrowFile => FileReader::try_new_buffered(bytes, None)
            .map(|file| (file.schema(), Box::new(file) as _))
            .map_err(damaged)?,
        Format::ArrowStream => StreamReader::try_new_buffered(bytes, None)
            .map(|stream| (stream.schema(), Box::new(stream) as _))
            .map_err(damaged)?,
        _ => return super::parquet::open(source, choose),
    };
    let wanted =
        choose(&Vec::from_iter(schema.fields().iter().map(|field| field.name().as_str())))?;
    let fields = wanted.iter().map(|&at| schema.fields()[at].clone()).collect();
    Ok(Part {
        fields,
        batches: Box::new(
            batches.map(move |batch: Result<RecordBatch, _>| batch?.project(&wanted)),
        ),
    })
}

/// The record batches of one file or of many, in order.
struct Reader {
    options: ReadOptions,
    schema: Option<Schema>,
    /// The folder, and its files that are yet to be opened, the last first.
    folder: PathBuf,
    files: Vec<PathBuf>,
    /// The names of all columns in the first part, sorted.
    names: Option<Vec<String>>,
    part: Option<Part>,
    /// The file that is being read, if it is one of many.
    place: Option<PathBuf>,
    /// The wanted columns that the part's folders give, as in `year=2024`.
    partition: Vec<(String, String)>,
}

impl Reader {
    fn new(source: Columnar, options: &ReadOptions, schema: Option<&Schema>) -> Result<Self> {
        options.check_typed("Parquet or Arrow")?;
        let (options, schema) = (options.clone(), schema.cloned());
        let mut reader = Self {
            options,
            schema,
            folder: PathBuf::new(),
            files: Vec::new(),
            names: None,
            part: None,
            place: None,
            partition: Vec::new(),
        };
        let part = match source {
            Columnar::File(format, file) => {
                open_part(format, file.try_clone()?, file, &mut |names| reader.choose(names))?
            }
            Columnar::Memory(format, bytes) => {
                let bytes = Bytes::from(bytes);
                open_part(format, bytes.clone(), Cursor::new(bytes), &mut |names| {
                    reader.choose(names)
                })?
            }
            Columnar::Folder(folder) => {
                list_parts(&folder, &mut reader.files)?;
                reader.files.sort_by_cached_key(|path| std::cmp::Reverse(natural_order(path)));
                reader.folder = folder;
                let Some(part) = reader.next_part()? else {
                    bail!(Format, "the folder has no Parquet or Arrow files")
                };
                part
            }
        };
        Ok(Self { part: Some(part), ..reader })
    }

    /// The wanted columns among a file's own. It also keeps only the wanted ones of the partition.
    fn choose(&mut self, own: &[&str]) -> Result<Vec<usize>> {
        let mut partition = std::mem::take(&mut self.partition);
        partition.retain(|(key, _)| !own.contains(&key.as_str()));
        let names: Vec<&str> =
            own.iter().copied().chain(partition.iter().map(|(key, _)| &**key)).collect();
        let mut sorted: Vec<String> = names.iter().map(|&name| name.to_owned()).collect();
        sorted.sort_unstable();
        if let Some([name, _]) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            bail!(Column(name), "two columns are both called `{name}`");
        }
        ensure!(
            *self.names.get_or_insert_with(|| sorted.clone()) == sorted,
            Column,
            "its columns are not those of the parts before it"
        );
        let mut wanted = self.options.wanted(&names, self.schema.as_ref())?;
        wanted.sort_unstable();
        let outer = wanted.split_off(wanted.partition_point(|&at| at < own.len()));
        self.partition = outer.into_iter().map(|at| partition[at - own.len()].clone()).collect();
        Ok(wanted)
    }

    fn next_part(&mut self) -> Result<Option<Part>> {
        let Some(path) = self.files.pop() else { return Ok(None) };
        let within = path.strip_prefix(&self.folder).unwrap_or(&path);
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let pairs =
            within.parent().into_iter().flatten().filter_map(|name| name.to_str()?.split_once('='));
        self.partition = pairs.map(|(key, value)| (decoded(key), decoded(value))).collect();
        self.place = Some(within.to_owned());
        let mut open = || {
            let mut file = File::open(&path)?;
            let format = Format::of_file(&mut file)?;
            ensure!(
                format.is_columnar(),
                Format,
                "it is not Parquet or Arrow, as the parts in a folder must be"
            );
            open_part(format, file.try_clone()?, file, &mut |names| self.choose(names))
        };
        open().map(Some).map_err(|error| error.within(within.display()))
    }

    /// Adds rows to a sheet until it has this many cells, and gives whether the rows have run out.
    fn fill(&mut self, sheet: &mut Sheet, most_cells: usize) -> Result<bool> {
        while let Some(Part { fields, batches }) = &mut self.part {
            let positions: Vec<usize> =
                fields.iter().map(|field| sheet.position(field.name())).collect();
            self.partition.iter().for_each(|(key, _)| _ = sheet.position(key));
            if sheet.n_rows * sheet.names.len().max(1) >= most_cells {
                return Ok(false);
            }
            let batch = batches.next().transpose().map_err(|error| match &self.place {
                Some(place) => damaged(error).within(place.display()),
                None => damaged(error),
            })?;
            let Some(batch) = batch else {
                self.part = self.next_part()?;
                continue;
            };
            check_memory::<f64>("a table", &[sheet.n_rows + batch.num_rows(), sheet.names.len()])?;
            let mut sources = vec![None; sheet.names.len()];
            positions.iter().enumerate().for_each(|(from, &to)| sources[to] = Some(from));
            sheet.drafts.par_iter_mut().zip(sources).for_each(|(draft, from)| {
                from.into_iter().for_each(|from| draft.extend(batch.column(from), &fields[from]));
            });
            for (key, value) in &self.partition {
                let at = sheet.position(key);
                let cell = if value == "__HIVE_DEFAULT_PARTITION__" {
                    Cell::Missing
                } else {
                    Cell::Text(value)
                };
                sheet.drafts[at].is_untyped = true;
                (0..batch.num_rows()).for_each(|_| sheet.drafts[at].push(cell));
            }
            sheet.n_rows += batch.num_rows();
        }
        Ok(true)
    }

    /// The next rows, which start at `first_row`, and whether they are the last.
    fn read(&mut self, most_cells: usize, first_row: usize) -> Result<(Table, bool)> {
        let mut sheet = Sheet::default();
        let is_last = self.fill(&mut sheet, most_cells)?;
        let all: Vec<usize> = (0..sheet.names.len()).collect();
        Ok((
            sheet.finish(
                &all,
                &self.options,
                Provenance::Rows(first_row),
                self.schema.is_none(),
            )?,
            is_last,
        ))
    }
}

impl Columnar {
    pub(crate) fn whole(self, options: &ReadOptions) -> Result<Table> {
        Ok(Reader::new(self, options, None)?.read(usize::MAX, 0)?.0)
    }

    pub(crate) fn start(self, options: &ReadOptions) -> Result<Table> {
        Ok(Reader::new(self, options, None)?.read(BATCH_CELLS, 0)?.0)
    }

    pub(crate) fn batches(
        self,
        options: &ReadOptions,
        schema: &Schema,
    ) -> Result<Batches<'static>> {
        let (mut reader, mut next_row) = (Reader::new(self, options, Some(schema))?, Some(0));
        let read =
            move || {
                let first = next_row.take()?;
                let next = reader.read(BATCH_CELLS, first);
                Some(next.inspect(|(table, is_last)| {
                    next_row = (!is_last).then(|| first + table.n_rows())
                }))
            };
        Ok(Batches::new(std::iter::from_fn(read), schema))
    }
}

/// The files in a folder and below it, but for those such as `_SUCCESS` that writers leave there.
fn list_parts(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        match entry.file_type()?.is_dir() {
            _ if name.starts_with(['.', '_']) && !name.contains('=') => {}
            true => list_parts(&entry.path(), files)?,
            false => files.push(entry.path()),
        }
    }
    Ok(())
}

/// A key that puts `part-2` before `part-10`.
fn natural_order(path: &Path) -> Vec<(usize, Vec<u8>)> {
    let runs = path
        .as_os_str()
        .as_encoded_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.to_vec())).collect()
}
