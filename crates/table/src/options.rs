//! What the caller can tell the reader.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use fitwright_core::{Error, Result, Schema, bail};
use serde::{Deserialize, Serialize};

use crate::{Batches, DateOrder, Table, csv, interop};

/// How to read a file. Whatever is not set is worked out from the file, and where the file leaves
/// a real doubt, the error names the option that settles it.
///
/// A Parquet file has its own names and types. It takes `missing`, `text` and `numbers`, with
/// `decimal` and `date_order` for text that is listed in `numbers`, and refuses the rest.
///
/// ```
/// use fitwright_table::{DateOrder, ReadOptions};
///
/// let options = ReadOptions::new().missing(["-200"]).date_order(DateOrder::DayFirst);
/// let table = options.read_from("day,ozone\n01/02/2024,-200\n02/02/2024,41\n".as_bytes())?;
/// assert_eq!(table.column("day")?.cell(0).unwrap(), "2024-02-01");
/// assert!(table.column("ozone")?.is_missing(0));
/// # Ok::<(), fitwright_core::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReadOptions {
    pub(crate) separator: Option<char>,
    pub(crate) quotes: Option<bool>,
    pub(crate) header: Option<bool>,
    pub(crate) names: Option<Vec<String>>,
    pub(crate) skip: Option<usize>,
    pub(crate) footer: Option<usize>,
    pub(crate) missing: Vec<String>,
    pub(crate) decimal: Option<char>,
    pub(crate) date_order: Option<DateOrder>,
    pub(crate) encoding: Option<String>,
    pub(crate) text: Vec<String>,
    pub(crate) numbers: Vec<String>,
}

impl ReadOptions {
    /// Options that leave everything to the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// The ASCII character between cells. A space stands for any run of spaces and tabs.
    #[must_use]
    pub fn separator(self, separator: char) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// Whether double quotes enclose cells, as by default, or are characters like any other.
    #[must_use]
    pub fn quotes(self, quotes: bool) -> Self {
        Self { quotes: Some(quotes), ..self }
    }

    /// Whether the first row holds the names. Without names, columns are `column_1` and so on.
    #[must_use]
    pub fn header(self, header: bool) -> Self {
        Self { header: Some(header), ..self }
    }

    /// A name for every column, in place of the header if there is one.
    #[must_use]
    pub fn names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: Some(strings(names)), ..self }
    }

    /// The number of lines above the table, empty ones included.
    #[must_use]
    pub fn skip(self, lines: usize) -> Self {
        Self { skip: Some(lines), ..self }
    }

    /// The number of lines below the table, not counting empty ones.
    #[must_use]
    pub fn footer(self, lines: usize) -> Self {
        Self { footer: Some(lines), ..self }
    }

    /// Markers of a missing value, besides the usual ones. A number matches however it is spelled.
    #[must_use]
    pub fn missing(self, markers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { missing: strings(markers), ..self }
    }

    /// The decimal mark, `.` or `,`. The other one may then group thousands.
    #[must_use]
    pub fn decimal(self, mark: char) -> Self {
        Self { decimal: Some(mark), ..self }
    }

    /// Whether 01/02/2024 is in February or in January.
    #[must_use]
    pub fn date_order(self, order: DateOrder) -> Self {
        Self { date_order: Some(order), ..self }
    }

    /// The encoding, by a label that browsers know, such as `latin1`, `utf-16le` or `shift_jis`.
    /// A byte-order mark overrides it.
    #[must_use]
    pub fn encoding(self, label: impl Into<String>) -> Self {
        Self { encoding: Some(label.into()), ..self }
    }

    /// Columns to read as text, and so as categories, whatever they look like.
    #[must_use]
    pub fn text(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { text: strings(columns), ..self }
    }

    /// Columns to read as numbers, even if padded with zeros or followed by a unit that all share.
    #[must_use]
    pub fn numbers(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { numbers: strings(columns), ..self }
    }

    /// Reads a file by its extension: `.parquet` as Parquet, and any other as delimited text.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table> {
        let path = path.as_ref();
        if !is_parquet(path)? {
            return self.read_csv(path);
        }
        let table = open(path).and_then(|file| interop::read_parquet(file, self));
        table.map_err(|error| error.within(path.display()))
    }

    /// Reads delimited text, gzipped or not, whatever the file is called.
    pub fn read_csv(&self, path: impl AsRef<Path>) -> Result<Table> {
        let path = path.as_ref();
        let table =
            open(path).and_then(csv::read_all).and_then(|bytes| csv::Reader::whole(bytes, self));
        table.map_err(|error| error.within(path.display()))
    }

    /// Reads delimited text, gzipped or not, from memory, a pipe or any other source.
    pub fn read_from(&self, mut source: impl Read) -> Result<Table> {
        let mut bytes = Vec::new();
        source.read_to_end(&mut bytes)?;
        csv::Reader::whole(bytes, self)
    }

    /// Reads a file a few megabytes at a time, for a model with this schema to predict from.
    ///
    /// Each batch holds the model's columns and no others. There is always at least one batch.
    /// A row of only separators is kept if values follow it, so that predictions stay in step.
    /// Columns named in `text` or `numbers` need not be in the file.
    ///
    /// # Errors
    /// At once if the file lacks one of the model's columns; a bad row fails its own batch.
    pub fn batches(&self, path: impl AsRef<Path>, schema: &Schema) -> Result<Batches<'static>> {
        let path = path.as_ref();
        let start = if is_parquet(path)? {
            open(path).and_then(|file| interop::parquet_batches(file, self, schema))
        } else {
            open(path).and_then(|file| self.batches_from(file, schema))
        };
        Ok(start.map_err(|error| error.within(path.display()))?.within(path))
    }

    /// [`batches`](Self::batches) of delimited text from a pipe or any other source.
    pub fn batches_from<'a>(
        &self,
        source: impl Read + Send + 'a,
        schema: &Schema,
    ) -> Result<Batches<'a>> {
        csv::Reader::batches(source, self, schema)
    }

    /// Whether the caller said that a column is text (`true`) or numbers (`false`).
    pub(crate) fn forced_text(&self, name: &str) -> Result<Option<bool>> {
        let lists = |columns: &[String]| columns.iter().any(|column| column == name);
        Ok(match (lists(&self.text), lists(&self.numbers)) {
            (true, true) => bail!(Setting, "column `{name}` is in both `text` and `numbers`"),
            (text, numbers) => (text || numbers).then_some(text),
        })
    }

    /// Refuses a name in `text` or `numbers` that is not one of these.
    pub(crate) fn check_forced(&self, names: &[&str]) -> Result<()> {
        match self.text.iter().chain(&self.numbers).find(|name| !names.contains(&name.as_str())) {
            Some(name) => Err(crate::names::no_column(name, names)),
            None => Ok(()),
        }
    }
}

fn strings(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}

fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(Error::from)
}

fn is_parquet(path: &Path) -> Result<bool> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match extension.as_str() {
        "parquet" | "pq" => Ok(true),
        "xlsx" | "xlsm" | "xls" | "ods" | "numbers" | "json" | "jsonl" | "arrow" | "feather"
        | "zip" | "bz2" | "xz" | "zst" => bail!(
            Unsupported,
            "{}: `.{extension}` files cannot be read; save the table as CSV or Parquet",
            path.display()
        ),
        _ => Ok(false),
    }
}
