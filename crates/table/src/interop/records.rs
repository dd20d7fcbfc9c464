//! Rows that come as records: serde structs and maps, and JSON objects.

use std::io::{BufRead, BufReader, Read};
use std::sync::Arc;

use fitwright_cells::{Cell, fields_of, fields_of_json};
use fitwright_core::{Error, ErrorKind, Result, Schema, bail};
use serde::Serialize;
use serde_json::value::RawValue;

use super::sheet::Sheet;
use crate::bytes::read_stream;
use crate::names::find_columns;
use crate::origin::{Lines, Provenance};
use crate::{Batches, ReadOptions, Table};

const BATCH_BYTES: usize = 8 << 20;

impl Table {
    /// A table with a column for each field of these structs, or each key of these maps.
    ///
    /// Numbers and `bool` keep their kind; strings, `char` and plain enums are text, unless all are
    /// dates or times; `None`, a skipped field and a marker such as `NA` are missing. A field that
    /// holds a list or a struct is [unclear](crate::ColumnKind::Unclear).
    ///
    /// ```
    /// #[derive(serde::Serialize)]
    /// struct Tree {
    ///     kind: &'static str,
    ///     height: Option<f64>,
    /// }
    ///
    /// let rows = [Tree { kind: "ash", height: Some(21.0) }, Tree { kind: "elm", height: None }];
    /// let table = fitwright_table::Table::from_rows(&rows)?;
    /// assert_eq!(table.names(), ["kind", "height"]);
    /// # Ok::<(), fitwright_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a row is not a struct or map.
    pub fn from_rows(rows: impl IntoIterator<Item = impl Serialize>) -> Result<Self> {
        let mut sheet = Sheet::default();
        for (number, row) in rows.into_iter().enumerate() {
            sheet
                .push(|each| fields_of(&row, each))
                .map_err(|e| e.within(format_args!("row {number}")))?;
        }
        Ok(sheet.whole(&ReadOptions::new(), Provenance::Rows(0))?.of_records())
    }
}

impl Sheet {
    /// Adds the row whose fields `record` hands over.
    fn push(
        &mut self,
        record: impl FnOnce(&mut dyn FnMut(&str, Cell<'_>)) -> Result<()>,
    ) -> Result<()> {
        let (mut next, mut repeated) = (0, None);
        record(&mut |name, cell| {
            // Most records have their keys in the same order.
            let at = if self.names.get(next).is_some_and(|known| known == name) {
                next
            } else {
                self.position(name)
            };
            let draft = &mut self.drafts[at];
            if draft.len() > self.n_rows {
                repeated = Some(at);
            }
            draft.pad(self.n_rows);
            draft.push(cell);
            next = at + 1;
        })?;
        if let Some(at) = repeated {
            bail!(Data, "the key `{}` comes twice", self.names[at]);
        }
        self.n_rows += 1;
        // Every key costs a cell in every row, so records that share no keys grow as a square.
        if self.n_rows.is_multiple_of(1 << 12) {
            fitwright_core::check_memory::<f64>("a table", &[self.n_rows, self.names.len()])?;
        }
        Ok(())
    }
}

/// JSON objects, one on each line or all in one array.
struct Json<'a> {
    source: Box<dyn BufRead + Send + 'a>,
    line: usize,
}

impl<'a> Json<'a> {
    fn new(mut source: impl BufRead + Send + 'a, options: &ReadOptions) -> Result<Self> {
        options.check_typed("JSON")?;
        if source.fill_buf()?.starts_with("\u{feff}".as_bytes()) {
            source.consume(3);
        }
        Ok(Self { source: Box::new(source), line: 0 })
    }

    /// The next rows, of about this many bytes, and whether they are the last.
    fn read(&mut self, most_bytes: usize) -> Result<(Sheet, Provenance, bool)> {
        let (mut sheet, mut lines, mut text, mut n_bytes) =
            (Sheet::default(), Lines::default(), Vec::new(), 0);
        if self.line == 0 && self.source.fill_buf()?.trim_ascii_start().starts_with(b"[") {
            let text = read_stream(&mut self.source)?;
            let invalid = |error| Error::wrap(ErrorKind::Format, error).within("invalid JSON");
            for (row, record) in
                serde_json::from_slice::<Vec<&RawValue>>(&text).map_err(invalid)?.iter().enumerate()
            {
                let pushed = sheet.push(|each| fields_of_json(record.get().as_bytes(), each));
                pushed.map_err(|error| error.within(format_args!("row {row}")))?;
            }
            return Ok((sheet, Provenance::Rows(0), true));
        }
        while n_bytes < most_bytes && self.source.read_until(b'\n', &mut text)? > 0 {
            (self.line, n_bytes) = (self.line + 1, n_bytes + text.len());
            if !text.trim_ascii().is_empty() {
                lines.push(sheet.n_rows, self.line);
                let pushed = sheet.push(|each| fields_of_json(text.trim_ascii_end(), each));
                pushed.map_err(|error| error.within(format_args!("line {}", self.line)))?;
            }
            text.clear();
        }
        Ok((sheet, Provenance::Lines(Arc::new(lines)), self.source.fill_buf()?.is_empty()))
    }
}

pub(crate) fn read_json(bytes: &[u8], options: &ReadOptions) -> Result<Table> {
    let (sheet, source, _) = Json::new(bytes, options)?.read(usize::MAX)?;
    Ok(sheet.whole(options, source)?.of_records())
}

pub(crate) fn json_batches<'a>(
    source: impl Read + Send + 'a,
    options: &ReadOptions,
    schema: &Schema,
) -> Result<Batches<'a>> {
    let (mut json, mut is_done) = (Json::new(BufReader::new(source), options)?, false);
    let (options, expected, mut seen) =
        (options.clone(), schema.names().map(<[_]>::to_vec), Vec::<String>::new());
    let mut read = move || {
        let (mut sheet, source, is_last) = json.read(BATCH_BYTES)?;
        // A key that earlier rows had is missing here, not absent from the file.
        seen.iter().for_each(|name| _ = sheet.position(name));
        let names: Vec<&str> = sheet.names.iter().map(String::as_str).collect();
        let found = |expected| find_columns(expected, &names).into_iter().flatten().collect();
        let wanted = options.with_asked(expected.as_deref().map(found), &names)?;
        seen = wanted.iter().map(|&at| sheet.names[at].clone()).collect();
        Ok((sheet.finish(&wanted, &options, source, false)?.of_records(), is_last))
    };
    let tables =
        std::iter::from_fn(move || (!is_done).then(|| read().inspect(|next| is_done = next.1)));
    Ok(Batches::new(tables, schema))
}
