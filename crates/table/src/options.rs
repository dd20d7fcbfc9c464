//! What the caller can tell the reader.

use std::collections::BTreeMap;

use fitwright_core::{Result, Schema, bail};
use serde::{Deserialize, Serialize};

use crate::DateOrder;
use crate::names::{find_columns, lacking, no_column};

/// How to read a file. Whatever is not set is worked out from the file, and where the file leaves
/// a real doubt, the error names the option that settles it.
///
/// Parquet, Arrow and JSON have their own names and types. They take the options that concern cells
/// and columns, and refuse those that concern the layout of text.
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
    pub(crate) header_rows: Option<usize>,
    pub(crate) names: Option<Vec<String>>,
    pub(crate) skip: Option<usize>,
    pub(crate) footer: Option<usize>,
    pub(crate) missing: Vec<String>,
    pub(crate) missing_in: BTreeMap<String, Vec<String>>,
    pub(crate) coerce: Vec<String>,
    pub(crate) decimal: Option<char>,
    pub(crate) date_order: Option<DateOrder>,
    pub(crate) encoding: Option<String>,
    pub(crate) text: Vec<String>,
    pub(crate) numbers: Vec<String>,
    pub(crate) allow_changed: Vec<String>,
    columns: Vec<String>,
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

    /// The number of rows in the header. If the top one does not name every column, each name joins
    /// its cells of all the rows with spaces.
    #[must_use]
    pub fn header_rows(self, rows: usize) -> Self {
        Self { header_rows: Some(rows), ..self }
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

    /// Adds markers of a missing value for one column alone, such as `0` for a blood pressure.
    #[must_use]
    pub fn missing_in(
        mut self,
        column: impl Into<String>,
        markers: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.missing_in.entry(column.into()).or_default().extend(strings(markers));
        self
    }

    /// Columns of numbers or dates in which every other cell is to be missing, however many there are.
    #[must_use]
    pub fn coerce(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { coerce: strings(columns), ..self }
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

    /// Columns to read as numbers, even if padded with zeros or beside a unit that all share. For a
    /// model, the numbers then stand as they are, whatever unit training had.
    #[must_use]
    pub fn numbers(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { numbers: strings(columns), ..self }
    }

    /// Columns that a model is to take even if they are empty, or hold hardly any level that it knows.
    #[must_use]
    pub fn allow_changed(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { allow_changed: strings(columns), ..self }
    }

    /// Reads only these columns, which saves the time and memory of the others. In
    /// [`batches`](Self::batches) they come besides the model's own.
    #[must_use]
    pub fn columns(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: strings(columns), ..self }
    }

    /// The positions among `names` of the columns to read, those of a model with this `schema` first.
    pub(crate) fn wanted(&self, names: &[&str], schema: Option<&Schema>) -> Result<Vec<usize>> {
        let mut named = [&self.text, &self.numbers, &self.coerce, &self.allow_changed]
            .into_iter()
            .flatten()
            .chain(self.missing_in.keys());
        if let Some(name) = named.find(|name| schema.is_none() && !names.contains(&name.as_str())) {
            return Err(no_column(name, names));
        }
        let find = |expected: &[String]| {
            let found = find_columns(expected, names).into_iter().zip(expected);
            found.map(|(at, name)| at.ok_or_else(|| lacking(name, names))).collect()
        };
        self.with_asked(schema.and_then(Schema::names).map(find).transpose()?, names)
    }

    /// The positions that a model `needs` and then those of [`columns`](Self::columns), or else all.
    pub(crate) fn with_asked(
        &self,
        needs: Option<Vec<usize>>,
        names: &[&str],
    ) -> Result<Vec<usize>> {
        let all = || if self.columns.is_empty() { (0..names.len()).collect() } else { Vec::new() };
        let mut wanted = needs.unwrap_or_else(all);
        let mut is_taken = vec![false; names.len()];
        wanted.iter().for_each(|&at| is_taken[at] = true);
        for (at, name) in find_columns(&self.columns, names).into_iter().zip(&self.columns) {
            let at = at.ok_or_else(|| no_column(name, names))?;
            if !std::mem::replace(&mut is_taken[at], true) {
                wanted.push(at);
            }
        }
        Ok(wanted)
    }

    /// Refuses the options that a source in this `format` has no use for.
    pub(crate) fn check_typed(&self, format: &str) -> Result<()> {
        let for_text = [
            ("separator", self.separator.is_some()),
            ("quotes", self.quotes.is_some()),
            ("header", self.header.is_some()),
            ("header_rows", self.header_rows.is_some()),
            ("names", self.names.is_some()),
            ("skip", self.skip.is_some()),
            ("footer", self.footer.is_some()),
            ("encoding", self.encoding.is_some()),
        ];
        if let Some((option, _)) = for_text.iter().find(|(_, is_set)| *is_set) {
            bail!(
                Setting(option),
                "`{option}` is an option for delimited text, but this is {format}"
            );
        }
        Ok(())
    }
}

fn strings(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}
